// Exact remainders, by long division of the significands with many bits to a step.

#include "real.h"

// So few that the reciprocal's error leaves a digit less than 1 away from the true quotient.
#define BITS_PER_STEP PICK(20, 48)

// `quotient_out` gets the low 7 bits of the quotient's magnitude, which is truncated or rounded to the nearest.
HELPER real divide(real x, real y, bool to_nearest, private int *quotient_out) {
    real a = absolute(x), b = absolute(y);
    *quotient_out = 0;
    if (!(a <= LARGEST && b > 0.0))
        return NAN;
    // A denormal float compared as zero, so it must leave as zero.
    if (to_nearest ? a + a <= b : a < b)
        return a == 0.0 ? with_sign_of(0.0, x) : x;
    int exponent = normalise(&b), places = normalise(&a) - exponent;
    real divisor = significand_of(b), inverse = reciprocal(divisor), rest = significand_of(a);
    uint whole = 0;
    if (places < 0)
        rest *= 0.5;
    else
        do {
            int step = lesser(places, BITS_PER_STEP);
            rest *= power_of_two(step);
            integer digit = nearest_to_product(rest, inverse);
            rest = fused(-digit.value, divisor, rest);
            whole = (whole << lesser(step, 31)) + digit.bits;
            places -= step;
        } while (places > 0);

    whole -= rest < 0.0;
    rest += rest < 0.0 ? divisor : 0.0;
    bool rounds_up = to_nearest && (rest + rest > divisor || (rest + rest == divisor && whole & 1));
    rest -= rounds_up ? divisor : 0.0;
    *quotient_out = (whole + rounds_up) & 127;
    return flip_sign(scale_widely(rest, exponent), high_word(x));
}

FUNCTION real fmod(real x, real y) {
    int unused;
    return divide(x, y, false, &unused);
}

FUNCTION real remainder(real x, real y) {
    int unused;
    return divide(x, y, true, &unused);
}

FUNCTION real remquo(real x, real y, private int *quotient_out) {
    int whole;
    real rest = divide(x, y, true, &whole);
    *quotient_out = (high_word(x) ^ high_word(y)) & SIGN_BIT ? -whole : whole;
    return rest;
}
