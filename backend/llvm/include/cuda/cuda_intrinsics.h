// The functions whose names start with two underscores: fast maths, conversions and bits.

namespace __cl {
__device__ float native_exp(float), native_exp10(float), native_log(float), native_log2(float), native_log10(float);
__device__ float native_divide(float, float), native_powr(float, float);
__device__ int mul_hi(int, int), hadd(int, int), rhadd(int, int);
__device__ unsigned mul_hi(unsigned, unsigned), hadd(unsigned, unsigned), rhadd(unsigned, unsigned);
__device__ long mul_hi(long, long);
__device__ unsigned long mul_hi(unsigned long, unsigned long);
}

// The hardware's sine has about 10 good bits, and CUDA's has 21.
__CRULLER_INLINE float __cosf(float x) { return cos(x); }
__CRULLER_INLINE float __sinf(float x) { return sin(x); }
__CRULLER_INLINE float __tanf(float x) { return tan(x); }
__CRULLER_INLINE void __sincosf(float x, float *sine, float *cosine) { sincos(x, sine, cosine); }
__CRULLER_INLINE float __expf(float x) { return __cl::native_exp(x); }
__CRULLER_INLINE float __exp10f(float x) { return __cl::native_exp10(x); }
__CRULLER_INLINE float __logf(float x) { return __cl::native_log(x); }
__CRULLER_INLINE float __log2f(float x) { return __cl::native_log2(x); }
__CRULLER_INLINE float __log10f(float x) { return __cl::native_log10(x); }
__CRULLER_INLINE float __powf(float x, float y) { return __cl::native_powr(x, y); }
__CRULLER_INLINE float __fdividef(float x, float y) { return __cl::native_divide(x, y); }
__CRULLER_INLINE float __saturatef(float x) { return fmin(fmax(x, 0.0f), 1.0f); }

// These never fuse. The hardware stays in round-to-nearest, so the other roundings are missing.
#define __CRULLER_UNFUSED(T, name, operator) \
    __CRULLER_INLINE T name(T x, T y) { _Pragma("clang fp contract(off)") return x operator y; }
