// Conversions to a narrower floating-point format, in every rounding mode. They work on integers, since the hardware
// stays in round-to-nearest and flushes float denormals.

#include "libocl.h"

enum { NEAREST_EVEN, TOWARD_ZERO, UP, DOWN };

// A number in 32-bit fields, with enough of its significand to round it to a float.
typedef struct {
    bool is_negative, is_finite;
    int exponent;
    // The leading bit is bit 29. Bit 0 also stands for all that would follow it.
    uint significand;
} Unpacked;

#define LEADING_BIT 29

// A denormal gets no leading bit and half its value. It is far too small for that to show in a narrower format.
HELPER Unpacked unpack_fields(bool is_negative, int biased_exponent, int bias, uint fraction) {
    uint significand = biased_exponent ? fraction | 1 << LEADING_BIT : fraction;
    return (Unpacked){is_negative, biased_exponent <= 2 * bias, biased_exponent - bias, significand};
}

HELPER Unpacked unpack(float x) {
    return unpack_fields(as_int(x) < 0, as_uint(x) >> 23 & 0xff, 127, (as_uint(x) & 0x7fffff) << 6);
}

HELPER Unpacked unpack(double x) {
    uint low = as_ulong(x), high = as_ulong(x) >> 32;
    uint fraction = (high & 0xfffff) << 9 | low >> 23 | (low << 9 != 0);
    return unpack_fields((int)high < 0, high >> 20 & 0x7ff, 1023, fraction);
}

// The bits of `x` in the format with these fields.
HELPER uint narrowed(Unpacked x, int exponent_bits, int fraction_bits, int rounding) {
    int top_exponent = (1 << exponent_bits) - 1, above_smallest_normal = x.exponent + top_exponent / 2 - 1;
    int dropped = __builtin_elementwise_min(
        LEADING_BIT - fraction_bits - __builtin_elementwise_min(above_smallest_normal, 0), 31);
    uint kept = x.significand >> dropped, rest = x.significand - (kept << dropped);

    bool away_from_zero = rounding == (x.is_negative ? DOWN : UP);
    bool increment = rounding == NEAREST_EVEN ? rest + (kept & 1) > 1u << (dropped - 1) : away_from_zero && rest;
    // The leading bit of the significand, and any carry out of it, count into the exponent.
    uint exponent = __builtin_elementwise_min(__builtin_elementwise_max(above_smallest_normal, 0), top_exponent);
    uint magnitude = (exponent << fraction_bits) + kept + increment;

    uint infinity = top_exponent << fraction_bits;
    uint largest = rounding == NEAREST_EVEN || away_from_zero ? infinity : infinity - 1;
    uint payload = x.significand - (1 << LEADING_BIT), quiet = 1 << (fraction_bits - 1);
    uint not_finite = infinity | (payload ? quiet | payload >> (LEADING_BIT - fraction_bits) : 0);
    uint sign = (uint)x.is_negative << (exponent_bits + fraction_bits);
    return sign | (x.is_finite ? __builtin_elementwise_min(magnitude, largest) : not_finite);
}

HELPER ushort half_bits(float x, int rounding) { return narrowed(unpack(x), 5, 10, rounding); }
HELPER ushort half_bits(double x, int rounding) { return narrowed(unpack(x), 5, 10, rounding); }
HELPER uint float_bits(double x, int rounding) { return narrowed(unpack(x), 8, 23, rounding); }
