// Each kernel has one fault. Its line ends in the name of that, and some words that the report must hold.

KERNEL(write_past_the_end) {
    out[GID + 1] = 1; //! out-of-bounds write: (127, 0, 0) of group (1, 0, 0) writes byte 512 of argument 0 'out'
}
KERNEL(read_before_the_start) {
    int left = in[GID - 1]; //! out-of-bounds read: (0, 0, 0) reads byte -4 of argument 1 'in'
    out[GID] = left;
}
KERNEL(loop_goes_one_too_far) {
    int sum = 0;
    for (int i = 0; i <= n; i++)
        sum += in[i]; //! out-of-bounds read: byte 512 of argument 1 'in'
    out[GID] = sum;
}
KERNEL(second_of_two_merged_reads) {
    int own = in[GID];
    int next = in[GID + 1]; //! out-of-bounds read: 'in'
    out[GID] = own * next;
}
KERNEL(vector_read_in_a_built_in) {
    int4 four = vload4(GID, in); //! out-of-bounds read: argument 1 'in'
    out[GID] = four.x;
}
KERNEL(one_byte_too_many) {
    if (GID == 5)
        ((global char *)out)[4 * n] = 1; //! out-of-bounds write: work-item (5, 0, 0)
}
KERNEL(atomic_past_the_end) {
    atomic_inc(&out[in[GID] + 1]); //! out-of-bounds write: 'out'
}
KERNEL(pointer_chosen_at_run_time) {
    global const int *from = in[GID] & 1 ? in : out;
    fresh[GID] = from[GID + 1]; //! out-of-bounds read: byte 512 of argument 1 'in'
}
constant int first_table[4] = {2, 3, 5, 7}, second_table[4] = {11, 13, 17, 19};
KERNEL(constant_into_its_neighbour) {
    int a = first_table[in[GID] % 5]; //! out-of-bounds read: byte 16 of program-scope 'first_table'
    out[GID] = a + second_table[GID % 4];
}
__attribute__((noinline)) int element(global const int *from, int index) {
    return from[index]; //! out-of-bounds read: 'in'
}
KERNEL(in_a_subroutine) { out[GID] = element(in, 2 * GID); }
KERNEL(copy_of_too_many) {
    event_t copied = async_work_group_copy(tile, in + 65, 64, 0); //! out-of-bounds read: 'in'
    wait_group_events(1, &copied);
    out[GID] = tile[LID];
}

KERNEL(local_argument_overrun) {
    tile[LID + 1] = GID; //! out-of-bounds write: byte 256 of argument 3 'tile'
}
KERNEL(local_write_into_its_neighbour) {
    local int a[63], b[64];
    a[LID] = GID; //! out-of-bounds write: byte 252 of local 'a', which has 252 bytes
    barrier(CLK_LOCAL_MEM_FENCE);
    b[LID] = a[LID % 63];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[GID] = b[63 - LID];
}
KERNEL(local_read_from_its_neighbour) {
    local int a[64], b[64];
    a[LID] = b[LID] = GID;
    barrier(CLK_LOCAL_MEM_FENCE);
    int left = b[LID - 1]; //! out-of-bounds read: byte -4 of local 'b'
    int last = a[63];
    out[GID] = left + last;
}
KERNEL(private_write_into_its_neighbour) {
    int a[40], b[40];
    for (int i = 0; i < 40; i++)
        a[i] = b[i] = in[i];
    a[in[GID] % 41] = 0; //! out-of-bounds write: work-item (40, 0, 0) of group (0, 0, 0) writes byte 160 of private 'a'
    out[GID] = a[GID % 40] + b[GID % 40];
}
KERNEL(private_read_before_the_start) {
    char letters[100];
    for (int i = 0; i < n - 28; i++)
        letters[i] = i;
    out[GID] = letters[LID - 1]; //! out-of-bounds read: byte -1 of private 'letters'
}
KERNEL(private_constant_index) {
    int few[3] = {GID, 1, 2};
    few[3] = 3; //! out-of-bounds write: byte 12 of private 'few'
    out[GID] = few[0];
}
KERNEL(unrolled_loop_goes_one_too_far) {
    int few[4];
    for (int i = 0; i <= 4; i++)
        few[i] = in[i]; //! out-of-bounds write: byte 16 of private 'few'
    out[GID] = few[0] + few[3];
}
KERNEL(private_in_a_built_in_subroutine) {
    float cosines[32];
    for (int i = 0; i < n / 4; i++)
        cosines[i] = 0;
    float sine = sincos((float)GID, &cosines[LID % 33]); //! out-of-bounds write: private 'cosines'
    out[GID] = sine + cosines[LID % 32];
}

KERNEL(image_write_outside) {
    write_imageui(canvas, (int2)(GID % 16 + 1, GID / 16), 1); //! out-of-bounds write: writes texel (16,
}
KERNEL(image_read_outside) {
    out[GID] = read_imageui(picture, (int2)(GID % 16, GID / 16 - 1)).x; //! out-of-bounds read: -1) of argument 5 'picture'
}
KERNEL(image_read_with_no_addressing) {
    const sampler_t plain = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    out[GID] = read_imageui(picture, plain, (int2)(GID % 17, 0)).x; //! out-of-bounds read: which has 16 x 8
}

