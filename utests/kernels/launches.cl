// Each work-item writes the dimension count, then seven numbers for each of three dimensions, in use or not.
kernel void describe(global ulong *out)
{
    size_t item = 0;
    for (int d = 2; d >= 0; d--)
        item = item * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    out += item * 22;
    *out++ = get_work_dim();
    for (uint d = 0; d < 3; d++) {
        *out++ = get_global_id(d);
        *out++ = get_local_id(d);
        *out++ = get_group_id(d);
        *out++ = get_global_size(d);
        *out++ = get_local_size(d);
        *out++ = get_num_groups(d);
        *out++ = get_global_offset(d);
    }
}

kernel void describe_dimension(global ulong8 *out, uint d)
{
    *out = (ulong8)(get_global_id(d), get_local_id(d), get_group_id(d), get_global_offset(d),
                    get_global_size(d), get_local_size(d), get_num_groups(d), get_work_dim());
}

kernel void visit(global uchar *visits)
{
    visits[(get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0)]++;
}

kernel void optional_input(global int *out, global const int *input)
{
    out[get_global_id(0)] = input ? input[get_global_id(0)] : -1;
}

kernel void scalars(global long *out, char a, long b, ushort c, float d, uchar3 e, int16 f, ulong2 g)
{
    out[0] = a;
    out[1] = b;
    out[2] = c;
    out[3] = as_int(d);
    out[4] = e.z;
    out[5] = f.s0;
    out[6] = f.sf;
    out[7] = g.y;
}
