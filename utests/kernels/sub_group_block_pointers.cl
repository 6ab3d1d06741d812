// Each sub-group copies its own block, from one dword further on.

#define KERNEL(name, size) \
    kernel __attribute__((intel_reqd_sub_group_size(size))) void name(global uint *out, global const uint *in, global const uint *other)

// A compiler cannot easily see that the work-items of a sub-group agree on the first of these.
#define BY_ITEM (get_global_id(0) / get_max_sub_group_size())
#define BY_GROUP (get_group_id(0) * get_num_sub_groups() + get_sub_group_id())

KERNEL(dwords, 16) { intel_sub_group_block_write8(out + 128 * BY_ITEM, intel_sub_group_block_read8(in + 128 * BY_ITEM + 1)); }

KERNEL(words, 16) {
    ushort2 words = intel_sub_group_block_read_us2((global const ushort *)(in + 16 * BY_GROUP + 1));
    intel_sub_group_block_write_us2((global ushort *)(out + 16 * BY_GROUP), words);
}

KERNEL(bytes, 8) {
    uchar2 bytes = intel_sub_group_block_read_uc2((global const uchar *)(in + 4 * BY_GROUP + 1));
    intel_sub_group_block_write_uc2((global uchar *)(out + 4 * BY_GROUP), bytes);
}

// Only the first three rows are used, and only through shuffles.
KERNEL(shuffled, 16) {
    uint8 rows = intel_sub_group_block_read8(in + 48 * BY_GROUP + 1);
    uint lane = get_sub_group_local_id() ^ 1;
    for (int row = 0; row < 3; row++)
        out[48 * BY_GROUP + 16 * row + lane] = intel_sub_group_shuffle(row == 0 ? rows.s0 : row == 1 ? rows.s1 : rows.s2, lane);
}

KERNEL(either_buffer, 16) {
    global const uint *source = get_sub_group_id() ? other : in;
    intel_sub_group_block_write4(out + 64 * BY_GROUP, intel_sub_group_block_read4(source + 64 * BY_GROUP + 1));
}
