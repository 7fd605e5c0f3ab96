/* Runs before each memory access of a user's CUDA kernel, whether the Sanitizer API patched its
 * machine code or its PTX was rewritten. A launch can make billions of requests, so this only sorts
 * them into classes that cost alike, and keeps one of each. The model then counts those on any
 * card. */

enum { SEGMENT_BYTES = 256, BANKS = 32, FINE_TRIES = 8, MOST_TRIES = 128 };
enum { NO_SLOT = 0x3fffffff, NEW_SLOT = 0x40000000 };

/* The lanes that make an access together. The first of them does the bookkeeping. */
typedef struct {
    u32 lanes, lane, leader, warp, block_warps;
    u64 block;
} warp_place;

DEVICE u64 from_lane(u32 lanes, u64 value, u32 lane) {
    return (u64)__shfl_sync(lanes, (u32)(value >> 32), lane) << 32 |
           __shfl_sync(lanes, (u32)value, lane);
}

DEVICE u64 key_of(u64 a, u64 b) {
    return hash64(hash64(a) ^ b) | 1;
}

/* ---- Tables ----
 * The kernel's warps should split and join just as they would without this code. But ptxas takes an
 * atomic that returns a value for a wait, and a function that has one lets the warp's other lanes
 * run ahead of those that call it. So such atomics lie in functions that only a new entry calls,
 * and the host launches again until none is new. The Sanitizer API shields the kernel from that
 * itself, and its patches make no calls. */

#if FOR_SANITIZER
#define SELDOM_CALLED DEVICE
#else
#define SELDOM_CALLED static __device__ __noinline__
#endif

/* A generic atomic would be a loop. */
#define IN_GLOBAL(type, address) ((type *)__cvta_global_to_generic((u64)(address)))

SELDOM_CALLED u64 claim(u64 *place, u64 key) {
    return atomicCAS(IN_GLOBAL(u64, place), 0ULL, key);
}

SELDOM_CALLED u32 take_number(u32 *counter) {
    return atomicAdd(IN_GLOBAL(u32, counter), 1U);
}

DEVICE void count_one(u64 *place) {
    asm volatile("red.global.add.u64 [%0], 1;" ::"l"(place));
}

DEVICE void raise_to(u64 *place, u64 value) {
    if (*place < value) asm volatile("red.global.max.u64 [%0], %1;" ::"l"(place), "l"(value));
}

/* The slot that holds the key, plus NEW_SLOT if it took an empty one. A key never changes, so L1
 * can serve most reads, and the atomic corrects a stale 0. */
DEVICE u32 find_slot(u64 *keys, u32 words_apart, u32 slots, u32 tries, u64 key, bool may_add) {
    ROLLED
    for (u32 step = 0; step < tries; step++) {
        const u32 slot = ((u32)(key >> 32) + step * (u32)key) & (slots - 1);
        u64 held = keys[slot * words_apart];
        if (held == 0 && !may_add) break;
        if (held == 0) held = claim(&keys[slot * words_apart], key);
        if (held == 0 || held == key) return held ? slot : slot + NEW_SLOT;
    }
    return NO_SLOT;
}

DEVICE u32 find_site(observer_state *s, u64 instruction, u32 bytes, u32 flags) {
    const u32 slot =
        find_slot(&s->sites[0].key, sizeof(observer_site) / sizeof(u64), SITE_SLOTS, MOST_TRIES,
                  key_of(instruction, (u64)bytes << 32 | flags), !s->header.stretch_blocks);
    if (slot < NEW_SLOT) return slot;
    observer_site *site = &s->sites[slot - NEW_SLOT];
    site->instruction = instruction, site->bytes = bytes, site->flags = flags;
    site->rank = take_number(&s->header.site_count);
    return slot - NEW_SLOT;
}

/* ---- Requests ---- */

/* `number` is the leader's. */
DEVICE void write_request(observer_state *s, const warp_place *p, u32 number, u32 site, u64 count,
                          u64 address) {
    number = __shfl_sync(p->lanes, number, p->leader);
    if (number >= MOST_OBSERVED) return;
    observed_request *request = &s->requests[number];
    request->address[p->lane] = address;
    if (p->lane != p->leader) return;
    request->site = site, request->warp = p->warp, request->block = p->block;
    request->count = count, request->active = p->lanes;
}

typedef struct {
    u64 pattern, lowest, highest;
} request_summary;

/* Each lane takes in what the next one has, and then skips past that one, so five steps give the
 * leader all. */
