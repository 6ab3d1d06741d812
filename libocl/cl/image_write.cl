// write_image*. The data port converts and saturates.

#include "image.h"

void gpu_store_1(uint slot, int, uint4) PRIMITIVE("image_store.1");
void gpu_store_2(uint slot, int, int, uint4) PRIMITIVE("image_store.2");
void gpu_store_3(uint slot, int, int, int, uint4) PRIMITIVE("image_store.3");

HELPER void store_write_only(uint slot, shape_t shape, int3 at, uint4 color) {
    if (shape == BUFFER)
        gpu_store_1(slot, at.x, color);
    else if (has_slices(shape))
        gpu_store_3(slot, at.x, at.y, at.z, color);
    else
        gpu_store_2(slot, at.x, at.y, color);
}

HELPER void store_read_write(uint slot, shape_t shape, int3 at, uint4 color) {
    if (gpu_has_sampler_cache_flush())
        store_write_only(slot, shape, at, color);
    else
        store_raw_texel(slot, at, color);
}

#define FROM_HALF4(color) as_uint4(__builtin_convertvector(color, float4))
#define FROM_DEPTH(depth) (uint4)(as_uint(depth))

#define WRITE(T, SHAPE, N, ACCESS, C, suffix, CONVERT) \
    BUILTIN void write_image##suffix(ACCESS T image, int##N at, C color) { \
        store_##ACCESS(slot_of(image), SHAPE, position(SHAPE, at), CONVERT(color)); \
    }

#define WRITES(ACCESS) \
    EACH_COLOR_IMAGE(WRITE, ACCESS, float4, f, as_uint4) \
    EACH_COLOR_IMAGE(WRITE, ACCESS, half4, h, FROM_HALF4) \
    EACH_COLOR_IMAGE(WRITE, ACCESS, int4, i, as_uint4) \
    EACH_COLOR_IMAGE(WRITE, ACCESS, uint4, ui, as_uint4) \
    EACH_DEPTH_IMAGE(WRITE, ACCESS, float, f, FROM_DEPTH)

WRITES(write_only)
WRITES(read_write)
