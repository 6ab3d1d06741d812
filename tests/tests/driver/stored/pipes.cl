// With -cl-std=CL3.0.
#include <assert.h>
#define FACTOR 7
#include "../scale.cl"

kernel void pipes(read_only pipe int in, write_only pipe int out)
{
    int packet;
    reserve_id_t id = get_pipe_num_packets(in) ? reserve_read_pipe(in, 1) : CLK_NULL_RESERVE_ID;
    assert(is_valid_reserve_id(id));
    read_pipe(in, id, 0, &packet);
    commit_read_pipe(in, id);
    write_pipe(out, &packet);
    work_group_commit_write_pipe(out, work_group_reserve_write_pipe(out, get_pipe_max_packets(out)));
}
