// Barriers in a kernel that some work-items leave early, which `leave-early` calls.
//
// The hardware counts threads, and waits for ever for one that has ended. So a thread whose lanes have all left goes on
// meeting the others until none of them is at work. Each work-item counts the barriers that it has `passed`.

#include "libocl.h"

#define DEFINE(Result, name, ...) \
    Result name(__VA_ARGS__) ROUTINE(#name) __attribute__((always_inline)); \
    Result name(__VA_ARGS__)

uint gpu_ballot(bool) PURE_PRIMITIVE("ballot");
uint gpu_greatest(uint) PURE_PRIMITIVE("reduce.umax");

// Both are numbers of barriers, from 1. A flag would not do: a fast thread may write before a slow one has read.
typedef volatile local struct {
    // The last that a work-item has come to in the course of its work.
    uint reached;
    // The one that follows a failed assert.
    uint fatal;
} Progress;

DEFINE(void, begin_barriers, Progress *group, uint *passed) {
    *passed = 0;
    group->reached = 0;
    group->fatal = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
}

DEFINE(void, counted_barrier, Progress *group, uint *passed) {
    group->reached = ++*passed;
    barrier(CLK_LOCAL_MEM_FENCE);
}

// It precedes the branch to a failure, since the lanes that take that branch may wait there until the others end. The
// ballot keeps LLVM from joining the two branches.
DEFINE(void, foresee_failure, Progress *group, uint *passed, uint fails) {
    if (gpu_ballot(fails))
        group->fatal = *passed + 1;
}

DEFINE(uint, follows_failure, Progress *group, uint *passed) { return group->fatal == *passed; }

// All lanes of a thread come here together.
DEFINE(void, end_barriers, Progress *group, uint *passed) {
    uint count = gpu_greatest(*passed);
    do
        barrier(CLK_LOCAL_MEM_FENCE);
    while (group->reached >= ++count);
}
