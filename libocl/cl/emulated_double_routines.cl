// Arithmetic on the bits of doubles, for devices that have none. The `lower-intrinsics` pass calls these.
//
// All round to the nearest even and keep denormals. A bit is *sticky* if it also stands for all that would follow it.

#include "float_parts.h"
#include "narrowing.h"

#define INLINED(result, name, ...) \
    result emulated_##name(__VA_ARGS__) ROUTINE("emulated_" #name) __attribute__((always_inline)); \
    result emulated_##name(__VA_ARGS__)
#define SUBROUTINE(result, name, ...) \
    result emulated_##name(__VA_ARGS__) ROUTINE("emulated_" #name) __attribute__((noinline, const)); \
    result emulated_##name(__VA_ARGS__)
#define RARELY(condition) __builtin_expect(condition, 0)

#define SIGN (1ul << 63)
#define INFINITE (0x7fful << 52)
#define NOT_A_NUMBER (0xffful << 51)
#define BIAS 1023

HELPER ulong magnitude(ulong x) { return x & ~SIGN; }
HELPER int exponent_field(ulong x) { return (uint)(x >> 52) & 0x7ff; }
HELPER bool is_finite(ulong x) { return exponent_field(x) != 0x7ff; }
HELPER bool is_zero(ulong x) { return magnitude(x) == 0; }
HELPER bool is_nan(ulong x) { return magnitude(x) > INFINITE; }
HELPER bool has_leading_bit(ulong x) { return exponent_field(x) - 1u < 0x7fe; }
HELPER bool is_special(ulong x) { return is_zero(x) || !is_finite(x); }
HELPER ulong exponent_bits(int exponent) { return (ulong)((uint)exponent << 20) << 32; }
HELPER int leading_zeros(ulong x) { return __builtin_clzg(x, 64); }

// A magnitude. Its exponent is biased, and is that of bit 52.
typedef struct { int exponent; ulong significand; } Parts;

HELPER Parts parts(ulong x) {
    int exponent = __builtin_elementwise_max(exponent_field(x), 1);
    return (Parts){exponent, magnitude(x) - exponent_bits(exponent - 1)};
}

HELPER Parts normal_parts(ulong x) { return (Parts){exponent_field(x), (x & ((1ul << 52) - 1)) | 1ul << 52}; }

// Of a denormal too, but not of zero.
HELPER Parts normalised_parts(ulong x) {
    Parts it = parts(x);
    int places = leading_zeros(it.significand) - 11;
    return (Parts){it.exponent - places, it.significand << places};
}

HELPER ulong sticky_shift(ulong x, int places) {
    places = __builtin_elementwise_min(places, 63);
    return x >> places | (x << 1 << (63 - places) != 0);
}

// The exponent is at least 1 and is that of bit 63, which only a denormal may lack. Bit 0 is sticky.
HELPER ulong packed(ulong sign, int exponent, ulong significand) {
    ulong kept = significand >> 11;
    uint increment = (((uint)significand & 0x7ff) + ((uint)kept & 1) + 0x3ff) >> 11;
    // The leading bit, and any carry out of it, count into the exponent.
    return (sign & SIGN) | (exponent < 0x7ff ? exponent_bits(exponent - 1) + kept + increment : INFINITE);
}

// The same for any exponent.
HELPER ulong rounded(ulong sign, int exponent, ulong significand) {
    if (RARELY(exponent < 1))
        significand = sticky_shift(significand, 1 - exponent), exponent = 1;
    return packed(sign, exponent, significand);
}

SUBROUTINE(ulong, add, ulong a, ulong b) {
    bool is_ordered = magnitude(a) >= magnitude(b);
    ulong large = is_ordered ? a : b, small = is_ordered ? b : a;
    if (RARELY(!is_finite(large)))
        return is_nan(large) || (a ^ b) == SIGN ? NOT_A_NUMBER : large;
    Parts x = parts(large), y = parts(small);
    // Bits are lost only beyond ten places, and then a difference loses at most one leading bit.
    ulong aligned = sticky_shift(y.significand << 10, x.exponent - y.exponent);
    ulong sum = (x.significand << 10) + ((long)(a ^ b) < 0 ? -aligned : aligned);
    int places = __builtin_elementwise_min(leading_zeros(sum), x.exponent);
    return sum ? packed(large, x.exponent + 1 - places, sum << places) : a & b & SIGN;
}

typedef struct { ulong high, low; } Wide;

