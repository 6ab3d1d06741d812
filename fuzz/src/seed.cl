constant int table[] = {3, 1, 4, 1};
constant int *constant rows[] = {table, table + 2};

kernel void buffers(global float *out, constant int *in, local int *shared, char narrow, long wide)
{
    int own[64];
    for (int i = 0; i < 64; i++)
        own[i] = in[i] / narrow;
    shared[get_local_id(0)] = own[in[0]] + *rows[narrow];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (atomic_inc(shared) > wide)
        printf("%d\n", get_work_dim());
    out[get_global_id(0) + get_global_size(1)] = native_sin((float)shared[1]);
}

kernel __attribute__((reqd_work_group_size(8, 1, 1))) void images(read_only image2d_t in, write_only image2d_t out,
                                                                   sampler_t sampler)
{
    write_imagef(out, (int2)(get_group_id(0), get_image_width(in)), read_imagef(in, sampler, (float2)(0.5f)));
}
