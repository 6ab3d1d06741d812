kernel void broken(global int *out)
{
    out[0] = 1 +;
}
