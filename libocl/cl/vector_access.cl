// vloadn and vstoren. Each is one access with its element's alignment, which the back end cuts into messages.

#include "libocl.h"

#define LOAD(N, T, space) \
    BUILTIN T##N vload##N(size_t index, const space T *p) { return *(const space loose_##T##N *)(p + index * N); }

#define STORE(N, T, space) \
    BUILTIN void vstore##N(T##N data, size_t index, space T *p) { *(space loose_##T##N *)(p + index * N) = data; }

// A three-element vector takes the room of four, so these go by elements.
#define LOAD_3(N, T, space) \
    BUILTIN T##3 vload3(size_t index, const space T *p) { \
        p += index * 3; \
        return (T##3)(p[0], p[1], p[2]); \
    }

#define STORE_3(N, T, space) \
    BUILTIN void vstore3(T##3 data, size_t index, space T *p) { \
        p += index * 3; \
        p[0] = data.x, p[1] = data.y, p[2] = data.z; \
    }

#define IN_EACH_SPACE(N, T, load, store) \
    load(N, T, global) load(N, T, local) load(N, T, private) load(N, T, constant) \
    store(N, T, global) store(N, T, local) store(N, T, private)

#define WHOLE(N, T) \
    typedef T##N __attribute__((aligned(sizeof(T)))) loose_##T##N; \
    IN_EACH_SPACE(N, T, LOAD, STORE)

#define ACCESSES(T, S, U) WHOLE(2, T) IN_EACH_SPACE(3, T, LOAD_3, STORE_3) WHOLE(4, T) WHOLE(8, T) WHOLE(16, T)
EACH_TYPE(ACCESSES)
