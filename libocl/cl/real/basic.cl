// The maths functions that round at most once, and the common functions.

#include "real.h"

BUILTIN real fabs(real x) { return absolute(x); }
BUILTIN real copysign(real x, real sign) { return with_sign_of(x, sign); }
BUILTIN real fmin(real a, real b) { return lesser(a, b); }
BUILTIN real fmax(real a, real b) { return greater(a, b); }
BUILTIN real fma(real a, real b, real c) { return fused(a, b, c); }
BUILTIN real mad(real a, real b, real c) { return a * b + c; }
BUILTIN real fdim(real a, real b) { return a <= b ? 0.0 : a - b; }

BUILTIN real maxmag(real a, real b) {
    return absolute(a) > absolute(b) ? a : absolute(b) > absolute(a) ? b : greater(a, b);
}

BUILTIN real minmag(real a, real b) {
    return absolute(a) < absolute(b) ? a : absolute(b) < absolute(a) ? b : lesser(a, b);
}

BUILTIN real floor(real x) { return whole_below(x); }
BUILTIN real ceil(real x) { return PICK(__builtin_ceilf, __builtin_ceil)(x); }
BUILTIN real trunc(real x) { return whole_part(x); }
BUILTIN real rint(real x) { return nearest_whole(x); }

// Adding 1/2 itself would carry the number just below 1/2 up to 1.
BUILTIN real round(real x) { return whole_part(x + with_sign_of(PICK(0x1.fffffep-2, 0x1.fffffffffffffp-2), x)); }

BUILTIN real min(real a, real b) { return lesser(a, b); }
BUILTIN real max(real a, real b) { return greater(a, b); }
BUILTIN real clamp(real x, real low, real high) { return lesser(greater(x, low), high); }
BUILTIN real degrees(real radians) { return radians * 0x1.ca5dc1a63c1f8p5; }
BUILTIN real radians(real degrees) { return degrees * 0x1.1df46a2529d39p-6; }
BUILTIN real mix(real x, real y, real share) { return x + (y - x) * share; }
BUILTIN real step(real edge, real x) { return x < edge ? 0.0 : 1.0; }
BUILTIN real sign(real x) { return x == x ? with_sign_of(x == 0.0 ? 0.0 : 1.0, x) : 0.0; }

BUILTIN real smoothstep(real low, real high, real x) {
    real t = clamp((x - low) / (high - low), 0.0, 1.0);
    return t * t * (3.0 - 2.0 * t);
}
