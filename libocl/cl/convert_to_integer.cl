// convert_* to an integer type.

#include "libocl.h"

#define EACH_ROUNDING(M, ...) \
    M(, trunc, __VA_ARGS__) M(_rtz, trunc, __VA_ARGS__) M(_rte, rint, __VA_ARGS__) \
    M(_rtp, ceil, __VA_ARGS__) M(_rtn, floor, __VA_ARGS__)

// The bounds of `To` that a `From` can exceed, as `From`s.
#define LOWEST(To, From) ((long)MIN_OF(To) > (long)MIN_OF(From) ? (From)MIN_OF(To) : MIN_OF(From))
#define HIGHEST(To, From) ((ulong)MAX_OF(To) < (ulong)MAX_OF(From) ? (From)MAX_OF(To) : MAX_OF(From))

#define FROM_INTEGER(mode, rounded, To, From) \
    BUILTIN To convert_##To##mode(From x) { return x; } \
    BUILTIN To convert_##To##_sat##mode(From x) { \
        x = x < LOWEST(To, From) ? LOWEST(To, From) : x; \
        return x > HIGHEST(To, From) ? HIGHEST(To, From) : x; \
    }

// The conversions themselves truncate.
#define ROUNDED_trunc(x) x
#define ROUNDED_rint(x) __builtin_elementwise_rint(x)
#define ROUNDED_ceil(x) __builtin_elementwise_ceil(x)
#define ROUNDED_floor(x) __builtin_elementwise_floor(x)

// These round towards zero and saturate, and NaN gives zero. The upper bound may round up to a power of two.
#define SATURATING(T, from_float) \
    HELPER T saturating_##T(float x) { return from_float(x); } \
    HELPER T saturating_##T(double x) { \
        return x >= (double)MAX_OF(T) ? MAX_OF(T) : x > (double)MIN_OF(T) ? (T)x : x == x ? MIN_OF(T) : 0; \
    }
SATURATING(int, gpu_float_to_int)
SATURATING(uint, gpu_float_to_uint)
SATURATING(long, float_to_long)
SATURATING(ulong, float_to_ulong)

#define FROM_FLOATING(mode, rounded, To, Wide) \
    BUILTIN To convert_##To##mode(float x) { return saturating_##Wide(ROUNDED_##rounded(x)); } \
    BUILTIN To convert_##To##_sat##mode(float x) { \
        return convert_##To##_sat(saturating_##Wide(ROUNDED_##rounded(x))); \
    } \
    BUILTIN To convert_##To##mode(double x) { return saturating_##Wide(ROUNDED_##rounded(x)); } \
    BUILTIN To convert_##To##_sat##mode(double x) { \
        return convert_##To##_sat(saturating_##Wide(ROUNDED_##rounded(x))); \
    } \
    BUILTIN To convert_##To##mode(half x) { return convert_##To##mode((float)x); } \
    BUILTIN To convert_##To##_sat##mode(half x) { return convert_##To##_sat##mode((float)x); }

// `Wide` is the narrowest type that holds a `To` and that floating-point numbers convert to directly.
#define TO(To, Wide) \
    EACH_ROUNDING(FROM_INTEGER, To, char) EACH_ROUNDING(FROM_INTEGER, To, uchar) \
    EACH_ROUNDING(FROM_INTEGER, To, short) EACH_ROUNDING(FROM_INTEGER, To, ushort) \
    EACH_ROUNDING(FROM_INTEGER, To, int) EACH_ROUNDING(FROM_INTEGER, To, uint) \
    EACH_ROUNDING(FROM_INTEGER, To, long) EACH_ROUNDING(FROM_INTEGER, To, ulong) \
    EACH_ROUNDING(FROM_FLOATING, To, Wide)
TO(char, int)
TO(uchar, uint)
TO(short, int)
TO(ushort, uint)
TO(int, int)
TO(uint, uint)
TO(long, long)
TO(ulong, ulong)
