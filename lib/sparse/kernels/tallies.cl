/* The tallies of a sum, a mean, a minimum or a maximum. */

typedef struct {
    sum total;
#if WINNERS
    u32 winner; /* its entry. A row's entries lie in the order of their positions */
#endif
} tally;

DEVICE tally tally_of(sum total, u32 entry) {
    tally made;
    made.total = total;
#if WINNERS
    made.winner = entry;
#endif
    return made;
}

#define empty_tally() tally_of(IDENTITY, NO_POSITION)

DEVICE tally merged(tally a, tally b) {
    const sum total = combine(a.total, b.total);
#if WINNERS
    a.winner =
        min(a.total == total ? a.winner : NO_POSITION, b.total == total ? b.winner : NO_POSITION);
#endif
    a.total = total;
    return a;
}

/* A total that is still IDENTITY comes from a row with no entries, or from a sum of -0.0. Both give
 * 0. */
DEVICE cell result_of(tally all, u32 length) {
    const sum total = decode(all.total);
    return all.total == IDENTITY ? 0
                                 : narrow(MEAN ? bits_of(real_of(total) / (real)length) : total);
}

DEVICE void store_winner(PRODUCT_PARAMETERS, u64 element, tally all) {
#if WINNERS
    ARRAY_AT(i64, winners, product.winners_at)
    [element] = all.winner == NO_POSITION ? -1 : (i64)position_of(PRODUCT, all.winner);
#endif
}

DEVICE void store_tally(PRODUCT_PARAMETERS, u64 element, tally all, u32 length) {
    ARRAY_AT(cell, out, product.out_at)[element] = result_of(all, length);
    store_winner(PRODUCT, element, all);
}

/* Takes CELLS tallies. A row's become its result, and a part's wait for join_hubs. */
DEVICE void store_slot(PRODUCT_PARAMETERS, u32 slot, u32 vector, const tally *tallies, u32 length) {
    if (slot >= product.layout.rows) {
        UNROLLED
        for (u32 c = 0; c < CELLS; c++)
            PART_TALLIES[part_cell(PRODUCT, slot, vector) + c] = tallies[c];
        return;
    }
    const u64 place = (u64)slot * ROW_VECTORS + vector;
    cell_vector results;
    UNROLLED
    for (u32 c = 0; c < CELLS; c++) {
        results.item[c] = result_of(tallies[c], length);
        store_winner(PRODUCT, place * CELLS + c, tallies[c]);
    }
    store_cells_once(ARRAY_AT(cell_vector, out, product.out_at) + place, results);
}
