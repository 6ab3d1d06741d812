// Geometric functions.

#include "real.h"

BUILTIN real dot(real a, real b) { return a * b; }
BUILTIN real dot(real2 a, real2 b) { return fused(a.y, b.y, a.x * b.x); }
BUILTIN real dot(real3 a, real3 b) { return fused(a.z, b.z, dot(a.xy, b.xy)); }
BUILTIN real dot(real4 a, real4 b) { return fused(a.w, b.w, dot(a.xyz, b.xyz)); }

BUILTIN real3 cross(real3 a, real3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
BUILTIN real4 cross(real4 a, real4 b) { return (real4)(cross(a.xyz, b.xyz), 0.0); }

// A sum of squares below this may have lost terms to underflow.
#define TINY PICK(0x1p-100, 0x1p-900)

HELPER bool needs_scaling(real squares) { return squares < TINY | squares == INFINITY; }

// The exponent that brings the squares of any finite vector into range.
HELPER int shift(real squares) { return squares < TINY ? PICK(100, 600) : PICK(-66, -514); }

BUILTIN real length(real p) { return absolute(p); }
BUILTIN real normalize(real p) { return absolute(p) > 0.0 ? with_sign_of(1.0, p) : p; }
BUILTIN real distance(real a, real b) { return length(a - b); }

#define OF_VECTOR(V) \
    BUILTIN real length(V p) { \
        real squares = dot(p, p), unscale = 1.0; \
        if (__builtin_expect(needs_scaling(squares), false)) { \
            p *= power_of_two(shift(squares)); \
            unscale = power_of_two(-shift(squares)); \
            squares = dot(p, p); \
        } \
        return square_root(squares) * unscale; \
    } \
    BUILTIN V normalize(V p) { \
        real squares = dot(p, p); \
        if (needs_scaling(squares)) { \
            p *= power_of_two(shift(squares)); \
            /* The infinite elements alone give the direction. */ \
            if (dot(p, p) == INFINITY) \
                p = copysign(isinf(p) ? (V)1.0 : (V)0.0, p); \
            squares = dot(p, p); \
            if (squares == 0.0) \
                return p; \
        } \
        return p * rsqrt(squares); \
    } \
    BUILTIN real distance(V a, V b) { return length(a - b); }
OF_VECTOR(real2)
OF_VECTOR(real3)
OF_VECTOR(real4)

#if !IS_DOUBLE
#define FAST(V) \
    BUILTIN float fast_length(V p) { return square_root(dot(p, p)); } \
    BUILTIN float fast_distance(V a, V b) { return fast_length(a - b); } \
    BUILTIN V fast_normalize(V p) { \
        float squares = dot(p, p); \
        return p * (squares == 0.0f ? 1.0f : gpu_rsqrt(squares)); \
    }
FAST(float)
FAST(float2)
FAST(float3)
FAST(float4)
#endif
