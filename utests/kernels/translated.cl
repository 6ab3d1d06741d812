// As a translator from LLVM IR writes: variables first, a label for each block, assignments for phis, and addresses
// computed as integers.

// Each group sums its part of a row, in local memory.
kernel void row_sums(global char *out, global char *in, long offset, int width, local char *scratch) {
    ulong v1, v2, v3, v4, v5;
    int v6, v7, v8, v9, v10;
    global int *v11;
    local int *v12;
    v6 = get_local_id(0);
    v1 = (ulong)in + offset;
    v2 = v1 + (ulong)get_group_id(0) * width * 4;
    v3 = v2 + (ulong)width * 4;
    v4 = v2 + (ulong)v6 * 4;
    v7 = 0;
    goto b2;
b1:
    v11 = (global int *)v4;
    v7 = v7 + v11[0];
    v4 = (ulong)(v11 + get_local_size(0));
b2:
    if (v4 < v3) goto b1;
    v5 = (ulong)scratch + ((ulong)v6 << 2);
    *(local int *)v5 = v7;
    v8 = get_local_size(0);
    goto b5;
b3:
    v12 = (local int *)(v5 + (ulong)v8 * 4);
    v9 = *v12;
    v10 = *(local int *)v5;
    *(local int *)v5 = v9 + v10;
    goto b5;
b4:
    if (v6 < v8) goto b3; else goto b5;
b5:
    barrier(CLK_LOCAL_MEM_FENCE);
    v8 = v8 >> 1;
    if (v8 != 0) goto b4;
    if (v6 != 0) goto b7;
    *(global int *)((ulong)out + get_group_id(0) * 4) = *(local int *)(ulong)scratch;
b7:
    return;
}

// Each work-item merges two runs, from two buffers, through a private array. The loop has two entries.
kernel void merge_runs(global char *out, global char *left, global char *right) {
    int v1[16];
    ulong v2, v3, v4, v5, v6, v7, v8;
    v2 = (ulong)left + get_global_id(0) * 32;
    v3 = (ulong)right + get_global_id(0) * 32;
    v4 = v2 + 32;
    v5 = v3 + 32;
    v6 = (ulong)&v1[0];
    if (*(global int *)v2 <= *(global int *)v3) goto b1; else goto b2;
b1:
    v7 = v2;
    v2 = v2 + 4;
    goto b3;
b2:
    v7 = v3;
    v3 = v3 + 4;
b3:
    *(int *)v6 = *(global int *)v7;
    v6 = v6 + 4;
    if (v6 - (ulong)v1 == 64) goto b4;
    if (v2 == v4) goto b2;
    if (v3 == v5) goto b1;
    if (*(global int *)v2 <= *(global int *)v3) goto b1; else goto b2;
b4:
    v8 = (ulong)out + get_global_id(0) * 64 + 64;
b5:
    v6 = v6 - 4;
    v8 = v8 + 0xfffffffffffffffcUL;
    *(global int *)v8 = *(int *)v6;
    if ((int *)v6 != v1) goto b5;
}
