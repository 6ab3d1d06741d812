#define PRIVATE_ARRAY(NAME, TYPE, LEN) \
    kernel void NAME(global uint *out, global const uint *in) \
    { \
        uint x = in[get_global_id(0)], sum = 0; \
        TYPE slots[LEN] = { 1, 2, 3 }; \
        for (uint k = 0; k < 40; k++) { \
            slots[x % LEN] += k + slots[(x >> 9) % LEN]; \
            x = x * 69069 + 1; \
        } \
        for (uint k = 0; k < LEN; k++) \
            sum = sum * 31 + slots[k]; \
        out[get_global_id(0)] = sum; \
    }

PRIVATE_ARRAY(small_array, uint, 5)
PRIVATE_ARRAY(byte_array, uchar, 67)
PRIVATE_ARRAY(large_array, ulong, 200)

typedef struct __attribute__((packed)) {
    char tag;
    long wide;
    short items[3];
    int last;
} Packed;

typedef struct {
    char tag;
    int2 pair;
    short tail;
} Padded;

kernel void structs(global Packed *out, char first, const Packed argument, Padded padded)
{
    int i = get_global_id(0);
    Packed packed = argument;
    packed.tag += first + padded.tag;
    packed.wide += (long)padded.pair.y << i;
    packed.items[i % 3] = padded.tail;
    packed.last -= i;
    out[i] = packed;
}

kernel void modified_struct(global int *out, Packed packed)
{
    int i = get_global_id(0);
    packed.items[i % 3] += i;
    out[i] = packed.items[i % 2];
}

kernel void selected_pointers(global uint *even, global uint *odd, global const uint *in)
{
    size_t i = get_global_id(0);
    global uint *p = (in[i] & 1 ? odd : even) + i + 1;
    p[-1] += in[i] >> 8;
}

kernel void stored_pointers(global uint *out, global const uint *a, global const uint *b)
{
    global const uint *local shared[64];
    size_t i = get_global_id(0), lane = get_local_id(0);
    global const uint *choices[3] = { a, b + 1, 0 };
    shared[lane] = choices[a[i] % 3];
    barrier(CLK_LOCAL_MEM_FENCE);
    global const uint *p = shared[63 - lane];
    out[i] = p ? p[i] : 9;
}

kernel void compared_pointers(global int *out, global int *a, global int *b)
{
    out[0] = a == b;
    *a = 1;
    *b = 2;
    out[1] = *a;
}

constant short primes[] = { 2, 3, 5, 7, 11, 13, 17 };
constant char text[] = "abcdefgh";
constant struct { char small; long large; } records[2] = { { -1, 1L << 40 }, { 2, -3 } };
constant short *constant cursors[2] = { primes + 1, primes + 4 };

kernel void constants(global long *out, constant int *table)
{
    size_t i = get_global_id(0);
    out[i] = primes[i % 7] + text[i % 9] + records[i & 1].small * records[i / 2 & 1].large + cursors[i & 1][i % 3]
           + table[i] * table[0];
}

// Reverses vectors of 16, 8, 3 and 2 elements, which are aligned only as their elements are.
#define VECTORS(NAME, TYPE) \
    kernel void NAME(global TYPE *out, global const TYPE *in) \
    { \
        size_t start = get_global_id(0) * 29 + 1; \
        TYPE staging[9]; \
        vstore16(vload16(0, in + start).sfedcba9876543210, 0, out + start); \
        vstore8(vload8(2, in + start), 0, staging + 1); \
        vstore8(vload8(0, staging + 1).s76543210, 2, out + start); \
        vstore3(vload3(8, in + start).zyx, 8, out + start); \
        vstore2(vload2(0, in + start + 27).yx, 0, out + start + 27); \
    }

VECTORS(byte_vectors, uchar)
VECTORS(short_vectors, ushort)
VECTORS(int_vectors, uint)
VECTORS(long_vectors, ulong)

kernel void reinterpret(global ulong *out, global const ulong *in)
{
    size_t i = get_global_id(0);
    uchar8 bytes = as_uchar8(in[i]);
    ushort4 words = as_ushort4(bytes.s76543210);
    out[i] = as_ulong(as_uint2(words.yxwz).yx) + upsample(bytes.s1, bytes.s6);
}
