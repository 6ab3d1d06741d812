// Written in terms of IMAGE, its coordinates INTS and FLOATS, a texel's type COLOR, and READ and WRITE.
// A case defines CONSTANT_SAMPLERS, WRITES or READS_AND_WRITES for the kernels that it needs.

#define ITEM get_global_id(0)

#ifdef CONSTANT_SAMPLERS
kernel void read_with_floats(global COLOR *out, read_only IMAGE image, global const FLOATS *at, sampler_t sampler)
{
    out[ITEM] = READ(image, sampler, at[ITEM]);
}

kernel void read_with_ints(global COLOR *out, read_only IMAGE image, global const INTS *at, sampler_t sampler)
{
    out[ITEM] = READ(image, sampler, at[ITEM]);
}

#define CASE(index, modes) \
    if (choice == index) { \
        const sampler_t sampler = modes; \
        out[ITEM] = READ(image, sampler, at[ITEM]); \
    }

kernel void read_with_constant(global COLOR *out, read_only IMAGE image, global const FLOATS *at, uint choice)
{
    CONSTANT_SAMPLERS
}
#endif

kernel void read_plainly(global COLOR *out, read_only IMAGE image, global const INTS *at)
{
    out[ITEM] = READ(image, at[ITEM]);
}

#ifdef WRITES
// Every third work-item writes nothing.
kernel void write_some(write_only IMAGE image, global const INTS *at, global const COLOR *colors)
{
    if (ITEM % 3 != 1)
        WRITE(image, at[ITEM], colors[ITEM]);
}
#endif

#ifdef READS_AND_WRITES
kernel void exchange(global COLOR *out, read_write IMAGE image, global const INTS *at, global const COLOR *colors)
{
    out[2 * ITEM] = READ(image, at[ITEM]);
    WRITE(image, at[ITEM], colors[ITEM]);
    atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
    out[2 * ITEM + 1] = READ(image, at[ITEM]);
}
#endif
