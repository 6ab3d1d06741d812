// Ray-marches a glazed cruller on a plate. scene.rs computes the same picture on the host.

#define LIGHT ((float3)(-0.48f, 0.8f, -0.36f))

// At most the distance to the pastry: a ring whose tube has twisted ridges. The ridges follow cos(6 * tube angle +
// 8 * ring angle), and multiplying unit complex numbers adds their angles without any trigonometry.
float2 times(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

float2 pastry(float3 p)
{
    float radius = sqrt(dot(p.xz, p.xz) + 1e-6f);
    float2 section = (float2)(radius - 1.0f, p.y - 0.47f);
    float thickness = sqrt(dot(section, section) + 1e-6f);
    float2 ring = p.xz / radius, tube = section / thickness;
    for (int i = 0; i < 3; i++)
        ring = times(ring, ring);
    tube = times(times(tube, tube), tube);
    float ridge = sqrt(fmax(times(ring, times(tube, tube)).x * 0.5f + 0.52f, 0.0f));
    return (float2)((thickness - 0.37f - 0.13f * ridge) * 0.6f, ridge);
}

float shadow(float3 p)
{
    float light = 1.0f, t = 0.06f;
    for (int i = 0; i < 14; i++) {
        float gap = pastry(p + t * LIGHT).x;
        light = fmin(light, 9.0f * gap / t);
        t += clamp(gap, 0.04f, 0.3f);
    }
    return smoothstep(0.0f, 1.0f, light);
}

float3 shade_pastry(float3 p, float3 ray)
{
    float2 here = pastry(p);
    float3 slope = (float3)(pastry(p + (float3)(0.004f, 0.0f, 0.0f)).x, pastry(p + (float3)(0.0f, 0.004f, 0.0f)).x,
                            pastry(p + (float3)(0.0f, 0.0f, 0.004f)).x);
    float3 normal = normalize(slope - here.x);
    float sun = shadow(p + 0.02f * normal), gloss = fmax(dot(normal, normalize(LIGHT - ray)), 0.0f);
    for (int i = 0; i < 6; i++)
        gloss *= gloss;
    float3 crust = mix((float3)(0.95f, 0.66f, 0.26f), (float3)(0.62f, 0.24f, 0.04f), here.y * here.y * 0.9f);
    float sky = (0.3f + 0.14f * normal.y) * (0.45f + 0.55f * here.y);
    return crust * (sky + 0.85f * sun * fmax(dot(normal, LIGHT), 0.0f)) + 0.55f * sun * gloss;
}

float3 shade_table(float3 p)
{
    float radius = length(p.xz);
    float3 cloth = (float3)(0.03f, 0.16f, 0.2f) / (0.6f + 0.06f * radius * radius);
    float band = smoothstep(0.03f, 0.05f, fabs(radius - 1.92f));
    float3 plate = mix((float3)(0.06f, 0.25f, 0.45f), (float3)(0.86f, 0.85f, 0.82f), band);
    float3 colour = mix(plate, cloth * smoothstep(1.8f, 2.4f, radius), smoothstep(2.08f, 2.11f, radius));
    if (radius > 2.6f)
        return colour;
    return colour * (0.45f + 0.55f * shadow(p)) * (0.5f + 0.5f * smoothstep(-0.1f, 0.35f, pastry(p).x));
}

kernel void render(global uchar4 *pixels)
{
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), height = get_global_size(1);
    float u = (x - 0.5f * width) / height, v = (0.5f * height - y) / height;
    float3 eye = (float3)(0.0f, 3.9f, -4.9f);
    float3 ray = normalize((float3)(u, 0.8f * v - 1.05f, 0.6f * v + 1.4f));

    // The pastry lies between the table and a height of 1.
    float t = (1.0f - eye.y) / ray.y, table = -eye.y / ray.y;
    for (int i = 0; i < 80 && t < table; i++) {
        float gap = pastry(eye + t * ray).x;
        if (gap < 0.001f)
            break;
        t += gap;
    }
    float3 colour = t < table ? shade_pastry(eye + t * ray, ray) : shade_table(eye + table * ray);
    pixels[y * width + x] = convert_uchar4_sat_rte((float4)(sqrt(colour), 1.0f) * 255.0f);
}
