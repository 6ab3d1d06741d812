// Geometric functions.

#include "libocl.h"

BUILTIN float dot(float a, float b) { return a * b; }
BUILTIN float dot(float2 a, float2 b) { return mad(a.y, b.y, a.x * b.x); }
BUILTIN float dot(float3 a, float3 b) { return mad(a.z, b.z, dot(a.xy, b.xy)); }
BUILTIN float dot(float4 a, float4 b) { return mad(a.w, b.w, dot(a.xyz, b.xyz)); }

BUILTIN float3 cross(float3 a, float3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
BUILTIN float4 cross(float4 a, float4 b) { return (float4)(cross(a.xyz, b.xyz), 0.0f); }

// A sum of squares below this may have lost terms that were flushed to zero.
#define TINY 0x1p-100f

HELPER bool needs_scaling(float squares) { return squares < TINY | squares == INFINITY; }

// A power of two that brings the squares of any finite vector into range, and its inverse.
HELPER float scale(float squares) { return squares < TINY ? 0x1p+100f : 0x1p-66f; }
HELPER float unscale(float squares) { return squares < TINY ? 0x1p-100f : 0x1p+66f; }

BUILTIN float length(float p) { return fabs(p); }
BUILTIN float normalize(float p) { return p > 0.0f ? 1.0f : p < 0.0f ? -1.0f : p; }

#define OF_VECTOR(V) \
    BUILTIN float length(V p) { \
        float squares = dot(p, p); \
        if (!needs_scaling(squares)) \
            return sqrt(squares); \
        p *= scale(squares); \
        return sqrt(dot(p, p)) * unscale(squares); \
    } \
    BUILTIN V normalize(V p) { \
        float squares = dot(p, p); \
        if (needs_scaling(squares)) { \
            p *= scale(squares); \
            /* The infinite elements alone give the direction. */ \
            if (dot(p, p) == INFINITY) \
                p = copysign(isinf(p) ? (V)1.0f : (V)0.0f, p); \
            squares = dot(p, p); \
            if (squares == 0.0f) \
                return p; \
        } \
        return p * rsqrt(squares); \
    }
OF_VECTOR(float2)
OF_VECTOR(float3)
OF_VECTOR(float4)

#define OF_ANY(V) \
    BUILTIN float distance(V a, V b) { return length(a - b); } \
    BUILTIN float fast_length(V p) { return half_sqrt(dot(p, p)); } \
    BUILTIN float fast_distance(V a, V b) { return fast_length(a - b); } \
    BUILTIN V fast_normalize(V p) { \
        float squares = dot(p, p); \
        return p * (squares == 0.0f ? 1.0f : half_rsqrt(squares)); \
    }
OF_ANY(float)
OF_ANY(float2)
OF_ANY(float3)
OF_ANY(float4)
