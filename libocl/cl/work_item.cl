// Work-item functions and synchronisation.

#include "libocl.h"

// A primitive's dimension must be a constant, so one that is known only at run time selects among three.
#define PER_DIMENSION(T, name, beyond) \
    T gpu_##name(uint) PURE_PRIMITIVE(#name); \
    HELPER T name(uint dimension) { \
        T x = gpu_##name(0), y = gpu_##name(1), z = gpu_##name(2); \
        return dimension == 0 ? x : dimension == 1 ? y : dimension == 2 ? z : beyond; \
    }

PER_DIMENSION(uint, local_id, 0)
PER_DIMENSION(uint, group_id, 0)
PER_DIMENSION(uint, first_group, 0)
PER_DIMENSION(uint, local_size, 1)
PER_DIMENSION(uint, enqueued_local_size, 1)
PER_DIMENSION(uint, global_size, 1)
PER_DIMENSION(uint, group_count, 1)
PER_DIMENSION(uint, global_offset_low, 0)
PER_DIMENSION(uint, global_offset_high, 0)
uint gpu_work_dim(void) PURE_PRIMITIVE("work_dim");

// Partial groups have walkers of their own, which count from 0.
HELPER uint group(uint dimension) { return first_group(dimension) + group_id(dimension); }

// Global sizes are below 2^32, so this does not wrap.
HELPER uint position(uint dimension) { return group(dimension) * enqueued_local_size(dimension) + local_id(dimension); }

BUILTIN uint get_work_dim(void) { return gpu_work_dim(); }
BUILTIN size_t get_local_id(uint dimension) { return local_id(dimension); }
BUILTIN size_t get_group_id(uint dimension) { return group(dimension); }
BUILTIN size_t get_local_size(uint dimension) { return local_size(dimension); }
BUILTIN size_t get_enqueued_local_size(uint dimension) { return enqueued_local_size(dimension); }
BUILTIN size_t get_global_size(uint dimension) { return global_size(dimension); }
BUILTIN size_t get_num_groups(uint dimension) { return group_count(dimension); }

BUILTIN size_t get_global_offset(uint dimension) {
    return (ulong)global_offset_high(dimension) << 32 | global_offset_low(dimension);
}

BUILTIN size_t get_global_id(uint dimension) { return position(dimension) + get_global_offset(dimension); }

BUILTIN size_t get_global_linear_id(void) {
    return ((ulong)position(2) * global_size(1) + position(1)) * global_size(0) + position(0);
}

BUILTIN size_t get_local_linear_id(void) {
    return (local_id(2) * local_size(1) + local_id(1)) * local_size(0) + local_id(0);
}

void gpu_fence(cl_mem_fence_flags) PRIMITIVE("fence");
void gpu_barrier(void) PRIMITIVE("barrier");

BUILTIN void mem_fence(cl_mem_fence_flags flags) { gpu_fence(flags); }
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { gpu_fence(flags); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { gpu_fence(flags); }

BUILTIN void barrier(cl_mem_fence_flags flags) {
    gpu_fence(flags);
    gpu_barrier();
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { barrier(flags); }

// A fence reaches the whole device, whatever its scope.
BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { barrier(flags); }
