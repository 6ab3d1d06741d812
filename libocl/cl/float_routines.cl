// Correctly rounded operations that the hardware lacks. The `lower-intrinsics` pass calls these.

#include "float_parts.h"

#define INLINE __attribute__((always_inline))

// Markstein's theorem: with the correctly rounded reciprocal, a Newton step rounds a faithful quotient correctly.
// Another of his says that a Newton step makes a faithful reciprocal the correctly rounded one, unless the divisor's
// significand is all ones and the reciprocal is too low.
#define CORRECT_QUOTIENT(T) \
    HELPER T newton_step(T quotient, T x, T y, T inverse) { return fused(fused(-y, quotient, x), inverse, quotient); } \
    HELPER T correct_quotient(T x, T y, T faithful_inverse) { \
        T inverse = newton_step(faithful_inverse, (T)1, y, faithful_inverse); \
        return newton_step(newton_step(x * inverse, x, y, inverse), x, y, inverse); \
    }
CORRECT_QUOTIENT(float)
CORRECT_QUOTIENT(double)

HELPER float divide_significands(float x, float y) {
    float estimate = gpu_reciprocal(y), inverse = newton_step(estimate, 1.0f, y, estimate);
    return correct_quotient(x, y, absolute(y) == 0x1.fffffep0f ? with_sign_of(0x1.000002p-1f, y) : inverse);
}

HELPER double divide_significands(double x, double y) {
    // From an estimate that is too high, the series stays too high.
    double estimate = gpu_reciprocal((float)y) * 0x1.000008p0f, error = fused(-y, estimate, 1.0);
    return correct_quotient(x, y, fused(estimate, fused(error, error, error), estimate));
}

float divide_float_exactly(float, float) ROUTINE("divide_float_exactly") INLINE;
float divide_float_exactly(float x, float y) {
    float quotient = divide_significands(significand_of(x), significand_of(y));
    float special = x * gpu_reciprocal(is_normal(y) ? significand_of(y) : y);
    return is_normal(x) && is_normal(y) ? scale_widely(quotient, exponent_of(x) - exponent_of(y)) : special;
}

// For an operand or a quotient that is not normal.
double divide_double_slowly(double, double) ROUTINE("divide_double_slowly") __attribute__((noinline, const));
double divide_double_slowly(double x, double y) {
    int exponent = normalise(&x) - normalise(&y);
    if (!(is_normal(x) && is_normal(y)))
        return x * gpu_reciprocal((float)(is_normal(y) ? significand_of(y) : y));
    exponent = __builtin_elementwise_min(__builtin_elementwise_max(exponent, -1080), 1030);
    double dividend = absolute(significand_of(x)), divisor = absolute(significand_of(y));
    double quotient = divide_significands(dividend, divisor), rest = fused(-divisor, quotient, dividend);
    // A denormal is rounded a second time. If that meets a tie, the remainder knows which side the quotient is on.
    double lost = absolute(quotient - scale_widely(scale_widely(quotient, exponent), -exponent));
    if (exponent < -1021 && lost == add_to_exponent(1.0, -1075 - exponent) && rest != 0.0)
        quotient += with_sign_of(lost, rest);
    return flip_sign(scale_widely(quotient, exponent), high_word(x) ^ high_word(y));
}

double divide_double(double, double) ROUTINE("divide_double") INLINE;
double divide_double(double x, double y) {
    int exponent = exponent_of(x) - exponent_of(y);
    if (is_normal(x) && is_normal(y) && (uint)(exponent + 1021) <= 2044)
        return add_to_exponent(divide_significands(significand_of(x), significand_of(y)), exponent);
    return divide_double_slowly(x, y);
}

// `BIAS` exceeds the Newton step's error, so that it gives the right root or the one below. Tuckerman's test tells
// which: the root lies above their midpoint if `x` exceeds their product.
#define CORRECT_ROOT(T, ULP, BIAS) \
    HELPER T correct_root(T x, int exponent) { \
        x = add_to_exponent(significand_of(x), exponent & 1); \
        T inverse = inverse_root(x), estimate = x * inverse; \
        T low = fused(fused(-estimate, estimate, x) - BIAS, (T)0.5f * inverse, estimate), high = low + ULP; \
        return add_to_exponent(fused(-low, high, x) > 0 ? high : low, exponent >> 1); \
    }
CORRECT_ROOT(float, FLT_EPSILON, 0x1p-32f)
CORRECT_ROOT(double, DBL_EPSILON, 0x1p-70)

float sqrt_float_exactly(float) ROUTINE("sqrt_float_exactly") INLINE;
float sqrt_float_exactly(float x) {
    // The sum turns a denormal into zero.
    return is_positive_normal(x) ? correct_root(x, exponent_of(x)) : x < 0.0f ? NAN : x + x;
}

double sqrt_double(double) ROUTINE("sqrt_double") INLINE;
double sqrt_double(double x) {
    int exponent = normalise(&x);
    return is_positive_normal(x) ? correct_root(x, exponent) : x < 0.0 ? NAN : x;
}

// From 2^52 on every double is whole, so the sum drops the fraction.
double rint_double(double) ROUTINE("rint_double") INLINE;
double rint_double(double x) {
    double shift = absolute(x) < 0x1p52 ? 0x1p52 : 0.0;
    return with_sign_of(absolute(x) + shift - shift, x);
}

double floor_double(double) ROUTINE("floor_double") INLINE;
double floor_double(double x) {
    double nearest = rint_double(x);
    return nearest - (nearest > x ? 1.0 : 0.0);
}

double ceil_double(double) ROUTINE("ceil_double") INLINE;
double ceil_double(double x) { return -floor_double(-x); }

double trunc_double(double) ROUTINE("trunc_double") INLINE;
double trunc_double(double x) { return with_sign_of(floor_double(absolute(x)), x); }
