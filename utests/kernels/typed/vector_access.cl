// ACCESSES moves vectors of each width between `memory`, in the address space under test, and their slots in `values`.

#define LENGTH (ROWS * ROW)

#ifdef IN_CONSTANT
#define BUFFER constant
#else
#define BUFFER global
#endif

kernel void access(global VALUE *values, BUFFER STORED *buffer) {
#ifdef IN_PRIVATE
    const uint owner = get_global_id(0), first = 0, step = 1;
#else
    const uint owner = get_group_id(0), first = get_local_id(0), step = get_local_size(0);
#endif
    const uint shift = SHIFT;
    values += owner * ROWS * 4 * SLOT;
    buffer += owner * LENGTH;

#if defined IN_PRIVATE
    STORED memory[LENGTH] __attribute__((aligned(32)));
#elif defined IN_LOCAL
    local STORED memory[LENGTH] __attribute__((aligned(32)));
#else
    BUFFER STORED *memory = buffer;
#endif

#if defined IN_PRIVATE || defined IN_LOCAL
    for (uint k = first; k < LENGTH; k += step) memory[k] = buffer[k];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    for (uint i = first; i < 4; i += step) {
        if (i != 2) {
            ACCESSES
        }
    }
#if defined IN_PRIVATE || defined IN_LOCAL
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = first; k < LENGTH; k += step) buffer[k] = memory[k];
#endif
}
