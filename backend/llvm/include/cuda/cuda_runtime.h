// CUDA C++, as far as Cruller has it. It goes ahead of every source, as NVIDIA's header of this name does.

#pragma once

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
// The section tells it from the constants that clang moves to the device by itself, which the host cannot write.
#define __constant__ __attribute__((constant, section("cuda.constant")))
#define __managed__ __attribute__((device, unavailable("Cruller has no __managed__ memory")))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(threads, ...) __attribute__((annotate("cuda.bound", int(threads))))
#define __grid_constant__

// Without lines of their own, so that a refusal names the line that calls them.
#define __CRULLER_INLINE static __device__ __forceinline__ __attribute__((nodebug))

// clang takes the C++ library's constexpr functions for device functions too, unless it has already seen ours.
#include "cuda_maths.h"

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cuda_vectors.h"

#include "cuda_atomics.h"
#include "cuda_host.h"
#include "cuda_intrinsics.h"
#include "cuda_threads.h"

extern "C" {
__device__ int printf(const char *, ...);
__device__ void __assert_fail(const char *, const char *, unsigned, const char *) __attribute__((noreturn));
// The C++ library's headers name these. A kernel that calls one is refused.
__device__ void *malloc(size_t);
__device__ void free(void *);
}

__CRULLER_INLINE void *memcpy(void *to, const void *from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
__CRULLER_INLINE void *memset(void *to, int value, size_t bytes) { return __builtin_memset(to, value, bytes); }

#define __trap() __assert_fail("__trap()", __FILE__, __LINE__, __PRETTY_FUNCTION__)

// The body of the kernels that copy a variable. The global offset is that in the variable.
extern "C" __device__ void __cruller_copy_symbol(char *variable, size_t size, char *buffer, unsigned to_variable) {
    size_t byte = __cl::get_global_id(0);
    if (byte >= size)
        __assert_fail("the copy ends within the variable", "cudaMemcpy", 0, nullptr);
    buffer += byte - __cl::get_global_offset(0);
    if (to_variable)
        variable[byte] = *buffer;
    else
        *buffer = variable[byte];
}
