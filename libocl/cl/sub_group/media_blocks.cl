// `cl_intel_media_block_io`: a region of an image, whose elements are dealt out to the lanes in row-major order.

#include "image.h"
#include "sub_group.h"

// The arguments after the coordinates must be constants. The importer checks them, and uses `count` of the values.
#define REGION uint slot, int x, int y, uint bytes, uint count, int width, int height
uint16 gpu_load_region(REGION) PRIMITIVE("image_load_region");
void gpu_store_region(REGION, uint16) PRIMITIVE("image_store_region");

HELPER int element_number(uint row) { return row * gpu_sub_group_size() + own_lane(); }
HELPER int2 place_of(int element, uint bytes, int width) { return (int2)(element % width * bytes, element / width); }

HELPER uint16 load_region(uint slot, bool is_raw, int2 at, uint bytes, uint count, int width, int height) {
    if (!is_raw)
        return gpu_load_region(slot, gpu_shuffle(at.x, 0), gpu_shuffle(at.y, 0), bytes, count, width, height);
    uint16 rows = 0;
    EACH_ROW(row, 16) if (row < count) rows[row] = load_raw_bytes(slot, at + place_of(element_number(row), bytes, width), bytes);
    return rows;
}

HELPER void store_region(uint slot, bool is_raw, int2 at, uint bytes, uint count, int width, int height, uint16 rows) {
    if (!is_raw)
        return gpu_store_region(slot, gpu_shuffle(at.x, 0), gpu_shuffle(at.y, 0), bytes, count, width, height, rows);
    EACH_ROW(row, 16) if (row < count && element_number(row) < width * height)
        store_raw_bytes(slot, at + place_of(element_number(row), bytes, width), bytes, rows[row]);
}

#define READ(T, suffix, N, COUNT, ACCESS, is_raw) \
    BUILTIN T##N intel_sub_group_media_block_read_##suffix##N(int2 at, int width, int height, ACCESS image2d_t image) { \
        uint16 rows = load_region(slot_of(image), is_raw, at, sizeof(T), COUNT, width, height); \
        T##N result; \
        EACH_ROW(row, COUNT) ELEMENT(T, result, row) = rows[row]; \
        return result; \
    }

#define WRITE(T, suffix, N, COUNT, ACCESS, is_raw) \
    BUILTIN void intel_sub_group_media_block_write_##suffix##N(int2 at, int width, int height, T##N data, ACCESS image2d_t image) { \
        uint16 rows = 0; \
        EACH_ROW(row, COUNT) rows[row] = ELEMENT(T, data, row); \
        store_region(slot_of(image), is_raw, at, sizeof(T), COUNT, width, height, rows); \
    }

#define MEDIA_BLOCK(...) \
    READ(__VA_ARGS__, read_only, false) \
    READ(__VA_ARGS__, read_write, !gpu_has_sampler_cache_flush()) \
    WRITE(__VA_ARGS__, write_only, false) \
    WRITE(__VA_ARGS__, read_write, !gpu_has_sampler_cache_flush())

#define MEDIA_BLOCKS(T, suffix) \
    MEDIA_BLOCK(T, suffix, , 1) MEDIA_BLOCK(T, suffix, 2, 2) MEDIA_BLOCK(T, suffix, 4, 4) MEDIA_BLOCK(T, suffix, 8, 8)
MEDIA_BLOCKS(uchar, uc)
MEDIA_BLOCKS(ushort, us)
MEDIA_BLOCKS(uint, ui)
MEDIA_BLOCK(uchar, uc, 16, 16)
MEDIA_BLOCK(ushort, us, 16, 16)