DEVICE request_summary summarize(const warp_place *p, u64 address, u32 space) {
    const u64 first = from_lane(p->lanes, address, p->leader),
              origin = space == SPACE_GLOBAL ? first & ~(u64)(SEGMENT_BYTES - 1) : 0;
    request_summary made = {hash64((address - origin) * RECORDED_LANES + p->lane), address,
                            address};
    u32 next = __ffs(p->lanes & ~1U << p->lane); /* from 1; 0 if there is none */
    UNROLLED
    for (u32 reach = 1; reach < RECORDED_LANES; reach *= 2) {
        const u32 lane = next ? next - 1 : p->lane;
        const u64 pattern = from_lane(p->lanes, made.pattern, lane);
        made.pattern += next ? pattern : 0;
        made.lowest = min(made.lowest, from_lane(p->lanes, made.lowest, lane));
        made.highest = max(made.highest, from_lane(p->lanes, made.highest, lane));
        next = __shfl_sync(p->lanes, next, lane);
    }
    return made;
}

/* The numbers of lanes, of addresses, of sectors, and of lines or passes. Each lane compares its
 * address with those of the lanes before it. */
DEVICE u32 measure_request(const warp_place *p, u64 address, u32 bytes, u32 space) {
    u64 nearest = ~(u64)0; /* the least difference in bits */
    u32 same_bank = 0, passes = 0;
    ROLLED
    for (u32 left = p->lanes; left; left &= left - 1) {
        const u32 lane = __ffs(left) - 1;
        const u64 difference = from_lane(p->lanes, address, lane) ^ address;
        if (lane < p->lane) nearest = min(nearest, difference);
        same_bank |= (u32)(difference / 4 % BANKS == 0) << lane;
    }
    const u32 lines = __popc(__ballot_sync(p->lanes, nearest >= 128)),
              rivals = __popc(same_bank & __ballot_sync(p->lanes, nearest >= 4));
    UNROLLED
    for (u32 bit = BANKS; bit; bit /= 2)
        if (__ballot_sync(p->lanes, rivals >= (passes | bit))) passes |= bit;
    return __popc(p->lanes) << 24 | __popc(__ballot_sync(p->lanes, nearest >= bytes)) << 16 |
           __popc(__ballot_sync(p->lanes, nearest >= 32)) << 8 |
           (space == SPACE_SHARED ? passes : lines);
}

DEVICE u32 find_class(observer_state *s, u32 first, u32 slots, u32 tries, u64 key, bool may_add) {
    const u32 slot = find_slot(s->class_keys + first, 1, slots, tries, key, may_add);
    return slot == NO_SLOT ? NO_SLOT : first + slot;
}

DEVICE void count_request(observer_state *s, const warp_place *p, u64 instruction, u64 address,
                          u32 bytes, u32 flags) {
    const u32 space = flags % (1 << KIND_SHIFT);
    const request_summary summary = summarize(p, address, space);
    u32 site = NO_SLOT, slot = NO_SLOT, number = NO_SLOT;
    if (p->lane == p->leader && (site = find_site(s, instruction, bytes, flags)) != NO_SLOT) {
        raise_to(&s->sites[site].inverted_lowest, ~summary.lowest);
        raise_to(&s->sites[site].highest, summary.highest);
        slot = find_class(s, site * SLOTS_FOR_EACH_SITE, SLOTS_FOR_EACH_SITE, FINE_TRIES,
                          summary.pattern | 1, s->header.request_count < MOST_FINE_CLASSES);
    }
    if (__shfl_sync(p->lanes, slot, p->leader) == NO_SLOT) {
        const u32 sizes = measure_request(p, address, bytes, space);
        if (site != NO_SLOT)
            slot = find_class(s, CLASS_SLOTS - COARSE_SLOTS, COARSE_SLOTS, MOST_TRIES,
                              key_of(site, sizes), true);
    }
    if (slot != NO_SLOT)
        count_one(&s->class_counts[slot % NEW_SLOT]);
    else if (p->lane == p->leader)
        s->header.has_overflowed = 1;
    if (slot >= NEW_SLOT) number = take_number(&s->header.request_count);
    write_request(s, p, number, site, slot % NEW_SLOT, address);
}

