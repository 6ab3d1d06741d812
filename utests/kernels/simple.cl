// The order of two steps shows in the result.
kernel void advance(global uint *values, uint addend)
{
    size_t i = get_global_id(0);
    values[i] = values[i] * 3 + addend;
}

kernel void nothing(void) {}

kernel __attribute__((reqd_work_group_size(4, 2, 1)))
void every_kind(global const float *restrict input, constant int *table, local volatile uint *scratch, ushort2 pair)
{
}
