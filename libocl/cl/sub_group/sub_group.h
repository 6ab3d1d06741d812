// What the sub-group functions share. A sub-group is the lanes of one thread, in the order of their linear local ids.

#include "intel.h"
#include "libocl.h"

// The importer knows it.
uint gpu_sub_group_size(void) PURE_PRIMITIVE("sub_group_size");
uint gpu_lane(void) PURE_PRIMITIVE("lane");

// These depend on which lanes are active.
uint gpu_ballot(bool) PURE_PRIMITIVE("ballot");
uint gpu_shuffle(uint value, uint lane) PURE_PRIMITIVE("shuffle");
uint gpu_first_lane(uint) PURE_PRIMITIVE("first_lane");

#define WIDEST 32

// In a block, each lane has one element of each row. `ELEMENT` picks one from a vector or a scalar.
#define EACH_ROW(row, count) _Pragma("unroll") for (uint row = 0; row < (count); row++)
#define ELEMENT(T, vector, index) ((T *)&(vector))[index]

// The mask tells LLVM the range, and the back end drops it.
HELPER uint own_lane(void) { return gpu_lane() & (gpu_sub_group_size() - 1); }
HELPER uint active_lanes(void) { return gpu_ballot(true); }
HELPER uint lanes_below(void) { return (1u << own_lane()) - 1; }

// -1 if there is none.
HELPER int highest_lane(uint lanes) { return 31 - (int)clz(lanes); }

// Applies a primitive on dwords to the bits of any scalar.
#define ON_BITS(T, U, primitive, x, ...) \
    as_##T((U)(sizeof(T) == 8 ? (ulong)primitive((ulong)as_##U(x) >> 32 __VA_ARGS__) << 32 | primitive(as_##U(x) __VA_ARGS__) \
                              : primitive(as_##U(x) __VA_ARGS__)))

#define FROM_LANE(T, S, U) \
    HELPER T from_lane(T x, uint lane) { return ON_BITS(T, U, gpu_shuffle, x, , lane); } \
    HELPER T from_first_lane(T x) { return ON_BITS(T, U, gpu_first_lane, x); }
EACH_TYPE(FROM_LANE)
