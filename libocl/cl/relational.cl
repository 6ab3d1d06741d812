// Relational functions. Truth is 1 for a scalar and -1 in a vector, as it is for the language's own comparisons.

#include "libocl.h"

// The classes are told by their bits, since a comparison may see a denormal as zero.
#define MAGNITUDE(N, S, x) (as_##S##N(x) & MAX_OF(S))
#define INFINITY_BITS(F, S) as_##S((F)INFINITY)

// `R` is the type of a result's elements, and `S` the integer of `F`'s size.
#define COMPARISONS(N, F, S, R) \
    BUILTIN R##N isequal(F##N a, F##N b) { return a == b; } \
    BUILTIN R##N isnotequal(F##N a, F##N b) { return a != b; } \
    BUILTIN R##N isgreater(F##N a, F##N b) { return a > b; } \
    BUILTIN R##N isgreaterequal(F##N a, F##N b) { return a >= b; } \
    BUILTIN R##N isless(F##N a, F##N b) { return a < b; } \
    BUILTIN R##N islessequal(F##N a, F##N b) { return a <= b; } \
    BUILTIN R##N islessgreater(F##N a, F##N b) { return a < b || a > b; } \
    BUILTIN R##N isordered(F##N a, F##N b) { return a == a && b == b; } \
    BUILTIN R##N isunordered(F##N a, F##N b) { return a != a || b != b; } \
    BUILTIN R##N isnan(F##N x) { return MAGNITUDE(N, S, x) > INFINITY_BITS(F, S); } \
    BUILTIN R##N isinf(F##N x) { return MAGNITUDE(N, S, x) == INFINITY_BITS(F, S); } \
    BUILTIN R##N isfinite(F##N x) { return MAGNITUDE(N, S, x) < INFINITY_BITS(F, S); } \
    BUILTIN R##N isnormal(F##N x) { return (as_##S##N(x) & INFINITY_BITS(F, S)) != (S)0 && isfinite(x); } \
    BUILTIN R##N signbit(F##N x) { return as_##S##N(x) < (S)0; }

#define COMPARISONS_OF(F, S) COMPARISONS(, F, S, int) EACH_WIDTH(COMPARISONS, F, S, S)
COMPARISONS_OF(half, short)
COMPARISONS_OF(float, int)
COMPARISONS_OF(double, long)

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