#define __CRULLER_NEAREST(T, letter) \
    __CRULLER_UNFUSED(T, __##letter##add_rn, +) \
    __CRULLER_UNFUSED(T, __##letter##sub_rn, -) \
    __CRULLER_UNFUSED(T, __##letter##mul_rn, *) \
    __CRULLER_UNFUSED(T, __##letter##div_rn, /) \
    __CRULLER_INLINE T __##letter##rcp_rn(T x) { return 1 / x; } \
    __CRULLER_INLINE T __##letter##sqrt_rn(T x) { return sqrt(x); }
__CRULLER_NEAREST(float, f)
__CRULLER_NEAREST(double, d)
__CRULLER_INLINE float __fmaf_rn(float x, float y, float z) { return fma(x, y, z); }
__CRULLER_INLINE double __fma_rn(double x, double y, double z) { return fma(x, y, z); }

// `Via` and `Source` are OpenCL C's names for `To` and `From`, and `function` converts between them.
#define __CRULLER_CONVERSION(name, To, Via, From, Source, function) \
    namespace __cl { __device__ Via function(Source); } \
    __CRULLER_INLINE To name(From x) { return __cl::function(Source(x)); }
#define __CRULLER_ROUNDINGS(name, To, Via, From, Source, function) \
    __CRULLER_CONVERSION(name##_rn, To, Via, From, Source, function##_rte) \
    __CRULLER_CONVERSION(name##_rz, To, Via, From, Source, function##_rtz) \
    __CRULLER_CONVERSION(name##_ru, To, Via, From, Source, function##_rtp) \
    __CRULLER_CONVERSION(name##_rd, To, Via, From, Source, function##_rtn)
#define __CRULLER_BOTH_WAYS(Real, integer, Integer, Library, spelled) \
    __CRULLER_ROUNDINGS(__##Real##2##integer, Integer, Library, Real, Real, convert_##spelled##_sat) \
    __CRULLER_ROUNDINGS(__##integer##2##Real, Real, Real, Integer, Library, convert_##Real)
#define __CRULLER_CONVERSIONS(Real) \
    __CRULLER_BOTH_WAYS(Real, int, int, int, int) \
    __CRULLER_BOTH_WAYS(Real, uint, unsigned, unsigned, uint) \
    __CRULLER_BOTH_WAYS(Real, ll, long long, long, long) \
    __CRULLER_BOTH_WAYS(Real, ull, unsigned long long, size_t, ulong)
__CRULLER_CONVERSIONS(float)
__CRULLER_CONVERSIONS(double)
__CRULLER_ROUNDINGS(__double2float, float, float, double, double, convert_float)

#define __CRULLER_REINTERPRET(name, To, From) __CRULLER_INLINE To name(From x) { return __builtin_bit_cast(To, x); }
__CRULLER_REINTERPRET(__float_as_int, int, float)
__CRULLER_REINTERPRET(__float_as_uint, unsigned, float)
__CRULLER_REINTERPRET(__int_as_float, float, int)
__CRULLER_REINTERPRET(__uint_as_float, float, unsigned)
__CRULLER_REINTERPRET(__double_as_longlong, long long, double)
__CRULLER_REINTERPRET(__longlong_as_double, double, long long)
__CRULLER_INLINE int __double2loint(double x) { return __double_as_longlong(x); }
__CRULLER_INLINE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__CRULLER_INLINE size_t __cruller_join(unsigned high, unsigned low) { return size_t(high) << 32 | low; }
__CRULLER_INLINE double __hiloint2double(int high, int low) { return __longlong_as_double(__cruller_join(high, low)); }

__CRULLER_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
__CRULLER_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__CRULLER_INLINE int __clz(int x) { return __builtin_clzg(unsigned(x), 32); }
__CRULLER_INLINE int __clzll(long long x) { return __builtin_clzg(size_t(x), 64); }
__CRULLER_INLINE int __ffs(int x) { return __builtin_ffs(x); }
__CRULLER_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
__CRULLER_INLINE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__CRULLER_INLINE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }

__CRULLER_INLINE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
__CRULLER_INLINE int __mul24(int x, int y) { return unsigned(int(x * 256u) >> 8) * (int(y * 256u) >> 8); }
__CRULLER_INLINE int __mulhi(int x, int y) { return __cl::mul_hi(x, y); }
__CRULLER_INLINE unsigned __umulhi(unsigned x, unsigned y) { return __cl::mul_hi(x, y); }
__CRULLER_INLINE long long __mul64hi(long long x, long long y) { return __cl::mul_hi(long(x), long(y)); }
__CRULLER_INLINE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
    return __cl::mul_hi(size_t(x), size_t(y));
}
__CRULLER_INLINE int __hadd(int x, int y) { return __cl::hadd(x, y); }
__CRULLER_INLINE int __rhadd(int x, int y) { return __cl::rhadd(x, y); }
__CRULLER_INLINE unsigned __uhadd(unsigned x, unsigned y) { return __cl::hadd(x, y); }
__CRULLER_INLINE unsigned __urhadd(unsigned x, unsigned y) { return __cl::rhadd(x, y); }
__CRULLER_INLINE unsigned __sad(int x, int y, unsigned sum) { return sum + max(x, y) - min(x, y); }
__CRULLER_INLINE unsigned __usad(unsigned x, unsigned y, unsigned sum) { return sum + max(x, y) - min(x, y); }

__CRULLER_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
    return __cruller_join(high, low) << (by & 31) >> 32;
}
__CRULLER_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
    return __cruller_join(high, low) >> (by & 31);
}

__CRULLER_INLINE unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
    unsigned result = 0;
    for (int byte = 0; byte < 4; byte++)
        result |= (__cruller_join(high, low) >> 8 * (selectors >> 4 * byte & 7) & 0xff) << 8 * byte;
    return result;
}

template <class T> __CRULLER_INLINE T __ldg(const T *p) { return *p; }
