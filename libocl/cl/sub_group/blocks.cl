// Intel's block reads and writes. Each lane has one element of each row.

#include "image.h"
#include "sub_group.h"

// Eight rows of an image, for elements of 1, 2 or 4 bytes. The coordinates must be visibly the same in all lanes.
#define BLOCK_MESSAGES(bytes) \
    uint8 gpu_load_block_##bytes(uint slot, int x, int y) PRIMITIVE("image_load_block." #bytes); \
    void gpu_store_block_##bytes##_1(uint slot, int x, int y, uint) PRIMITIVE("image_store_block." #bytes ".1"); \
    void gpu_store_block_##bytes##_2(uint slot, int x, int y, uint2) PRIMITIVE("image_store_block." #bytes ".2"); \
    void gpu_store_block_##bytes##_4(uint slot, int x, int y, uint4) PRIMITIVE("image_store_block." #bytes ".4"); \
    void gpu_store_block_##bytes##_8(uint slot, int x, int y, uint8) PRIMITIVE("image_store_block." #bytes ".8"); \
    HELPER void store_block_##bytes(uint slot, int x, int y, uint8 rows, uint count) { \
        count == 1   ? gpu_store_block_##bytes##_1(slot, x, y, rows.s0) \
        : count == 2 ? gpu_store_block_##bytes##_2(slot, x, y, rows.s01) \
        : count == 4 ? gpu_store_block_##bytes##_4(slot, x, y, rows.lo) \
                     : gpu_store_block_##bytes##_8(slot, x, y, rows); \
    }
BLOCK_MESSAGES(1)
BLOCK_MESSAGES(2)
BLOCK_MESSAGES(4)

HELPER uint8 load_dwords(uint slot, bool is_raw, int2 at, uint bytes, uint count) {
    uint8 rows = 0;
    if (is_raw) {
        EACH_ROW(row, 8) if (row < count) rows[row] = load_raw_bytes(slot, at + (int2)(own_lane() * bytes, row), bytes);
        return rows;
    }
    int x = gpu_shuffle(at.x, 0), y = gpu_shuffle(at.y, 0);
    return bytes == 1 ? gpu_load_block_1(slot, x, y) : bytes == 2 ? gpu_load_block_2(slot, x, y) : gpu_load_block_4(slot, x, y);
}

HELPER void store_dwords(uint slot, bool is_raw, int2 at, uint bytes, uint count, uint8 rows) {
    if (is_raw) {
        EACH_ROW(row, 8) if (row < count) store_raw_bytes(slot, at + (int2)(own_lane() * bytes, row), bytes, rows[row]);
        return;
    }
    int x = gpu_shuffle(at.x, 0), y = gpu_shuffle(at.y, 0);
    bytes == 1 ? store_block_1(slot, x, y, rows, count)
    : bytes == 2 ? store_block_2(slot, x, y, rows, count)
                 : store_block_4(slot, x, y, rows, count);
}

// A row of 64-bit elements is two blocks of dwords side by side.
HELPER int2 beside(int2 at) { return at + (int2)(4 * gpu_sub_group_size(), 0); }

HELPER ulong8 load_rows(uint slot, bool is_raw, int2 at, uint bytes, uint count) {
    uint8 left = load_dwords(slot, is_raw, at, min(bytes, 4u), count);
    if (bytes < 8)
        return __builtin_convertvector(left, ulong8);
    uint8 right = load_dwords(slot, is_raw, beside(at), 4, count);
    ulong8 rows = 0;
    EACH_ROW(row, 8) if (row < count) {
        uint low = intel_sub_group_shuffle_down(left[row], right[row], own_lane());
        rows[row] = upsample(intel_sub_group_shuffle_down(left[row], right[row], own_lane() + 1), low);
    }
    return rows;
}

HELPER uint dword_of_row(ulong element, uint index) { return from_lane(element, index / 2) >> index % 2 * 32; }

HELPER void store_rows(uint slot, bool is_raw, int2 at, uint bytes, uint count, ulong8 rows) {
    if (bytes < 8)
        return store_dwords(slot, is_raw, at, bytes, count, __builtin_convertvector(rows, uint8));
    uint8 left = 0, right = 0;
    EACH_ROW(row, 8) if (row < count) {
        left[row] = dword_of_row(rows[row], own_lane());
        right[row] = dword_of_row(rows[row], own_lane() + gpu_sub_group_size());
    }
    store_dwords(slot, is_raw, at, 4, count, left);
    store_dwords(slot, is_raw, beside(at), 4, count, right);
}

