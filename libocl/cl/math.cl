// The maths functions that the hardware has, and the common functions.

#include "libocl.h"

float gpu_reciprocal(float) PURE_PRIMITIVE("reciprocal");
float gpu_rsqrt(float) PURE_PRIMITIVE("rsqrt");
float gpu_exp2(float) PURE_PRIMITIVE("exp2");
float gpu_log2(float) PURE_PRIMITIVE("log2");
float gpu_sin(float) PURE_PRIMITIVE("sin");
float gpu_cos(float) PURE_PRIMITIVE("cos");

#define LOG2_10 0x1.a934f0p+1f
#define LOG10_2 0x1.344136p-2f

BUILTIN float fabs(float x) { return __builtin_fabsf(x); }
BUILTIN float copysign(float x, float sign) { return __builtin_copysignf(x, sign); }
BUILTIN float fmin(float a, float b) { return __builtin_fminf(a, b); }
BUILTIN float fmax(float a, float b) { return __builtin_fmaxf(a, b); }
BUILTIN float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
BUILTIN float mad(float a, float b, float c) { return a * b + c; }
BUILTIN float floor(float x) { return __builtin_floorf(x); }
BUILTIN float ceil(float x) { return __builtin_ceilf(x); }
BUILTIN float trunc(float x) { return __builtin_truncf(x); }
BUILTIN float rint(float x) { return __builtin_rintf(x); }

BUILTIN float round(float x) {
    float whole = trunc(x);
    return fabs(x - whole) >= 0.5f ? whole + copysign(1.0f, x) : whole;
}

BUILTIN float sqrt(float x) { return __builtin_sqrtf(x); }

// The math unit errs by up to 3 ulp here and the standard allows 2, so one Newton step follows.
BUILTIN float rsqrt(float x) {
    float estimate = gpu_rsqrt(x);
    float residual = fma(-x * estimate, estimate, 1.0f);
    float refined = fma(0.5f * estimate, residual, estimate);
    // Zero and infinity make the residual NaN, and their estimates are exact.
    return residual == residual ? refined : estimate;
}

BUILTIN float native_recip(float x) { return gpu_reciprocal(x); }
BUILTIN float native_divide(float x, float y) { return x * gpu_reciprocal(y); }
BUILTIN float native_sqrt(float x) { return sqrt(x); }
BUILTIN float native_rsqrt(float x) { return gpu_rsqrt(x); }
BUILTIN float native_exp2(float x) { return gpu_exp2(x); }
BUILTIN float native_exp(float x) { return gpu_exp2(x * M_LOG2E_F); }
BUILTIN float native_exp10(float x) { return gpu_exp2(x * LOG2_10); }
BUILTIN float native_log2(float x) { return gpu_log2(x); }
BUILTIN float native_log(float x) { return gpu_log2(x) * M_LN2_F; }
BUILTIN float native_log10(float x) { return gpu_log2(x) * LOG10_2; }
BUILTIN float native_powr(float x, float y) { return gpu_exp2(y * gpu_log2(x)); }
BUILTIN float native_sin(float x) { return gpu_sin(x); }
BUILTIN float native_cos(float x) { return gpu_cos(x); }
BUILTIN float native_tan(float x) { return gpu_sin(x) * gpu_reciprocal(gpu_cos(x)); }

// These may err by 8192 ulp, which the math unit's sine and cosine exceed near their zeros.
BUILTIN float half_recip(float x) { return gpu_reciprocal(x); }
BUILTIN float half_divide(float x, float y) { return x / y; }
BUILTIN float half_sqrt(float x) { return sqrt(x); }
BUILTIN float half_rsqrt(float x) { return gpu_rsqrt(x); }
BUILTIN float half_exp2(float x) { return native_exp2(x); }
BUILTIN float half_exp(float x) { return native_exp(x); }
BUILTIN float half_exp10(float x) { return native_exp10(x); }

// Near 1 the math unit's error is absolute, so two terms of the series take over.
BUILTIN float half_log2(float x) {
    float d = x - 1.0f;
    return fabs(d) < 0x1p-6f ? d * (M_LOG2E_F - 0.5f * M_LOG2E_F * d) : gpu_log2(x);
}

BUILTIN float half_log(float x) { return half_log2(x) * M_LN2_F; }
BUILTIN float half_log10(float x) { return half_log2(x) * LOG10_2; }

BUILTIN float min(float a, float b) { return fmin(a, b); }
BUILTIN float max(float a, float b) { return fmax(a, b); }
BUILTIN float clamp(float x, float low, float high) { return fmin(fmax(x, low), high); }
BUILTIN float degrees(float radians) { return radians * 0x1.ca5dc2p+5f; }
BUILTIN float radians(float degrees) { return degrees * 0x1.1df46ap-6f; }
BUILTIN float mix(float x, float y, float share) { return x + (y - x) * share; }
BUILTIN float step(float edge, float x) { return x < edge ? 0.0f : 1.0f; }

BUILTIN float smoothstep(float low, float high, float x) {
    float t = clamp((x - low) / (high - low), 0.0f, 1.0f);
    return t * t * (3.0f - 2.0f * t);
}

BUILTIN float sign(float x) { return x > 0.0f ? 1.0f : x < 0.0f ? -1.0f : x == 0.0f ? x : 0.0f; }
