// convert_*. The hardware stays in round-to-nearest, so the other modes are worked out in integers.

#include "libocl.h"

#define EACH_ROUNDING(M, ...) \
    M(, trunc, __VA_ARGS__) M(_rtz, trunc, __VA_ARGS__) M(_rte, rint, __VA_ARGS__) \
    M(_rtp, ceil, __VA_ARGS__) M(_rtn, floor, __VA_ARGS__)

// The bounds of `To` that a `From` can exceed, as `From`s.
#define LOWEST(To, From) ((long)MIN_OF(To) > (long)MIN_OF(From) ? (From)MIN_OF(To) : MIN_OF(From))
#define HIGHEST(To, From) ((ulong)MAX_OF(To) < (ulong)MAX_OF(From) ? (From)MAX_OF(To) : MAX_OF(From))

#define INTEGER_TO_INTEGER(mode, rounded, To, From) \
    BUILTIN To convert_##To##mode(From x) { return x; } \
    BUILTIN To convert_##To##_sat##mode(From x) { \
        x = x < LOWEST(To, From) ? LOWEST(To, From) : x; \
        return x > HIGHEST(To, From) ? HIGHEST(To, From) : x; \
    }

// The conversions themselves truncate.
#define ROUNDED_trunc(x) x
#define ROUNDED_rint(x) __builtin_rintf(x)
#define ROUNDED_ceil(x) __builtin_ceilf(x)
#define ROUNDED_floor(x) __builtin_floorf(x)

#define FLOAT_TO_INTEGER(mode, rounded, To, saturating) \
    BUILTIN To convert_##To##mode(float x) { return saturating(ROUNDED_##rounded(x)); } \
    BUILTIN To convert_##To##_sat##mode(float x) { return convert_##To##_sat(saturating(ROUNDED_##rounded(x))); }

#define TO_INTEGER(To, saturating) \
    EACH_ROUNDING(INTEGER_TO_INTEGER, To, char) EACH_ROUNDING(INTEGER_TO_INTEGER, To, uchar) \
    EACH_ROUNDING(INTEGER_TO_INTEGER, To, short) EACH_ROUNDING(INTEGER_TO_INTEGER, To, ushort) \
    EACH_ROUNDING(INTEGER_TO_INTEGER, To, int) EACH_ROUNDING(INTEGER_TO_INTEGER, To, uint) \
    EACH_ROUNDING(INTEGER_TO_INTEGER, To, long) EACH_ROUNDING(INTEGER_TO_INTEGER, To, ulong) \
    EACH_ROUNDING(FLOAT_TO_INTEGER, To, saturating)
TO_INTEGER(char, gpu_float_to_int)
TO_INTEGER(uchar, gpu_float_to_uint)
TO_INTEGER(short, gpu_float_to_int)
TO_INTEGER(ushort, gpu_float_to_uint)
TO_INTEGER(int, gpu_float_to_int)
TO_INTEGER(uint, gpu_float_to_uint)
TO_INTEGER(long, float_to_long)
TO_INTEGER(ulong, float_to_ulong)

#define EXACT_TO_FLOAT(mode, rounded, From) BUILTIN float convert_float##mode(From x) { return x; }
EACH_ROUNDING(EXACT_TO_FLOAT, char)
EACH_ROUNDING(EXACT_TO_FLOAT, uchar)
EACH_ROUNDING(EXACT_TO_FLOAT, short)
EACH_ROUNDING(EXACT_TO_FLOAT, ushort)
EACH_ROUNDING(EXACT_TO_FLOAT, float)

// Keeps the 24 leading bits, which convert exactly, and adds one where bits were lost and the mode leads away from zero.
#define DIRECTED_TO_FLOAT(From, U) \
    HELPER float directed(From x, bool away_from_zero) { \
        U magnitude = abs(x); \
        int dropped = max(BITS(U) - FLT_MANT_DIG - (int)clz(magnitude), 0); \
        uint kept = magnitude >> dropped; \
        kept += away_from_zero & ((U)kept << dropped != magnitude); \
        float result = (float)kept * as_float((127 + dropped) << 23); \
        return x < 0 ? -result : result; \
    } \
    BUILTIN float convert_float(From x) { return x; } \
    BUILTIN float convert_float_rte(From x) { return x; } \
    BUILTIN float convert_float_rtz(From x) { return directed(x, false); } \
    BUILTIN float convert_float_rtp(From x) { return directed(x, x >= 0); } \
    BUILTIN float convert_float_rtn(From x) { return directed(x, x < 0); }
DIRECTED_TO_FLOAT(int, uint)
DIRECTED_TO_FLOAT(uint, uint)
DIRECTED_TO_FLOAT(long, ulong)
DIRECTED_TO_FLOAT(ulong, ulong)
