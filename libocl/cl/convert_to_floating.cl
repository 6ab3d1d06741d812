// convert_* to a floating-point type. The hardware stays in round-to-nearest, so the other modes are worked out in
// integers.

#include "narrowing.h"

// `directed` is an expression in `x` and `rounding`.
#define ROUNDED(To, From, directed) \
    HELPER To directed_to_##To(From x, int rounding) { return directed; } \
    BUILTIN To convert_##To(From x) { return x; } \
    BUILTIN To convert_##To##_rte(From x) { return x; } \
    BUILTIN To convert_##To##_rtz(From x) { return directed_to_##To(x, TOWARD_ZERO); } \
    BUILTIN To convert_##To##_rtp(From x) { return directed_to_##To(x, UP); } \
    BUILTIN To convert_##To##_rtn(From x) { return directed_to_##To(x, DOWN); }

#define EXACT(To, From) ROUNDED(To, From, x)

// Keeps the leading bits, which convert exactly, and adds one where bits were lost and the mode leads away from zero.
#define FROM_WIDE_INTEGER(To, Bits, digits, bias, From, U) \
    HELPER To leading_bits_to_##To(From x, int rounding) { \
        U magnitude = abs(x); \
        int dropped = max(BITS(U) - digits - (int)clz(magnitude), 0); \
        Bits kept = magnitude >> dropped; \
        kept += rounding == (x < 0 ? DOWN : UP) && (U)kept << dropped != magnitude; \
        To result = (To)kept * as_##To((Bits)(bias + dropped) << (digits - 1)); \
        return x < 0 ? -result : result; \
    } \
    ROUNDED(To, From, leading_bits_to_##To(x, rounding))

#define WIDE_TO_FLOAT(From, U) FROM_WIDE_INTEGER(float, uint, FLT_MANT_DIG, 127, From, U)
EXACT(float, char) EXACT(float, uchar) EXACT(float, short) EXACT(float, ushort)
WIDE_TO_FLOAT(int, uint) WIDE_TO_FLOAT(uint, uint) WIDE_TO_FLOAT(long, ulong) WIDE_TO_FLOAT(ulong, ulong)
EXACT(float, half) EXACT(float, float)
ROUNDED(float, double, as_float(float_bits(x, rounding)))

#define WIDE_TO_DOUBLE(From) FROM_WIDE_INTEGER(double, ulong, DBL_MANT_DIG, 1023, From, ulong)
EXACT(double, char) EXACT(double, uchar) EXACT(double, short) EXACT(double, ushort)
EXACT(double, int) EXACT(double, uint) WIDE_TO_DOUBLE(long) WIDE_TO_DOUBLE(ulong)
EXACT(double, half) EXACT(double, float) EXACT(double, double)

// An integer that a float cannot hold is far beyond the halves, so that it does not matter how it was rounded.
#define THROUGH_FLOAT(From) ROUNDED(half, From, as_half(half_bits((float)x, rounding)))
EXACT(half, char) EXACT(half, uchar) THROUGH_FLOAT(short) THROUGH_FLOAT(ushort)
THROUGH_FLOAT(int) THROUGH_FLOAT(uint) THROUGH_FLOAT(long) THROUGH_FLOAT(ulong)
EXACT(half, half) THROUGH_FLOAT(float)
ROUNDED(half, double, as_half(half_bits(x, rounding)))
