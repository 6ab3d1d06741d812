// Copies and fills. Offsets, pitches and sizes count elements, and the NDRange may overshoot the region.

#define COPY(NAME, TYPE) \
    kernel void NAME(global const TYPE *from, uint from_offset, uint from_row, uint from_slice, \
                     global TYPE *to, uint to_offset, uint to_row, uint to_slice, uint width, uint height) \
    { \
        uint x = get_global_id(0), y = get_global_id(1), z = get_global_id(2); \
        if (x < width && y < height) \
            to[to_offset + z * to_slice + y * to_row + x] = from[from_offset + z * from_slice + y * from_row + x]; \
    }

COPY(copy_1, uchar)
COPY(copy_4, uint)
COPY(copy_16, uint4)

// Both fills take the pattern repeated to the size of their arguments, and in phase with the start of the buffer.

kernel void fill_1(global uchar *to, uint offset, uint count, uint2 pattern)
{
    uint x = get_global_id(0), at = offset + x;
    if (x < count)
        to[at] = (at & 4 ? pattern.y : pattern.x) >> (at & 3) * 8;
}

kernel void fill_16(global uint4 *to, uint offset, uint count, uint16 low, uint16 high)
{
    uint x = get_global_id(0), at = offset + x;
    uint16 line = at & 4 ? high : low;
    uint8 pair = at & 2 ? line.hi : line.lo;
    if (x < count)
        to[at] = at & 1 ? pair.hi : pair.lo;
}
