kernel void increment(global uchar *to, global const uchar *from)
{
    to[get_global_id(0)] = from[get_global_id(0)] + 1;
}

kernel void invert(write_only image2d_t to, read_only image2d_t from)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, 1.0f - read_imagef(from, at));
}
