// The math unit, and the fields of a float or a double. A double's sign and exponent are in its high dword, so the
// helpers touch only that.

#pragma once

#include "libocl.h"

// A function of the standard that is long enough for the inliner to weigh.
#define FUNCTION __attribute__((overloadable))

// docs/maths.md gives the error of each.
float gpu_reciprocal(float) PURE_PRIMITIVE("reciprocal");
float gpu_sqrt(float) PURE_PRIMITIVE("sqrt");
float gpu_rsqrt(float) PURE_PRIMITIVE("rsqrt");
float gpu_exp2(float) PURE_PRIMITIVE("exp2");
float gpu_log2(float) PURE_PRIMITIVE("log2");
float gpu_sin(float) PURE_PRIMITIVE("sin");
float gpu_cos(float) PURE_PRIMITIVE("cos");

#define SIGN_BIT 0x80000000u

HELPER uint high_word(float x) { return as_uint(x); }
HELPER uint high_word(double x) { return as_ulong(x) >> 32; }
HELPER float with_high_word(float x, uint word) { return as_float(word); }
HELPER double with_high_word(double x, uint word) { return as_double((ulong)word << 32 | (uint)as_ulong(x)); }

// `PLACE` is the exponent's lowest bit in the high word.
#define FLOAT_PARTS(T, PLACE, BIAS, FMA, ABS, COPYSIGN) \
    HELPER T fused(T a, T b, T c) { return FMA(a, b, c); } \
    HELPER T absolute(T x) { return ABS(x); } \
    HELPER T with_sign_of(T x, T sign) { return COPYSIGN(x, sign); } \
    /* Negates `x` if the top bit of `word` is set. */ \
    HELPER T flip_sign(T x, uint word) { return with_high_word(x, high_word(x) ^ (word & SIGN_BIT)); } \
    HELPER bool is_normal(T x) { return (high_word(x) & ~SIGN_BIT) - (1u << PLACE) < 2u * BIAS << PLACE; } \
    HELPER bool is_positive_normal(T x) { return high_word(x) - (1u << PLACE) < 2u * BIAS << PLACE; } \
    /* The next three are for normal numbers, and the result must be normal too. */ \
    HELPER int exponent_of(T x) { return (int)((high_word(x) & ~SIGN_BIT) >> PLACE) - BIAS; } \
    HELPER T add_to_exponent(T x, int n) { return with_high_word(x, high_word(x) + ((uint)n << PLACE)); } \
    HELPER T significand_of(T x) { \
        return with_high_word(x, (high_word(x) & (SIGN_BIT | ((1u << PLACE) - 1))) | BIAS << PLACE); \
    } \
    /* Rounds once, for an `x` near 1 and an `n` of up to twice the largest exponent. */ \
    HELPER T scale_widely(T x, int n) { \
        return x * add_to_exponent((T)1, n >> 1) * add_to_exponent((T)1, n - (n >> 1)); \
    }
FLOAT_PARTS(float, 23, 127, __builtin_fmaf, __builtin_fabsf, __builtin_copysignf)
FLOAT_PARTS(double, 20, 1023, __builtin_fma, __builtin_fabs, __builtin_copysign)

// Makes a denormal normal, and gives the exponent of the original. Float arithmetic takes a denormal for zero.
HELPER int normalise(private float *x) { return exponent_of(*x); }
HELPER int normalise(private double *x) {
    bool is_denormal = (high_word(*x) & 0x7ff00000) == 0;
    *x *= is_denormal ? 0x1p54 : 1.0;
    return exponent_of(*x) - (is_denormal ? 54 : 0);
}

// The next two take an `x` in the range of normal floats. The doubles are within 0.51 ulp.

HELPER float reciprocal(float x) { return gpu_reciprocal(x); }
HELPER double reciprocal(double x) {
    double estimate = gpu_reciprocal((float)x), error = __builtin_fma(-x, estimate, 1);
    return fused(estimate, fused(error, error, error), estimate);
}

HELPER float inverse_root(float x) { return gpu_rsqrt(x); }
HELPER double inverse_root(double x) {
    double estimate = gpu_rsqrt((float)x), error = __builtin_fma(-x, estimate * estimate, 1);
    return fused(estimate * error, __builtin_fma(error, 0.375f, 0.5f), estimate);
}
