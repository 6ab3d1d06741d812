// Shuffles of narrow values from idle lanes: values that come alone, from a vector, and from arithmetic.

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

__attribute__((intel_reqd_sub_group_size(WIDTH)))
kernel void from_idle_lanes(global uint *out, global const T *in) {
    uint lane = get_local_id(0);
    T own = in[lane], raised = own + (T)1;
    T4 four = ((global const T4 *)in)[lane];
    if (lane < 3) {
        out[4 * lane] = intel_sub_group_shuffle(own, lane + 4);
        out[4 * lane + 1] = intel_sub_group_shuffle(raised, WIDTH - 1);
        out[4 * lane + 2] = intel_sub_group_shuffle(four.y, 5);
        out[4 * lane + 3] = intel_sub_group_shuffle(four.z, lane + 3);
    }
}
