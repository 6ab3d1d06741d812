// Sine, cosine and tangent, from the nearest quarter turn and the rest.

#include "large_angles.h"

typedef struct {
    real rest;
    uint quadrant;
} angle;

// Cody and Waite's reduction. Each piece of pi / 2 is rounded down, so that all are positive and -0 stays -0.
HELPER angle from_radians(real x) {
    integer n = nearest_to_product(x, M_2_PI);
    real rest = fused(n.value, PICK(-0x1.921fb4p0, -0x1.921fb54442d18p0), x);
    rest = fused(n.value, PICK(-0x1.4442dp-24, -0x1.1a62633145c06p-54), rest);
    angle result = {fused(n.value, PICK(-0x1.84698ap-48, -0x1.c1cd129024e09p-107), rest), n.bits};
    if (absolute(x) >= LARGE_ANGLE) {
        real2 large = reduce_large_angle(x);
        result = (angle){large.x, (int)large.y};
    }
    return result;
}

// Exact until the last product.
HELPER angle from_half_turns(real x) {
    real within_turn = fused(-2.0, nearest_whole(0.5 * x), x);
    integer n = nearest_to_product(within_turn, 2.0);
    real rest = fused(-0.5, n.value, within_turn);
    return (angle){fused(rest, M_PI, rest * PI_LOW), n.bits};
}

HELPER real sine_of_rest(real r) { return r * fused(POLYNOMIAL(SIN, r * r), r * r, 1.0); }
HELPER real cosine_of_rest(real r) { return fused(POLYNOMIAL(COS, r * r), r * r, 1.0); }

HELPER real sine(angle a) {
    real of_even = sine_of_rest(a.rest), of_odd = cosine_of_rest(a.rest);
    return flip_sign(a.quadrant & 1 ? of_odd : of_even, a.quadrant << 30);
}

HELPER real cosine(angle a) { return sine((angle){a.rest, a.quadrant + 1}); }

HELPER real tangent(angle a) {
    real s = sine_of_rest(a.rest), c = cosine_of_rest(a.rest);
    return quotient(a.quadrant & 1 ? -c : s, a.quadrant & 1 ? s : c);
}

FUNCTION real sin(real x) { return sine(from_radians(x)); }
FUNCTION real cos(real x) { return cosine(from_radians(x)); }
FUNCTION real tan(real x) { return tangent(from_radians(x)); }

BUILTIN real sincos(real x, private real *cosine_out) {
    angle a = from_radians(x);
    *cosine_out = cosine(a);
    return sine(a);
}

// Adding zero makes a zero positive.
FUNCTION real sinpi(real x) { return flip_sign(sine(from_half_turns(absolute(x))) + 0.0, high_word(x)); }
FUNCTION real cospi(real x) { return cosine(from_half_turns(x)) + 0.0; }

FUNCTION real tanpi(real x) {
    angle a = from_half_turns(absolute(x));
    real on_axis = flip_sign(a.quadrant & 1 ? (real)INFINITY : 0.0, a.quadrant << 30), elsewhere = tangent(a);
    return flip_sign(a.rest == 0.0 ? on_axis : elsewhere, high_word(x));
}
