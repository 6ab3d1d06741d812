// Reductions and scans of `half`, `float` and `double`.

#include "folds.h"

#define AS_FLOAT(name, T, x) (T) as_float(gpu_reduce_f##name(as_uint((float)(x))))

#define OF_FLOAT(T, reduce) \
    NON_UNIFORM(add, T, ADD, 0, , reduce) \
    NON_UNIFORM(mul, T, MUL, 1, , BY_SCANNING) \
    NON_UNIFORM(min, T, __builtin_elementwise_min, INFINITY, , reduce) \
    NON_UNIFORM(max, T, __builtin_elementwise_max, -INFINITY, , reduce) \
    UNIFORM_FOLDS(sub_group, T)
OF_FLOAT(half, AS_FLOAT)
OF_FLOAT(float, AS_FLOAT)
OF_FLOAT(double, BY_SCANNING)
