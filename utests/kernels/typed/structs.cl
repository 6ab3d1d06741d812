typedef struct PACKING {
    uchar tag;
    T value;
    ushort middle;
    T pair[2];
    uchar last;
} Record;

typedef char has_the_size_that_the_host_expects[sizeof(Record) == SIZE ? 1 : -1];

#define UPDATE(to, from) { \
    const uint side = (from).tag & 1; \
    (to).pair[side] = (from).value; \
    (to).value = (from).pair[side]; \
    (to).middle += (from).middle + (from).last; \
}

// `one` comes before the struct so that the struct does not start the arguments.
kernel void structs(global Record *out, global const Record *in, constant Record *table, uchar one, Record argument) {
    const uint i = get_global_id(0), items = get_global_size(0), l = get_local_id(0);
    UPDATE(out[i], in[i]);
    UPDATE(out[items + i], table[items - one - i]);
    UPDATE(out[2 * items + i], argument);

    local Record shared[2 * GROUP];
    shared[l] = shared[GROUP + l] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    UPDATE(shared[l ^ one], shared[GROUP + l]);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[3 * items + i] = shared[l];

    Record own[3] = { in[i], in[i ^ 1], in[i ^ 2] };
    const Record original = own[one - 1];
    UPDATE(own[original.last % 3], original);
    out[4 * items + i] = own[in[i].last % (2 + one)];
}
