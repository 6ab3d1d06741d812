constant int offsets[] = { 10, 20, 30, 40 };

kernel void scale(global int *values)
{
    values[get_global_id(0)] = values[get_global_id(0)] * FACTOR + offsets[get_global_id(0)];
}
