// Exchanges a run of vectors with one whose stride is 3, through local memory.
kernel void copies(global T *out, global const T *in) {
    local T dense[COUNT], gathered[COUNT];
    in += get_group_id(0) * 4 * COUNT;
    out += get_group_id(0) * 4 * COUNT;
    prefetch(in, COUNT);

    event_t both = async_work_group_copy(dense, in, COUNT, 0);
    both = async_work_group_strided_copy(gathered, in + COUNT, COUNT, 3, both);
    wait_group_events(1, &both);

    event_t each[2];
    each[0] = async_work_group_copy(out, gathered, COUNT, 0);
    each[1] = async_work_group_strided_copy(out + COUNT, dense, COUNT, 3, 0);
    wait_group_events(2, each);
}
