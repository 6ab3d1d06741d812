// CALL applies an atomic function to `counter`, with the operands `a` and `b`.
kernel void contend(global T *returned, global T *counters, global const T *operands) {
    const uint i = get_global_id(0), l = get_local_id(0);
    const T a = operands[2 * i], b = operands[2 * i + 1];
#ifdef IN_LOCAL
    local T shared[COUNTERS];
    counters += get_group_id(0) * COUNTERS;
    if (l < COUNTERS) shared[l] = counters[l];
    barrier(CLK_LOCAL_MEM_FENCE);
    volatile local T *counter = shared + i % COUNTERS;
    returned[i] = CALL;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < COUNTERS) counters[l] = shared[l];
#else
    volatile global T *counter = counters + i % COUNTERS;
    returned[i] = CALL;
#endif
}
