#ifdef HAS_HEADER
#include "answer.h"
#endif

constant int offsets[] = { 100, \
                           200 };

kernel void answer(global int *out) { out[get_global_id(0)] = ANSWER + offsets[get_global_id(0)]; }
