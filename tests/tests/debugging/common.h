// Every kernel runs as 128 work-items in two groups. The buffers have 128 elements, of which `in[i]` is `i` and those of
// `fresh` were never written. `tile` has 64, `n` is 128, and the images are 16 by 8.
#define KERNEL(name) \
    kernel void name(global int *out, global const int *in, global int *fresh, local int *tile, int n, \
                     read_only image2d_t picture, write_only image2d_t canvas)
#define GID ((int)get_global_id(0))
#define LID ((int)get_local_id(0))
