kernel void scalars(global int *out, int n, float x) {
    *out = printf("%d|%+5i|%-5u|%#o|%#06x|%X|%hhd|%hu|%ld|%.0d|\n", -n, n, n, n, n, n, n + 200, -n, -1L << n, n - 42);
    printf("%f|%.0f|%#.0f|%10.2e|%G|%g|%.1a|%06.1f|%F|\n", x, x, x, x, x * 0x1p-30f, x * 40, x, -x, x / (n - 42));
    printf("%c|%3c|%s|%.2s|%-6s|100%%|\n", n, 'a', "whole", "cut", "left");
    printf("no arguments\n", n);
}

kernel void beyond_ascii(global int *out, int n, float x) { *out = printf("%s|\n", "grüße"); }

kernel void vectors(global int *out, int n, float x) {
    *out = printf("%2.2v4hlf|%#v2hhx|%v3hd|%v2lu|\n", (float4)(1, 2, 3, 4) * x, (uchar2)(n, 0xfb), (short3)(-n, 0, n),
                  (ulong2)(n, ULONG_MAX));
    printf("%v16hhd|%v3hhu|%3v8hli|\n", (char16)((char8)n, (char8)-1), (uchar3)(1, 2, 255), (int8)(n));
}

#ifdef cl_khr_fp64
kernel void doubles(global int *out, int n, float x) {
    *out = printf("%.15f|%v2le|\n", x + n * 0x1p-40, (double2)(1e300, -n));
}
#endif

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void halves(global int *out, int n, float x) { *out = printf("%.2f|%.1v3hf|\n", (half)x, (half3)(x, -n, 65504)); }
#endif

__attribute__((noinline)) int say(uint id, uint turn) { return printf("item %u, turn %u\n", id, turn); }

kernel void divergent(global int *out) {
    uint id = get_global_id(0);
    for (uint turn = 0; turn < id % 4; turn++)
        out[id] += say(id, turn);
}

kernel void flood(global int *out) {
    ulong id = get_global_id(0);
    out[id] = printf("%lu %v16lu %v16lu\n", id, (ulong16)7, (ulong16)8) + 10;
}
