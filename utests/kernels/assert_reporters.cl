void __devicelib_assert_fail(
    const char *, const char *, int, const char *, size_t, size_t, size_t, size_t, size_t, size_t);
void _wassert(constant ushort *, constant ushort *, uint);

__attribute__((noinline, noreturn)) void fail(const char *expression, const char *file, const char *function) {
    __devicelib_assert_fail(expression, file, 7, function, get_global_id(0), 0, 0, get_local_id(0), 0, 0);
    __builtin_unreachable();
}

global char file[] = "global.cpp";

kernel void anywhere(global const char *argument) {
    local char shared[2];
    char own[] = "own?";
    shared[0] = 's', shared[1] = 0, own[3] = '0' + get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_global_id(0) == 1)
        fail(own, file, shared);
    if (get_global_id(0) == 2)
        fail(argument, file, 0);
}

constant ushort wide_expression[] = { 'x', 0x2260, 0x100, 0 }, wide_file[] = { 'w', 0 };

kernel void wide(global const char *argument) {
    if (get_global_id(0) == 1)
        _wassert(wide_expression, wide_file, 9);
}
