// Powers, as 2^(y log2 x) with the exponent in twice the precision. Special operands take a branch.

#include "exponential.h"
#include "logarithm.h"

// With this exponent even the neighbours of 1 overflow or vanish.
#define HUGE_EXPONENT PICK(0x1p40, 0x1p70)

HELPER real magnitude(real x, real y) {
    return exp2_wide(product(lesser(greater(y, -HUGE_EXPONENT), HUGE_EXPONENT), log2_wide(absolute(x))));
}

HELPER real magnitude(real x, wide y) {
    wide logarithm = log2_wide(absolute(x)), exponent = product(y.high, logarithm);
    return exp2_wide((wide){exponent.high, fused(y.low, logarithm.high, exponent.low)});
}

HELPER bool is_ordinary(real x) { return x > 0.0 && x <= LARGEST; }

// Mends the power of a zero, infinite or NaN `x`, and gives it its sign.
HELPER real mend(real power, real x, bool is_inverse, bool is_odd) {
    real a = absolute(x), limit = (a == 0.0) == is_inverse ? INFINITY : 0.0;
    return flip_sign(is_ordinary(a) ? power : a == a ? limit : a, is_odd ? high_word(x) : 0);
}

FUNCTION real pow(real x, real y) {
    real power = magnitude(x, y), square = x * x;
    if (__builtin_expect(!(is_positive_normal(x) && y == y), false)) {
        bool is_whole = whole_part(y) == y;
        power = mend(power, x, y < 0.0, is_whole && whole_part(0.5 * y) != 0.5 * y);
        power = y != y || (is_ordinary(-x) && !is_whole) ? NAN : power;
        power = y == 0.0 || x == 1.0 ? 1.0 : power;
    }
    // Programs often square like this, and with a constant exponent nothing else remains.
    return y == 2.0 ? square : power;
}

FUNCTION real powr(real x, real y) {
    real power = magnitude(x, y);
    if (__builtin_expect(is_ordinary(x) && absolute(y) <= LARGEST, true))
        return power;
    // The exponent is infinite or NaN, and only the sign and the kind of the logarithm matter.
    real exponent = y * (x < 0.0 ? NAN : x == 0.0 ? -INFINITY : x - 1.0);
    return exponent < 0.0 ? 0.0 : exponent;
}

FUNCTION real pown(real x, int n) {
    real power = magnitude(x, PICK(ordered_sum(n & ~127, n & 127), (real)n));
    return n == 0 ? 1.0 : mend(power, x, n < 0, n & 1);
}

FUNCTION real rootn(real x, int n) {
    real inverse = reciprocal((real)n), root = magnitude(x, (wide){inverse, fused(-(real)n, inverse, 1.0) * inverse});
    return n == 0 || (x < 0.0 && !(n & 1)) ? NAN : mend(root, x, n < 0, n & 1);
}
