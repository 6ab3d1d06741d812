// vload_half and vstore_half, which need no arithmetic on halves.

#include "narrowing.h"

// The compiler derives the vector overloads that are declared here.
#define DECLARE_CONVERSIONS(N, unused) \
    BUILTIN float##N __half_to_float(ushort##N); \
    BUILTIN ushort##N __float_to_half(float##N, int rounding); \
    BUILTIN ushort##N __float_to_half(double##N, int rounding);
DECLARE_CONVERSIONS(, _)
EACH_WIDTH(DECLARE_CONVERSIONS, _)

float gpu_half_to_float(ushort) PURE_PRIMITIVE("half_to_float");
ushort gpu_float_to_half(float) PURE_PRIMITIVE("float_to_half");

BUILTIN float __half_to_float(ushort bits) { return gpu_half_to_float(bits); }

BUILTIN ushort __float_to_half(float x, int rounding) {
    return rounding == NEAREST_EVEN ? gpu_float_to_half(x) : half_bits(x, rounding);
}

BUILTIN ushort __float_to_half(double x, int rounding) { return half_bits(x, rounding); }

// The aligned forms step over three halves as over four.
#define ALIGNED_STEP(N) (N == 3 ? 4 : N)

#define VECTOR_LOADS(N, unused) \
    BUILTIN float##N vload_half##N(size_t index, const half *p) { \
        return __half_to_float(vload##N(index, (const ushort *)p)); \
    } \
    BUILTIN float##N vloada_half##N(size_t index, const half *p) { \
        return __half_to_float(((const ushort##N *)p)[index]); \
    }

BUILTIN float vload_half(size_t index, const half *p) { return __half_to_float(((const ushort *)p)[index]); }
EACH_WIDTH(VECTOR_LOADS, _)

#define VECTOR_STORES(N, F, mode, rounding) \
    BUILTIN void vstore_half##N##mode(F##N data, size_t index, half *p) { \
        vstore##N(__float_to_half(data, rounding), index, (ushort *)p); \
    } \
    BUILTIN void vstorea_half##N##mode(F##N data, size_t index, half *p) { \
        vstore##N(__float_to_half(data, rounding), 0, (ushort *)p + index * ALIGNED_STEP(N)); \
    }

#define ROUNDED_STORES(F, mode, rounding) \
    BUILTIN void vstore_half##mode(F data, size_t index, half *p) { \
        ((ushort *)p)[index] = __float_to_half(data, rounding); \
    } \
    EACH_WIDTH(VECTOR_STORES, F, mode, rounding)

#define STORES(F) \
    ROUNDED_STORES(F, , NEAREST_EVEN) \
    ROUNDED_STORES(F, _rte, NEAREST_EVEN) \
    ROUNDED_STORES(F, _rtz, TOWARD_ZERO) \
    ROUNDED_STORES(F, _rtp, UP) \
    ROUNDED_STORES(F, _rtn, DOWN)
STORES(float)
STORES(double)
