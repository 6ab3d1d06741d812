// shuffle and shuffle2. With a constant mask they fold to nothing.

#include "libocl.h"

#define SHUFFLE(T, U, In, Out) \
    BUILTIN T##Out shuffle(T##In x, U##Out mask) { \
        T##Out result = 0; \
        _Pragma("unroll") for (int i = 0; i < Out; i++) result[i] = x[(uint)mask[i] % In]; \
        return result; \
    } \
    BUILTIN T##Out shuffle2(T##In x, T##In y, U##Out mask) { \
        return (mask & (U)In) == (U)0 ? shuffle(x, mask) : shuffle(y, mask); \
    }

#define FROM_WIDTH(T, U, In) SHUFFLE(T, U, In, 2) SHUFFLE(T, U, In, 4) SHUFFLE(T, U, In, 8) SHUFFLE(T, U, In, 16)
#define SHUFFLES(T, S, U) FROM_WIDTH(T, U, 2) FROM_WIDTH(T, U, 4) FROM_WIDTH(T, U, 8) FROM_WIDTH(T, U, 16)
EACH_TYPE(SHUFFLES)
