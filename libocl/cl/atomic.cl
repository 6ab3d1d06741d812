// The atomic functions of OpenCL C 1.1, and the `atom_` functions of the 32-bit and 64-bit extensions.

#include "libocl.h"

// clang believes that SPIR has no lock-free atomics, but emits the instructions all the same.
#pragma clang diagnostic ignored "-Watomic-alignment"

#define FETCH(prefix, name, space, T) \
    BUILTIN T prefix##name(volatile space T *p, T x) { return __atomic_fetch_##name(p, x, __ATOMIC_RELAXED); }

#define ATOMICS(prefix, space, T) \
    FETCH(prefix, add, space, T) \
    FETCH(prefix, sub, space, T) \
    FETCH(prefix, min, space, T) \
    FETCH(prefix, max, space, T) \
    FETCH(prefix, and, space, T) \
    FETCH(prefix, or, space, T) \
    FETCH(prefix, xor, space, T) \
    BUILTIN T prefix##inc(volatile space T *p) { return prefix##add(p, (T)1); } \
    BUILTIN T prefix##dec(volatile space T *p) { return prefix##sub(p, (T)1); } \
    BUILTIN T prefix##xchg(volatile space T *p, T x) { return __atomic_exchange_n(p, x, __ATOMIC_RELAXED); } \
    BUILTIN T prefix##cmpxchg(volatile space T *p, T expected, T x) { \
        return __sync_val_compare_and_swap(p, expected, x); \
    }

#define IN_SPACE(space) \
    ATOMICS(atomic_, space, int) \
    ATOMICS(atomic_, space, uint) \
    ATOMICS(atom_, space, int) \
    ATOMICS(atom_, space, uint) \
    ATOMICS(atom_, space, long) \
    ATOMICS(atom_, space, ulong) \
    BUILTIN float atomic_xchg(volatile space float *p, float x) { \
        return as_float(atomic_xchg((volatile space uint *)p, as_uint(x))); \
    }
IN_SPACE(global)
IN_SPACE(local)
