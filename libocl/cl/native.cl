// The `native_` functions, which are the math unit's, and the `half_` functions, which may err by 8192 ulp.

#include "float_parts.h"

#define LOG2_10 0x1.a934f0p+1f
#define LOG10_2 0x1.344136p-2f

BUILTIN float native_recip(float x) { return gpu_reciprocal(x); }
BUILTIN float native_divide(float x, float y) { return x * gpu_reciprocal(y); }
BUILTIN float native_sqrt(float x) { return gpu_sqrt(x); }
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

BUILTIN float half_recip(float x) { return gpu_reciprocal(x); }
BUILTIN float half_divide(float x, float y) { return x / y; }
BUILTIN float half_sqrt(float x) { return gpu_sqrt(x); }
BUILTIN float half_rsqrt(float x) { return gpu_rsqrt(x); }
BUILTIN float half_exp2(float x) { return native_exp2(x); }
BUILTIN float half_exp(float x) { return native_exp(x); }
BUILTIN float half_exp10(float x) { return native_exp10(x); }

// Near 1 the math unit's error is absolute, so two terms of the series take over.
BUILTIN float half_log2(float x) {
    float d = x - 1.0f;
    return absolute(d) < 0x1p-6f ? d * (M_LOG2E_F - 0.5f * M_LOG2E_F * d) : gpu_log2(x);
}

BUILTIN float half_log(float x) { return half_log2(x) * M_LN2_F; }
BUILTIN float half_log10(float x) { return half_log2(x) * LOG10_2; }

// A large exponent multiplies the logarithm's error.
BUILTIN float half_powr(float x, float y) { return gpu_exp2(y * log2(x)); }

// The math unit's sine and cosine exceed the limit near their zeros.
BUILTIN float half_sin(float x) { return sin(x); }
BUILTIN float half_cos(float x) { return cos(x); }
BUILTIN float half_tan(float x) { return tan(x); }
