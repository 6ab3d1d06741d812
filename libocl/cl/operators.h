// The operators that the collective functions of work-groups and sub-groups fold with.

#define ADD(a, b) ((a) + (b))
#define MUL(a, b) ((a) * (b))
#define AND(a, b) ((a) & (b))
#define OR(a, b) ((a) | (b))
#define XOR(a, b) ((a) ^ (b))

// A partial result of signed integers may overflow where the whole does not.
#define WRAPPING_ADD(a, b) ((ulong)(a) + (b))
#define WRAPPING_MUL(a, b) ((ulong)(a) * (b))
