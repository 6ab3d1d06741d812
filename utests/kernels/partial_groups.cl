#ifdef REQUIRED
__attribute__((reqd_work_group_size(4, 3, 2)))
#endif
kernel void describe(global uint *out)
{
    // A barrier waits for the work-items that its group really has.
    local uint arrived;
    if (get_local_linear_id() == 0)
        arrived = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&arrived);
    barrier(CLK_LOCAL_MEM_FENCE);

    out += get_global_linear_id() * 23;
    *out++ = arrived;
    *out++ = get_local_linear_id();
    for (uint axis = 0; axis < 3; axis++) {
        *out++ = get_global_id(axis);
        *out++ = get_global_size(axis);
        *out++ = get_group_id(axis);
        *out++ = get_num_groups(axis);
        *out++ = get_local_id(axis);
        *out++ = get_local_size(axis);
        *out++ = get_enqueued_local_size(axis);
    }
}
