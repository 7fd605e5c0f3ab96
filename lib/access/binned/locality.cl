/* Starts a piece: resets its counters, and samples a few stretches of its indices to tell whether
 * the caches would serve them faster than binning does. */

#define CONTROL ((GLOBAL binned_control *)workspace)

/* For each window, the sum over all tiles of where its run starts. Two counts follow. */
#define TOTALS ((GLOBAL u32 *)(order + binned.totals_at))

DEVICE bool voted_direct(const binned_arguments binned, BUFFER workspace) {
    if (!binned.is_sampled) return false;
    u32 votes = 0;
    UNROLLED
    for (u32 stretch = 0; stretch < SAMPLE_STRETCHES; stretch++)
        votes += CONTROL->votes_for_direct[stretch];
    return votes >= binned.votes_needed;
}

/* The host queues both ways, so that it never waits for the vote. One of them returns at once. */
#define GOES_DIRECT voted_direct(binned, workspace)

DEVICE void reset_control(BUFFER workspace) {
    if (get_global_id(0) != 0) return;
    for (u32 queue = 0; queue < QUEUES; queue++)
        CONTROL->claimed[queue] = 0;
    CONTROL->lowest_scale = ~0U, CONTROL->highest_scale = 0;
}

#if PLANNED
/* Starts a call whose order a plan holds. */
KERNEL_OF(STREAM_THREADS, 1) begin_planned(BINNED_PARAMETERS, BUFFER workspace SCRATCH_PARAMETER) {
    await_last_kernel();
    reset_control(workspace);
}
#endif

#if GATHERS
#define SAMPLE_UNIT (128 / (CELL_BYTES * ROW_CELLS)) /* a gather gains from any hit in a line */
#else
#define SAMPLE_UNIT 1 /* a scatter loses where updates queue for one cell */
#endif

#define SEEN_ONCE (HEADER_FREE + 0)
#define SEEN_TWICE (HEADER_FREE + 1)
#define SEEN_THRICE (HEADER_FREE + 2)
#define SEEN_OFTEN (HEADER_FREE + 3)
#define NEAR_PREVIOUS (HEADER_FREE + 4)
#define BESIDE_PREVIOUS (HEADER_FREE + 5)
#define FAR_FROM_PREVIOUS (HEADER_FREE + 6)
#define CHANGING_BITS (HEADER_FREE + 7) /* in which a key differs from the piece's first */
#define OFTEN 16
/* Zipf's law gives a stretch about ten lines that are seen often, and padding gives it one. Under
 * that law L1 serves most reads, and ordered tiles would take its room. */
#define HOT_LINES 4
#define NEAR_CELLS 64
#define SECTOR_CELLS (32 / (IN_PLACE ? CELL_BYTES * ROW_CELLS : SUM_BYTES))
#define SEEN_BITS 12 /* the rest of a slot tells its unit from others */

/* Returns how often the unit has now been seen. */
DEVICE u32 count_sighting(LOCAL u32 *slots, u64 unit) {
    u64 hash = hash64(unit);
    u32 tag = (u32)(hash >> 32) << SEEN_BITS;
    for (u32 slot = (u32)hash % SEEN_SLOTS;; slot = (slot + 1) % SEEN_SLOTS) {
        u32 old = atomic_cmpxchg(&slots[slot], 0U, tag + 1);
        if (old == 0) return 1;
        if (old >> SEEN_BITS == tag >> SEEN_BITS) return atomic_add(&slots[slot], 1U) + 1 - tag;
    }
}

DEVICE table_key distance_between(table_key a, table_key b) {
    return max(a, b) - min(a, b);
}

