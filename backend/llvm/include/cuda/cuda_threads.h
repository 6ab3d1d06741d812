// Indices, barriers, and the functions of a warp. A block is a work-group, and a warp is a sub-group of 32.

namespace __cl {
typedef unsigned ballot __attribute__((ext_vector_type(4)));
enum : unsigned { local_memory = 1, all_memory = 3 };

__device__ size_t get_local_id(unsigned), get_group_id(unsigned), get_local_size(unsigned), get_num_groups(unsigned);
__device__ size_t get_global_id(unsigned), get_global_offset(unsigned);
__device__ void barrier(unsigned), sub_group_barrier(unsigned), mem_fence(unsigned);
__device__ unsigned get_sub_group_local_id(), sub_group_shuffle(unsigned, unsigned);
__device__ unsigned long sub_group_shuffle(unsigned long, unsigned);
__device__ ballot sub_group_ballot(int);
}

// They are variables and not macros, since host code gives the same names to its own.
template <size_t query(unsigned)> struct __cruller_index {
#define __CRULLER_AXIS(name, axis) \
    __CRULLER_INLINE unsigned __##name() { return query(axis); } \
    __declspec(property(get = __##name)) unsigned name;
    __CRULLER_AXIS(x, 0)
    __CRULLER_AXIS(y, 1)
    __CRULLER_AXIS(z, 2)
    __device__ __forceinline__ operator uint3() const { return {x, y, z}; }
    __device__ __forceinline__ operator dim3() const { return {x, y, z}; }
};
constexpr __cruller_index<__cl::get_local_id> threadIdx;
constexpr __cruller_index<__cl::get_group_id> blockIdx;
constexpr __cruller_index<__cl::get_local_size> blockDim;
constexpr __cruller_index<__cl::get_num_groups> gridDim;
constexpr int warpSize = 32;

__CRULLER_INLINE void __syncthreads() { __cl::barrier(__cl::all_memory); }
__CRULLER_INLINE void __threadfence() { __cl::mem_fence(__cl::all_memory); }
__CRULLER_INLINE void __threadfence_block() { __threadfence(); }
__CRULLER_INLINE void __threadfence_system() { __threadfence(); }
__CRULLER_INLINE void __syncwarp(unsigned = ~0u) { __cl::sub_group_barrier(__cl::all_memory); }

__CRULLER_INLINE int __syncthreads_count(int predicate) {
    __shared__ int count;
    // The last call's count may still be being read.
    __syncthreads();
    count = 0;
    __cl::barrier(__cl::local_memory);
    if (predicate)
        atomicAdd(&count, 1);
    __cl::barrier(__cl::local_memory);
    return count;
}
__CRULLER_INLINE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
__CRULLER_INLINE int __syncthreads_and(int predicate) { return !__syncthreads_or(!predicate); }

__CRULLER_INLINE unsigned __ballot(int predicate) { return __cl::sub_group_ballot(predicate).x; }
__CRULLER_INLINE unsigned __activemask() { return __ballot(1); }
__CRULLER_INLINE unsigned __ballot_sync(unsigned lanes, int predicate) { return __ballot(predicate) & lanes; }
__CRULLER_INLINE int __any_sync(unsigned lanes, int predicate) { return __ballot_sync(lanes, predicate) != 0; }
__CRULLER_INLINE int __all_sync(unsigned lanes, int predicate) { return !__any_sync(lanes, !predicate); }
__CRULLER_INLINE int __uni_sync(unsigned lanes, int predicate) {
    return __all_sync(lanes, predicate) | __all_sync(lanes, !predicate);
}
__CRULLER_INLINE int __any(int predicate) { return __any_sync(~0u, predicate); }
__CRULLER_INLINE int __all(int predicate) { return __all_sync(~0u, predicate); }

// `source` is the lane that `own` reads. A warp is cut into parts of `width`, whose first lane is `first`.
#define __CRULLER_SHUFFLE(name, T, Bits, Operand, source) \
    __CRULLER_INLINE T name(T value, Operand operand, int width = warpSize) { \
        unsigned own = __cl::get_sub_group_local_id(), first = own & -width, by = operand & (warpSize - 1); \
        return __builtin_bit_cast(T, __cl::sub_group_shuffle(__builtin_bit_cast(Bits, value), source)); \
    } \
    __CRULLER_INLINE T name##_sync(unsigned, T value, Operand operand, int width = warpSize) { \
        return name(value, operand, width); \
    }
#define __CRULLER_SHUFFLES(T, Bits) \
    __CRULLER_SHUFFLE(__shfl, T, Bits, int, first | by & (width - 1)) \
    __CRULLER_SHUFFLE(__shfl_up, T, Bits, unsigned, own - first >= by ? own - by : own) \
    __CRULLER_SHUFFLE(__shfl_down, T, Bits, unsigned, own + by < first + width ? own + by : own) \
    __CRULLER_SHUFFLE(__shfl_xor, T, Bits, int, (own ^ by) < first + width ? own ^ by : own)

__CRULLER_SHUFFLES(int, unsigned)
__CRULLER_SHUFFLES(unsigned, unsigned)
__CRULLER_SHUFFLES(float, unsigned)
__CRULLER_SHUFFLES(long, unsigned long)
__CRULLER_SHUFFLES(unsigned long, unsigned long)
__CRULLER_SHUFFLES(long long, unsigned long)
__CRULLER_SHUFFLES(unsigned long long, unsigned long)
__CRULLER_SHUFFLES(double, unsigned long)
