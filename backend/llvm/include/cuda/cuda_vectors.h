// The vector types. They are plain structs, so one of three elements has no padding.

#define __CRULLER_MAKER static __host__ __device__ __forceinline__
#define __CRULLER_VECTORS(name, T) \
    struct name##1 { T x; }; \
    struct __align__(2 * sizeof(T)) name##2 { T x, y; }; \
    struct name##3 { T x, y, z; }; \
    struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
    __CRULLER_MAKER name##1 make_##name##1(T x) { return {x}; } \
    __CRULLER_MAKER name##2 make_##name##2(T x, T y) { return {x, y}; } \
    __CRULLER_MAKER name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    __CRULLER_MAKER name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

__CRULLER_VECTORS(char, signed char)
__CRULLER_VECTORS(uchar, unsigned char)
__CRULLER_VECTORS(short, short)
__CRULLER_VECTORS(ushort, unsigned short)
__CRULLER_VECTORS(int, int)
__CRULLER_VECTORS(uint, unsigned)
__CRULLER_VECTORS(long, long)
__CRULLER_VECTORS(ulong, unsigned long)
__CRULLER_VECTORS(longlong, long long)
__CRULLER_VECTORS(ulonglong, unsigned long long)
__CRULLER_VECTORS(float, float)
__CRULLER_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 sizes) : dim3(sizes.x, sizes.y, sizes.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};
