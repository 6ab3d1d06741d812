// The error function and its complement.

#include "exponential.h"

// erfc |x|.
HELPER real upper_tail(real x) {
    real a = lesser(absolute(x), PICK(10.1, 27.3)), inverse = reciprocal(a + PICK(2.0, 4.0));
    real factor = POLYNOMIAL(ERFC, fused(a, inverse, -0.5)) * inverse;
    return factor * exp2_wide(product(-a, product(a, LOG2E)));
}

FUNCTION real erf(real x) {
    real a = absolute(x);
    if (!(a >= 1.0))
        return x * POLYNOMIAL(ERF, x * x);
    return with_sign_of(1.0 - PICK(gpu_exp2(POLYNOMIAL(ERF_TAIL, lesser(a, 4.0))), upper_tail(a)), x);
}

FUNCTION real erfc(real x) {
    real tail = upper_tail(x);
    return is_significant(x) ? (x < 0.0 ? 2.0 - tail : tail) : 1.0 - x;
}
