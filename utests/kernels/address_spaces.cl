// OpenCL C 3.0, with the generic address space.

__attribute__((noinline)) int bump(int *p, int by) { return *p += by; }

// The pointer passes through memory, so only its bits can tell where it points.
kernel void three_spaces(global int *out, global int *cells, global const uint *choices) {
    local int shared[64];
    size_t i = get_global_id(0);
    int own[2] = {100, 101};
    shared[get_local_id(0)] = 200;
    int *volatile places[] = {&own[i % 2], &shared[get_local_id(0)], &cells[i]};
    int *p = places[choices[i] % 3];
    bump(p, i);
    int told = (to_private(p) == p) + 2 * (to_local(p) == p) + 4 * (to_global(p) == p);
    int nulls = !to_private(p) + !to_local(p) + !to_global(p);
    bool fence_fits = to_private(p) || get_fence(p) & (to_local(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
    vstore4((int4)(own[i % 2], shared[get_local_id(0)], cells[i], told * 100 + nulls * 10 + fence_fits), i, out);
}

typedef struct {
    float values[50];
} Long;

// Built-ins and a long copy through a pointer into each space in turn.
kernel void generic_builtins(global float *out, global Long *buffers) {
    local Long shared[16];
    Long own, copy;
    size_t i = get_global_id(0);
    Long *volatile places[] = {&own, &shared[get_local_id(0)], &buffers[i]};
    Long *p = places[i % 3];
    *p = (Long){0};
    vstore3((float3)(i, 1, 2), 1, p->values);
    vstore_half2((float2)(i, 0.5f), 0, (half *)&p->values[49]);
    copy = *p;
    float2 halves = vload_half2(0, (half *)&copy.values[49]);
    vstore4((float4)(vload2(1, copy.values), halves), i, out);
}
