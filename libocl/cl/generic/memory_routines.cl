// Copies and fills that are too long for `lower-intrinsics` to spell out. `T` is the unit that their alignment allows.

#include "libocl.h"

#define INLINE __attribute__((always_inline))
#define ROLLED _Pragma("nounroll")

// `backwards` serves a `memmove` whose destination lies above its source.
#define BY_UNIT(T) \
    void copy_##T(T *, const T *, ulong, uint) ROUTINE("copy." #T) INLINE; \
    void copy_##T(T *to, const T *from, ulong bytes, uint backwards) { \
        uint count = bytes / sizeof(T); \
        ROLLED for (uint step = 0; step < count; step++) { \
            uint i = backwards ? count - 1 - step : step; \
            to[i] = from[i]; \
        } \
    } \
    void fill_##T(T *, uint, ulong) ROUTINE("fill." #T) INLINE; \
    void fill_##T(T *to, uint pattern, ulong bytes) { \
        uint count = bytes / sizeof(T); \
        ROLLED for (uint i = 0; i < count; i++) to[i] = pattern; \
    }
BY_UNIT(uchar)
BY_UNIT(uint)
