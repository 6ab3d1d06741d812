// vload_half and vstore_half, which need no arithmetic on halves.

#include "libocl.h"

enum { NEAREST_EVEN, TOWARD_ZERO, UP, DOWN };

// The compiler derives the vector overloads that are declared here.
#define DECLARE_CONVERSIONS(N, unused) \
    BUILTIN float##N __half_to_float(ushort##N); \
    BUILTIN ushort##N __float_to_half(float##N, int rounding);
DECLARE_CONVERSIONS(, _)
EACH_WIDTH(DECLARE_CONVERSIONS, _)

#define HALF_INFINITY 0x7c00u
// The biased exponent of a float that equals the smallest normal half.
#define SMALLEST_NORMAL 113

BUILTIN float __half_to_float(ushort bits) {
    uint magnitude = bits & 0x7fff, widened = magnitude << 13;
    uint normal = magnitude < HALF_INFINITY ? widened + ((SMALLEST_NORMAL - 1) << 23) : widened | as_uint(INFINITY);
    return as_float((uint)(bits & 0x8000) << 16 | (magnitude < 0x400 ? as_uint((float)magnitude * 0x1p-24f) : normal));
}

BUILTIN ushort __float_to_half(float x, int rounding) {
    uint sign = as_uint(x) >> 16 & 0x8000, fraction = as_uint(x) & 0x7fffff;
    int exponent = as_uint(x) >> 23 & 0xff;
    uint significand = exponent ? fraction | 0x800000 : fraction;
    int dropped = clamp(13 + SMALLEST_NORMAL - exponent, 13, 31);
    uint kept = significand >> dropped, rest = significand - (kept << dropped);

    bool away_from_zero = rounding == (sign ? DOWN : UP);
    bool increment = rounding == NEAREST_EVEN ? rest + (kept & 1) > 1u << (dropped - 1) : away_from_zero && rest;
    // The leading bit of the significand, and any carry out of it, count into the exponent.
    uint magnitude = (max(exponent - SMALLEST_NORMAL, 0) << 10) + kept + increment;
    uint largest = rounding == NEAREST_EVEN || away_from_zero ? HALF_INFINITY : HALF_INFINITY - 1;
    uint not_finite = HALF_INFINITY | (fraction ? 0x200 | fraction >> 13 : 0);
    return sign | (exponent == 0xff ? not_finite : min(magnitude, largest));
}

// The aligned forms step over three halves as over four.
#define ALIGNED_STEP(N) (N == 3 ? 4 : N)

#define VECTOR_LOADS(N, space) \
    BUILTIN float##N vload_half##N(size_t index, const space half *p) { \
        return __half_to_float(vload##N(index, (const space ushort *)p)); \
    } \
    BUILTIN float##N vloada_half##N(size_t index, const space half *p) { \
        return __half_to_float(((const space ushort##N *)p)[index]); \
    }

#define LOADS(space) \
    BUILTIN float vload_half(size_t index, const space half *p) { \
        return __half_to_float(((const space ushort *)p)[index]); \
    } \
    EACH_WIDTH(VECTOR_LOADS, space)
LOADS(global)
LOADS(local)
LOADS(private)
LOADS(constant)

#define VECTOR_STORES(N, space, mode, rounding) \
    BUILTIN void vstore_half##N##mode(float##N data, size_t index, space half *p) { \
        vstore##N(__float_to_half(data, rounding), index, (space ushort *)p); \
    } \
    BUILTIN void vstorea_half##N##mode(float##N data, size_t index, space half *p) { \
        vstore##N(__float_to_half(data, rounding), 0, (space ushort *)p + index * ALIGNED_STEP(N)); \
    }

#define ROUNDED_STORES(space, mode, rounding) \
    BUILTIN void vstore_half##mode(float data, size_t index, space half *p) { \
        ((space ushort *)p)[index] = __float_to_half(data, rounding); \
    } \
    EACH_WIDTH(VECTOR_STORES, space, mode, rounding)

#define STORES(space) \
    ROUNDED_STORES(space, , NEAREST_EVEN) \
    ROUNDED_STORES(space, _rte, NEAREST_EVEN) \
    ROUNDED_STORES(space, _rtz, TOWARD_ZERO) \
    ROUNDED_STORES(space, _rtp, UP) \
    ROUNDED_STORES(space, _rtn, DOWN)
STORES(global)
STORES(local)
STORES(private)
