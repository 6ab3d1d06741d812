// foreign.bin comes from clang 13's bitcode of this file, for spir, and spirv.bin from ocloc's SPIR-V of it.
#define FACTOR 7
#include "../scale.cl"

kernel void images(read_only image2d_t in, read_only image3d_t volume, write_only image2d_t out, sampler_t sampler,
                   global float4 *data, local float4 *tile)
{
    const sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_image_height(in));
    event_t copied = async_work_group_copy(tile, data, 4, 0);
    wait_group_events(1, &copied);
    float4 sum = read_imagef(in, sampler, convert_float2(at)) + read_imagef(volume, nearest, at.xyxy);
    write_imagef(out, at, sum + vload4(1, (local float *)tile));
}
