// Exponentials.

#include "exponential.h"

// Outside the two limits on `x` the result is zero or infinite.
HELPER real finish(reduced_power p, real x, real least, real greatest) {
    real result = PICK(add_to_exponent, scale_widely)(exp_of_rest(p.rest), p.exponent);
    return x < least ? 0.0 : x <= greatest ? result : x + INFINITY;
}

FUNCTION real exp(real x) { return finish(reduce_power_of_e(x), x, PICK(-87.33654, -750.0), PICK(88.722832, 710.0)); }

FUNCTION real exp2(real x) {
#if IS_DOUBLE
    integer n = nearest_to_product(x, 1.0);
    return finish((reduced_power){(x - n.value) * M_LN2, n.bits}, x, -1080.0, 1024.0);
#else
    return gpu_exp2(x);
#endif
}

FUNCTION real exp10(real x) {
    integer n = nearest_to_product(x, LOG2_10);
    real rest = fused(n.value, -LOG10_2_LOW, fused(n.value, -LOG10_2, x));
    return finish((reduced_power){rest * M_LN10, n.bits}, x, PICK(-37.929779, -330.0), PICK(38.531837, 309.0));
}

FUNCTION real expm1(real x) {
    return is_significant(x) ? exp_minus_one(lesser(greater(x, -40.0), PICK(89.0, 710.0))) : x;
}
