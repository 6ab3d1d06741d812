// What clang's header has wrong for us. The compiler puts this ahead of every program.

// It defines this for all of OpenCL C 2.0.
#undef __opencl_c_device_enqueue

// Its own definition compiles to a cast that LLVM refuses.
#ifdef __opencl_c_pipes
reserve_id_t __null_reserve_id(void) __asm__("ocl.null_reserve_id") __attribute__((const));
#undef CLK_NULL_RESERVE_ID
#define CLK_NULL_RESERVE_ID __null_reserve_id()
#endif
