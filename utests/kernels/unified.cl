// Pointers that mean the same to the host and to kernels.

typedef struct node {
    global struct node *next;
    ulong value;
} node;

// Sums each work-item's list, and links its last node to its first.
kernel void close_lists(global ulong *sums, global node *heads) {
    global node *first = &heads[get_global_id(0)], *last = first;
    ulong sum = last->value;
    while (last->next) {
        last = last->next;
        sum += last->value;
    }
    last->next = first;
    sums[get_global_id(0)] = sum;
}

// Older versions of clang allow no pointer in a kernel's struct.
#if __clang_major__ >= 19
typedef global uint *captured;
#else
typedef ulong captured;
#endif

// As SYCL passes what a lambda has captured.
typedef struct {
    captured to, from;
    ulong addend;
} captures;

kernel void add_reversed(captures it) {
    global uint *to = (global uint *)it.to, *from = (global uint *)it.from;
    to[get_global_id(0)] = from[get_global_size(0) - 1 - get_global_id(0)] + it.addend;
}

kernel void triple(global uint *values) { values[get_global_id(0)] *= 3; }

// Takes the bytes before `end`.
kernel void copy_backwards(global uchar *to, const global uchar *end, int skipped) {
    int i = get_global_id(0);
    to[i + skipped] = end[-1 - i];
}

kernel void addresses(global ulong *out, global char *a, constant char *b) {
    out[0] = (ulong)a;
    out[1] = (ulong)b;
}

kernel void count(global uint *total) { atomic_inc(total); }

// Leaves the odd bytes to the host.
kernel void write_even_bytes(global uchar *bytes, global uchar *global *again, uint turns) {
    for (uint turn = 0; turn < turns; turn++) {
        ((volatile global uchar *)bytes)[4 * get_global_id(0)] = turn + 1;
        ((volatile global uchar *)*again)[4 * get_global_id(0) + 2] = turn + 1;
    }
}
