// Pipes, under the names that clang calls. It adds the size and the alignment of a packet to each call.
//
// A kernel either reads a pipe or writes it, and the runtime lets no two launches that use one pipe overlap. So the
// packets of a reservation change hands when it is made, a commit has nothing left to do, and no work-item ever waits
// for another.

#include "libocl.h"

#pragma clang diagnostic ignored "-Watomic-alignment"
#pragma clang diagnostic ignored "-Wmissing-prototypes"

#define INLINE __attribute__((always_inline))

enum end { end_read, end_write };

// abi/src/pipe.rs has the runtime's side of this.
typedef global struct {
    uint capacity;
    volatile uint count;
    // The slot of the next packet at each end. Between launches it is below the capacity.
    volatile uint next[2];
    uchar packets[] __attribute__((aligned(128)));
} ring;

ring *ring_to_read(read_only pipe uchar) PURE_PRIMITIVE("handle.read_pipe");
ring *ring_to_write(write_only pipe uchar) PURE_PRIMITIVE("handle.write_pipe");

// A reservation is its number of packets above its first slot. The invalid one has the bits that clang gives it.
#define INVALID ULONG_MAX
reserve_id_t as_id(ulong) PURE_PRIMITIVE("handle.to_reserve_id");
ulong bits_of(reserve_id_t) PURE_PRIMITIVE("handle.from_reserve_id");

reserve_id_t null_reserve_id(void) ROUTINE("null_reserve_id") INLINE;
reserve_id_t null_reserve_id(void) { return as_id(INVALID); }
BUILTIN bool is_valid_reserve_id(reserve_id_t id) { return bits_of(id) != INVALID; }

HELPER bool has_room(ring *it, enum end end, uint count, uint wanted) {
    int room = end == end_write ? it->capacity - count : count;
    return room >= 0 && (uint)room >= wanted;
}

// One packet needs no loop. If it fails, all later requests of the launch fail too, so none is misled by the count
// while that is out of range.
HELPER bool change_count(ring *it, enum end end, uint wanted) {
    uint change = end == end_write ? wanted : -wanted;
    if (wanted == 1) {
        if (has_room(it, end, __atomic_fetch_add(&it->count, change, __ATOMIC_RELAXED), 1))
            return true;
        __atomic_fetch_sub(&it->count, change, __ATOMIC_RELAXED);
        return false;
    }
    for (uint count = it->count; has_room(it, end, count, wanted);) {
        uint found = __sync_val_compare_and_swap(&it->count, count, count + change);
        if (found == count)
            return true;
        count = found;
    }
    return false;
}

// A launch moves an end by the capacity at most, so one reservation at most takes it around the ring.
HELPER ulong reserve(ring *it, enum end end, uint wanted) {
    if (!change_count(it, end, wanted))
        return INVALID;
    uint first = __atomic_fetch_add(&it->next[end], wanted, __ATOMIC_RELAXED);
    if (first < it->capacity && first + wanted >= it->capacity)
        __atomic_fetch_sub(&it->next[end], it->capacity, __ATOMIC_RELAXED);
    return upsample(wanted, first);
}

HELPER void copy(void *to, const void *from, uint size, uint align) {
    if (align >= 4)
        __builtin_memcpy((uint *)to, (const uint *)from, size);
    else
        __builtin_memcpy(to, from, size);
}

HELPER int move_packet(ring *it, enum end end, ulong reservation, uint index, void *own, uint size, uint align) {
    if (reservation == INVALID || index >= reservation >> 32)
        return -1;
    uint slot = (uint)reservation + index;
    void *packet = it->packets + (slot < it->capacity ? slot : slot - it->capacity) * size;
    if (end == end_write)
        copy(packet, own, size, align);
    else
        copy(own, packet, size, align);
    return 0;
}

#define FOR_GROUP(group, verb, Pipe, own_id) \
    INLINE reserve_id_t __##group##_reserve_##verb##_pipe(Pipe p, uint wanted, uint size, uint align) { \
        return as_id(group##_broadcast(own_id() == 0 ? reserve(ring_to_##verb(p), end_##verb, wanted) : 0, 0)); \
    } \
    INLINE void __##group##_commit_##verb##_pipe(Pipe p, reserve_id_t id, uint size, uint align) {}

#define END(verb, suffix, Pipe) \
    INLINE int __##verb##_pipe_2(Pipe p, void *own, uint size, uint align) { \
        ring *it = ring_to_##verb(p); \
        return move_packet(it, end_##verb, reserve(it, end_##verb, 1), 0, own, size, align); \
    } \
    INLINE int __##verb##_pipe_4(Pipe p, reserve_id_t id, uint index, void *own, uint size, uint align) { \
        return move_packet(ring_to_##verb(p), end_##verb, bits_of(id), index, own, size, align); \
    } \
    INLINE reserve_id_t __reserve_##verb##_pipe(Pipe p, uint wanted, uint size, uint align) { \
        return as_id(reserve(ring_to_##verb(p), end_##verb, wanted)); \
    } \
    INLINE void __commit_##verb##_pipe(Pipe p, reserve_id_t id, uint size, uint align) {} \
    FOR_GROUP(work_group, verb, Pipe, get_local_linear_id) \
    FOR_GROUP(sub_group, verb, Pipe, get_sub_group_local_id) \
    INLINE uint __get_pipe_num_packets_##suffix(Pipe p, uint size, uint align) { \
        return clamp((int)ring_to_##verb(p)->count, 0, (int)ring_to_##verb(p)->capacity); \
    } \
    INLINE uint __get_pipe_max_packets_##suffix(Pipe p, uint size, uint align) { return ring_to_##verb(p)->capacity; }
END(read, ro, read_only pipe uchar)
END(write, wo, write_only pipe uchar)
