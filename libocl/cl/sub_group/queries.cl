// Sizes, ids, barriers, votes and ballots.

#include "sub_group.h"

HELPER uint group_items(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }
HELPER uint sub_groups_of(uint items) { return (items + gpu_sub_group_size() - 1) / gpu_sub_group_size(); }

BUILTIN uint get_max_sub_group_size(void) { return gpu_sub_group_size(); }
BUILTIN uint get_sub_group_local_id(void) { return own_lane(); }
BUILTIN uint get_sub_group_id(void) { return gpu_first_lane(get_local_linear_id()) / gpu_sub_group_size(); }
BUILTIN uint get_num_sub_groups(void) { return sub_groups_of(group_items()); }

BUILTIN uint get_enqueued_num_sub_groups(void) {
    return sub_groups_of(get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2));
}

BUILTIN uint get_sub_group_size(void) {
    return min(gpu_sub_group_size(), group_items() - get_sub_group_id() * gpu_sub_group_size());
}

// The lanes are in step already.
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { mem_fence(flags); }
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { mem_fence(flags); }

BUILTIN int sub_group_any(int predicate) { return gpu_ballot(predicate) != 0; }
BUILTIN int sub_group_all(int predicate) { return gpu_ballot(!predicate) == 0; }
BUILTIN int sub_group_non_uniform_any(int predicate) { return sub_group_any(predicate); }
BUILTIN int sub_group_non_uniform_all(int predicate) { return sub_group_all(predicate); }
BUILTIN int sub_group_elect(void) { return (active_lanes() & lanes_below()) == 0; }

#define ALL_EQUAL(T, S, U) \
    BUILTIN int sub_group_non_uniform_all_equal(T x) { return sub_group_all(x == from_first_lane(x)); }
EACH_TYPE(ALL_EQUAL)

HELPER uint4 as_ballot(uint lanes) { return (uint4)(lanes, 0, 0, 0); }

// The bits up to the largest size count, also in a short sub-group.
HELPER uint present(uint lanes) { return lanes & UINT_MAX >> (WIDEST - gpu_sub_group_size()); }

BUILTIN uint4 sub_group_ballot(int predicate) { return as_ballot(gpu_ballot(predicate)); }
BUILTIN int sub_group_inverse_ballot(uint4 ballot) { return ballot.x >> own_lane() & 1; }
BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint index) { return ballot.x >> index & 1; }
BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) { return popcount(present(ballot.x)); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) { return popcount(ballot.x & (2 * lanes_below() + 1)); }
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) { return popcount(ballot.x & lanes_below()); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return ctz(ballot.x); }
BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) { return highest_lane(present(ballot.x)); }

BUILTIN uint4 get_sub_group_eq_mask(void) { return as_ballot(lanes_below() + 1); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return as_ballot(lanes_below()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return as_ballot(2 * lanes_below() + 1); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return as_ballot(present(~lanes_below())); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return as_ballot(present(~lanes_below() << 1)); }
