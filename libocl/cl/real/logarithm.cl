// Logarithms, and the inverse hyperbolic functions.

#include "logarithm.h"

FUNCTION real log(real x) { return natural_log(reduce_number(x)); }
FUNCTION real log1p(real x) { return with_sign_of(natural_log(reduce_one_plus(x)), x); }

FUNCTION real log2(real x) {
    reduced_number reduced = reduce_number(x);
    return fused(log_of_fraction(reduced.fraction), M_LOG2E, reduced.exponent);
}

FUNCTION real log10(real x) {
    reduced_number reduced = reduce_number(x);
    // The bound keeps an infinite exponent from meeting its opposite.
    real low = lesser(greater(reduced.exponent, -2000.0), 2000.0) * LOG10_2_LOW;
    return fused(reduced.exponent, LOG10_2, fused(log_of_fraction(reduced.fraction), M_LOG10E, low));
}

// From here on asinh and acosh are log 2x, and a square might overflow.
#define HUGE_ARGUMENT 0x1p30

HELPER real log_one_plus_or_twice(real excess, real x) {
    bool is_huge = x > HUGE_ARGUMENT;
    reduced_number reduced = reduce_one_plus(is_huge ? x - 1.0 : excess);
    reduced.exponent += is_huge ? 1.0 : 0.0;
    return natural_log(reduced);
}

FUNCTION real asinh(real x) {
    real a = absolute(x), excess = fused(a * a, reciprocal(1.0 + square_root(fused(a, a, 1.0))), a);
    return with_sign_of(log_one_plus_or_twice(excess, a), x);
}

FUNCTION real acosh(real x) {
    real t = x - 1.0;
    return log_one_plus_or_twice(x < 1.0 ? NAN : t + square_root(fused(t, t, t + t)), x);
}

FUNCTION real atanh(real x) {
    real a = absolute(x), excess = 2.0 * fused(a * a, reciprocal(1.0 - a), a);
    excess = a < 1.0 ? excess : a == 1.0 ? INFINITY : NAN;
    return with_sign_of(0.5 * natural_log(reduce_one_plus(excess)), x);
}
