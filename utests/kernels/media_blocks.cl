// The media block functions with the suffix S, on a region of COLUMNS by ROWS elements. One sub-group runs each.

#define JOIN(a, b) a##b
#define NAMED(a, b) JOIN(a, b)
#define KERNEL kernel __attribute__((intel_reqd_sub_group_size(WIDTH))) void

KERNEL read_region(global V *out, READ_ACCESS image2d_t image, int2 at) {
    out[get_local_id(0)] = NAMED(intel_sub_group_media_block_read_, S)(at, COLUMNS, ROWS, image);
}

KERNEL write_region(WRITE_ACCESS image2d_t image, global const V *in, int2 at) {
    NAMED(intel_sub_group_media_block_write_, S)(at, COLUMNS, ROWS, in[get_local_id(0)], image);
}
