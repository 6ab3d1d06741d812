// The steps of a logarithm: x = 2^n (1 + f), where 1 + f lies between the square roots of 1/2 and 2.

#include "real.h"

typedef struct {
    // n, or the logarithm itself where that is not finite. `fraction` is finite even then.
    real exponent;
    real fraction;
} reduced_number;

// n for an `x` that is no denormal double.
HELPER integer nearest_exponent(real x) {
#if IS_DOUBLE
    int n = (int)(high_word(x) - high_word(M_SQRT1_2)) >> 20;
    float special = x == 0.0 ? -INFINITY : x > 0.0 ? INFINITY : NAN;
    return (integer){is_positive_normal(x) ? (float)n : special, n};
#else
    real n = nearest_whole(gpu_log2(x));
    return (integer){n, gpu_float_to_int(n)};
#endif
}

HELPER reduced_number reduce_number(real x) {
    bool is_denormal = IS_DOUBLE && (high_word(x) & 0x7ff00000) == 0;
    x *= is_denormal ? 0x1p54 : 1.0;
    integer n = nearest_exponent(x);
    return (reduced_number){n.value - (is_denormal ? 54.0 : 0.0), add_to_exponent(x, -n.bits) - 1.0};
}

// Reduces 1 + x without rounding it.
HELPER reduced_number reduce_one_plus(real x) {
    integer n = nearest_exponent(1.0 + x);
    real scaled_one = power_of_two(-(uint)lesser((int)n.bits, 60));
    return (reduced_number){n.value, add_to_exponent(x, -n.bits) - (1.0 - scaled_one)};
}

HELPER real log_of_fraction(real f) {
#if IS_DOUBLE
    // The logarithm is 2 atanh s, and 2 s = f - s f.
    real s = f * reciprocal(2.0 + f), square = s * s;
    return fused(s, fused(square, POLYNOMIAL(LOG, square), -f), f);
#else
    return fused(f * f, POLYNOMIAL(LOG, f), f);
#endif
}

HELPER real natural_log(reduced_number x) { return fused(x.exponent, M_LN2, log_of_fraction(x.fraction)); }

// With about 5 bits more than a float has or 9 more than a double, for a finite `x` above zero.
HELPER wide log2_wide(real x) {
    reduced_number reduced = reduce_number(x);
    real f = reduced.fraction, inverse = reciprocal(2.0 + f);
    real s = f * inverse, s_low = fused(-s, f, fused(-2.0, s, f)) * inverse, square = s * s;

    // The factor that turns s into log2(1 + f).
    const real first = 2.0 * M_LOG2E, first_low = 2.0 * LOG2E_LOW;
    real rest = POLYNOMIAL(LOG2_WIDE, square);
#if IS_DOUBLE
    const real second = 0x1.ec709dc3a03fdp-1;
    real factor = fused(square, second + rest, first);
    real lost = fused(square, rest, fused(square, second, first - factor));
    lost = fused(fused(s, s, -square), second, lost);
#else
    real factor = fused(square, rest, first), lost = fused(square, rest, first - factor);
#endif
    wide logarithm = product(s, (wide){factor, lost + first_low});
    wide sum = ordered_sum(reduced.exponent, logarithm.high);
    return (wide){sum.high, sum.low + fused(s_low, fused(square, first, first), logarithm.low)};
}