// Of two significands. Its leading bit is bit 124 or 125, and the last 20 are clear.
HELPER Wide wide_product(ulong x, ulong y) {
    uint x0 = x << 10, x1 = x >> 22, y0 = y << 10, y1 = y >> 22;
    ulong lowest = (ulong)x0 * y0, middle = (ulong)x0 * y1 + (ulong)x1 * y0 + (lowest >> 32);
    return (Wide){(ulong)x1 * y1 + (middle >> 32), middle << 32 | (uint)lowest};
}

// Where a factor is zero, infinite or NaN.
HELPER ulong special_product(ulong a, ulong b) {
    bool has_zero = is_zero(a) || is_zero(b), is_bounded = is_finite(a) && is_finite(b);
    if (is_nan(a) || is_nan(b) || (has_zero && !is_bounded))
        return NOT_A_NUMBER;
    return ((a ^ b) & SIGN) | (is_bounded ? 0 : INFINITE);
}

SUBROUTINE(ulong, multiply, ulong a, ulong b) {
    Parts x = normal_parts(a), y = normal_parts(b);
    if (RARELY(!(has_leading_bit(a) & has_leading_bit(b)))) {
        if (is_special(a) || is_special(b))
            return special_product(a, b);
        x = normalised_parts(a), y = normalised_parts(b);
    }
    Wide product = wide_product(x.significand, y.significand);
    int carry = product.high >> 61;
    ulong leading = product.high << 2 | (product.low != 0);
    return rounded(a ^ b, x.exponent + y.exponent - BIAS + carry, carry ? leading : leading << 1);
}

HELPER Wide sticky_shift(Wide x, int places) {
    if (places >= 64)
        x = (Wide){0, x.high | (x.low != 0)}, places -= 64;
    places = __builtin_elementwise_min(places, 63);
    return (Wide){x.high >> places, x.high << 1 << (63 - places) | sticky_shift(x.low, places)};
}

HELPER Wide negated(Wide x) { return (Wide){~x.high + (x.low == 0), -x.low}; }

SUBROUTINE(ulong, fma, ulong a, ulong b, ulong c) {
    Parts x = normal_parts(a), y = normal_parts(b), z = normal_parts(c);
    if (RARELY(!(has_leading_bit(a) & has_leading_bit(b) & has_leading_bit(c)))) {
        if (is_nan(c))
            return NOT_A_NUMBER;
        if (is_special(a) || is_special(b)) {
            ulong product = special_product(a, b);
            if (is_zero(product))
                return is_zero(c) ? product & c : c;
            return (product ^ c) == SIGN ? NOT_A_NUMBER : product;
        }
        if (!is_finite(c))
            return c;
        x = normalised_parts(a), y = normalised_parts(b);
        z = is_zero(c) ? (Parts){-2 * BIAS, 0} : normalised_parts(c);
    }
    // Both exponents are those of bit 124. Bits are lost only beyond 20 places, where the terms cannot cancel.
    Wide product = wide_product(x.significand, y.significand), addend = {z.significand << 8, 0};
    int exponent = x.exponent + y.exponent - BIAS, distance = exponent - z.exponent;
    Wide fixed = distance < 0 ? addend : product;
    Wide moved = sticky_shift(distance < 0 ? product : addend, __builtin_elementwise_abs(distance));
    ulong sign = distance < 0 ? c : a ^ b;
    exponent = __builtin_elementwise_max(exponent, z.exponent) + 3;

    if ((long)(a ^ b ^ c) < 0)
        moved = negated(moved);
    ulong low = fixed.low + moved.low;
    Wide sum = {fixed.high + moved.high + (low < fixed.low), low};
    if (RARELY((long)sum.high <= 0)) {
        if ((long)sum.high < 0)
            sum = negated(sum), sign ^= SIGN;
        if (sum.high == 0)
            sum = (Wide){sum.low, 0}, exponent -= 64;
        if (sum.high == 0)
            return 0;
    }
    int places = leading_zeros(sum.high);
    ulong leading = sum.high << places | sum.low >> 1 >> (63 - places);
    return rounded(sign, exponent - places, leading | (sum.low << places != 0));
}

// Division and the root find some bits at a time with floats, and keep an exact remainder. This factor outweighs the
// errors of the math unit and of the roundings, so the bits are never too large, and the next step makes up for them.
#define TOO_LOW (1 - 0x1p-20f)

