// Square and cube roots.

#include "real.h"

// `lower-intrinsics` decides whether a float's is correctly rounded.
BUILTIN real sqrt(real x) { return PICK(__builtin_sqrtf, __builtin_sqrt)(x); }

FUNCTION real rsqrt(real x) {
#if IS_DOUBLE
    int exponent = normalise(&x);
    real root = add_to_exponent(inverse_root(add_to_exponent(significand_of(x), exponent & 1)), -(exponent >> 1));
    return is_positive_normal(x) ? root : gpu_rsqrt(x < 0.0 ? NAN : (float)x);
#else
    // The math unit errs by up to 3 ulp and the standard allows 2, so one Newton step follows.
    real estimate = gpu_rsqrt(x), residual = fused(-x * estimate, estimate, 1.0);
    // Zero and infinity make the residual NaN, and their estimates are exact.
    return residual == residual ? fused(0.5 * estimate, residual, estimate) : estimate;
#endif
}

// Newton's method from the math unit's estimate, for an `a` well within the range of floats.
HELPER real cube_root(real a) {
    float estimate = gpu_exp2(gpu_log2((float)a) * (1.0f / 3.0f));
    real root = estimate, step = gpu_reciprocal(estimate * estimate) * (1.0f / 3.0f);
#pragma unroll
    for (int count = 0; count < PICK(1, 2); count++)
        root = fused(fused(-root * root, root, a), step, root);
    return root;
}

FUNCTION real cbrt(real x) {
#if IS_DOUBLE
    real a = absolute(x);
    int exponent = normalise(&a), third = exponent * 21846 >> 16;
    real root = add_to_exponent(cube_root(add_to_exponent(significand_of(a), exponent - 3 * third)), third);
#else
    real a = absolute(x), root = cube_root(a * (a < 1.0 ? 0x1p48 : 0x1p-48)) * (a < 1.0 ? 0x1p-16 : 0x1p16);
#endif
    // Zero, infinity and NaN are their own roots, and the sum turns a denormal float into zero.
    return is_normal(a) ? with_sign_of(root, x) : x + x;
}

FUNCTION real hypot(real x, real y) {
    real largest = greater(absolute(x), absolute(y));
    int exponent = lesser(greater(exponent_of(largest), MIN_EXPONENT), -MIN_EXPONENT);
    x *= power_of_two(-exponent);
    y *= power_of_two(-exponent);
    return largest == INFINITY ? largest : square_root(fused(x, x, y * y)) * power_of_two(exponent);
}
