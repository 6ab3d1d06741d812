// OpenCL C 3.0. `T` is the type of the values.

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#define EACH_FORM(name, x) \
    *out++ = work_group_reduce_##name(x); \
    *out++ = work_group_scan_inclusive_##name(x); \
    T before_##name = work_group_scan_exclusive_##name(x); \
    *out++ = id == 0 ? before_##name == IDENTITY_##name : before_##name;

#define IDENTITY_add 0
#define IDENTITY_min HIGHEST
#define IDENTITY_max LOWEST

// The groups lie along the first dimension.
kernel void collectives(global int *out, global const int *in) {
    size_t id = get_local_linear_id(), items = get_local_size(0) * get_local_size(1) * get_local_size(2);
    size_t index = get_group_id(0) * items + id;
    T x = in[index];
    out += index * 12;
    EACH_FORM(add, x)
    EACH_FORM(min, x)
    EACH_FORM(max, x)
    *out++ = work_group_broadcast(x, get_local_size(0) / 2, get_local_size(1) - 1, get_local_size(2) - 1);
    *out++ = work_group_any(in[index] == 7) != 0;
    *out++ = work_group_all(in[index] != 1) != 0;
}
