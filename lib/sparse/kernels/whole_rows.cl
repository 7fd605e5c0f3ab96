/* A team of threads sums each segment in registers, in an order that is the same on every run. */

DEVICE void tally_segment(PRODUCT_PARAMETERS, team_member member, u32 vector, tally *tallies) {
    const row_segment segment = member.segment;
    const GLOBAL cell_vector *x = X_VECTORS + vector;
    bool met_bad_index = false;
    ROLLED
    for (u32 at = member.level; at < segment.length; at += SEGMENT_BATCH * DEPTH) {
        loaded_entry entries[SEGMENT_BATCH];
        cell_vector rows[SEGMENT_BATCH];
        UNROLLED
        for (u32 k = 0; k < SEGMENT_BATCH; k++)
            entries[k] =
                load_entry(PRODUCT, segment.first + min(at + k * DEPTH, segment.length - 1));
        UNROLLED
        for (u32 k = 0; k < SEGMENT_BATCH; k++) {
            const bool is_bad = BAGS && entries[k].column == NO_KEY;
            const cell_vector zeros = {{0}};
            met_bad_index |= is_bad;
            rows[k] = zeros;
            if (!is_bad) rows[k] = x[(u64)entries[k].column * ROW_VECTORS];
        }
        /* With a branch here, the compiler would delay each load until it is needed. */
        UNROLLED
        for (u32 k = 0; k < SEGMENT_BATCH; k++) {
            const u32 place = at + k * DEPTH;
            UNROLLED
            for (u32 c = 0; c < CELLS; c++) {
                const sum term = term_of(rows[k].item[c], entries[k].value);
                const tally more = merged(tallies[c], tally_of(term, segment.first + place));
                tallies[c] = k == 0 || place < segment.length ? more : tallies[c];
            }
        }
    }
    if (met_bad_index)
        report_bad_index(call, errors, indices, segment.first, 1, segment.first + segment.length);
}

DEVICE tally tally_of_lane(warp_handle warp, tally own, u32 lane) {
    own.total = shuffle_any(warp, sum, own.total, lane);
#if WINNERS
    own.winner = lane_shuffle(warp, own.winner, lane);
#endif
    return own;
}

DEVICE void sum_segment(warp_handle warp, PRODUCT_PARAMETERS, team_member member) {
    const u32 vector = vector_of(PRODUCT, member);
    tally tallies[CELLS];
    UNROLLED
    for (u32 c = 0; c < CELLS; c++)
        tallies[c] = empty_tally();
    if (vector < ROW_VECTORS) tally_segment(PRODUCT, member, vector, tallies);
#if DEEP
    for (u32 distance = ACROSS; distance < TEAM; distance *= 2) {
        UNROLLED
        for (u32 c = 0; c < CELLS; c++)
            tallies[c] = merged(tallies[c], tally_of_lane(warp, tallies[c], lane_id() ^ distance));
    }
#endif
    if (member.has_segment && member.level == 0 && vector < ROW_VECTORS)
        store_slot(PRODUCT, member.segment.slot, vector, tallies, member.segment.length);
}

/* Finding a short segment takes as long as summing it, so a team then takes several in turn, and
 * the next one is on its way meanwhile. */
KERNEL_OF(STREAM_THREADS, ROWS_RESIDENT) sum_rows(PRODUCT_PARAMETERS SCRATCH_PARAMETER) {
    DECLARE_WARP(warp);
    admit_next_kernel();
    FOR_EACH_MEMBER(number) {
        team_member next = member_of(PRODUCT, number, 0);
        ROLLED
        for (u32 turn = 1; turn <= TURNS; turn++) {
            const team_member member = next;
            if (turn < TURNS) next = member_of(PRODUCT, number, turn);
            sum_segment(warp, PRODUCT, member);
        }
    }
}
