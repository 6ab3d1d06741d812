// Arithmetic that the hardware lacks. The `lower-intrinsics` pass calls these.

#include "libocl.h"

#define INLINE __attribute__((always_inline))

// Restoring division, from the first place where the divisor fits.
ulong divide_wide(ulong, ulong) ROUTINE("divide_wide") __attribute__((noinline, const));
ulong divide_wide(ulong dividend, ulong divisor) {
    int places = __builtin_clzg(divisor, 64) - __builtin_clzg(dividend, 64);
    ulong quotient = 0;
    divisor <<= places;
    for (; places >= 0; places--, divisor >>= 1) {
        bool fits = dividend >= divisor;
        dividend -= fits ? divisor : 0;
        quotient = quotient << 1 | fits;
    }
    return quotient;
}

// Most 64-bit divisions are of `size_t`s that fit the math unit's 32 bits.
HELPER bool both_fit_32_bits(ulong a, ulong b) { return (uint)(a >> 32 | b >> 32) == 0; }

HELPER ulong magnitude(long x) { return x < 0 ? -(ulong)x : x; }

HELPER long divide_wide_signed(long a, long b) {
    ulong quotient = divide_wide(magnitude(a), magnitude(b));
    return (a ^ b) < 0 ? -quotient : quotient;
}

#define DIVISION(T, divide) \
    T divide_##T(T, T) ROUTINE("divide_" #T) INLINE; \
    T divide_##T(T a, T b) { return both_fit_32_bits(a, b) ? (T)((uint)a / (uint)b) : divide(a, b); } \
    T remainder_##T(T, T) ROUTINE("remainder_" #T) INLINE; \
    T remainder_##T(T a, T b) { return both_fit_32_bits(a, b) ? (uint)a % (uint)b : a - (ulong)divide(a, b) * b; }
DIVISION(ulong, divide_wide)
DIVISION(long, divide_wide_signed)

// Both halves are exact, since neither has more significant bits than `x`.
INLINE ulong float_to_ulong(float x) {
    float high = __builtin_truncf(x * 0x1p-32f);
    uint low = x >= 0x1p+64f ? UINT_MAX : gpu_float_to_uint(x - high * 0x1p+32f);
    return (ulong)gpu_float_to_uint(high) << 32 | low;
}

INLINE long float_to_long(float x) {
    ulong whole = float_to_ulong(__builtin_fabsf(x));
    return x >= 0x1p+63f ? LONG_MAX : x <= -0x1p+63f ? LONG_MIN : x < 0.0f ? -whole : whole;
}

// Converts the 32 leading bits. The last of them also stands for all that follow, so that a tie is seen only if it is one.
float ulong_to_float(ulong) ROUTINE("ulong_to_float") INLINE;
float ulong_to_float(ulong x) {
    int shift = __builtin_clzg((uint)(x >> 32), 32);
    ulong aligned = x << shift;
    uint leading = (uint)(aligned >> 32) | ((uint)aligned != 0);
    return (float)leading * as_float((127 + 32 - shift) << 23);
}

float long_to_float(long) ROUTINE("long_to_float") INLINE;
float long_to_float(long x) {
    float result = ulong_to_float(magnitude(x));
    return x < 0 ? -result : result;
}

// LLVM's `frem`: exact long division of the significands, one place for each step between the exponents.
float remainder_float(float, float) ROUTINE("remainder_float") __attribute__((noinline, const));
float remainder_float(float x, float y) {
    float dividend = __builtin_fabsf(x), divisor = __builtin_fabsf(y);
    if (!(dividend < INFINITY && divisor > 0.0f))
        return NAN;
    if (dividend < divisor)
        return x;
    int exponent = as_int(divisor) >> 23;
    uint rest = (as_uint(dividend) & 0x7fffff) | 0x800000, modulus = (as_uint(divisor) & 0x7fffff) | 0x800000;
    for (int places = (as_int(dividend) >> 23) - exponent; places > 0; places--)
        rest = min(rest, rest - modulus) << 1;
    rest = min(rest, rest - modulus);
    return __builtin_copysignf((float)rest * 0x1p-23f * as_float(exponent << 23), x);
}
