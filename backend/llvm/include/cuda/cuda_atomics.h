// The atomic functions. They order nothing else, and each reaches the whole device whatever its scope.

#define __CRULLER_SCOPES(T, name, parameters, ...) \
    __CRULLER_INLINE T name parameters __VA_ARGS__ \
    __CRULLER_INLINE T name##_block parameters __VA_ARGS__ \
    __CRULLER_INLINE T name##_system parameters __VA_ARGS__

#define __CRULLER_UPDATE(T, name, operation) \
    __CRULLER_SCOPES(T, name, (T *p, T x), { return __atomic_##operation(p, x, __ATOMIC_RELAXED); })

// The first exchange guesses that the cell is zero, which costs no more than to load it.
#define __CRULLER_RETRY(T, Bits, name, result) \
    __CRULLER_SCOPES(T, name, (T *p, T x), { \
        for (Bits guess = 0;;) { \
            T old = __builtin_bit_cast(T, guess); \
            Bits seen = __sync_val_compare_and_swap((Bits *)p, guess, __builtin_bit_cast(Bits, T(result))); \
            if (seen == guess) \
                return old; \
            guess = seen; \
        } \
    })

#define __CRULLER_EXTREMES(T) __CRULLER_UPDATE(T, atomicMin, fetch_min) __CRULLER_UPDATE(T, atomicMax, fetch_max)
#define __CRULLER_INTEGER_ATOMICS(T) \
    __CRULLER_EXTREMES(T) \
    __CRULLER_UPDATE(T, atomicAdd, fetch_add) \
    __CRULLER_UPDATE(T, atomicSub, fetch_sub) \
    __CRULLER_UPDATE(T, atomicAnd, fetch_and) \
    __CRULLER_UPDATE(T, atomicOr, fetch_or) \
    __CRULLER_UPDATE(T, atomicXor, fetch_xor) \
    __CRULLER_UPDATE(T, atomicExch, exchange_n) \
    __CRULLER_SCOPES(T, atomicCAS, (T *p, T expected, T x), { return __sync_val_compare_and_swap(p, expected, x); })

__CRULLER_INTEGER_ATOMICS(int)
__CRULLER_INTEGER_ATOMICS(unsigned)
__CRULLER_RETRY(unsigned, unsigned, atomicInc, old >= x ? 0 : old + 1)
__CRULLER_RETRY(unsigned, unsigned, atomicDec, old == 0 || old > x ? x : old - 1)
__CRULLER_RETRY(float, unsigned, atomicAdd, old + x)
__CRULLER_SCOPES(float, atomicExch, (float *p, float x), {
    return __builtin_bit_cast(float, atomicExch((unsigned *)p, __builtin_bit_cast(unsigned, x)));
})
__CRULLER_INTEGER_ATOMICS(unsigned long long)
__CRULLER_EXTREMES(long long)
__CRULLER_RETRY(double, unsigned long long, atomicAdd, old + x)
