// The steps of an exponential: e^x = 2^n e^r, where r is at most ln 2 / 2.

#include "real.h"

#define LOG2E ((wide){M_LOG2E, LOG2E_LOW})

typedef struct {
    real rest;
    int exponent;
} reduced_power;

HELPER reduced_power reduce_power_of_e(real x) {
    integer n = nearest_to_product(x, M_LOG2E);
    return (reduced_power){fused(n.value, -LN2_LOW, fused(n.value, -M_LN2, x)), n.bits};
}

HELPER real exp_of_rest(real r) { return fused(fused(POLYNOMIAL(EXP, r), r, 1.0), r, 1.0); }

// For an `x` from -40 to just beyond overflow. It works on half the result, since 2^n may overflow before that does.
HELPER real exp_minus_one(real x) {
    reduced_power p = reduce_power_of_e(x);
    real scale = power_of_two(p.exponent - 1);
    return 2.0 * fused(fused(p.rest * p.rest, POLYNOMIAL(EXP, p.rest), p.rest), scale, scale - 0.5);
}

// For any finite exponent. The float is within 4 ulp, most of which is the math unit's.
HELPER real exp2_wide(wide x) {
#if IS_DOUBLE
    real bounded = lesser(greater(x.high, -1200.0), 1200.0);
    integer n = nearest_to_product(bounded, 1.0);
    real rest = (bounded - n.value) + (bounded == x.high ? x.low : 0.0);
    return scale_widely(exp_of_rest(rest * M_LN2), n.bits);
#else
    real n = lesser(greater(nearest_whole(x.high), (real)MIN_EXPONENT), (real)MAX_EXPONENT);
    return gpu_exp2((x.high - n) + x.low) * power_of_two(gpu_float_to_int(n));
#endif
}

// Below this a function whose series starts with x is x, and arithmetic would only lose denormals and signs of zero.
#define NEGLIGIBLE 0x1p-60

// False for a NaN.
HELPER bool is_significant(real x) { return absolute(x) >= NEGLIGIBLE; }
