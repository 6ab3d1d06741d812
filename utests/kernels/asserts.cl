// In each kernel, the work-items from `first` to `last` fail.
#define PARAMETERS global int *out, int first, int last
#define FAILS (first <= (int)get_global_id(0) && (int)get_global_id(0) <= last)

#line 100 "checks.cl"
__attribute__((noinline)) int checked(int id, int first, int last) {
    assert(id < first || id > last);
    return id + 1;
}

kernel void guarded(PARAMETERS) { out[get_global_id(0)] = checked(get_global_id(0), first, last); }

// Each turn passes the values one place on, and only the first work-item can end the loop.
kernel void turns(PARAMETERS) {
    local int ring[64], is_done;
    int id = get_local_id(0), value = get_global_id(0);
    for (int turn = 0;; turn++) {
        ring[id] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        assert(turn != 2 || !FAILS);
        value = ring[(id + 1) % 64];
        if (id == 0)
            is_done = turn == 4;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (is_done)
            break;
    }
    out[get_global_id(0)] = value + 1;
}

// Nobody waits for these failures, and one of them comes before any barrier.
kernel void at_the_ends(PARAMETERS) {
    assert(first != 0 || !FAILS);
    barrier(CLK_LOCAL_MEM_FENCE);
    switch (get_global_id(0) % 3) {
    case 1: assert(!FAILS); break;
    default: printf(""); assert(FAILS == 0);
    }
    out[get_global_id(0)] = 1;
}
