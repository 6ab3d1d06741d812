// Relational functions. Truth is 1 for a scalar and -1 in a vector, as it is for the language's own comparisons.

#include "libocl.h"

#define MAGNITUDE(N, x) (as_int##N(x) & INT_MAX)
#define INFINITY_BITS 0x7f800000
#define SMALLEST_NORMAL_BITS 0x00800000

#define COMPARISONS(N, F) \
    BUILTIN int##N isequal(F##N a, F##N b) { return a == b; } \
    BUILTIN int##N isnotequal(F##N a, F##N b) { return a != b; } \
    BUILTIN int##N isgreater(F##N a, F##N b) { return a > b; } \
    BUILTIN int##N isgreaterequal(F##N a, F##N b) { return a >= b; } \
    BUILTIN int##N isless(F##N a, F##N b) { return a < b; } \
    BUILTIN int##N islessequal(F##N a, F##N b) { return a <= b; } \
    BUILTIN int##N islessgreater(F##N a, F##N b) { return a < b || a > b; } \
    BUILTIN int##N isordered(F##N a, F##N b) { return a == a && b == b; } \
    BUILTIN int##N isunordered(F##N a, F##N b) { return a != a || b != b; } \
    BUILTIN int##N isnan(F##N x) { return MAGNITUDE(N, x) > INFINITY_BITS; } \
    BUILTIN int##N isinf(F##N x) { return MAGNITUDE(N, x) == INFINITY_BITS; } \
    BUILTIN int##N isfinite(F##N x) { return MAGNITUDE(N, x) < INFINITY_BITS; } \
    BUILTIN int##N isnormal(F##N x) { return MAGNITUDE(N, x) >= SMALLEST_NORMAL_BITS && isfinite(x); } \
    BUILTIN int##N signbit(F##N x) { return as_int##N(x) < 0; }
COMPARISONS(, float)
EACH_WIDTH(COMPARISONS, float)

#define ANY_ALL_VECTOR(N, S) \
    BUILTIN int any(S##N x) { return __builtin_reduce_or(x) < 0; } \
    BUILTIN int all(S##N x) { return __builtin_reduce_and(x) < 0; }

#define ANY_ALL(S) \
    BUILTIN int any(S x) { return x < 0; } \
    BUILTIN int all(S x) { return x < 0; } \
    EACH_WIDTH(ANY_ALL_VECTOR, S)
ANY_ALL(char)
ANY_ALL(short)
ANY_ALL(int)
ANY_ALL(long)

// `?:` tests a scalar against zero and a vector's elements by their top bits, which is what `select` asks for.
#define SELECT(N, T, S, U) \
    BUILTIN T##N select(T##N a, T##N b, S##N c) { return c ? b : a; } \
    BUILTIN T##N select(T##N a, T##N b, U##N c) { return c ? b : a; }

#define SELECTIONS(T, S, U) \
    SELECT(, T, S, U) \
    EACH_WIDTH(SELECT, T, S, U) \
    BUILTIN T bitselect(T a, T b, T c) { \
        U bits = as_##U(a) ^ ((as_##U(a) ^ as_##U(b)) & as_##U(c)); \
        return as_##T(bits); \
    }
EACH_TYPE(SELECTIONS)
