// The maths functions, from the built-in library. `cuda/symbols.rs` gives a function of `__cl` its OpenCL C symbol.

// The library's pointers are generic, and so are CUDA's, but only these say so in a symbol.
#define __CRULLER_GENERIC(T) __attribute__((address_space(4))) T *

template <bool> struct __cruller_if {};
template <> struct __cruller_if<true> { typedef double real; };
// As in C++, integers and mixed operands are taken as doubles.
#define __CRULLER_PROMOTED(condition) __CRULLER_INLINE typename __cruller_if<(condition)>::real

// The overloads for both types, and C's name for that of floats.
#define __CRULLER_REAL(Result, name, parameters, ...) \
    __CRULLER_INLINE Result(float) name parameters(float) { typedef float T; return __VA_ARGS__; } \
    __CRULLER_INLINE Result(float) name##f parameters(float) { typedef float T; return __VA_ARGS__; } \
    __CRULLER_INLINE Result(double) name parameters(double) { typedef double T; return __VA_ARGS__; }
#define __CRULLER_SAME(T) T
#define __CRULLER_INT(T) int
#define __CRULLER_LONG(T) long
#define __CRULLER_LONG_LONG(T) long long
#define __CRULLER_VOID(T) void
#define __CRULLER_X(T) (T x)
#define __CRULLER_XY(T) (T x, T y)
#define __CRULLER_XYZ(T) (T x, T y, T z)
#define __CRULLER_XN(T) (T x, int n)
#define __CRULLER_X_INT_OUT(T) (T x, int *out)
#define __CRULLER_X_OUT(T) (T x, T *out)
#define __CRULLER_XY_INT_OUT(T) (T x, T y, int *out)
#define __CRULLER_X_TWO_OUT(T) (T x, T *sine, T *cosine)

#define __CRULLER_IMPORT(Result, name, parameters) \
    namespace __cl { \
    __device__ Result(float) name parameters(float); \
    __device__ Result(double) name parameters(double); \
    }
#define __CRULLER_UNARY(name) \
    __CRULLER_IMPORT(__CRULLER_SAME, name, __CRULLER_X) \
    __CRULLER_REAL(__CRULLER_SAME, name, __CRULLER_X, __cl::name(x)) \
    template <class X> __CRULLER_PROMOTED(__is_integral(X)) name(X x) { return name(double(x)); }
#define __CRULLER_BINARY(name) \
    __CRULLER_IMPORT(__CRULLER_SAME, name, __CRULLER_XY) \
    __CRULLER_REAL(__CRULLER_SAME, name, __CRULLER_XY, __cl::name(x, y)) \
    template <class X, class Y> __CRULLER_PROMOTED(__is_arithmetic(X) && __is_arithmetic(Y)) name(X x, Y y) { \
        return name(double(x), double(y)); \
    }

#define __CRULLER_STANDARD_UNARY(M) \
    M(acos) M(acosh) M(asin) M(asinh) M(atan) M(atanh) M(cbrt) M(ceil) M(cos) M(cosh) M(erf) M(erfc) M(exp) M(exp2) \
    M(expm1) M(fabs) M(floor) M(lgamma) M(log) M(log10) M(log1p) M(log2) M(logb) M(rint) M(round) M(sin) M(sinh) \
    M(sqrt) M(tan) M(tanh) M(tgamma) M(trunc)
#define __CRULLER_STANDARD_BINARY(M) \
    M(atan2) M(copysign) M(fdim) M(fmax) M(fmin) M(fmod) M(hypot) M(nextafter) M(pow) M(remainder)

__CRULLER_STANDARD_UNARY(__CRULLER_UNARY)
__CRULLER_STANDARD_BINARY(__CRULLER_BINARY)
__CRULLER_UNARY(cospi)
__CRULLER_UNARY(exp10)
__CRULLER_UNARY(rsqrt)
__CRULLER_UNARY(sinpi)

#define __CRULLER_X_GENERIC_INT(T) (T, __CRULLER_GENERIC(int))
#define __CRULLER_X_GENERIC(T) (T, __CRULLER_GENERIC(T))
#define __CRULLER_XY_GENERIC_INT(T) (T, T, __CRULLER_GENERIC(int))
__CRULLER_IMPORT(__CRULLER_SAME, fma, __CRULLER_XYZ)
__CRULLER_IMPORT(__CRULLER_SAME, ldexp, __CRULLER_XN)
__CRULLER_IMPORT(__CRULLER_SAME, pown, __CRULLER_XN)
__CRULLER_IMPORT(__CRULLER_INT, ilogb, __CRULLER_X)
__CRULLER_IMPORT(__CRULLER_SAME, frexp, __CRULLER_X_GENERIC_INT)
__CRULLER_IMPORT(__CRULLER_SAME, modf, __CRULLER_X_GENERIC)
__CRULLER_IMPORT(__CRULLER_SAME, sincos, __CRULLER_X_GENERIC)
__CRULLER_IMPORT(__CRULLER_SAME, remquo, __CRULLER_XY_GENERIC_INT)

