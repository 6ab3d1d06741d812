// Each file of this folder is compiled twice: with `real` as float, where a literal is a float too, and as double.

#pragma once

#include "float_parts.h"

#if IS_DOUBLE
#include "double_terms.h"
#define PICK(for_float, for_double) for_double
#else
#include "float_terms.h"
#define PICK(for_float, for_double) for_float
#endif

typedef PICK(float, double) real;
typedef PICK(float2, double2) real2;
typedef PICK(float3, double3) real3;
typedef PICK(float4, double4) real4;
typedef PICK(uint, ulong) real_bits;
#define as_real PICK(as_float, as_double)
#define as_real_bits PICK(as_uint, as_ulong)

#define DIGITS PICK(FLT_MANT_DIG, DBL_MANT_DIG)
#define MAX_EXPONENT PICK(127, 1023)
#define MIN_EXPONENT PICK(-126, -1022)
// LLVM turns `x < INFINITY` into a test that takes the hardware two comparisons.
#define LARGEST PICK(FLT_MAX, DBL_MAX)

// What rounding took from the constants of the standard header, and from two more.
#define LN2_LOW PICK(-0x1.05c61p-29, 0x1.abc9e3b39803fp-56)
#define LOG2E_LOW PICK(0x1.4ae0cp-26, 0x1.777d0ffda0d24p-56)
#define PI_LOW PICK(-0x1.777a5cp-24, 0x1.1a62633145c07p-53)
#define LOG10_2 0x1.34413509f79ffp-2
#define LOG10_2_LOW PICK(-0x1.ec10cp-27, -0x1.9dc1da994fd21p-59)
#define LOG2_10 0x1.a934f0979a371p1

// A call of `fmin` and its like would be opaque until its piece is linked.
HELPER real lesser(real a, real b) { return PICK(__builtin_fminf, __builtin_fmin)(a, b); }
HELPER real greater(real a, real b) { return PICK(__builtin_fmaxf, __builtin_fmax)(a, b); }
HELPER int lesser(int a, int b) { return a < b ? a : b; }
HELPER int greater(int a, int b) { return a > b ? a : b; }
HELPER real nearest_whole(real x) { return PICK(__builtin_rintf, __builtin_rint)(x); }
HELPER real whole_part(real x) { return PICK(__builtin_truncf, __builtin_trunc)(x); }
HELPER real whole_below(real x) { return PICK(__builtin_floorf, __builtin_floor)(x); }
HELPER real square_root(real x) { return PICK(gpu_sqrt, __builtin_sqrt)(x); }
HELPER real power_of_two(uint n) { return add_to_exponent(1.0, n); }

// Within about half an ulp, for a `y` in the range of normal floats. For a positive `y`, a zero keeps its sign.
HELPER real quotient(real x, real y) {
    real inverse = reciprocal(y), estimate = x * inverse;
    return fused(-inverse, fused(y, estimate, -x), estimate);
}

HELPER real horner(real x, const private real *terms, int count) {
    real sum = terms[count - 1];
#pragma unroll
    for (int power = count - 2; power >= 0; power--)
        sum = fused(sum, x, terms[power]);
    return sum;
}

#define POLYNOMIAL(NAME, x) ({ real terms[] = {NAME##_TERMS}; horner(x, terms, sizeof terms / sizeof(real)); })

typedef struct {
    real value;
    // The same modulo 2^32.
    uint bits;
} integer;

// The integer nearest to a product below 2^(DIGITS - 2). The sum leaves it in the last bits of the significand.
HELPER integer nearest_to_product(real a, real b) {
    const real shift = PICK(0x1.8p23, 0x1.8p52);
    real sum = fused(a, b, shift);
    return (integer){sum - shift, (uint)as_real_bits(sum) - (uint)as_real_bits(shift)};
}

// A number of twice the precision, as a sum.
typedef struct {
    real high, low;
} wide;

// Exact if `a` is zero, or its exponent is not below that of `b`.
HELPER wide ordered_sum(real a, real b) {
    real sum = a + b;
    return (wide){sum, (a - sum) + b};
}

HELPER wide exact_sum(real a, real b) {
    real sum = a + b, from_b = sum - a;
    return (wide){sum, (a - (sum - from_b)) + (b - from_b)};
}

HELPER wide product(real a, wide b) {
    real high = a * b.high;
    return (wide){high, fused(a, b.low, fused(a, b.high, -high))};
}
