// Declares the functions of Intel's sub-group extensions, which clang does not declare on demand.
// The compiler puts this ahead of every program, so its own names are reserved ones.

#define __INTEL __attribute__((overloadable, convergent))

#define __SHUFFLES(T) \
    T __INTEL intel_sub_group_shuffle(T, uint); \
    T __INTEL intel_sub_group_shuffle_xor(T, uint); \
    T __INTEL intel_sub_group_shuffle_down(T, T, uint); \
    T __INTEL intel_sub_group_shuffle_up(T, T, uint);
#define __WIDTHS(M, T) M(T) M(T##2) M(T##3) M(T##4) M(T##8) M(T##16)
__WIDTHS(__SHUFFLES, float)
__WIDTHS(__SHUFFLES, int)
__WIDTHS(__SHUFFLES, uint)
__SHUFFLES(long)
__SHUFFLES(ulong)
#ifdef cl_khr_fp64
__SHUFFLES(double)
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__SHUFFLES(half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif

#define __BROADCAST(T) T __INTEL intel_sub_group_broadcast(T, uint);
#define __FOLDS(T, fold) T __INTEL fold##add(T); T __INTEL fold##min(T); T __INTEL fold##max(T);
#define __NARROW(T) \
    __WIDTHS(__SHUFFLES, T) \
    __WIDTHS(__BROADCAST, T) \
    __FOLDS(T, intel_sub_group_reduce_) \
    __FOLDS(T, intel_sub_group_scan_inclusive_) \
    __FOLDS(T, intel_sub_group_scan_exclusive_)
__NARROW(char)
__NARROW(uchar)
__NARROW(short)
__NARROW(ushort)

#if __OPENCL_C_VERSION__ >= 200
#define __IF_READ_WRITE(declarations) declarations
#else
#define __IF_READ_WRITE(declarations)
#endif
#define __BLOCK(T, read, write, N) \
    T##N __INTEL read##N(const __global T *); \
    void __INTEL write##N(__global T *, T##N); \
    T##N __INTEL read##N(__read_only image2d_t, int2); \
    void __INTEL write##N(__write_only image2d_t, int2, T##N); \
    __IF_READ_WRITE(T##N __INTEL read##N(__read_write image2d_t, int2);) \
    __IF_READ_WRITE(void __INTEL write##N(__read_write image2d_t, int2, T##N);)
#define __BLOCKS(T, read, write) \
    __BLOCK(T, read, write, ) __BLOCK(T, read, write, 2) __BLOCK(T, read, write, 4) __BLOCK(T, read, write, 8)
__BLOCKS(uint, intel_sub_group_block_read, intel_sub_group_block_write)
__BLOCKS(uint, intel_sub_group_block_read_ui, intel_sub_group_block_write_ui)
__BLOCKS(ulong, intel_sub_group_block_read_ul, intel_sub_group_block_write_ul)
__BLOCKS(ushort, intel_sub_group_block_read_us, intel_sub_group_block_write_us)
__BLOCKS(uchar, intel_sub_group_block_read_uc, intel_sub_group_block_write_uc)
__BLOCK(uchar, intel_sub_group_block_read_uc, intel_sub_group_block_write_uc, 16)
__BLOCK(ushort, intel_sub_group_block_read_us, intel_sub_group_block_write_us, 16)
__BLOCK(ulong, intel_sub_group_block_read_ul, intel_sub_group_block_write_ul, 16)

#define __MEDIA_BLOCK(T, read, write, N) \
    T##N __INTEL read##N(int2, int, int, __read_only image2d_t); \
    void __INTEL write##N(int2, int, int, T##N, __write_only image2d_t); \
    __IF_READ_WRITE(T##N __INTEL read##N(int2, int, int, __read_write image2d_t);) \
    __IF_READ_WRITE(void __INTEL write##N(int2, int, int, T##N, __read_write image2d_t);)
#define __MEDIA_BLOCKS(T, read, write) \
    __MEDIA_BLOCK(T, read, write, ) __MEDIA_BLOCK(T, read, write, 2) \
    __MEDIA_BLOCK(T, read, write, 4) __MEDIA_BLOCK(T, read, write, 8)
__MEDIA_BLOCKS(uchar, intel_sub_group_media_block_read_uc, intel_sub_group_media_block_write_uc)
__MEDIA_BLOCKS(ushort, intel_sub_group_media_block_read_us, intel_sub_group_media_block_write_us)
__MEDIA_BLOCKS(uint, intel_sub_group_media_block_read_ui, intel_sub_group_media_block_write_ui)
__MEDIA_BLOCK(uchar, intel_sub_group_media_block_read_uc, intel_sub_group_media_block_write_uc, 16)
__MEDIA_BLOCK(ushort, intel_sub_group_media_block_read_us, intel_sub_group_media_block_write_us, 16)

#undef __INTEL
#undef __SHUFFLES
#undef __WIDTHS
#undef __BROADCAST
#undef __FOLDS
#undef __NARROW
#undef __IF_READ_WRITE
#undef __BLOCK
#undef __BLOCKS
#undef __MEDIA_BLOCK
#undef __MEDIA_BLOCKS
