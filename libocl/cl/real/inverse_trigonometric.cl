// Inverse sine, cosine and tangent. Each finds quarter turns and a rest, which then take either unit.

#include "real.h"

typedef struct {
    real quarters, rest;
} angle;

HELPER real in_radians(angle a) { return fused(a.quarters, 0.5 * PI_LOW, fused(a.quarters, M_PI_2, a.rest)); }
HELPER real in_half_turns(angle a) { return fused(a.rest, M_1_PI, 0.5 * a.quarters); }

// asin |x| up to 1/2, and acos |x| beyond, as 2 asin sqrt((1 - |x|) / 2).
HELPER real folded_arcsine(real x) {
    real a = absolute(x);
    bool is_folded = a > 0.5;
    real square = is_folded ? fused(-0.5, a, 0.5) : a * a, root = 2.0 * square_root(square);
    real s = is_folded ? root : a;
    return fused(s * square, POLYNOMIAL(ASIN, square), s);
}

HELPER angle arcsine_of_magnitude(real x) {
    real rest = folded_arcsine(x);
    return absolute(x) > 0.5 ? (angle){1.0, -rest} : (angle){0.0, rest};
}

HELPER angle arccosine(real x) {
    real rest = flip_sign(folded_arcsine(x), high_word(x));
    return absolute(x) > 0.5 ? (angle){x < 0.0 ? 2.0 : 0.0, rest} : (angle){1.0, -rest};
}

FUNCTION real asin(real x) { return with_sign_of(in_radians(arcsine_of_magnitude(x)), x); }
FUNCTION real asinpi(real x) { return with_sign_of(in_half_turns(arcsine_of_magnitude(x)), x); }
FUNCTION real acos(real x) { return in_radians(arccosine(x)); }
FUNCTION real acospi(real x) { return in_half_turns(arccosine(x)); }

// `t` is a slope of at most 1, or the reciprocal of a steep one.
HELPER angle from_slope(real t, bool is_steep) {
    real square = t * t, rest = fused(t * square, POLYNOMIAL(ATAN, square), t);
    return is_steep ? (angle){1.0, -rest} : (angle){0.0, rest};
}

HELPER angle arctangent_of_magnitude(real x) {
    real a = absolute(x), inverse = reciprocal(PICK(a, lesser(a, 0x1p100)));
    return from_slope(a > 1.0 ? inverse : a, a > 1.0);
}

// The direction of (x, |y|).
HELPER angle direction(real y, real x) {
    bool is_steep = absolute(y) > absolute(x);
    real shorter = absolute(is_steep ? x : y), longer = absolute(is_steep ? y : x);
    angle a = from_slope(shorter / longer, is_steep);
    // Two zeros and two infinities have no quotient.
    if (shorter == longer)
        a = (angle){longer == 0.0 ? 0.0 : 0.5, 0.0};
    return high_word(x) & SIGN_BIT ? (angle){2.0 - a.quarters, -a.rest} : a;
}

FUNCTION real atan(real x) { return with_sign_of(in_radians(arctangent_of_magnitude(x)), x); }
FUNCTION real atanpi(real x) { return with_sign_of(in_half_turns(arctangent_of_magnitude(x)), x); }
FUNCTION real atan2(real y, real x) { return with_sign_of(in_radians(direction(y, x)), y); }
FUNCTION real atan2pi(real y, real x) { return with_sign_of(in_half_turns(direction(y, x)), y); }
