constant sampler_t clamping = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

__attribute__((noinline)) float fetch(read_only image2d_t image, sampler_t sampler, int x)
{
    return read_imagef(image, sampler, (int2)(x, 0)).x + 1000 * get_image_width(image);
}

__attribute__((noinline)) float fetch_either(read_only image2d_t a, read_only image2d_t b, sampler_t sampler, int x)
{
    return x % 3 ? fetch(a, sampler, x) : fetch(b, clamping, x);
}

__attribute__((noinline)) void put(write_only image2d_t image, int x, float value)
{
    write_imagef(image, (int2)(x, 0), (float4)(value));
}

kernel void through_calls(read_only image2d_t a, read_only image2d_t b, sampler_t sampler, write_only image2d_t even,
                          write_only image2d_t odd)
{
    int x = get_global_id(0);
    float value = fetch_either(a, b, sampler, x);
    if (x % 2)
        put(odd, x / 2, value);
    else
        put(even, x / 2, value);
}

kernel void add_row_above(read_only image2d_t from, write_only image2d_t to)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imageui(to, at, read_imageui(from, at) + read_imageui(from, clamping, at - (int2)(0, 1)));
}

kernel void describe(global int *out, read_only image1d_t line, write_only image1d_array_t lines,
                     read_only image2d_t plane, write_only image2d_array_t planes, read_only image3d_t volume)
{
    *out++ = get_image_width(line);
    *out++ = get_image_width(lines);
    *out++ = get_image_array_size(lines);
    vstore2(get_image_dim(plane), 0, out);
    vstore2(get_image_dim(planes), 1, out);
    vstore4(get_image_dim(volume), 1, out);
    out += 8;
    *out++ = get_image_array_size(planes);
    *out++ = get_image_channel_order(plane) == CLK_RGBA;
    *out++ = get_image_channel_data_type(plane) == CLK_UNSIGNED_INT32;
}