SUBROUTINE(ulong, divide, ulong a, ulong b) {
    Parts x = normal_parts(a), y = normal_parts(b);
    if (RARELY(!(has_leading_bit(a) & has_leading_bit(b)))) {
        if (is_special(a) || is_special(b))
            return special_product(a, is_special(b) && !is_nan(b) ? b ^ INFINITE : b);
        x = normalised_parts(a), y = normalised_parts(b);
    }
    bool is_less = x.significand < y.significand;
    ulong divisor = y.significand, rest = is_less ? x.significand << 1 : x.significand, quotient = 0;
    float inverse = gpu_reciprocal((uint)(divisor >> 23)) * (0x1p18f * TOO_LOW);
    // The remainder stays below twice the divisor.
#pragma unroll
    for (int step = 0; step < 3; step++) {
        uint bits = gpu_float_to_uint((uint)(rest >> 23) * inverse);
        rest = (rest << 18) - bits * divisor;
        quotient = (quotient << 18) + bits;
    }
    if (rest >= divisor)
        rest -= divisor, quotient++;
    return rounded(a ^ b, x.exponent - y.exponent + BIAS - is_less, quotient << 9 | (rest != 0));
}

SUBROUTINE(ulong, sqrt, ulong a) {
    Parts x = normal_parts(a);
    if (RARELY((uint)(a >> 52) - 1 >= 0x7fe)) {
        if (is_zero(a) || a >= INFINITE)
            return is_zero(a) || a == INFINITE ? a : NOT_A_NUMBER;
        x = normalised_parts(a);
    }
    int exponent = x.exponent - BIAS;
    ulong square = exponent & 1 ? x.significand << 1 : x.significand;
    float leading = (uint)(square >> 22) * 0x1p10f, inverse = gpu_rsqrt(leading) * TOO_LOW;
    // The root has 21 bits, then 38 and 55, and is short by less than 5, then 3 and 2. So each remainder fits 64 bits.
    ulong root = gpu_float_to_uint(leading * inverse);
    inverse *= 0x1p16f;
    root = (root << 17) + gpu_float_to_uint((uint)((square >> 12) - root * root) * inverse);
    root = (root << 17) + gpu_float_to_uint((uint)(((square << 22) - root * root) >> 17) * inverse);
    ulong rest = (square << 56) - root * root;
    if (rest > 2 * root)
        rest -= 2 * root + 1, root++;
    return packed(0, (exponent >> 1) + BIAS, root << 9 | (rest != 0));
}

// Counts up from -infinity through -0 and +0.
HELPER long rank(ulong x) { return (long)x < 0 ? x ^ ~SIGN : x; }

INLINED(ulong, min, ulong a, ulong b) { return is_nan(b) || (!is_nan(a) && rank(a) < rank(b)) ? a : b; }
INLINED(ulong, max, ulong a, ulong b) { return is_nan(b) || (!is_nan(a) && rank(a) > rank(b)) ? a : b; }

// Exact: `x` times two to the `scale`.
HELPER ulong scaled_integer(uint x, int scale) {
    int places = __builtin_clzg(x | 1);
    return x ? exponent_bits(BIAS + 30 + scale - places) + ((ulong)(x << places) << 21) : 0;
}

INLINED(ulong, from_uint, uint x) { return scaled_integer(x, 0); }
INLINED(ulong, from_int, int x) { return ((long)x & SIGN) | scaled_integer(x < 0 ? -(uint)x : x, 0); }

SUBROUTINE(ulong, from_ulong, ulong x) {
    int places = leading_zeros(x);
    return x ? packed(0, BIAS + 63 - places, x << places) : 0;
}

INLINED(ulong, from_long, long x) { return (x & SIGN) | emulated_from_ulong(x < 0 ? -(ulong)x : x); }

INLINED(ulong, from_float, uint x) {
    uint field = x >> 23 & 0xff, fraction = x & 0x7fffff;
    ulong normal = exponent_bits(field == 0xff ? 0x7ff : field + BIAS - 127) | (ulong)fraction << 29;
    return (ulong)(x & SIGN_BIT) << 32 | (field ? normal : scaled_integer(fraction, -149));
}

SUBROUTINE(uint, to_float, ulong x) { return float_bits(as_double(x), NEAREST_EVEN); }

// These round towards zero and saturate, and NaN gives zero.
#define TO_INTEGERS(S, U, KIND) \
    KIND(U, to_##U, ulong x) { \
        int exponent = exponent_field(x) - BIAS; \
        U leading = (x << 11 | SIGN) >> (64 - BITS(U)); \
        return x > INFINITE || exponent < 0 ? 0 : exponent < BITS(U) ? leading >> (BITS(U) - 1 - exponent) : MAX_OF(U); \
    } \
    INLINED(S, to_##S, ulong x) { \
        U whole = __builtin_elementwise_min(emulated_to_##U(magnitude(x)), (U)MAX_OF(S) + (U)(x >> 63)); \
        return (long)x < 0 ? -whole : whole; \
    }
TO_INTEGERS(int, uint, INLINED)
TO_INTEGERS(long, ulong, SUBROUTINE)
