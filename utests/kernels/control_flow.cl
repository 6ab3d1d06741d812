// Each kernel maps one random word to another, along a path that depends on it.

kernel void branches(global uint *out, global const uint *in, uint limit)
{
    size_t i = get_global_id(0);
    uint x = in[i];
    if (x % 5 == 0)
        return;
    if (x & 1) {
        if (x & 2 && in[x % limit] & 4)
            x ^= in[x / 7 % limit];
        else
            x /= 3;
    } else if (limit > 3 || x & 8) {
        x = ~x;
    }
    out[i] = x;
}

// `round` is the same in all lanes inside the loop, and is not once they have left it.
kernel void loops(global uint *out, global const uint *in, uint limit)
{
    uint x = in[get_global_id(0)], round;
    for (round = 0; round < limit; round++) {
        x = x * 1664525 + 1013904223;
        if (x >> 28 == 0)
            break;
        if (x >> 31)
            continue;
        for (uint k = x >> 8 & 7; k; k--) {
            x += k * round;
            if ((x & 0xf0) == 0)
                break;
        }
    }
    out[get_global_id(0)] = x ^ round << 20;
}

// The loop has three ways in, and no one header.
kernel void gotos(global uint *out, global const uint *in, uint limit)
{
    uint x = in[get_global_id(0)], steps = 0;
    if (x & 1)
        goto second;
    if (x & 2)
        goto third;
first:
    x = x * 5 + 1;
    if (x & 64)
        goto third;
second:
    x ^= x >> 7;
    if (++steps > 20)
        goto done;
    if (x & 4)
        goto first;
third:
    x += 0x9e3779b9;
    if (++steps > 20 || x >> 29 == 0)
        goto done;
    if (x & 16)
        goto second;
    goto first;
done:
    out[get_global_id(0)] = x + steps;
}

kernel void switches(global uint *out, global const uint *in, uint limit)
{
    uint x = in[get_global_id(0)];
    for (int round = 0; round < 6; round++) {
        switch (x >> 4 & 15) {
        case 0:
            x += 77;
        case 1:
        case 9:
            x *= 13;
            break;
        case 2:
            continue;
        case 3:
            x ^= 0x5555;
        default:
            x -= limit;
            break;
        case 12:
            out[get_global_id(0)] = round;
            return;
        }
        x = rotate(x, 5u);
    }
    out[get_global_id(0)] = x;
}

__attribute__((noinline)) uint greatest_divisor(uint a, uint b)
{
    while (b) {
        uint rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

__attribute__((noinline)) uint2 reduce(uint2 fraction, uint *calls)
{
    ++*calls;
    if (fraction.y == 0)
        return (uint2)(1, 2);
    return fraction / greatest_divisor(fraction.x, fraction.y);
}

kernel void calls(global uint *out, global const uint *in, uint limit)
{
    uint x = in[get_global_id(0)], count = 0, sum = greatest_divisor(limit, 90);
    for (uint k = 0; k < (x & 3); k++) {
        uint2 fraction = reduce((uint2)(x >> 16, (x >> 4 * k) & 15), &count);
        sum += fraction.x * 3 + fraction.y;
    }
    if (x & 4)
        sum += greatest_divisor(x, 360);
    out[get_global_id(0)] = sum * 4 + count;
}
