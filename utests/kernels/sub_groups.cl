// Sub-group functions on the type T, at the width WIDTH. Each work-item leaves a row of ints.

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#define KERNEL kernel __attribute__((intel_reqd_sub_group_size(WIDTH))) void
#define START(columns) \
    uint item = get_group_id(0) * get_local_size(0) * get_local_size(1) + get_local_id(1) * get_local_size(0) + \
                get_local_id(0); \
    uint lane = get_sub_group_local_id(), size = get_sub_group_size(); \
    T x = in[item]; \
    out += item * columns

// The identity of an exclusive minimum or maximum is reported as 100.
#define FOLDS(prefix, name, identity) \
    *out++ = prefix##_reduce_##name(x); \
    *out++ = prefix##_scan_inclusive_##name(x); \
    { T scanned = prefix##_scan_exclusive_##name(x); *out++ = scanned == (T)(identity) ? 100 : scanned; }

KERNEL together(global int *out, global const int *in) {
    START(18);
    *out++ = get_max_sub_group_size(), *out++ = size, *out++ = lane;
    *out++ = get_sub_group_id(), *out++ = get_num_sub_groups();
    FOLDS(sub_group, add, 100) FOLDS(sub_group, min, HIGHEST) FOLDS(sub_group, max, LOWEST)
    *out++ = sub_group_broadcast(x, 0);
    *out++ = sub_group_broadcast(x, size - 1);
    *out++ = sub_group_any(x == 3) != 0;
    *out++ = sub_group_all(x != 1) != 0;
}

KERNEL shuffles(global int *out, global const int *in) {
    START(8);
    T next = x + (T)10;
    *out++ = sub_group_shuffle(x, lane * 5 % size);
    *out++ = sub_group_shuffle_xor(x, 5);
    *out++ = sub_group_shuffle_up(x, min(lane, 3u));
    *out++ = sub_group_shuffle_down(x, min(size - 1 - lane, 2u));
    *out++ = intel_sub_group_shuffle(x, 6);
    *out++ = intel_sub_group_shuffle_xor(x, lane % 3);
    *out++ = intel_sub_group_shuffle_down(x, next, 3);
    *out++ = intel_sub_group_shuffle_up(next, x, 5);
}

#ifdef cl_khr_subgroup_rotate
KERNEL rotations(global int *out, global const int *in) {
    START(2);
    *out++ = sub_group_rotate(x, -3);
    *out++ = sub_group_clustered_rotate(x, 1, 4);
}
#endif

// Each turn serves the work-items that have one value of `in & 1`.
KERNEL apart(global int *out, global const int *in) {
    START(18);
    for (int turn = 0; turn < 2; turn++) {
        if ((in[item] & 1) != turn)
            continue;
        FOLDS(sub_group_non_uniform, add, 100)
        FOLDS(sub_group_non_uniform, min, HIGHEST)
        FOLDS(sub_group_non_uniform, max, LOWEST)
        *out++ = sub_group_non_uniform_reduce_mul((T)(x == 3 && lane < 4 ? 2 : 1));
        *out++ = sub_group_clustered_reduce_add(x, 4);
        *out++ = sub_group_broadcast_first(x);
        *out++ = sub_group_elect() != 0;
        *out++ = sub_group_non_uniform_all_equal(x) != 0;
        uint4 ballot = sub_group_ballot(x > 1);
        *out++ = ballot.x;
        *out++ = sub_group_ballot_exclusive_scan(ballot);
        *out++ = sub_group_non_uniform_reduce_xor(in[item]);
        *out++ = sub_group_non_uniform_scan_inclusive_logical_and(in[item] != 2) != 0;
    }
}

KERNEL exchange(global int *out, global const int *in) {
    // The last lane of each sub-group reads a spare element, not that of the next sub-group.
    local T shelf[256 + 256 / WIDTH];
    START(1);
    uint own = get_sub_group_id() * (WIDTH + 1) + lane;
    shelf[own] = x;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    T neighbour = shelf[own + 1];
    *out = lane + 1 < size ? neighbour : 0;
}
