// The functions that take a number apart or put one together.

#include "real.h"

BUILTIN real frexp(real x, private int *exponent_out) {
    int exponent = normalise(&x);
    *exponent_out = is_normal(x) ? exponent + 1 : 0;
    // The sum turns a denormal float into zero.
    return is_normal(x) ? add_to_exponent(significand_of(x), -1) : x + x;
}

// FP_ILOGBNAN is also what infinity gives.
BUILTIN int ilogb(real x) {
    int exponent = normalise(&x);
    return is_normal(x) ? exponent : exponent < 0 ? FP_ILOGB0 : FP_ILOGBNAN;
}

BUILTIN real logb(real x) {
    int exponent = normalise(&x);
    return is_normal(x) ? exponent : exponent < 0 ? -INFINITY : x * x;
}

HELPER int normal_part(int n) { return lesser(greater(n, MIN_EXPONENT), MAX_EXPONENT); }

// The largest step comes last, so that a denormal is rounded only once.
BUILTIN real ldexp(real x, int n) {
    int last = normal_part(n), second = normal_part(n - last), first = normal_part(n - last - second);
    return x * power_of_two(first) * power_of_two(second) * power_of_two(last);
}

BUILTIN real modf(real x, private real *whole_out) {
    real whole = *whole_out = whole_part(x);
    return with_sign_of(x == whole ? 0.0 : x - whole, x);
}

BUILTIN real fract(real x, private real *whole_out) {
    real whole = *whole_out = whole_below(x), rest = x - whole;
    if (x == 0.0 || absolute(x) == INFINITY)
        return with_sign_of(0.0, x);
    return rest == 1.0 ? PICK(0x1.fffffep-1, 0x1.fffffffffffffp-1) : rest;
}

BUILTIN real nan(real_bits code) {
    return as_real((code & PICK(0x3fffff, 0x7ffffffffffff)) | PICK(0x7fc00000, 0x7ff8000000000000));
}

// It compares bits, since a comparison of floats would take a denormal for zero.
BUILTIN real nextafter(real x, real towards) {
    const real_bits sign = as_real_bits(-0.0);
    real_bits from = as_real_bits(x), to = as_real_bits(towards);
    real_bits next = (from ^ to) & sign || to < from ? from - 1 : from + 1;
    if ((from & ~sign) == 0)
        next = (to & sign) | 1;
    if (from == to || ((from | to) & ~sign) == 0)
        next = to;
    return x != x || towards != towards ? x + towards : as_real(next);
}
