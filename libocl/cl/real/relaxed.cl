// What a program gets in place of a float function under `-cl-unsafe-math-optimizations`. `relax-maths` knows them by
// their prefix. Each is within the relaxed limit, or is the formula that the standard allows to be derived.

#include "real.h"

// The standard relaxes no function of doubles.
#if !IS_DOUBLE

#define RELAXED(name, ...) \
    BUILTIN float __relaxed_##name(__VA_ARGS__); \
    BUILTIN float __relaxed_##name(__VA_ARGS__)

// The math unit's sine and cosine may err by 0.0008, and the limit is 2^-11.
HELPER float sine_of_turns(float turns) {
    float t = turns - nearest_whole(turns);
    return t * POLYNOMIAL(RELAXED_SIN, t * t);
}

HELPER float cosine_of_turns(float turns) {
    float t = turns - nearest_whole(turns);
    return fused(POLYNOMIAL(RELAXED_COS, t * t), t * t, 1.0f);
}

RELAXED(sin, float x) { return sine_of_turns(x * (0.5f * M_1_PI_F)); }
RELAXED(cos, float x) { return cosine_of_turns(x * (0.5f * M_1_PI_F)); }
RELAXED(tan, float x) { return __relaxed_sin(x) * gpu_reciprocal(__relaxed_cos(x)); }
RELAXED(sinpi, float x) { return sine_of_turns(0.5f * x); }
RELAXED(cospi, float x) { return cosine_of_turns(0.5f * x); }

RELAXED(sincos, float x, private float *cosine_out) {
    *cosine_out = __relaxed_cos(x);
    return __relaxed_sin(x);
}

RELAXED(acos, float x) {
    float a = absolute(x), angle = square_root(1.0f - a) * POLYNOMIAL(RELAXED_ACOS, a);
    return x < 0.0f ? M_PI_F - angle : angle;
}

HELPER float from_slope(float t, bool is_steep) {
    float angle = fused(t * t * t, POLYNOMIAL(RELAXED_ATAN, t * t), t);
    return is_steep ? M_PI_2_F - angle : angle;
}

RELAXED(atan, float x) {
    float a = absolute(x);
    return with_sign_of(from_slope(lesser(a, gpu_reciprocal(a)), a > 1.0f), x);
}

RELAXED(atan2, float y, float x) {
    float a = absolute(x), b = absolute(y);
    // The bound gives the origin a slope.
    float angle = from_slope(lesser(a, b) / greater(greater(a, b), FLT_MIN), b > a);
    return with_sign_of(x < 0.0f ? M_PI_F - angle : angle, y);
}

RELAXED(acospi, float x) { return __relaxed_acos(x) * M_1_PI_F; }
RELAXED(atanpi, float x) { return __relaxed_atan(x) * M_1_PI_F; }
RELAXED(atan2pi, float y, float x) { return __relaxed_atan2(y, x) * M_1_PI_F; }

// Below 1/2 the limit is 3 ulp, which the math unit uses up before the product is rounded.
RELAXED(exp, float x) {
    float near = fused(POLYNOMIAL(RELAXED_EXP, x), x, 1.0f), far = gpu_exp2(x * M_LOG2E_F);
    return absolute(x) < 0.5f ? near : far;
}

RELAXED(exp10, float x) { return gpu_exp2(x * LOG2_10); }

RELAXED(cosh, float x) {
    float t = x * M_LOG2E_F;
    return 0.5f * (gpu_exp2(t) + gpu_exp2(-t));
}

RELAXED(sinh, float x) {
    float t = x * M_LOG2E_F, far = 0.5f * (gpu_exp2(t) - gpu_exp2(-t));
    return absolute(x) < 0x1p-7f ? x : far;
}

HELPER float power(float x, float y, uint whole) {
    return flip_sign(gpu_exp2(y * gpu_log2(absolute(x))), whole << 31 & as_uint(x));
}

RELAXED(powr, float x, float y) { return gpu_exp2(y * gpu_log2(x)); }
RELAXED(pow, float x, float y) { return power(x, y, gpu_float_to_int(y)); }
RELAXED(pown, float x, int n) { return power(x, n, n); }
RELAXED(rootn, float x, int n) { return power(x, gpu_reciprocal(n), n); }
RELAXED(cbrt, float x) { return power(x, 1.0f / 3.0f, 1); }

#endif
