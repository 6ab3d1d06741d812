// Each kernel says with 1 or 0 whether a work-item's request was met. Packet `n` holds `n` in each field.

#ifdef __opencl_c_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

typedef struct {
    FIELD fields[3];
} packet;

packet numbered(uint n) { return (packet){{n, n, n}}; }
uint number_of(packet it) { return it.fields[0] == it.fields[1] && it.fields[1] == it.fields[2] ? it.fields[0] : -2; }

kernel void put(global uint *met, write_only pipe packet out, uint first) {
    packet it = numbered(first + get_global_id(0));
    met[get_global_id(0)] = write_pipe(out, &it) == 0;
}

// Gives -1 for an empty pipe.
kernel void take(global uint *numbers, read_only pipe packet in) {
    packet it;
    numbers[get_global_id(0)] = read_pipe(in, &it) == 0 ? number_of(it) : -1;
}

kernel void measure(global uint *out, read_only pipe packet in, write_only pipe packet other) {
    vstore4((uint4)(get_pipe_num_packets(in), get_pipe_max_packets(in), get_pipe_num_packets(other),
                    get_pipe_max_packets(other)), 0, out);
    out[4] = is_valid_reserve_id(CLK_NULL_RESERVE_ID);
}

// A run of packets, written from the last.
kernel void put_runs(global uint *met, write_only pipe packet out, uint length) {
    reserve_id_t id = reserve_write_pipe(out, length);
    met[get_global_id(0)] = is_valid_reserve_id(id);
    if (!is_valid_reserve_id(id))
        return;
    for (uint i = length; i-- > 0;) {
        packet it = numbered(get_global_id(0) * length + i);
        write_pipe(out, id, i, &it);
    }
    commit_write_pipe(out, id);
}

kernel void take_run(global uint *numbers, read_only pipe packet in, uint length) {
    reserve_id_t id = reserve_read_pipe(in, length);
    if (!is_valid_reserve_id(id))
        return;
    for (uint i = 0; i < length; i++) {
        packet it;
        numbers[i] = read_pipe(in, id, i, &it) == 0 ? number_of(it) : -1;
    }
    commit_read_pipe(in, id);
}

#define BY_GROUP(group, size, own) \
    kernel void group##_put(global uint *met, write_only pipe packet out) { \
        reserve_id_t id = group##_reserve_write_pipe(out, size); \
        packet it = numbered(get_global_id(0)); \
        if (is_valid_reserve_id(id)) { \
            met[get_global_id(0)] = write_pipe(out, id, own, &it) == 0; \
            group##_commit_write_pipe(out, id); \
        } \
    } \
    kernel void group##_take(global uint2 *numbers, read_only pipe packet in) { \
        reserve_id_t id = group##_reserve_read_pipe(in, size); \
        packet it; \
        if (is_valid_reserve_id(id)) { \
            numbers[get_global_id(0)] = (uint2)(read_pipe(in, id, own, &it) == 0 ? number_of(it) : -1, own); \
            group##_commit_read_pipe(in, id); \
        } \
    }
BY_GROUP(work_group, get_local_size(0), get_local_id(0))
BY_GROUP(sub_group, get_sub_group_size(), get_sub_group_local_id())
