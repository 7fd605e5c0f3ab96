/* An array of sums in shared memory, which a block's threads combine values into.
 * exact/shared_sums.cl has the same calls for exact sums. */

#define NO_SLOT (~0U)

typedef struct {
    LOCAL sum *sums;
    /* A collision is a sign of a hot slot. The thread keeps that slot's values to itself, until its
     * next collision at another. */
    u32 held_slot;
    sum held;
} shared_sums;

DEVICE shared_sums shared_sums_in(LOCAL u8 *space) {
    shared_sums made = {(LOCAL sum *)space, NO_SLOT, IDENTITY};
    return made;
}

/* By all of a block's THREADS. Call sync_block before the sums are used. */
DEVICE void clear_shared_sums(shared_sums *s, u32 slots) {
    const sum identity = IDENTITY;
    const u32 high = (u32)((u64)identity >> (8 * SUM_BYTES - 32));
    const uint4 vector = make_uint4((u32)identity, high, (u32)identity, high);
    for (u32 v = thread_id(); v < (slots * SUM_BYTES + 15) / 16; v += THREADS)
        ((LOCAL uint4 *)s->sums)[v] = vector;
    s->held_slot = NO_SLOT;
}

#if SERIAL_BLOCKS || defined(shared_atomic)

DEVICE void accumulate(shared_sums *s, const u32 *slots, sum *values, const u32 count) {
    UNROLLED
    for (u32 k = 0; k < count; k++) {
        if (slots[k] == NO_SLOT) continue;
#if SERIAL_BLOCKS
        s->sums[slots[k]] = combine(s->sums[slots[k]], values[k]);
#else
        shared_atomic(&s->sums[slots[k]], values[k]);
#endif
    }
}

DEVICE void finish_accumulating(shared_sums *s) {}

#else

/* Each thread calls it after its last accumulate. */
DEVICE void finish_accumulating(shared_sums *s) {
    if (s->held_slot == NO_SLOT) return;
    /* The phases repeat the five bits of the lane's number, so any two lanes differ within five
     * turns. */
    const u32 phases = thread_id() % 32 * 0x2108421U;
    COMBINE_BY_EXCHANGE(&s->sums[s->held_slot], s->held, phases)
}

/* Takes `count` slots, some perhaps NO_SLOT, and overwrites `values`. */
DEVICE void accumulate(shared_sums *s, const u32 *slots, sum *values, const u32 count) {
    bool collided = false;
    UNROLLED
    for (u32 k = 0; k < count; k++) {
        sum displaced = IDENTITY;
        if (slots[k] == s->held_slot)
            s->held = combine(s->held, values[k]);
        else if (slots[k] != NO_SLOT)
            displaced = EXCHANGE_ONCE(&s->sums[slots[k]], values[k]);
        values[k] = displaced;
    }
    UNROLLED
    for (u32 k = 0; k < count; k++)
        collided |= values[k] != IDENTITY;
    while (collided) {
        /* One collision at a time, whichever it is, so that the lanes' loops run together. */
        u32 slot = NO_SLOT;
        sum total = IDENTITY;
        collided = false;
        UNROLLED
        for (u32 k = 0; k < count; k++) {
            if (values[k] == IDENTITY) continue;
            if (slot == NO_SLOT) slot = slots[k];
            if (slots[k] == slot)
                total = combine(total, values[k]), values[k] = IDENTITY;
            else
                collided = true;
        }
        finish_accumulating(s);
        s->held_slot = slot, s->held = total;
    }
}

#endif

DEVICE bool was_reached(const shared_sums *s, u32 slot) {
    return s->sums[slot] != IDENTITY;
}

DEVICE void pass_to_partial(const shared_sums *s, u32 slot, partial_sums partials, u64 i) {
    add_to_partial(partials, i, s->sums[slot]);
}

#if !BY_POSITION
DEVICE cell updated_from(const shared_sums *s, u32 slot, cell old) {
    return updated(old, s->sums[slot]);
}
#endif
