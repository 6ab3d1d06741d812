// OpenCL C 3.0. `T` is an integer type, `A` its atomic type and `ORDER` a memory order.

#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

#define CELLS 8
#define RELAXED memory_order_relaxed

#define UPDATE(cells, x, scope) \
    atomic_fetch_add_explicit(&cells[0], x, ORDER, scope); \
    atomic_fetch_sub_explicit(&cells[1], x, ORDER, scope); \
    atomic_fetch_min_explicit(&cells[2], x, ORDER, scope); \
    atomic_fetch_max_explicit(&cells[3], x, ORDER, scope); \
    atomic_fetch_xor_explicit(&cells[4], x, ORDER, scope); \
    atomic_fetch_or_explicit(&cells[5], x & x >> 9 & x << 5 & x << 11, ORDER, scope); \
    atomic_fetch_and_explicit(&cells[5], ~(T)0, ORDER, scope); \
    /* What one exchange takes out, the sum gets. */ \
    T taken = atomic_exchange_explicit(&cells[6], x, ORDER, scope); \
    T seen = atomic_load_explicit(&cells[7], RELAXED, scope); \
    while (!atomic_compare_exchange_weak_explicit(&cells[7], &seen, seen + taken, ORDER, RELAXED, scope)) {}

kernel void in_global(global A *cells, global const T *in) {
    T x = in[get_global_id(0)];
    UPDATE(cells, x, memory_scope_device)
}

kernel void in_local(global T *out, global const T *in) {
    local A cells[CELLS];
    size_t id = get_local_id(0);
    if (id < CELLS)
        atomic_store_explicit(&cells[id], 0, RELAXED, memory_scope_work_group);
    barrier(CLK_LOCAL_MEM_FENCE);
    // Only some lanes of each thread take part.
    T x = in[get_global_id(0)];
    if (x & 3) {
        UPDATE(cells, x, memory_scope_work_group)
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < CELLS)
        out[get_group_id(0) * CELLS + id] = atomic_load_explicit(&cells[id], RELAXED, memory_scope_work_group);
}

#ifdef __opencl_c_generic_address_space
// Neighbours count in different spaces, by a step that carries into the high half of a 64-bit type.
kernel void in_either(global T *out, global A *counter, T step) {
    local A shared;
    if (get_local_id(0) == 0)
        atomic_init(&shared, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    A *volatile places[] = {&shared, counter};
    size_t id = get_local_id(0);
    out[id] = atomic_fetch_add_explicit(places[id % 2], step, ORDER, memory_scope_work_group);
}
#endif
