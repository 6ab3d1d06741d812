// The gamma function and its logarithm. Below zero, gamma(-a) = -pi / (a sinpi(a) gamma(a)).

#include "exponential.h"
#include "logarithm.h"

// Stirling's formula at w = a + 2, which exceeds gamma(a) by a (a + 1). Moving w^2 from the power into the factor keeps
// the power from overflowing before the result does.
FUNCTION real tgamma(real x) {
    if (!is_significant(x))
        return 1.0 / x;
    real a = lesser(absolute(x), 200.0);
    wide w = exact_sum(a, 2.0), logarithm = log2_wide(w.high);
    real inverse = reciprocal(w.high), factor = POLYNOMIAL(GAMMA, inverse) * (w.high * w.high);

    wide rising = product(w.high - 2.5, logarithm), falling = product(-w.high, LOG2E);
    wide exponent = exact_sum(rising.high, falling.high);
    // What rounding took from w counts by the derivative of log2 gamma.
    exponent.low += fused(w.low, fused(inverse, -0.5 * M_LOG2E, logarithm.high), rising.low + falling.low);
    if (x > 0.0)
        return quotient(factor, fused(a, a, a)) * exp2_wide(exponent);

    // Near a pole the power alone would underflow.
    wide raised = exact_sum(40.0, -exponent.high);
    real sine = sinpi(x), power = exp2_wide((wide){raised.high, raised.low - exponent.low});
    return sine == 0.0 ? NAN : quotient(fused(a, M_PI, M_PI), factor * sine) * power * 0x1p-40;
}

HELPER real log_gamma_of_positive(real a) {
    // gamma(a) is gamma(a + 1) / a and gamma(a + 2) / (a (a + 1)), so one series about 2 serves up to 2.5.
    real steps = a < 0.5 ? 0.0 : a < 1.5 ? 1.0 : 2.0, t = a - steps;
    real logarithm = natural_log(reduce_number(a < 0.5 ? fused(a, a, a) : a));
    if (a < 2.5)
        return fused(t, POLYNOMIAL(LGAMMA_NEAR_TWO, t), a < 1.5 ? -logarithm : 0.0);
    return fused(a - 0.5, logarithm - 1.0, POLYNOMIAL(LGAMMA, reciprocal(lesser(a, 0x1p100))));
}

FUNCTION real lgamma(real x) {
    real a = absolute(x), result = log_gamma_of_positive(a);
    if (x > -NEGLIGIBLE || a == INFINITY)
        return result;
    real sine = absolute(sinpi(a));
    return sine == 0.0 ? INFINITY : -natural_log(reduce_number(a * M_1_PI * sine)) - result;
}

BUILTIN real lgamma_r(real x, private int *sign) {
    real below = whole_below(x);
    *sign = !(x <= 0.0) ? 1 : x == below ? 0 : whole_part(0.5 * below) == 0.5 * below ? 1 : -1;
    return lgamma(x);
}
