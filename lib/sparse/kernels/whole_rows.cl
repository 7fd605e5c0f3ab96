/* A team of threads sums each piece in registers, in an order that is the same on every run.
 *
 * The grid's second axis takes x in slices of its width. Those run one after another, so that the
 * cache holds more of x's rows. */

DEVICE void tally_piece(PRODUCT_PARAMETERS, team_member member, u32 vector, tally *tallies) {
    const row_piece piece = member.piece;
    const GLOBAL cell_vector *x = X_VECTORS + vector;
    bool met_bad_index = false;
    ROLLED
    for (u32 at = member.level; at < piece.length; at += PIECE_BATCH * DEPTH) {
        loaded_entry entries[PIECE_BATCH];
        cell_vector rows[PIECE_BATCH];
        UNROLLED
        for (u32 k = 0; k < PIECE_BATCH; k++)
            entries[k] = load_entry(PRODUCT, piece.first + min(at + k * DEPTH, piece.length - 1));
        UNROLLED
        for (u32 k = 0; k < PIECE_BATCH; k++) {
            const bool is_bad = BAGS && entries[k].column == NO_KEY;
            const cell_vector zeros = {{0}};
            met_bad_index |= is_bad;
            rows[k] = zeros;
            if (!is_bad) rows[k] = x[(u64)entries[k].column * ROW_VECTORS];
        }
        /* A choice in place of a branch keeps the compiler from putting off the loads. */
        UNROLLED
        for (u32 k = 0; k < PIECE_BATCH; k++) {
            const u32 place = at + k * DEPTH;
            UNROLLED
            for (u32 c = 0; c < CELLS; c++) {
                const sum term = term_of(rows[k].item[c], entries[k].value);
                const tally more = merged(tallies[c], tally_of(term, piece.first + place));
                tallies[c] = k == 0 || place < piece.length ? more : tallies[c];
            }
        }
    }
    if (met_bad_index)
        report_bad_index(call, errors, indices, piece.first, 1, piece.first + piece.length);
}

DEVICE tally tally_of_lane(warp_handle warp, tally own, u32 lane) {
    own.total = shuffle_any(warp, sum, own.total, lane);
#if WINNERS
    own.winner = lane_shuffle(warp, own.winner, lane);
#endif
    return own;
}

DEVICE void sum_piece(warp_handle warp, PRODUCT_PARAMETERS, team_member member) {
    const u32 vector = (u32)get_group_id(1) * ACROSS + member.vector;
    tally tallies[CELLS];
    UNROLLED
    for (u32 c = 0; c < CELLS; c++)
        tallies[c] = empty_tally();
    if (vector < ROW_VECTORS) tally_piece(PRODUCT, member, vector, tallies);
#if DEEP
    for (u32 distance = ACROSS; distance < TEAM; distance *= 2) {
        UNROLLED
        for (u32 c = 0; c < CELLS; c++)
            tallies[c] = merged(tallies[c], tally_of_lane(warp, tallies[c], lane_id() ^ distance));
    }
#endif
    if (member.has_piece && member.level == 0 && vector < ROW_VECTORS)
        store_slot(PRODUCT, member.piece.slot, vector, tallies, member.piece.length);
}

/* Finding a short piece takes as long as summing it, so a team then takes several in turn, and the
 * next one is on its way meanwhile. */
KERNEL_OF(STREAM_THREADS, ROWS_RESIDENT) sum_rows(PRODUCT_PARAMETERS SCRATCH_PARAMETER) {
    DECLARE_WARP(warp);
    FOR_EACH_MEMBER(number) {
        team_member next = member_of(PRODUCT, number, 0);
        ROLLED
        for (u32 turn = 1; turn <= TURNS; turn++) {
            const team_member member = next;
            if (turn < TURNS) next = member_of(PRODUCT, number, turn);
            sum_piece(warp, PRODUCT, member);
        }
    }
}