#define EACH_EIGHT(first, count) _Pragma("unroll") for (uint first = 0; first < (count); first += 8)

#define IMAGE_READ(T, read, N, COUNT, ACCESS, is_raw) \
    BUILTIN T##N read##N(ACCESS image2d_t image, int2 at) { \
        T##N result; \
        EACH_EIGHT(first, COUNT) { \
            ulong8 rows = load_rows(slot_of(image), is_raw, at + (int2)(0, first), sizeof(T), COUNT); \
            EACH_ROW(row, COUNT < 8 ? COUNT : 8) ELEMENT(T, result, first + row) = rows[row]; \
        } \
        return result; \
    }

#define IMAGE_WRITE(T, write, N, COUNT, ACCESS, is_raw) \
    BUILTIN void write##N(ACCESS image2d_t image, int2 at, T##N data) { \
        EACH_EIGHT(first, COUNT) { \
            ulong8 rows = 0; \
            EACH_ROW(row, COUNT < 8 ? COUNT : 8) rows[row] = ELEMENT(T, data, first + row); \
            store_rows(slot_of(image), is_raw, at + (int2)(0, first), sizeof(T), COUNT, rows); \
        } \
    }

// The first `count` of the values are rows of a buffer, with elements of at most 4 bytes. Both numbers are constants.
uint16 gpu_load_buffer_block(const global void *, uint bytes, uint count) PRIMITIVE("load_block") __attribute__((pure));
void gpu_store_buffer_block(global void *, uint bytes, uint count, uint16) PRIMITIVE("store_block");

// A row of 64-bit elements fills an ordinary message, which also parts their halves.
#define OWN_ELEMENT(p, row) p[own_lane() + row * gpu_sub_group_size()]
#define BLOCK(T, read, write, N, COUNT) \
    BUILTIN T##N read##N(const global T *p) { \
        T##N result; \
        uint16 rows = sizeof(T) < 8 ? gpu_load_buffer_block(p, sizeof(T), COUNT) : 0; \
        EACH_ROW(row, COUNT) ELEMENT(T, result, row) = sizeof(T) < 8 ? rows[row] : OWN_ELEMENT(p, row); \
        return result; \
    } \
    BUILTIN void write##N(global T *p, T##N data) { \
        uint16 rows = 0; \
        EACH_ROW(row, COUNT) rows[row] = ELEMENT(T, data, row); \
        if (sizeof(T) < 8) \
            return gpu_store_buffer_block(p, sizeof(T), COUNT, rows); \
        EACH_ROW(row, COUNT) OWN_ELEMENT(p, row) = ELEMENT(T, data, row); \
    } \
    IMAGE_READ(T, read, N, COUNT, read_only, false) \
    IMAGE_READ(T, read, N, COUNT, read_write, !gpu_has_sampler_cache_flush()) \
    IMAGE_WRITE(T, write, N, COUNT, write_only, false) \
    IMAGE_WRITE(T, write, N, COUNT, read_write, !gpu_has_sampler_cache_flush())

#define BLOCKS(T, read, write) \
    BLOCK(T, read, write, , 1) BLOCK(T, read, write, 2, 2) BLOCK(T, read, write, 4, 4) BLOCK(T, read, write, 8, 8)
BLOCKS(uint, intel_sub_group_block_read, intel_sub_group_block_write)
BLOCKS(uint, intel_sub_group_block_read_ui, intel_sub_group_block_write_ui)
BLOCKS(ulong, intel_sub_group_block_read_ul, intel_sub_group_block_write_ul)
BLOCKS(ushort, intel_sub_group_block_read_us, intel_sub_group_block_write_us)
BLOCKS(uchar, intel_sub_group_block_read_uc, intel_sub_group_block_write_uc)
BLOCK(uchar, intel_sub_group_block_read_uc, intel_sub_group_block_write_uc, 16, 16)
BLOCK(ushort, intel_sub_group_block_read_us, intel_sub_group_block_write_us, 16, 16)
BLOCK(ulong, intel_sub_group_block_read_ul, intel_sub_group_block_write_ul, 16, 16)