/* `advance` is how far apart the stretch's ends are in the table. */
DEVICE bool stretch_suits_direct(const call_arguments call, const binned_arguments binned,
                                 const LOCAL u32 *header, u64 advance) {
    if (ORDERED_TILES)
        return header[SEEN_OFTEN] >= HOT_LINES || header[NEAR_PREVIOUS] > STRETCH_LENGTH / 2;
    i32 thrice = header[SEEN_THRICE], exactly_twice = header[SEEN_TWICE] - thrice;
    u32 exactly_once = header[SEEN_ONCE] - header[SEEN_TWICE];
    /* s draws from n equally likely units give s^2 / 2n pairs. A skewed law gives pairs too, with
     * a long tail that misses, but it gives triples in proportion. */
    bool few_units =
        exactly_twice - 2 * thrice > (i32)(STRETCH_LENGTH * STRETCH_LENGTH / 2 / binned.few_units);
    if (GATHERS) return few_units || STRETCH_LENGTH - exactly_once > binned.many_repeats;
    if (header[SEEN_OFTEN]) return false;
    /* Keys with the same low bits, as from a power-of-two stride, can name only a few cells. */
    const u32 changing = header[CHANGING_BITS];
    const u64 spacing = changing & -changing;
    const bool on_few_lines = spacing > 1 && call.table_length / spacing <= binned.cached_lines;
    /* Steps of over a sector suit the direct kernel only if it sweeps the table few times. */
    const bool sweeps_slowly =
        advance / STRETCH_LENGTH <= SECTOR_CELLS / 2 + 2 * call.table_length / call.count;
    const bool coalesced =
        header[sweeps_slowly ? NEAR_PREVIOUS : BESIDE_PREVIOUS] > STRETCH_LENGTH / 2;
    /* With a few cells in use in each window, a block's threads would keep colliding. */
    return coalesced || on_few_lines ||
           (few_units && header[FAR_FROM_PREVIOUS] > STRETCH_LENGTH / 2);
}

KERNEL_OF(THREADS, 1)
sample_locality(BINNED_PARAMETERS, BUFFER indices, BUFFER workspace,
                BUFFER order SCRATCH_PARAMETER) {
#if !ORDERED_TILES
    for (u32 i = (u32)get_global_id(0); i <= binned.windows; i += (u32)get_global_size(0))
        TOTALS[i] = 0;
#endif
    reset_control(workspace);
    if (EXACT || !binned.is_sampled) return;

    LOCAL u32 *slots = (LOCAL u32 *)SPACE;
    for (u32 i = thread_id(); i < SEEN_SLOTS; i += THREADS)
        slots[i] = 0;
    for (u32 i = thread_id(); i < HEADER_WARP_SUMS; i += THREADS)
        HEADER[i] = 0;
    sync_block();

    /* One stretch in each equal part, at a place that no period of the indices can line up with. */
    const u32 stretch = (u32)get_group_id(0), length = (u32)min(call.count, (u64)STRETCH_LENGTH);
    const u64 part = (call.count - length) / SAMPLE_STRETCHES;
    const u64 first = stretch * part + mul_hi(hash64(stretch), part);
    const table_key first_key = key_at(call, indices, 0);
    u32 near = 0, beside = 0, far = 0, once = 0, changing = 0;
    for (u32 i = thread_id(); i < length; i += THREADS) {
        const table_key key = key_at(call, indices, first + i);
        const table_key previous = key_at(call, indices, first + max(i, 1U) - 1);
        const table_key distance = distance_between(key, previous);
        near += distance < NEAR_CELLS, beside += distance < SECTOR_CELLS;
        changing |= (u32)(key ^ first_key);
        far += distance > binned.window_length;
        if (key / SAMPLE_UNIT == previous / SAMPLE_UNIT) continue;
        u32 seen = count_sighting(slots, key / SAMPLE_UNIT);
        once += seen == 1;
        if (seen == 2 || seen == 3) atomic_add(&HEADER[SEEN_ONCE + seen - 1], 1U);
        if (seen == OFTEN) atomic_add(&HEADER[SEEN_OFTEN], 1U);
    }
    atomic_add(&HEADER[SEEN_ONCE], once);
    atomic_add(&HEADER[NEAR_PREVIOUS], near);
    atomic_add(&HEADER[BESIDE_PREVIOUS], beside);
    atomic_add(&HEADER[FAR_FROM_PREVIOUS], far);
    atomic_or(&HEADER[CHANGING_BITS], changing);
    sync_block();
    if (thread_id() != 0) return;
    const u64 advance =
        distance_between(key_at(call, indices, first), key_at(call, indices, first + length - 1));
    CONTROL->votes_for_direct[stretch] = stretch_suits_direct(call, binned, HEADER, advance);
}
