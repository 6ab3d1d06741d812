// Payne and Hanek's reduction: the significand times those bits of 2 / pi that give neither whole turns nor noise.

#include "large_angles.h"

// The word before the binary point comes first.
static constant uint TWO_OVER_PI[] = {
    0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab,
#if IS_DOUBLE
    0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5,
    0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff,
    0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7,
    0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046,
#endif
};

// Enough for the significand, the most bits that can cancel (30 or 62), and a result.
#define WORDS PICK(3, 6)

real2 reduce_large_angle(real x) {
    // The bit of 2 / pi that makes the significand's last bit worth two quarter turns.
    uint first = exponent_of(x) - DIGITS + 31, shift = first % 32;
    constant uint *table = TWO_OVER_PI + first / 32;
    ulong significand = (as_real_bits(x) & ((1ul << (DIGITS - 1)) - 1)) | 1ul << (DIGITS - 1);

    // Quarter turns, most significant word first, with two bits before the point.
    uint turns[WORDS] = {0};
#pragma unroll
    for (int part = 0; part < PICK(1, 2); part++) {
        ulong carry = 0;
#pragma unroll
        for (int word = WORDS - 1; word >= part; word--) {
            uint bits = table[word] << shift | table[word + 1] >> 1 >> (31 - shift);
            carry += (ulong)bits * (uint)(significand >> 32 * part) + turns[word - part];
            turns[word - part] = carry;
            carry >>= 32;
        }
    }

    // Read as signed, the fraction counts from the nearest quarter turn. Each piece converts exactly.
    int quadrant = (turns[0] + (1 << 29)) >> 30, top = (int)(turns[0] << 2) >> 2;
#if IS_DOUBLE
    real pieces[] = {top * 0x1p-30, turns[1] * 0x1p-62, turns[2] * 0x1p-94, turns[3] * 0x1p-126};
#else
    real pieces[] = {(top >> 16) * 0x1p-14, (top & 0xffff) * 0x1p-30, (turns[1] >> 16) * 0x1p-46,
                     (turns[1] & 0xffff) * 0x1p-62};
#endif
    wide fraction = {pieces[0], 0.0};
#pragma unroll
    for (int piece = 1; piece < 4; piece++) {
        wide sum = ordered_sum(fraction.high, pieces[piece]);
        fraction = (wide){sum.high, fraction.low + sum.low};
    }
    real rest = fused(fraction.high, M_PI_2, fused(fraction.high, 0.5 * PI_LOW, fraction.low * M_PI_2));
    return (real2)(is_normal(x) ? flip_sign(rest, high_word(x)) : NAN, x < 0.0 ? -quadrant : quadrant);
}