KERNEL(local_half_filled) {
    if (LID < 32)
        tile[LID] = GID;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[GID] = tile[63 - LID]; //! use of an uninitialised value: read from argument 3 'tile'
}
KERNEL(branch_on_local) {
    local int flags[64];
    if (LID > 0)
        flags[LID] = in[GID] & 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (flags[63 - LID]) //! use of an uninitialised value: a branch
        out[GID] = 1;
}
KERNEL(address_from_private) {
    int order[40];
    for (int i = 1; i < n - 88; i++)
        order[i] = i;
    tile[LID] = GID;
    barrier(CLK_LOCAL_MEM_FENCE);
    int index = order[GID % 40] & 63;
    int found = tile[index]; //! use of an uninitialised value: an address in argument 3 'tile'
    out[GID] = found;
}
KERNEL(private_through_arithmetic) {
    float weights[32];
    for (int i = 0; i < n / 8; i++)
        weights[i] = i;
    float weight = sqrt(weights[GID % 32] + 1.0f);
    out[GID] = weight * 3; //! use of an uninitialised value: read from private 'weights'
}
KERNEL(histogram_never_cleared) {
    atomic_inc(&tile[in[GID] % 64]);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[GID] = tile[LID]; //! use of an uninitialised value: 'tile'
}
KERNEL(sum_with_no_first_term) {
    int sum;
    for (int i = 0; i < n; i++)
        sum += in[i];
    out[GID] = sum; //! use of an uninitialised value: stored to 'out'
}
KERNEL(unrolled_loop_stops_one_short) {
    int few[4];
    for (int i = 0; i < 3; i++)
        few[i] = in[i];
    out[GID] = few[0] + few[3]; //! use of an uninitialised value: stored to 'out'
}
KERNEL(branch_that_becomes_a_choice) {
    if (tile[LID] > 0) //! use of an uninitialised value: 'tile'
        out[GID] = 1;
    else
        out[GID] = 2;
}
KERNEL(buffer_never_written) {
    out[GID] = fresh[GID] + 1; //! use of an uninitialised value: read from argument 2 'fresh'
}

KERNEL(lanes_write_one_element) {
    out[GID / 2] = GID; //! data race: 'out'
}
KERNEL(groups_write_one_element) {
    out[LID] = GID; //! data race: of group (1, 0, 0) writes
}
KERNEL(counter_without_an_atomic) {
    if (GID < 2)
        out[0] += 1; //! data race: byte 0 of argument 0 'out'
}
KERNEL(barrier_missing_between_threads) {
    tile[LID] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[LID] = GID; //! data race: 'tile'
    out[GID] = tile[LID ^ 32];
}
KERNEL(reduction_counts_on_lockstep) {
    tile[LID] = in[GID];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = n / 32; step > 0; step /= 2)
        if (LID < step)
            tile[LID] += tile[LID + step]; //! data race: 'tile'
    barrier(CLK_LOCAL_MEM_FENCE);
    out[GID] = tile[0];
}
KERNEL(barrier_fences_the_wrong_memory) {
    out[GID] = GID; //! data race: lacks CLK_GLOBAL_MEM_FENCE
    barrier(CLK_LOCAL_MEM_FENCE);
    fresh[GID] = out[GID ^ 32];
}
KERNEL(barrier_fences_only_global_memory) {
    tile[LID] = GID; //! data race: lacks CLK_LOCAL_MEM_FENCE
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[GID] = tile[LID ^ 32];
}
KERNEL(guarded_read_of_anothers_value) {
    local int flag;
    flag = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LID == 0)
        flag = in[GID]; //! data race: work-item (63, 0, 0) of group (0, 0, 0) reads it
    int seen = 0;
    if (LID == 63)
        seen = flag;
    out[GID] = seen;
}
KERNEL(barrier_is_not_for_groups) {
    out[GID] = GID; //! data race: 'out'
    barrier(CLK_GLOBAL_MEM_FENCE);
    fresh[GID] = out[GID ^ 64];
}
KERNEL(counter_cleared_while_in_use) {
    if (GID == 70)
        out[0] = 0; //! data race: atomically updates
    atomic_inc(out);
}
KERNEL(texel_written_twice) {
    write_imageui(canvas, (int2)(LID % 16, LID / 16), GID); //! data race: of argument 6 'canvas'
}

KERNEL(barrier_for_odd_lanes) {
    if (LID & 1)
        barrier(CLK_LOCAL_MEM_FENCE); //! divergent barrier: goes another way
    out[GID] = 1;
}
KERNEL(barrier_in_a_loop_of_varying_length) {
    for (int i = 0; i <= in[GID] % 2; i++) {
        out[GID] += i;
        barrier(CLK_GLOBAL_MEM_FENCE); //! divergent barrier: goes another way
    }
}
KERNEL(threads_at_different_barriers) {
    if (LID < 32) {
        out[GID] = 1;
        barrier(CLK_GLOBAL_MEM_FENCE); //! divergent barrier: waits at another
        fresh[GID] = 1;
    } else {
        fresh[GID] = 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[GID] = 2;
    }
}
// It hangs the GPU, so it comes last.
KERNEL(thread_returns_before_the_barrier) {
    if (LID >= 32)
        return;
    barrier(CLK_LOCAL_MEM_FENCE); //! divergent barrier: has ended
    out[GID] = 1;
}
