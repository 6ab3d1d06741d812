// read_image*. The cases of a sampler are selects, so a constant one folds away and any other costs no branch.

#include "image.h"

#define ADDRESS_MODE 0xe

// Nothing writes a read-only image while a kernel runs, so these reads are as good as constants.
#define LOADS(name, ATTRIBUTES) \
    uint4 gpu_##name##_1(uint slot, int) PRIMITIVE("image_load." #name ".1") ATTRIBUTES; \
    uint4 gpu_##name##_2(uint slot, int, int) PRIMITIVE("image_load." #name ".2") ATTRIBUTES; \
    uint4 gpu_##name##_3(uint slot, int, int, int) PRIMITIVE("image_load." #name ".3") ATTRIBUTES; \
    HELPER uint4 name(uint slot, shape_t shape, int3 at) { \
        if (has_slices(shape)) \
            return gpu_##name##_3(slot, at.x, at.y, at.z); \
        return has_rows(shape) ? gpu_##name##_2(slot, at.x, at.y) : gpu_##name##_1(slot, at.x); \
    }
LOADS(load_read_only, __attribute__((const)))
LOADS(load_latest, )

HELPER uint4 load_read_write(uint slot, shape_t shape, int3 at) {
    return gpu_has_sampler_cache_flush() ? load_latest(slot, shape, at) : load_raw_texel(slot, at);
}

float4 gpu_sample_2(uint binding, float, float) PRIMITIVE("image_sample.2") __attribute__((const));
float4 gpu_sample_3(uint binding, float, float, float) PRIMITIVE("image_sample.3") __attribute__((const));

// The sampler itself rounds and clamps an array index. The middle of a line's one row is 0.5, normalised or not.
HELPER float4 sample_exactly(uint slot, shape_t shape, uint sampler, float3 at) {
    // The index into `Sampler::table` of abi/src/image.rs.
    uint binding = slot | (sampler & 7) << 8 | (sampler & CLK_FILTER_LINEAR) << 6;
    float y = has_rows(shape) ? at.y : 0.5f;
    return has_slices(shape) ? gpu_sample_3(binding, at.x, y, at.z) : gpu_sample_2(binding, at.x, y);
}

HELPER float4 sample(uint slot, shape_t shape, uint sampler, int3 at) {
    return sample_exactly(slot, shape, sampler, __builtin_convertvector(at, float3));
}

// The sampler takes a coordinate just below zero for zero, which is a texel where OpenCL wants the border.
HELPER float4 sample(uint slot, shape_t shape, uint sampler, float3 at) {
    bool snaps = (sampler & (ADDRESS_MODE | CLK_FILTER_LINEAR)) == CLK_ADDRESS_CLAMP;
    at.x = snaps && at.x < 0.0f ? -1.0f : at.x;
    at.y = snaps && at.y < 0.0f ? -1.0f : at.y;
    at.z = snaps && at.z < 0.0f && shape == VOLUME ? -1.0f : at.z;
    return sample_exactly(slot, shape, sampler, at);
}

HELPER int clamp_index(int index, int size) {
    return __builtin_elementwise_min(__builtin_elementwise_max(index, 0), size - 1);
}

// The texel that the nearest filter picks, as "Addressing and Filter Modes" of the OpenCL C specification has it.
HELPER int nearest(uint sampler, int at, int size) {
    return (sampler & ADDRESS_MODE) == CLK_ADDRESS_CLAMP_TO_EDGE ? clamp_index(at, size) : at;
}

HELPER int nearest(uint sampler, float at, int size) {
    uint mode = sampler & ADDRESS_MODE;
    bool repeats = mode == CLK_ADDRESS_REPEAT, mirrors = mode == CLK_ADDRESS_MIRRORED_REPEAT;
    float repeated = at - __builtin_floorf(at), mirrored = __builtin_fabsf(at - 2.0f * __builtin_rintf(0.5f * at));
    at = repeats ? repeated : mirrors ? mirrored : at;
    int index = gpu_float_to_int(__builtin_floorf(sampler & CLK_NORMALIZED_COORDS_TRUE ? at * size : at));
    index = repeats && index == size ? 0 : index;
    return mirrors || mode == CLK_ADDRESS_CLAMP_TO_EDGE ? clamp_index(index, size) : index;
}

HELPER int layer(int at, int layers) { return clamp_index(at, layers); }
HELPER int layer(float at, int layers) { return clamp_index(gpu_float_to_int(__builtin_rintf(at)), layers); }

// Integers are never filtered, and Gen7's sampler has no border colour for them. A load outside the image gives one.
#define PICK(T) \
    HELPER uint4 pick(uint slot, shape_t shape, uint sampler, T##3 at) { \
        int x = nearest(sampler, at.x, gpu_image_width(slot)), y = nearest(sampler, at.y, gpu_image_height(slot)); \
        int slices = gpu_image_slices(slot); \
        int z = is_array(shape) ? layer(at.z, slices) : nearest(sampler, at.z, slices); \
        return load_read_only(slot, shape, (int3)(x, has_rows(shape) ? y : 0, z)); \
    }
PICK(int)
PICK(float)

#define AS_HALF4(color) __builtin_convertvector(as_float4(color), half4)
#define AS_DEPTH(color) as_float4(color).x

#define WITH_SAMPLER(T, SHAPE, N, R, suffix, CONVERT, read) \
    BUILTIN R read_image##suffix(read_only T image, sampler_t sampler, int##N at) { \
        return CONVERT(read(slot_of(image), SHAPE, bits_of(sampler), position(SHAPE, at))); \
    } \
    BUILTIN R read_image##suffix(read_only T image, sampler_t sampler, float##N at) { \
        return CONVERT(read(slot_of(image), SHAPE, bits_of(sampler), position(SHAPE, at))); \
    }

EACH_SAMPLED_IMAGE(WITH_SAMPLER, float4, f, as_float4, sample)
EACH_SAMPLED_IMAGE(WITH_SAMPLER, half4, h, AS_HALF4, sample)
EACH_SAMPLED_IMAGE(WITH_SAMPLER, int4, i, as_int4, pick)
EACH_SAMPLED_IMAGE(WITH_SAMPLER, uint4, ui, as_uint4, pick)
EACH_DEPTH_IMAGE(WITH_SAMPLER, float, f, AS_DEPTH, sample)

#define WITHOUT_SAMPLER(T, SHAPE, N, R, suffix, CONVERT) \
    BUILTIN R read_image##suffix(read_only T image, int##N at) { \
        return CONVERT(load_read_only(slot_of(image), SHAPE, position(SHAPE, at))); \
    } \
    BUILTIN R read_image##suffix(read_write T image, int##N at) { \
        return CONVERT(load_read_write(slot_of(image), SHAPE, position(SHAPE, at))); \
    }

EACH_COLOR_IMAGE(WITHOUT_SAMPLER, float4, f, as_float4)
EACH_COLOR_IMAGE(WITHOUT_SAMPLER, half4, h, AS_HALF4)
EACH_COLOR_IMAGE(WITHOUT_SAMPLER, int4, i, as_int4)
EACH_COLOR_IMAGE(WITHOUT_SAMPLER, uint4, ui, as_uint4)
EACH_DEPTH_IMAGE(WITHOUT_SAMPLER, float, f, AS_DEPTH)
