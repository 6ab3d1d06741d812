// The work-group collective functions. The work-items meet in local memory that all calls of a kernel share.

#include "libocl.h"
#include "operators.h"

// Local memory with so many bytes for each work-item of the largest group, and so many more. Both are constants.
local void *gpu_group_scratch(uint bytes_per_item, uint bytes) PURE_PRIMITIVE("group_scratch");

// The square root of the largest group, which keeps both loops of `fold` short.
#define RUN 16

HELPER uint own_id(void) { return get_local_linear_id(); }
HELPER uint group_items(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }
HELPER void meet(void) { barrier(CLK_LOCAL_MEM_FENCE); }

// `fold` combines the values of the first `count` work-items. The first few work-items scan one run of values each,
// and then every work-item combines the ends of the runs that it needs.
#define COLLECTIVES(name, T, combine, identity) \
    HELPER T fold_##name(T x, uint count) { \
        local T *values = gpu_group_scratch(sizeof(T), 0); \
        values[own_id()] = x; \
        meet(); \
        T prefix = identity; \
        uint end = min(own_id() * RUN + RUN, group_items()); \
        _Pragma("nounroll") for (uint i = own_id() * RUN; i < end; i++) \
            values[i] = prefix = combine(prefix, values[i]); \
        meet(); \
        T result = identity; \
        _Pragma("nounroll") for (uint start = 0; start < count; start += RUN) \
            result = combine(result, values[min(start + RUN, count) - 1]); \
        meet(); \
        return result; \
    } \
    BUILTIN T work_group_reduce_##name(T x) { return fold_##name(x, group_items()); } \
    BUILTIN T work_group_scan_inclusive_##name(T x) { return fold_##name(x, own_id() + 1); } \
    BUILTIN T work_group_scan_exclusive_##name(T x) { return fold_##name(x, own_id()); }

#define BROADCASTS(T) \
    HELPER T broadcast(T x, bool is_source) { \
        local T *value = gpu_group_scratch(0, sizeof(ulong)); \
        if (is_source) \
            *value = x; \
        meet(); \
        x = *value; \
        meet(); \
        return x; \
    } \
    BUILTIN T work_group_broadcast(T a, size_t x) { return broadcast(a, own_id() == x); } \
    BUILTIN T work_group_broadcast(T a, size_t x, size_t y) { \
        return work_group_broadcast(a, y * get_local_size(0) + x); \
    } \
    BUILTIN T work_group_broadcast(T a, size_t x, size_t y, size_t z) { \
        return work_group_broadcast(a, x, z * get_local_size(1) + y); \
    }

// Only SPIR-V reaches these, so no header declares them.
#pragma clang diagnostic ignored "-Wmissing-prototypes"
#define PRODUCT_AND_BITS(T) \
    COLLECTIVES(mul, T, WRAPPING_MUL, 1) COLLECTIVES(and, T, AND, -1) COLLECTIVES(or, T, OR, 0) COLLECTIVES(xor, T, XOR, 0)
PRODUCT_AND_BITS(int)
PRODUCT_AND_BITS(long)
COLLECTIVES(mul, half, MUL, 1)
COLLECTIVES(mul, float, MUL, 1)
COLLECTIVES(mul, double, MUL, 1)
#pragma clang diagnostic warning "-Wmissing-prototypes"

#define OF_INTEGER(T) \
    BROADCASTS(T) \
    COLLECTIVES(add, T, WRAPPING_ADD, 0) COLLECTIVES(min, T, min, MAX_OF(T)) COLLECTIVES(max, T, max, MIN_OF(T))
OF_INTEGER(int)
OF_INTEGER(uint)
OF_INTEGER(long)
OF_INTEGER(ulong)

#define OF_FLOAT(T) \
    BROADCASTS(T) \
    COLLECTIVES(add, T, ADD, 0) \
    COLLECTIVES(min, T, __builtin_elementwise_min, (T)INFINITY) \
    COLLECTIVES(max, T, __builtin_elementwise_max, (T)-INFINITY)
OF_FLOAT(half)
OF_FLOAT(float)
OF_FLOAT(double)

BUILTIN int work_group_any(int predicate) {
    local int *found = gpu_group_scratch(0, sizeof(ulong));
    *found = 0;
    meet();
    return broadcast(1, predicate);
}

BUILTIN int work_group_all(int predicate) { return !work_group_any(!predicate); }
