int count_paths(int steps) { return steps < 2 ? 1 : count_paths(steps - 1) * 3 + count_paths(steps - 2); }

kernel void caller(global int *out) { out[0] = count_paths(out[1]); }
