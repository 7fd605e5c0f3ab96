/* What the hardware offers past the language, for both dialects: work across the lanes of a warp,
 * a cycle counter and loads by a named path. */

#define sync_block() barrier(CLK_LOCAL_MEM_FENCE)

/* ---- Lanes. Every lane of the warp must make each call. ----
 *
 * A kernel starts with DECLARE_WARP(warp) and hands `warp` to the calls. The host defines LANES:
 * 32, or 1 where there are no such instructions. Tests define EMULATED_WARP, where a block of 32
 * stands in for a warp. */
#if LANES > 1

typedef int warp_handle;
#define DECLARE_WARP(warp) const warp_handle warp = 0

DEVICE u32 lane_shuffle(warp_handle warp, u32 value, u32 from) {
    u32 result;
    __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, -1;"
                     : "=r"(result)
                     : "r"(value), "r"(from));
    return result;
}

DEVICE u32 lane_ballot(warp_handle warp, bool vote) {
    u32 result;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                     : "=r"(result)
                     : "r"((u32)vote));
    return result;
}

/* The lanes that hold the same value as this one. */
DEVICE u32 lane_match(warp_handle warp, u32 value) {
    u32 result;
    __asm__ volatile("match.any.sync.b32 %0, %1, -1;" : "=r"(result) : "r"(value));
    return result;
}

/* The same for a value of a few bits, where one vote for each is quicker. */
DEVICE u32 lane_match_bits(warp_handle warp, u32 value, const u32 bits) {
    u32 same = ~0U;
    UNROLLED
    for (u32 bit = 0; bit < bits; bit++) {
        const bool is_set = value & 1U << bit;
        const u32 votes = lane_ballot(warp, is_set);
        same &= is_set ? votes : ~votes;
    }
    return same;
}

#elif defined(EMULATED_WARP)

/* PoCL's compile time is exponential in the barriers that lie under conditions. */
#undef UNROLLED
#define UNROLLED ROLLED

#undef LANES
#define LANES 32
typedef LOCAL u32 *warp_handle;
#define DECLARE_WARP(warp) LOCAL u32 warp[LANES]

DEVICE u32 lane_shuffle(warp_handle warp, u32 value, u32 from) {
    sync_block();
    warp[get_local_id(0)] = value;
    sync_block();
    return warp[from % LANES];
}

DEVICE u32 lane_ballot(warp_handle warp, bool vote) {
    u32 votes = 0;
    lane_shuffle(warp, vote, 0);
    for (u32 lane = 0; lane < LANES; lane++)
        votes |= warp[lane] << lane;
    return votes;
}

DEVICE u32 lane_match(warp_handle warp, u32 value) {
    u32 same = 0;
    lane_shuffle(warp, value, 0);
    for (u32 lane = 0; lane < LANES; lane++)
        same |= (u32)(warp[lane] == value) << lane;
    return same;
}
#define lane_match_bits(warp, value, bits) lane_match(warp, value)

#else

typedef int warp_handle;
#define DECLARE_WARP(warp) const warp_handle warp = 0
#define lane_shuffle(warp, value, from) (value)
#define lane_ballot(warp, vote) ((u32)(bool)(vote))
#define lane_match(warp, value) 1U
#define lane_match_bits(warp, value, bits) 1U

#endif

/* Brings together lanes that a loop has parted, so that their next loads coalesce. */
DEVICE void lane_converge(void) {
#if PTX_LEVEL >= 70
    __asm__ volatile("bar.warp.sync -1;");
#endif
}

DEVICE u32 lane_id(void) {
    return (u32)get_local_id(0) % LANES;
}

/* The sum over this lane and those below it. */
DEVICE u32 lane_running_sum(warp_handle warp, u32 value) {
    UNROLLED
    for (u32 distance = 1; distance < LANES; distance *= 2) {
        u32 below = lane_shuffle(warp, value, lane_id() - distance);
        if (lane_id() >= distance) value += below;
    }
    return value;
}

DEVICE u32 lane_or(warp_handle warp, u32 bits) {
#if PTX_LEVEL >= 80
    __asm__ volatile("redux.sync.or.b32 %0, %0, -1;" : "+r"(bits));
#else
    UNROLLED
    for (u32 distance = 1; distance < LANES; distance *= 2)
        bits |= lane_shuffle(warp, bits, lane_id() ^ distance);
#endif
    return bits;
}

/* ---- The hardware's own float addition in global memory. On 32 bits it flushes subnormals. ----
 */
#if PTX_LEVEL >= 60
#define HAS_FLOAT_ATOMICS
DEVICE void add_float_flushing(GLOBAL u32 *cell, float value) {
    __asm__ volatile("red.global.add.f32 [%0], %1;" ::"l"(cell), "f"(value) : "memory");
}
DEVICE void add_double(GLOBAL u64 *cell, double value) {
    __asm__ volatile("red.global.add.f64 [%0], %1;" ::"l"(cell), "d"(value) : "memory");
}
#endif

/* Starts bringing a line into the last cache. */
#if PTX_LEVEL
#define prefetch_line(pointer) __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(pointer))
#else
#define prefetch_line(pointer)
#endif

/* ---- Time. `after` is a value that must have arrived before the clock is read. ---- */
DEVICE u32 cycles_after(u32 after) {
    u32 now = 0;
#if PTX_LEVEL
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0xfffffffe; @p mov.u32 %0, %%clock; }"
                     : "+r"(now)
                     : "r"(after)
                     : "memory");
#endif
    return now;
}

/* ---- Loads by path. Where a path does not exist, it is the plain load. ---- */
#if PTX_LEVEL >= 35
#define DEFINE_LOAD(name, instruction)                                               \
    DEVICE u32 name(const GLOBAL u32 *pointer) {                                     \
        u32 value;                                                                   \
        __asm__ volatile(instruction ".u32 %0, [%1];" : "=r"(value) : "l"(pointer)); \
        return value;                                                                \
    }
#else
#define DEFINE_LOAD(name, instruction)           \
    DEVICE u32 name(const GLOBAL u32 *pointer) { \
        return *pointer;                         \
    }
#endif

DEFINE_LOAD(load_global, "ld.global.ca")
DEFINE_LOAD(load_readonly, "ld.global.nc")
DEFINE_LOAD(load_l2, "ld.global.cg")

DEVICE u32 load_volatile(const GLOBAL u32 *pointer) {
    return *(const volatile GLOBAL u32 *)pointer;
}

#if PTX_LEVEL >= 35
#define DEFINE_VECTOR_LOAD(name, instruction)                          \
    DEVICE uint4 name(const GLOBAL uint4 *pointer) {                   \
        u32 x, y, z, w;                                                \
        __asm__ volatile(instruction ".v4.u32 {%0, %1, %2, %3}, [%4];" \
                         : "=r"(x), "=r"(y), "=r"(z), "=r"(w)          \
                         : "l"(pointer));                              \
        return make_uint4(x, y, z, w);                                 \
    }
#else
#define DEFINE_VECTOR_LOAD(name, instruction)        \
    DEVICE uint4 name(const GLOBAL uint4 *pointer) { \
        return *pointer;                             \
    }
#endif

DEFINE_VECTOR_LOAD(load_global_16_bytes, "ld.global.ca")
DEFINE_VECTOR_LOAD(load_readonly_16_bytes, "ld.global.nc")
DEFINE_VECTOR_LOAD(load_l2_16_bytes, "ld.global.cg")
