// The self-test. Each kernel leaves `answer` for every work-item, by way of one more part of the hardware.

#define GROUP 64
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void

static uint answer(uint id) { return id * 0x9e3779b1u + 1; }

KERNEL store(global uint *out) { out[get_global_id(0)] = answer(get_global_id(0)); }

// It lingers, so that groups which are wrongly given one block overwrite each other.
KERNEL local_memory(global uint *out) {
    volatile local uint own[GROUP];
    uint id = get_global_id(0), lane = get_local_id(0);
    own[lane] = answer(id) - 16;
    for (int round = 0; round < 16; round++)
        own[lane]++;
    out[id] = own[lane];
}

KERNEL barriers(global uint *out) {
    local uint shelf[GROUP];
    uint id = get_global_id(0), lane = get_local_id(0), mirror = GROUP - 1 - lane;
    shelf[mirror] = answer(id - lane + mirror);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = shelf[lane];
}

// `out` starts as zeros. Each word is put together by two groups.
KERNEL atomics(global uint *out) {
    local uint arrived;
    uint id = get_global_id(0);
    if (get_local_id(0) == 0)
        arrived = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&arrived);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&out[id], answer(id) - GROUP);
    atomic_add(&out[id ^ GROUP], arrived);
}

KERNEL scratch(global uint *out) {
    volatile uint table[32];
    uint id = get_global_id(0);
    for (uint index = 0; index < 32; index++)
        table[(index + id) % 32] = answer(id) + index;
    out[id] = table[(id + 5) % 32] - 5;
}

// The image is GROUP texels wide.
KERNEL paint(write_only image2d_t image) {
    float4 color = convert_float4(as_uchar4(answer(get_global_id(0)))) / 255;
    write_imagef(image, (int2)(get_local_id(0), get_group_id(0)), color);
}

KERNEL sample(global uint *out, read_only image2d_t image) {
    const sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    float4 color = read_imagef(image, nearest, (float2)(get_local_id(0), get_group_id(0)) + 0.5f);
    out[get_global_id(0)] = as_uint(convert_uchar4_rte(color * 255));
}
