// Copies and fills of boxes in linear or tiled memory. Each work-item moves one unit, and the NDRange may overshoot.

// Where a box lies. For tiles, `x` counts bytes within a row and `slice` counts rows; otherwise both count bytes.
typedef struct {
    uint x, first_row, row_pitch, slice, tiling;
} side_t;

enum { LINEAR, Y_TILED, Y_SWIZZLED, X_TILED, X_SWIZZLED };

// isa/src/image/tiling.rs describes the tiles. No unit straddles one of their 16-byte columns.
static uint offset(side_t side, uint unit)
{
    uint x = side.x + get_global_id(0) * unit, y = get_global_id(1), slices = get_global_id(2) * side.slice;
    if (side.tiling == LINEAR)
        return x + y * side.row_pitch + slices;
    uint row = side.first_row + y + slices;
    if (side.tiling >= X_TILED) {
        uint tiled = (row & ~7) * side.row_pitch + x / 512 * 4096 + row % 8 * 512 + x % 512;
        return side.tiling == X_SWIZZLED ? tiled ^ ((tiled >> 3 ^ tiled >> 4) & 64) : tiled;
    }
    uint tiled = (row & ~31) * side.row_pitch + x / 16 * 512 + row % 32 * 16 + x % 16;
    return side.tiling == Y_SWIZZLED ? tiled ^ (tiled >> 3 & 64) : tiled;
}

#define AT(TYPE, memory, side) (*(global TYPE *)(memory + offset(side, sizeof(TYPE))))

#define KERNELS(UNIT, TYPE) \
    kernel void copy_##UNIT(global const char *from, side_t source, global char *to, side_t target, uint2 size) \
    { \
        if (get_global_id(0) < size.x && get_global_id(1) < size.y) \
            AT(TYPE, to, target) = AT(const TYPE, from, source); \
    } \
    kernel void fill_##UNIT(TYPE pattern, global char *to, side_t target, uint2 size) \
    { \
        if (get_global_id(0) < size.x && get_global_id(1) < size.y) \
            AT(TYPE, to, target) = pattern; \
    }

KERNELS(1, uchar)
KERNELS(2, ushort)
KERNELS(4, uint)
KERNELS(8, uint2)
KERNELS(16, uint4)
