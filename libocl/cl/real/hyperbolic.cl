// Hyperbolic functions.

#include "exponential.h"

// By the addition theorems for n ln 2 + r. `sign` is -1 for the sine and 1 for the cosine. It works on half the result,
// since 2^(n - 1) may overflow before that does.
HELPER real hyperbolic(real x, real sign) {
    reduced_power p = reduce_power_of_e(lesser(absolute(x), PICK(89.6, 710.7)));
    real up = power_of_two(p.exponent - 2), down = sign * power_of_two(-2 - lesser(p.exponent, 60));
    real square = p.rest * p.rest, sine = fused(p.rest * square, POLYNOMIAL(SINH, square), p.rest);
    real own = up + down, other = up - down;
    return 2.0 * (own + fused(other, sine, own * square * POLYNOMIAL(COSH, square)));
}

FUNCTION real sinh(real x) { return is_significant(x) ? with_sign_of(hyperbolic(x, -1.0), x) : x; }
FUNCTION real cosh(real x) { return x == x ? hyperbolic(x, 1.0) : x; }

FUNCTION real tanh(real x) {
#if IS_DOUBLE
    real t = exp_minus_one(2.0 * lesser(absolute(x), 20.0));
    return is_significant(x) ? with_sign_of(quotient(t, t + 2.0), x) : x;
#else
    real a = absolute(x), square = a * a;
    real far = fused(-2.0, reciprocal(gpu_exp2(a * (2.0 * M_LOG2E)) + 1.0), 1.0);
    return with_sign_of(a < 0.6 ? fused(a * square, POLYNOMIAL(TANH, square), a) : far, x);
#endif
}
