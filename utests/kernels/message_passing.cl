// The group that takes the last ticket has acquired what all the others released, so it can add up their parts.
kernel void last_group_sums(global uint *total, global uint *parts, global atomic_uint *tickets) {
    if (get_local_id(0) != 0)
        return;
    uint groups = get_num_groups(0);
    parts[get_group_id(0)] = get_group_id(0) * 3 + 1;
    if (atomic_fetch_add(tickets, 1u) == groups - 1) {
        for (uint group = 0; group < groups; group++)
            *total += parts[group];
    }
}

kernel void one_winner(global uint *wins, global atomic_flag *flags, global atomic_float *winners) {
    size_t race = get_global_id(0) % 4;
    if (!atomic_flag_test_and_set(&flags[race]))
        wins[race] += atomic_exchange(&winners[race], 1.5f) == 0.0f;
}
