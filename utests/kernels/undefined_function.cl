int declared_but_never_defined(int value);

kernel void caller(global int *out) { out[0] = declared_but_never_defined(out[1]); }
