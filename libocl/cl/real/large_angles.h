#include "real.h"

// From here on three pieces of pi / 2 no longer reduce an angle exactly enough.
#define LARGE_ANGLE PICK(0x1p17, 0x1p40)

// The rest of a large angle, and the number of quarter turns before it modulo 4. Few programs ever get here, so each
// kernel has one copy.
real2 reduce_large_angle(real) ROUTINE(PICK("reduce_float_angle", "reduce_double_angle"))
    __attribute__((noinline, const));
