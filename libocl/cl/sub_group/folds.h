// Reductions and scans. A file for each kind of type expands these, so that a program opens only what it needs.

#include "operators.h"
#include "sub_group.h"

// The steps of a scan, at each of which a lane's result comes to cover twice as many. Those beyond `end` fold away.
#define EACH_STEP(reach, end) _Pragma("unroll") for (uint reach = 1; reach < WIDEST; reach *= 2) if (reach < (end))

HELPER uint cluster_lanes(uint size) { return UINT_MAX >> (WIDEST - size) << (own_lane() & -size); }

// In `scan`, some lanes may be missing. Each lane then also finds the lane that its result stops short of.
#define SCANS(name, T, combine, identity) \
    HELPER T whole_scan_##name(T x) { \
        EACH_STEP(reach, gpu_sub_group_size()) { \
            T earlier = from_lane(x, own_lane() - reach); \
            x = own_lane() >= reach ? combine(earlier, x) : x; \
        } \
        return x; \
    } \
    HELPER T scan_##name(T x, uint lanes, uint most) { \
        int before = highest_lane(lanes & lanes_below()); \
        EACH_STEP(reach, most) { \
            T earlier = from_lane(x, before); \
            int further = from_lane(before, before); \
            x = before >= 0 ? combine(earlier, x) : x; \
            before = before >= 0 ? further : before; \
        } \
        return x; \
    } \
    HELPER T reduce_##name(T x, uint lanes, uint most) { \
        return from_lane(scan_##name(x, lanes, most), highest_lane(lanes)); \
    } \
    HELPER T shifted_##name(T scanned, int before) { \
        T earlier = from_lane(scanned, before); \
        return before >= 0 ? earlier : (T)(identity); \
    }

// `convert` is applied to the argument, and `reduce` gives the whole sub-group's result.
#define NON_UNIFORM(name, T, combine, identity, convert, reduce) \
    SCANS(name, T, combine, identity) \
    BUILTIN T sub_group_non_uniform_reduce_##name(T x) { return reduce(name, T, convert(x)); } \
    BUILTIN T sub_group_non_uniform_scan_inclusive_##name(T x) { \
        return scan_##name((T)convert(x), active_lanes(), gpu_sub_group_size()); \
    } \
    BUILTIN T sub_group_non_uniform_scan_exclusive_##name(T x) { \
        return shifted_##name(sub_group_non_uniform_scan_inclusive_##name(x), highest_lane(active_lanes() & lanes_below())); \
    } \
    BUILTIN T sub_group_clustered_reduce_##name(T x, uint size) { \
        return reduce_##name((T)convert(x), active_lanes() & cluster_lanes(size), size); \
    }

#define UNIFORM(prefix, name, T) \
    BUILTIN T prefix##_reduce_##name(T x) { return sub_group_non_uniform_reduce_##name(x); } \
    BUILTIN T prefix##_scan_inclusive_##name(T x) { return whole_scan_##name(x); } \
    BUILTIN T prefix##_scan_exclusive_##name(T x) { return shifted_##name(whole_scan_##name(x), (int)own_lane() - 1); }
#define UNIFORM_FOLDS(prefix, T) UNIFORM(prefix, add, T) UNIFORM(prefix, min, T) UNIFORM(prefix, max, T)

#define BY_SCANNING(name, T, x) reduce_##name((T)(x), active_lanes(), gpu_sub_group_size())

// The back end reduces dwords itself.
#define REDUCTION(name) uint gpu_reduce_##name(uint) PURE_PRIMITIVE("reduce." #name);
REDUCTION(add) REDUCTION(and) REDUCTION(or) REDUCTION(xor) REDUCTION(smin) REDUCTION(smax) REDUCTION(umin) REDUCTION(umax)
REDUCTION(fadd) REDUCTION(fmin) REDUCTION(fmax)

// `bits` reduces where the sign makes no difference, and `ordered` where it does.
#define OF_INTEGER(T, bits, ordered) \
    NON_UNIFORM(add, T, WRAPPING_ADD, 0, , bits) \
    NON_UNIFORM(mul, T, WRAPPING_MUL, 1, , BY_SCANNING) \
    NON_UNIFORM(min, T, min, MAX_OF(T), , ordered) \
    NON_UNIFORM(max, T, max, MIN_OF(T), , ordered) \
    NON_UNIFORM(and, T, AND, -1, , bits) \
    NON_UNIFORM(or, T, OR, 0, , bits) \
    NON_UNIFORM(xor, T, XOR, 0, , bits) \
    UNIFORM_FOLDS(sub_group, T)

#define AS_DWORD(name, T, x) (T) gpu_reduce_##name(x)
#define AS_ORDERED_DWORD(name, T, x) (T)(IS_SIGNED(T) ? gpu_reduce_s##name(x) : gpu_reduce_u##name(x))