__CRULLER_REAL(__CRULLER_SAME, fma, __CRULLER_XYZ, __cl::fma(x, y, z))
__CRULLER_REAL(__CRULLER_SAME, ldexp, __CRULLER_XN, __cl::ldexp(x, n))
__CRULLER_REAL(__CRULLER_SAME, scalbn, __CRULLER_XN, __cl::ldexp(x, n))
__CRULLER_REAL(__CRULLER_INT, ilogb, __CRULLER_X, __cl::ilogb(x))
__CRULLER_REAL(__CRULLER_SAME, frexp, __CRULLER_X_INT_OUT, __cl::frexp(x, (__CRULLER_GENERIC(int))out))
__CRULLER_REAL(__CRULLER_SAME, modf, __CRULLER_X_OUT, __cl::modf(x, (__CRULLER_GENERIC(T))out))
__CRULLER_REAL(__CRULLER_SAME, remquo, __CRULLER_XY_INT_OUT, __cl::remquo(x, y, (__CRULLER_GENERIC(int))out))
__CRULLER_REAL(__CRULLER_VOID, sincos, __CRULLER_X_TWO_OUT, void(*sine = __cl::sincos(x, (__CRULLER_GENERIC(T))cosine)))
__CRULLER_REAL(__CRULLER_VOID, sincospi, __CRULLER_X_TWO_OUT, void((*sine = sinpi(x), *cosine = cospi(x))))
__CRULLER_REAL(__CRULLER_SAME, nearbyint, __CRULLER_X, rint(x))
__CRULLER_REAL(__CRULLER_LONG, lrint, __CRULLER_X, rint(x))
__CRULLER_REAL(__CRULLER_LONG, lround, __CRULLER_X, round(x))
__CRULLER_REAL(__CRULLER_LONG_LONG, llrint, __CRULLER_X, rint(x))
__CRULLER_REAL(__CRULLER_LONG_LONG, llround, __CRULLER_X, round(x))
__CRULLER_REAL(__CRULLER_SAME, rcbrt, __CRULLER_X, 1 / cbrt(x))
__CRULLER_REAL(__CRULLER_SAME, rhypot, __CRULLER_XY, 1 / hypot(x, y))
__CRULLER_REAL(__CRULLER_SAME, norm3d, __CRULLER_XYZ, hypot(hypot(x, y), z))
__CRULLER_REAL(__CRULLER_SAME, rnorm3d, __CRULLER_XYZ, 1 / norm3d(x, y, z))
__CRULLER_REAL(__CRULLER_SAME, normcdf, __CRULLER_X, erfc(x * T(-0.70710678118654752440)) / 2)

// In CUDA a float stays one under a whole power.
__CRULLER_INLINE float pow(float x, int n) { return __cl::pown(x, n); }
__CRULLER_INLINE double pow(double x, int n) { return __cl::pown(x, n); }
__CRULLER_INLINE float fdividef(float x, float y) { return x / y; }

// The C++ library's own `abs`, `isnan` and their like need no library, and serve as they are.
__CRULLER_INLINE int abs(int x) { return __builtin_abs(x); }
__CRULLER_INLINE long labs(long x) { return __builtin_labs(x); }
__CRULLER_INLINE long long llabs(long long x) { return __builtin_llabs(x); }
__CRULLER_INLINE long abs(long x) { return labs(x); }
__CRULLER_INLINE long long abs(long long x) { return llabs(x); }

namespace std {
#define __CRULLER_USE(name) using ::name;
__CRULLER_STANDARD_UNARY(__CRULLER_USE)
__CRULLER_STANDARD_BINARY(__CRULLER_USE)
using ::fma, ::frexp, ::ilogb, ::ldexp, ::llrint, ::llround, ::lrint, ::lround, ::modf, ::nearbyint, ::remquo, ::scalbn;
}

// Host code has these too. Operands of two signs are compared as unsigned, and a float beside a double as doubles.
#define __CRULLER_EXTREME(Result, X, Y, least, greatest) \
    static __host__ __device__ __forceinline__ Result min(X a, Y b) { Result x = a, y = b; return least; } \
    static __host__ __device__ __forceinline__ Result max(X a, Y b) { Result x = a, y = b; return greatest; }
#define __CRULLER_MIXES(Narrow, Wide, ...) \
    __CRULLER_EXTREME(Narrow, Narrow, Narrow, __VA_ARGS__) \
    __CRULLER_EXTREME(Wide, Narrow, Wide, __VA_ARGS__) \
    __CRULLER_EXTREME(Wide, Wide, Narrow, __VA_ARGS__) \
    __CRULLER_EXTREME(Wide, Wide, Wide, __VA_ARGS__)
__CRULLER_MIXES(int, unsigned, x < y ? x : y, x < y ? y : x)
__CRULLER_MIXES(long, unsigned long, x < y ? x : y, x < y ? y : x)
__CRULLER_MIXES(long long, unsigned long long, x < y ? x : y, x < y ? y : x)
__CRULLER_MIXES(float, double, __builtin_elementwise_min(x, y), __builtin_elementwise_max(x, y))
__CRULLER_INLINE unsigned umin(unsigned x, unsigned y) { return min(x, y); }
__CRULLER_INLINE unsigned umax(unsigned x, unsigned y) { return max(x, y); }
