#define STIR(LENGTH, start) { \
    union { T whole; ELEMENT lanes[WIDTH]; } slots[LENGTH]; \
    for (uint k = 0; k < LENGTH; k++) slots[k].whole = in[start + k]; \
    uint key = keys[i]; \
    for (uint rounds = 4 + key % 8; rounds > 0; rounds--) { \
        key = key * 69069 + 1; \
        const uint p = (key >> 8) % LENGTH, q = (key >> 16) % LENGTH, lane = (key >> 24) % WIDTH; \
        const T whole = slots[p].whole; \
        slots[p].whole = slots[q].whole; \
        slots[q].whole = whole; \
        const ELEMENT element = slots[p].lanes[lane]; \
        slots[p].lanes[lane] = slots[0].lanes[0]; \
        slots[0].lanes[0] = element; \
    } \
    for (uint k = 0; k < LENGTH; k++) out[start + k] = slots[k].whole; \
}

kernel void arrays(global T *out, global const T *in, global const uint *keys) {
    const uint i = get_global_id(0);
    STIR(SHORT, i * (SHORT + LONG))
    STIR(LONG, i * (SHORT + LONG) + SHORT)
}
