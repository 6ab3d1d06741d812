// Asynchronous copies. The work-items share out the elements and copy them at once, so waiting is a barrier.

#include "libocl.h"

// Every copy has one end in local memory, so its length fits 32 bits.
#define EACH_OWN_ELEMENT(i, count) \
    for (uint i = get_local_linear_id(); i < (uint)count; i += get_local_size(0) * get_local_size(1) * get_local_size(2))

#define COPIES(N, T) \
    BUILTIN event_t async_work_group_strided_copy( \
        local T##N *to, const global T##N *from, size_t count, size_t stride, event_t event) { \
        EACH_OWN_ELEMENT(i, count) to[i] = from[i * stride]; \
        return event; \
    } \
    BUILTIN event_t async_work_group_strided_copy( \
        global T##N *to, const local T##N *from, size_t count, size_t stride, event_t event) { \
        EACH_OWN_ELEMENT(i, count) to[i * stride] = from[i]; \
        return event; \
    } \
    BUILTIN event_t async_work_group_copy(local T##N *to, const global T##N *from, size_t count, event_t event) { \
        return async_work_group_strided_copy(to, from, count, 1, event); \
    } \
    BUILTIN event_t async_work_group_copy(global T##N *to, const local T##N *from, size_t count, event_t event) { \
        return async_work_group_strided_copy(to, from, count, 1, event); \
    } \
    /* A hint, and the data port has no message for it. */ \
    BUILTIN void prefetch(const global T##N *p, size_t count) {}

#define COPIES_OF(T, S, U) COPIES(, T) EACH_WIDTH(COPIES, T)
EACH_TYPE(COPIES_OF)

BUILTIN void wait_group_events(int count, event_t *events) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
