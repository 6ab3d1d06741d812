// The OpenCL C built-ins that random kernels use, written plainly for the host. reference.rs applies the macros.
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef unsigned long size_t;

size_t get_global_id(uint), get_local_id(uint), get_group_id(uint), get_local_size(uint), get_global_size(uint);
void barrier(int);
#define CLK_LOCAL_MEM_FENCE 1

// Work-items take turns, and only at barriers.
#define atomic_add(pointer, value) (*(pointer) += (value))
#define as_uint(x) __builtin_astype(x, uint)
#define fma __builtin_fmaf
#define fmin __builtin_fminf
#define fmax __builtin_fmaxf
#define fabs __builtin_fabsf
#define floor __builtin_floorf
#define ceil __builtin_ceilf
#define trunc __builtin_truncf
#define rint __builtin_rintf

#define BUILTIN static inline __attribute__((overloadable))

#define SCALAR_FUNCTIONS(T, U, Wide, bits, least, most)                                                 \
    BUILTIN T min(T x, T y) { return y < x ? y : x; }                                                   \
    BUILTIN T max(T x, T y) { return y > x ? y : x; }                                                   \
    BUILTIN T popcount(T x) { return __builtin_popcountl((U)x); }                                       \
    BUILTIN T clz(T x) { return x == 0 ? bits : __builtin_clzl((U)x) - (64 - bits); }                   \
    BUILTIN T rotate(T x, T y) { return __builtin_rotateleft##bits(x, y & (bits - 1)); }                \
    BUILTIN T mul_hi(T x, T y) { return (Wide)x * y >> bits; }                                          \
    BUILTIN T hadd(T x, T y) { return ((Wide)x + y) >> 1; }                                             \
    BUILTIN U abs_diff(T x, T y) { return x < y ? (Wide)y - x : (Wide)x - y; }                          \
    static inline T clamp_##T(__int128 x) { return x < least ? least : x > most ? most : (__int128)x; } \
    BUILTIN T add_sat(T x, T y) { return clamp_##T((__int128)x + y); }                                  \
    BUILTIN T sub_sat(T x, T y) { return clamp_##T((__int128)x - y); }

#define VECTOR_FUNCTIONS(T, Element, lanes)                          \
    typedef Element T __attribute__((ext_vector_type(lanes)));       \
    BUILTIN T min(T x, T y) { return __builtin_elementwise_min(x, y); } \
    BUILTIN T max(T x, T y) { return __builtin_elementwise_max(x, y); }

#define LOAD(lanes)                                                             \
    static inline uint##lanes vload##lanes(size_t index, global const uint *p) { \
        uint##lanes value;                                                      \
        for (int lane = 0; lane < lanes; lane++)                                \
            value[lane] = p[index * lanes + lane];                              \
        return value;                                                           \
    }
