// get_image_width and its like.

#include "image.h"

#define QUERY(T, ACCESS, R, name, property) \
    BUILTIN R get_image_##name(ACCESS T image) { return gpu_image_##property(slot_of(image)); }

#define COMMON(T, SHAPE, N, ACCESS) \
    QUERY(T, ACCESS, int, width, width) \
    QUERY(T, ACCESS, int, channel_order, order) \
    QUERY(T, ACCESS, int, channel_data_type, type)

#define PLANAR(T, ACCESS) \
    QUERY(T, ACCESS, int, height, height) \
    BUILTIN int2 get_image_dim(ACCESS T image) { return (int2)(get_image_width(image), get_image_height(image)); }

#define QUERIES(ACCESS) \
    EACH_IMAGE(COMMON, ACCESS) \
    PLANAR(image2d_t, ACCESS) PLANAR(image2d_array_t, ACCESS) \
    PLANAR(image2d_depth_t, ACCESS) PLANAR(image2d_array_depth_t, ACCESS) \
    QUERY(image1d_array_t, ACCESS, size_t, array_size, slices) \
    QUERY(image2d_array_t, ACCESS, size_t, array_size, slices) \
    QUERY(image2d_array_depth_t, ACCESS, size_t, array_size, slices) \
    QUERY(image3d_t, ACCESS, int, height, height) \
    QUERY(image3d_t, ACCESS, int, depth, slices) \
    BUILTIN int4 get_image_dim(ACCESS image3d_t image) { \
        return (int4)(get_image_width(image), get_image_height(image), get_image_depth(image), 0); \
    }

QUERIES(read_only)
QUERIES(write_only)
QUERIES(read_write)
