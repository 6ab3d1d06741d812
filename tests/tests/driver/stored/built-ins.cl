// With -cl-std=CL3.0. It calls some of each kind of built-in.
#include "images.cl"

kernel void others(global float4 *f, global double *d, global long *l, global half *h, global atomic_int *a)
{
    int whole, *generic_pointer = (global int *)l;
    f[0] = frexp(f[1].x, &whole) + pow(f[2], f[3]) + native_sin(f[4]) + normalize(f[5]) + shuffle(f[6], (uint4)(whole));
    d[0] = exp(d[1]) + isnan(d[2]) + convert_double_rtz(l[1]);
    l[0] = mul_hi(l[2], l[3]) + convert_char_sat(l[4]) + atomic_inc(to_global(generic_pointer));
    vstore_half_rtp(vload_half(1, h), 0, h);
    barrier(CLK_GLOBAL_MEM_FENCE);
    int sum = sub_group_reduce_add(whole) + work_group_scan_inclusive_max(whole) + intel_sub_group_shuffle(whole, 1);
    printf("%d %v4hlf %s\n", atomic_fetch_add_explicit(a, sum, memory_order_relaxed, memory_scope_device), f[7], "end");
}
