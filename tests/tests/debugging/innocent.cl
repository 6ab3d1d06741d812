// Kernels that come close to a fault, and have none.

typedef struct {
    char tag;
    long value;
} Padded;

KERNEL(copies_padding) {
    local Padded records[64];
    records[LID].tag = 1;
    records[LID].value = GID;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (GID < 32)
        ((global Padded *)out)[GID] = records[63 - LID];
}
KERNEL(sets_components_of_fresh_memory) {
    if (GID < 32)
        ((global int4 *)fresh)[GID].y = GID;
}
KERNEL(uses_the_defined_byte_of_a_dword) {
    ((local char *)tile)[4 * LID] = GID;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[GID] = tile[63 - LID] & 0xff;
}
KERNEL(reads_junk_and_drops_it) {
    if (LID < 20)
        tile[LID] = GID;
    barrier(CLK_LOCAL_MEM_FENCE);
    int maybe = tile[LID];
    if (LID < 20 && maybe > 3)
        fresh[GID] = 1;
    out[GID] = LID < 20 ? maybe : 0;
}
KERNEL(all_write_one_value) {
    out[0] = 7;
    out[1 + GID / 4] = GID / 4;
}
KERNEL(neighbours_write_bytes) { ((global char *)out)[GID] = GID; }
KERNEL(counts_with_atomics) {
    tile[LID] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&tile[in[GID] % 3]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&out[LID], tile[LID]);
}
KERNEL(last_group_sums_up) {
    fresh[GID] = GID;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (LID == 0)
        tile[0] = atomic_inc(out);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (tile[0] == 1)
        out[1 + LID] = fresh[LID] + fresh[LID + 64];
}
KERNEL(works_in_place_through_local_memory) {
    tile[LID] = out[GID ^ 63];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[GID] = tile[LID ^ 1] + 1;
}
KERNEL(meets_in_sub_groups) {
    tile[LID] = GID;
#ifdef cl_intel_subgroups
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
#else
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    out[GID] = tile[LID ^ 1];
}
KERNEL(samples_the_border) {
    const sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    out[GID] = read_imageui(picture, border, (int2)(GID - 20, 0)).x;
}
#define READ_AT(x, mode) read_imageui(picture, mode | CLK_FILTER_NEAREST, (int2)(x, 0)).w
#define READ_BOTH READ_AT(GID % 16, CLK_ADDRESS_NONE) + READ_AT(GID, CLK_ADDRESS_CLAMP)
KERNEL(one_macro_reads_with_two_samplers) { out[GID] = READ_BOTH; }
KERNEL(unrolls_further_than_it_goes) {
    int few[4];
    for (int i = 0; i < 6; i++)
        if (i < n / 64)
            few[i] = in[i];
    for (int i = 0; i < 4; i++)
        if (i < n / 64)
            out[GID] += few[i];
}
KERNEL(reads_no_further_than_it_is_told) {
    int pair[2] = {in[0], in[1]}, sum = 0;
    for (int i = 0; i < 3; i++)
        if (i < n / 64)
            sum += pair[i];
    out[GID] = sum;
}
// The optimiser makes every work-item do the guarded reads of these.
KERNEL(one_reads_its_own_result) {
    local int sums[64];
    sums[LID] = in[GID];
    for (int step = 32; step; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (LID < step)
            sums[LID] += sums[LID + step];
    }
    out[GID] = LID == 0 ? sums[0] : 0;
}
KERNEL(one_keeps_a_total) {
    local int total;
    if (LID == 0)
        total = 0;
    for (int i = 0; i < in[9]; i++) {
        out[GID] += i;
        if (LID == 0)
            total += i;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[GID] += total;
}
KERNEL(steps_back_from_the_end) {
    global const int *end = in + n;
    out[GID] = end[-1 - GID];
}