DEVICE void list_request(observer_state *s, const warp_place *p, u64 instruction, u64 address,
                         u32 bytes, u32 flags) {
    u32 site = NO_SLOT, number = NO_SLOT;
    if (p->lane == p->leader && (site = find_site(s, instruction, bytes, flags)) != NO_SLOT) {
        const u32 warp = (u32)(p->block - s->header.stretch_first) * p->block_warps + p->warp;
        u32 *turns = &s->turns[warp * s->header.stretch_sites + s->sites[site].rank];
        if (*turns < s->header.stretch_turns && take_number(turns) < s->header.stretch_turns)
            number = take_number(&s->header.request_count);
    }
    write_request(s, p, number, site, 1, address);
}

DEVICE void observe(u32 lanes, u64 state, u64 instruction, u64 address, u32 bytes, u32 flags) {
    observer_state *s = IN_GLOBAL(observer_state, state);
    const u32 thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z),
              shift = s->header.sample_shift;
    const warp_place p = {lanes,
                          thread % RECORDED_LANES,
                          (u32)__ffs(lanes) - 1,
                          thread / RECORDED_LANES,
                          (blockDim.x * blockDim.y * blockDim.z + RECORDED_LANES - 1) /
                              RECORDED_LANES,
                          blockIdx.x + (u64)gridDim.x * (blockIdx.y + (u64)gridDim.y * blockIdx.z)};
    if (s->header.stretch_blocks) {
        if (p.block - s->header.stretch_first < s->header.stretch_blocks)
            list_request(s, &p, instruction, address, bytes, flags);
    } else if (!shift || p.block == sampled_block(p.block >> shift, shift)) {
        count_request(s, &p, instruction, address, bytes, flags);
    }
    /* Lanes that came together must leave together, or the kernel's next request would be split. */
    __syncwarp(lanes);
}

#define ENTRY(result) extern "C" __device__ __noinline__ __attribute__((used)) result

#if !FOR_SANITIZER

ENTRY(void) lanewise_access(u64 state, u64 instruction, u64 address, u32 bytes, u32 flags) {
    observe((u32)(instruction >> 32), state, (u32)instruction, address, bytes, flags);
}

#else

/* The Sanitizer API fixes these signatures and flags. Each returns 0 for success. */
enum { READS = 1, WRITES = 2, PREFETCHES = 8, KIND_READ = 0, KIND_STORE = 1, KIND_ATOMIC = 2 };

DEVICE int observe_if(bool takes_part, observer_state *s, u64 pc, u64 address, u32 bytes, u32 space,
                      u32 does) {
    const u32 all = __activemask(),
              lanes = __ballot_sync(all, takes_part && s && !(does & PREFETCHES));
    const u32 kind = !(does & WRITES) ? KIND_READ : does & READS ? KIND_ATOMIC : KIND_STORE;
    if (takes_part && s && !(does & PREFETCHES))
        observe(lanes, (u64)s, pc, address, bytes, space | kind << KIND_SHIFT);
    __syncwarp(all);
    return 0;
}

ENTRY(int)
lanewise_global(observer_state *s, u64 pc, u64 address, u32 bytes, u32 does, const void *) {
    return observe_if(true, s, pc, address, bytes, SPACE_GLOBAL, does);
}

ENTRY(int)
lanewise_shared(observer_state *s, u64 pc, u64 address, u32 bytes, u32 does, const void *) {
    return observe_if(true, s, pc, (u32)address, bytes, SPACE_SHARED, does);
}

ENTRY(int)
lanewise_local(observer_state *s, u64 pc, u64 address, u32 bytes, u32 does, const void *) {
    return observe_if(true, s, pc, (u32)address, bytes, SPACE_LOCAL, does);
}

/* A copy that only fills with zeros has no source. */
ENTRY(int) lanewise_copy(observer_state *s, u64 pc, u64 from, u32 to, u32 bytes) {
    observe_if(from != 0, s, pc, from, bytes, SPACE_GLOBAL, READS);
    return observe_if(true, s, pc, to, bytes, SPACE_SHARED, WRITES);
}

/* Eight lanes give the rows of each matrix. */
ENTRY(int)
lanewise_matrix(observer_state *s, u64 pc, u32 address, u32 bytes, u32 does, u32 matrices,
                const void *) {
    const u32 thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    return observe_if(thread % RECORDED_LANES < 8 * matrices, s, pc, address, bytes, SPACE_SHARED,
                      does);
}

ENTRY(int) lanewise_barrier(observer_state *s, u64 pc, u32, u32, u32) {
    return observe_if(true, s, pc, 0, 0, SPACE_GLOBAL, READS);
}

/* For instructions that move whole tiles, or reach another block. The counts leave those out. */
ENTRY(int) lanewise_unseen(observer_state *s) {
    if (s) s->header.has_unseen_accesses = 1;
    return 0;
}

#endif
