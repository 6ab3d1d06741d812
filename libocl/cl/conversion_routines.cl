// Conversions of doubles, and the operations on halves that rounding twice would get wrong. The `lower-intrinsics` pass
// calls these.

#include "libocl.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define INLINE __attribute__((always_inline))

// It rounds towards zero and saturates.
uint gpu_double_to_uint(double) PURE_PRIMITIVE("double_to_uint");

// Only the sum rounds.
double ulong_to_double(ulong) ROUTINE("ulong_to_double") INLINE;
double ulong_to_double(ulong x) { return __builtin_fma((uint)(x >> 32), 0x1p+32, (uint)x); }

double long_to_double(long) ROUTINE("long_to_double") INLINE;
double long_to_double(long x) { return __builtin_fma((int)(x >> 32), 0x1p+32, (uint)x); }

// The rest is exact, and saturates if the high half did.
ulong double_to_ulong(double) ROUTINE("double_to_ulong") INLINE;
ulong double_to_ulong(double x) {
    uint high = gpu_double_to_uint(x * 0x1p-32);
    return (ulong)high << 32 | gpu_double_to_uint(__builtin_fma(high, -0x1p+32, x));
}

long double_to_long(double) ROUTINE("double_to_long") INLINE;
long double_to_long(double x) {
    ulong whole = double_to_ulong(__builtin_fabs(x));
    return x >= 0x1p+63 ? LONG_MAX : x <= -0x1p+63 ? LONG_MIN : x < 0.0 ? -whole : whole;
}

// Of the two floats around an inexact number, the odd one is never a tie between halves, and lies on the same side of
// each. `nearest` is either of the two.
HELPER float rounded_to_odd(float nearest, bool is_too_small, bool is_too_large) {
    return as_float((as_uint(nearest) - is_too_large) | (is_too_small || is_too_large));
}

float double_to_odd_float(double) ROUTINE("double_to_odd_float") INLINE;
float double_to_odd_float(double x) {
    float nearest = x;
    double exact = __builtin_fabs(x), rounded = __builtin_fabsf(nearest);
    return rounded_to_odd(nearest, rounded < exact, rounded > exact);
}

// The product is exact as a float, and Knuth's two-sum finds what the sum loses.
half fma_half(half, half, half) ROUTINE("fma_half") INLINE;
half fma_half(half a, half b, half c) {
    float product = (float)a * (float)b, addend = c;
    float sum = product + addend, added = sum - product;
    float lost = (product - (sum - added)) + (addend - added);
    float outwards = sum < 0.0f ? -lost : lost;
    return rounded_to_odd(sum, outwards > 0.0f, outwards < 0.0f);
}
