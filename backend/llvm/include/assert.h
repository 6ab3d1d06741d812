// As in C, it may be included again, and then looks at NDEBUG again.

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__))
#endif

#ifdef __cplusplus
extern "C"
#endif
void __assert_fail(__constant const char *, __constant const char *, unsigned, __constant const char *)
    __attribute__((noreturn));
