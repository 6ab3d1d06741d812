// Copies and fills that are too long for `lower-intrinsics` to spell out. `T` is the unit that their alignment allows.

#include "libocl.h"

#define INLINE __attribute__((always_inline))
#define ROLLED _Pragma("nounroll")

// `backwards` serves a `memmove` whose destination lies above its source.
#define COPY(T, to_space, from_space) \
    void copy_##T##_##to_space##_##from_space(to_space T *, const from_space T *, ulong, uint) \
        ROUTINE("copy." #T "." #to_space "." #from_space) INLINE; \
    void copy_##T##_##to_space##_##from_space(to_space T *to, const from_space T *from, ulong bytes, uint backwards) { \
        uint count = bytes / sizeof(T); \
        ROLLED for (uint step = 0; step < count; step++) { \
            uint i = backwards ? count - 1 - step : step; \
            to[i] = from[i]; \
        } \
    }

#define INTO(T, space) \
    COPY(T, space, private) COPY(T, space, global) COPY(T, space, constant) COPY(T, space, local) \
    void fill_##T##_##space(space T *, uint, ulong) ROUTINE("fill." #T "." #space) INLINE; \
    void fill_##T##_##space(space T *to, uint pattern, ulong bytes) { \
        uint count = bytes / sizeof(T); \
        ROLLED for (uint i = 0; i < count; i++) to[i] = pattern; \
    }

#define BY_UNIT(T) INTO(T, private) INTO(T, global) INTO(T, local)
BY_UNIT(uchar)
BY_UNIT(uint)
