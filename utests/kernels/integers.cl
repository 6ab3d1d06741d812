// T is the type under test and WIDE an unsigned type in which it wraps without overflow.

#define JOIN_(A, B) A##B
#define JOIN(A, B) JOIN_(A, B)

#define OPERANDS \
    size_t i = get_global_id(0); \
    T a = as[i], b = bs[i], c = cs[i]
#define RESULT(VALUE) out[i] = (VALUE), out += get_global_size(0)

kernel void operators(global T *out, global const T *as, global const T *bs, global const T *cs)
{
    OPERANDS;
    T divisor = b == 0 || b == (T)-1 ? 7 : b;
    uint count = b & (sizeof(T) * 8 - 1);
    RESULT((WIDE)a + b);
    RESULT((WIDE)a - b);
    RESULT((WIDE)a * b);
    RESULT(a / divisor);
    RESULT(a % divisor);
    RESULT(a / 10);
    RESULT(a % 7);
    RESULT((WIDE)a << count);
    RESULT(a >> count);
    RESULT((a & b) ^ (~a | c));
    RESULT(-(WIDE)a);
    RESULT((a < b) + 2 * (a <= c) + 4 * (b == c));
    RESULT(a > b ? c : a);
}

kernel void functions(global T *out, global const T *as, global const T *bs, global const T *cs)
{
    OPERANDS;
    RESULT(abs(a));
    RESULT(abs_diff(a, b));
    RESULT(add_sat(a, b));
    RESULT(sub_sat(a, b));
    RESULT(hadd(a, b));
    RESULT(rhadd(a, b));
    RESULT(clamp(a, min(b, c), max(b, c)));
    RESULT(clz(a));
    RESULT(popcount(a));
    RESULT(mul_hi(a, b));
    RESULT(mad_sat(a, b, c));
    RESULT(rotate(a, b));
    RESULT(bitselect(a, b, c));
    RESULT(select(a, b, c));
}

kernel void conversions(global long *out, global const T *as, global const T *bs, global const T *cs)
{
    OPERANDS;
    RESULT(convert_char(a));
    RESULT(convert_ushort(a));
    RESULT(convert_long(a));
    RESULT(convert_char_sat(a));
    RESULT(convert_uchar_sat(a));
    RESULT(convert_short_sat(a));
    RESULT(convert_int_sat(a));
    RESULT(convert_uint_sat(a));
    RESULT(convert_long_sat(a));
    RESULT(convert_ulong_sat(a));
    RESULT(as_uint(convert_float(a)));
}

// A vector comparison gives -1, and a vector `select` goes by the top bit.
kernel void vectors(global T *out, global const T *as, global const T *bs, global const T *cs)
{
    size_t i = get_global_id(0), n = get_global_size(0);
    JOIN(T, 4) a = vload4(i, as), b = vload4(i, bs), c = vload4(i, cs);
    vstore4(JOIN(as_, JOIN(T, 4))(a < b), i, out);
    vstore4(select(a, b, c), i + n, out);
    vstore4(a >> b, i + 2 * n, out);
    vstore4(max(a, c), i + 3 * n, out);
}
