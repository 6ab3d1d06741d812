// vloadn and vstoren. Each is one access with its element's alignment, which the back end cuts into messages.

#include "libocl.h"

#define WHOLE(N, T) \
    typedef T##N __attribute__((aligned(sizeof(T)))) loose_##T##N; \
    BUILTIN T##N vload##N(size_t index, const T *p) { return *(const loose_##T##N *)(p + index * N); } \
    BUILTIN void vstore##N(T##N data, size_t index, T *p) { *(loose_##T##N *)(p + index * N) = data; }

// A three-element vector takes the room of four, so these go by elements.
#define THREE(T) \
    BUILTIN T##3 vload3(size_t index, const T *p) { \
        p += index * 3; \
        return (T##3)(p[0], p[1], p[2]); \
    } \
    BUILTIN void vstore3(T##3 data, size_t index, T *p) { \
        p += index * 3; \
        p[0] = data.x, p[1] = data.y, p[2] = data.z; \
    }

#define ACCESSES(T, S, U) WHOLE(2, T) THREE(T) WHOLE(4, T) WHOLE(8, T) WHOLE(16, T)
EACH_TYPE(ACCESSES)
