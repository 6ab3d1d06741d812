// OpenCL C 3.0, with program-scope variables in global memory.

typedef struct Node {
    char tag;
    global struct Node *next;
    constant char *name;
} Node;

int launches;
long table[3] = {1L << 40, -2, 3};
global long *cursor = &table[1];
Node ring[3] = {{1, &ring[2], "one"}, {2, &ring[0], "two"}, {3, &ring[1], "three"}};

int next_ticket(void) {
    static global int ticket = 70;
    return ticket++;
}

kernel void advance(global long *out) {
    launches++;
    *cursor *= 10;
    cursor = cursor == &table[2] ? table : cursor + 1;
    *out = next_ticket();
}

kernel void report(global long *out) {
    *out++ = launches;
    for (int i = 0; i < 3; i++)
        *out++ = table[i];
    global Node *node = ring;
    for (int i = 0; i < 3; i++, node = node->next)
        *out++ = node->tag * 1000 + node->name[2];
}
