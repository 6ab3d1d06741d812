// Something for each option to act on: a call, a loop, a struct, a private array, local memory and float arithmetic.
typedef struct { int first; float weight; } Pair;

float weigh(Pair pair, int i) { return (pair.first + i) * pair.weight + 1.0f; }

kernel void weigh_neighbours(global int *out)
{
    local int sums[4];
    int id = get_local_id(0), terms[4];
    Pair pair = { id, 2.0f };
    for (int i = 0; i < 4; i++)
        terms[(i + id) % 4] = weigh(pair, i);
    sums[id] = terms[id] + terms[(id + 3) % 4];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = sums[3 - id];
#ifdef __FAST_RELAXED_MATH__
    out[id] += 1000;
#endif
}
