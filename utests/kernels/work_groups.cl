// An inclusive prefix sum of each group.
kernel void scan(global uint *out, global const uint *in, local uint *sums)
{
    size_t lane = get_local_id(0);
    sums[lane] = in[get_global_id(0)];
    for (size_t distance = 1; distance < get_local_size(0); distance *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint earlier = lane >= distance ? sums[lane - distance] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[lane] += earlier;
    }
    out[get_global_id(0)] = sums[lane];
}

// The kernel's own local memory and two arguments, none of which may overlap another.
kernel void three_arrays(global ulong *out, local uchar *bytes, local ulong *longs, uint long_count)
{
    local ushort words[33];
    uint lane = get_local_id(0), group = get_group_id(0);
    words[lane] = lane * 3 + group;
    bytes[lane] = lane + 100;
    for (uint k = lane; k < long_count; k += 33)
        longs[k] = (ulong)k << 32 | group;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = words[32 - lane] + bytes[32 - lane] + longs[lane] + longs[long_count - 1 - lane];
}

kernel void exchange_through_global(global uint *out, global uint *mailbox)
{
    size_t i = get_global_id(0), partner = i ^ (get_local_size(0) - 1);
    mailbox[i] = i * i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = mailbox[partner];
}

// The order of these operations does not show in their result.
#define COMBINE(SPACE, CELLS, X) \
    atomic_add(CELLS, X); \
    atomic_sub(CELLS + 1, X); \
    atomic_dec(CELLS + 2); \
    atomic_or(CELLS + 3, 1u << X % 29); \
    atomic_xor(CELLS + 4, X); \
    atomic_max(CELLS + 5, X); \
    atomic_min((volatile SPACE int *)CELLS + 6, (int)X); \
    atomic_max((volatile SPACE int *)CELLS + 7, (int)X); \
    if (X & 1) \
        atomic_inc(CELLS + 8 + X / 2 % 4); \
    for (uint seen = 0, found; (found = atomic_cmpxchg(CELLS + 12, seen, seen + (X >> 20))) != seen;) \
        seen = found

kernel void global_atomics(global uint *cells, global const uint *in)
{
    uint x = in[get_global_id(0)];
    COMBINE(global, cells, x);
}

kernel void local_atomics(global uint *out, global const uint *in)
{
    local uint cells[13];
    uint x = in[get_global_id(0)], lane = get_local_id(0);
    if (lane < 13)
        cells[lane] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    COMBINE(local, cells, x);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < 13)
        out[get_group_id(0) * 13 + lane] = cells[lane];
}

kernel void tickets(global uint *out, global uint *cells)
{
    uint i = get_global_id(0), count = get_global_size(0);
    out[i] = atomic_inc(cells);
    out[count + i] = atomic_xchg(cells + 1, i + 1);
}
