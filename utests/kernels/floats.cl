#define OPERANDS \
    size_t i = get_global_id(0); \
    float a = operands[3 * i], b = operands[3 * i + 1], c = operands[3 * i + 2]
#define RESULT(VALUE) out[i] = (VALUE), out += get_global_size(0)

kernel void exact(global float *out, global const float *operands)
{
    OPERANDS;
    RESULT(a + b);
    RESULT(-a - fabs(b));
    RESULT(a * b);
    RESULT(fma(a, b, c));
    RESULT(fmin(a, b));
    RESULT(fmax(a, b));
    RESULT(copysign(a, b));
    RESULT(floor(a));
    RESULT(ceil(a));
    RESULT(trunc(a));
    RESULT(rint(a));
    RESULT(round(a));
}

kernel void relational(global int *out, global const float *operands)
{
    OPERANDS;
    float3 v = (float3)(a, b, c);
    RESULT(isequal(a, b));
    RESULT(isnotequal(a, b));
    RESULT(isless(a, b));
    RESULT(!(a >= b));
    RESULT(islessgreater(a, b));
    RESULT(isunordered(a, b));
    RESULT(isfinite(a) + 2 * isinf(a) + 4 * isnan(a) + 8 * isnormal(a) + 16 * signbit(a));
    RESULT(any(isnan(v)) + 2 * all(v > 0.0f));
}

kernel void conversions(global long *out, global const float *operands)
{
    OPERANDS;
    RESULT(convert_int_sat(a));
    RESULT(convert_int_sat_rte(a));
    RESULT(convert_int_sat_rtp(a));
    RESULT(convert_int_sat_rtn(a));
    RESULT(convert_uint_sat(a));
    RESULT(convert_uchar_sat_rte(a));
    RESULT(convert_short_sat(a));
    RESULT(convert_long_sat(a));
    RESULT(convert_ulong_sat(a));
}

// The operands of the kernels below lie between 0.5 and 4.

kernel void approximate(global float *out, global const float *operands)
{
    OPERANDS;
    RESULT(a / b);
    RESULT(sqrt(a));
    RESULT(rsqrt(a));
    RESULT(mad(a, b, c));
    RESULT(native_recip(a));
    RESULT(native_sqrt(a));
    RESULT(native_exp2(a));
    RESULT(native_log2(a + 2.0f));
    RESULT(native_sin(a) + 2.0f);
    RESULT(native_cos(a) + 2.0f);
    RESULT(native_powr(a, b));
}

kernel void common(global float *out, global const float *operands)
{
    OPERANDS;
    RESULT(clamp(a, 1.0f, 2.0f));
    RESULT(mix(a, b, c / 4.0f));
    RESULT(step(a, b));
    RESULT(smoothstep(1.0f, 3.0f, a) + 1.0f);
    RESULT(sign(a - b));
    RESULT(degrees(a));
    RESULT(radians(a));
}

kernel void geometric(global float *out, global const float *operands)
{
    OPERANDS;
    float3 u = (float3)(a, b, c), v = (float3)(-c, a, 2.0f);
    RESULT(dot(u, u.yzx));
    RESULT(cross(u, v).z);
    RESULT(length(u));
    RESULT(distance(u, v));
    RESULT(normalize(u).y);
    RESULT(fast_length(u));
    RESULT(fast_normalize((float4)(u, 1.0f)).x);
}
