// The maths, common and geometric functions of halves. Most go through floats, whose errors vanish in the rounding.

#include "float_parts.h"

#define UNARY_AS(name, of_float) BUILTIN half name(half x) { return of_float((float)x); }
#define UNARY(name) UNARY_AS(name, name)
#define BINARY(name) BUILTIN half name(half x, half y) { return name((float)x, (float)y); }
#define TERNARY(name) BUILTIN half name(half x, half y, half z) { return name((float)x, (float)y, (float)z); }
#define WITH_INTEGER(name) BUILTIN half name(half x, int n) { return name((float)x, n); }
#define STORING_INTEGER(name) BUILTIN half name(half x, private int *out) { return name((float)x, out); }
#define STORING_HALF(name) \
    BUILTIN half name(half x, private half *out) { \
        float second, first = name((float)x, &second); \
        *out = second; \
        return first; \
    }

UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh) UNARY(asinpi) UNARY(atan) UNARY(atanh) UNARY(atanpi)
UNARY(cos) UNARY(cosh) UNARY(cospi) UNARY(sin) UNARY(sinh) UNARY(sinpi) UNARY(tan) UNARY(tanh) UNARY(tanpi)
UNARY(cbrt) UNARY(erf) UNARY(erfc) UNARY(expm1) UNARY(lgamma) UNARY(log1p) UNARY(logb) UNARY(tgamma)
UNARY(ceil) UNARY(floor) UNARY(rint) UNARY(round) UNARY(trunc) UNARY(degrees) UNARY(radians) UNARY(sign)
UNARY_AS(exp, half_exp) UNARY_AS(exp2, half_exp2) UNARY_AS(exp10, half_exp10) UNARY_AS(rsqrt, half_rsqrt)
UNARY_AS(log, half_log) UNARY_AS(log2, half_log2) UNARY_AS(log10, half_log10) UNARY_AS(sqrt, half_sqrt)
BINARY(atan2) BINARY(atan2pi) BINARY(fdim) BINARY(fmax) BINARY(fmin) BINARY(fmod) BINARY(hypot) BINARY(max)
BINARY(maxmag) BINARY(min) BINARY(minmag) BINARY(pow) BINARY(powr) BINARY(remainder) BINARY(step)
TERNARY(clamp) TERNARY(mad) TERNARY(mix) TERNARY(smoothstep)
WITH_INTEGER(ldexp) WITH_INTEGER(pown) WITH_INTEGER(rootn)
STORING_INTEGER(frexp) STORING_INTEGER(lgamma_r) STORING_HALF(modf) STORING_HALF(sincos)

BUILTIN half remquo(half x, half y, private int *quotient) { return remquo((float)x, (float)y, quotient); }
BUILTIN int ilogb(half x) { return ilogb((float)x); }

BUILTIN half fract(half x, private half *whole_out) {
    float whole, rest = fract((float)x, &whole);
    *whole_out = whole;
    return rest > 0x1.ffcp-1f ? 0x1.ffcp-1f : rest;
}

// Through floats it would round twice.
BUILTIN half fma(half a, half b, half c) { return __builtin_fmaf16(a, b, c); }

BUILTIN half fabs(half x) { return __builtin_fabsf16(x); }
BUILTIN half copysign(half x, half sign) { return __builtin_copysignf16(x, sign); }

HELPER half from_bits(ushort bits) { return as_half(bits); }

BUILTIN half nan(ushort code) { return from_bits((code & 0x1ff) | 0x7e00); }

BUILTIN half nextafter(half x, half towards) {
    float from = x, to = towards;
    if (!(from < to || from > to))
        return from == to ? to : from + to;
    if (from == 0.0f)
        return from_bits((as_ushort(towards) & 0x8000) | 1);
    return from_bits(as_ushort(x) + ((from < to) == (from > 0.0f) ? 1 : -1));
}

// The squares of halves can neither overflow nor underflow a float.
#define GEOMETRIC(N) \
    BUILTIN half dot(half##N a, half##N b) { return dot(convert_float##N(a), convert_float##N(b)); } \
    BUILTIN half length(half##N p) { return fast_length(convert_float##N(p)); } \
    BUILTIN half distance(half##N a, half##N b) { return fast_distance(convert_float##N(a), convert_float##N(b)); } \
    BUILTIN half##N normalize(half##N p) { return convert_half##N(normalize(convert_float##N(p))); }
GEOMETRIC()
GEOMETRIC(2)
GEOMETRIC(3)
GEOMETRIC(4)

BUILTIN half3 cross(half3 a, half3 b) { return convert_half3(cross(convert_float3(a), convert_float3(b))); }
BUILTIN half4 cross(half4 a, half4 b) { return convert_half4(cross(convert_float4(a), convert_float4(b))); }
