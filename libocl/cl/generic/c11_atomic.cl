// The atomic functions of OpenCL C 2.0 and later.
//
// Each is one atomic message, loads and stores too, with a fence before it to release and one after it to acquire.
// Messages and fences reach the whole device. No wider scope can be told from that without SVM atomics.

#include "libocl.h"

// clang believes that SPIR has no lock-free atomics, but emits the instructions all the same.
#pragma clang diagnostic ignored "-Watomic-alignment"

#define ALL_MEMORY (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    if (order != memory_order_relaxed)
        mem_fence(flags);
}

HELPER void release(memory_order order) {
    if (order != memory_order_relaxed && order != memory_order_acquire)
        mem_fence(ALL_MEMORY);
}

HELPER void acquire(memory_order order) {
    if (order != memory_order_relaxed && order != memory_order_release)
        mem_fence(ALL_MEMORY);
}

// The two shorter forms of a function. `parameters` and `arguments` are in parentheses, and lack the order.
#define LIST(...) __VA_ARGS__
#define WITH_DEFAULTS(Result, name, parameters, arguments) \
    BUILTIN Result name##_explicit(LIST parameters, memory_order order) { \
        return name##_explicit(LIST arguments, order, memory_scope_device); \
    } \
    BUILTIN Result name parameters { return name##_explicit(LIST arguments, memory_order_seq_cst); }

// `Bits` is the integer that the hardware takes a `T` for.
#define UPDATE(name, operation, T, Bits, Operand) \
    BUILTIN T name##_explicit(volatile atomic_##T *p, Operand x, memory_order order, memory_scope scope) { \
        release(order); \
        Bits old = __atomic_##operation((volatile Bits *)p, as_##Bits(x), __ATOMIC_RELAXED); \
        acquire(order); \
        return as_##T(old); \
    } \
    WITH_DEFAULTS(T, name, (volatile atomic_##T * p, Operand x), (p, x))

#define COMPARE_EXCHANGE(name, T, Bits) \
    BUILTIN bool name##_explicit( \
        volatile atomic_##T *p, T *expected, T x, memory_order success, memory_order failure, memory_scope scope) { \
        Bits wanted = *(Bits *)expected; \
        release(success); \
        Bits old = __sync_val_compare_and_swap((volatile Bits *)p, wanted, as_##Bits(x)); \
        acquire(failure == memory_order_relaxed ? success : failure); \
        if (old != wanted) \
            *(Bits *)expected = old; \
        return old == wanted; \
    } \
    BUILTIN bool name##_explicit( \
        volatile atomic_##T *p, T *expected, T x, memory_order success, memory_order failure) { \
        return name##_explicit(p, expected, x, success, failure, memory_scope_device); \
    } \
    BUILTIN bool name(volatile atomic_##T *p, T *expected, T x) { \
        return name##_explicit(p, expected, x, memory_order_seq_cst, memory_order_seq_cst); \
    }

#define OF_ANY_TYPE(T, Bits) \
    BUILTIN void atomic_init(volatile atomic_##T *p, T x) { *(volatile T *)p = x; } \
    BUILTIN T atomic_load_explicit(volatile atomic_##T *p, memory_order order, memory_scope scope) { \
        release(order); \
        Bits bits = __atomic_fetch_or((volatile Bits *)p, 0, __ATOMIC_RELAXED); \
        acquire(order); \
        return as_##T(bits); \
    } \
    WITH_DEFAULTS(T, atomic_load, (volatile atomic_##T * p), (p)) \
    UPDATE(atomic_exchange, exchange_n, T, Bits, T) \
    BUILTIN void atomic_store_explicit(volatile atomic_##T *p, T x, memory_order order, memory_scope scope) { \
        atomic_exchange_explicit(p, x, order, scope); \
    } \
    WITH_DEFAULTS(void, atomic_store, (volatile atomic_##T * p, T x), (p, x)) \
    COMPARE_EXCHANGE(atomic_compare_exchange_strong, T, Bits) \
    COMPARE_EXCHANGE(atomic_compare_exchange_weak, T, Bits)

#define FETCH(key, T, Operand) UPDATE(atomic_fetch_##key, fetch_##key, T, T, Operand)
#define OF_INTEGER(T) \
    OF_ANY_TYPE(T, T) \
    FETCH(add, T, T) FETCH(sub, T, T) FETCH(min, T, T) FETCH(max, T, T) \
    FETCH(and, T, T) FETCH(or, T, T) FETCH(xor, T, T)

OF_INTEGER(int)
OF_INTEGER(uint)
OF_INTEGER(long)
OF_INTEGER(ulong)
OF_ANY_TYPE(float, uint)
OF_ANY_TYPE(double, ulong)
// These add a `ptrdiff_t` to an `atomic_uintptr_t`.
FETCH(add, ulong, long)
FETCH(sub, ulong, long)

// cl_ext_float_atomics. The first exchange guesses that the cell is zero, which costs no more than to load it.
#define RETRY(name, T, Bits, result) \
    BUILTIN T name##_explicit(volatile atomic_##T *p, T x, memory_order order, memory_scope scope) { \
        release(order); \
        Bits seen = 0; \
        T old; \
        do { \
            old = as_##T(seen); \
            seen = __sync_val_compare_and_swap((volatile Bits *)p, seen, as_##Bits(result)); \
        } while (seen != as_##Bits(old)); \
        acquire(order); \
        return old; \
    } \
    WITH_DEFAULTS(T, name, (volatile atomic_##T * p, T x), (p, x))
#define OF_FLOATING(T, Bits) \
    RETRY(atomic_fetch_add, T, Bits, old + x) \
    RETRY(atomic_fetch_sub, T, Bits, old - x) \
    RETRY(atomic_fetch_min, T, Bits, fmin(old, x)) \
    RETRY(atomic_fetch_max, T, Bits, fmax(old, x))
OF_FLOATING(float, uint)
OF_FLOATING(double, ulong)

BUILTIN bool atomic_flag_test_and_set_explicit(volatile atomic_flag *p, memory_order order, memory_scope scope) {
    return atomic_exchange_explicit(p, 1, order, scope);
}
WITH_DEFAULTS(bool, atomic_flag_test_and_set, (volatile atomic_flag * p), (p))

BUILTIN void atomic_flag_clear_explicit(volatile atomic_flag *p, memory_order order, memory_scope scope) {
    atomic_store_explicit(p, 0, order, scope);
}
WITH_DEFAULTS(void, atomic_flag_clear, (volatile atomic_flag * p), (p))
