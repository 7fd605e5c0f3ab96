/* Attention's gradients, in one pass over the transpose. Here the table is g, the result's
 * gradient, and a slot is one of the forward call's columns. With w for an entry's weight:
 *
 *   of x[c]             the sum, over column c, of w * g[r]
 *   of column_scores[c] the sum, over column c, of w * slope * (g[r] . x[c] - g[r] . result[r])
 *   of row_scores[r]    g[r] . derivatives[r]
 *
 * Each thread has a share of the second, for its own vector. A last kernel sums those. */

/* What an entry needs of its row and head, in one sector. */
typedef struct __attribute__((aligned(16))) {
    real score, top, scale;
    real dot; /* of g and the result */
} row_summary;

#define SUMMARIES ARRAY_AT(row_summary, workspace, product.attention.summaries_at)
#define SHARES ARRAY_AT(real, workspace, product.attention.shares_at)

/* ---- The kernels before and after. Neighbouring lanes take one head of one row. ---- */

#define HEAD_LANES ((u64)1 << product.attention.head_lane_bits)
/* Whole warps make each turn, since they then sum across their lanes. */
#define FOR_EACH_HEAD_LANE(i, heads) \
    FOR_EACH_ELEMENT(i, ((heads) * HEAD_LANES + LANES - 1) / LANES * LANES)
#define FOR_EACH_OWN_VECTOR(place, i, heads)                                  \
    for (u64 place = (i) / HEAD_LANES * HEAD_VECTORS + (u32)(i) % HEAD_LANES; \
         place < min((i) / HEAD_LANES + 1, heads) * HEAD_VECTORS; place += HEAD_LANES)

DEVICE real sum_over_head(warp_handle warp, PRODUCT_PARAMETERS, real own) {
    for (u32 distance = 1; distance < HEAD_LANES; distance *= 2)
        own += real_of(shuffle_any(warp, sum, bits_of(own), lane_id() ^ distance));
    return own;
}

KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT) summarise_rows(PRODUCT_PARAMETERS SCRATCH_PARAMETER) {
    DECLARE_WARP(warp);
    const u64 heads = call.table_length * HEADS;
    FOR_EACH_HEAD_LANE(i, heads) {
        real with_result = 0, with_derivatives = 0;
        FOR_EACH_OWN_VECTOR(place, i, heads) {
            const cell_vector g = X_VECTORS[place];
            with_result += dot_of(g, IN_ARRAY(cell_vector, RESULT)[place]);
            with_derivatives += dot_of(g, IN_ARRAY(cell_vector, DERIVATIVES)[place]);
        }
        with_result = sum_over_head(warp, PRODUCT, with_result);
        with_derivatives = sum_over_head(warp, PRODUCT, with_derivatives);
        const u64 head = i / HEAD_LANES;
        if (head >= heads || i % HEAD_LANES) continue;
        const GLOBAL real *pair = IN_ARRAY(real, NORMALISERS) + 2 * head;
        const row_summary summary = {IN_ARRAY(real, ROW_SCORES)[head], pair[0], pair[1],
                                     with_result};
        SUMMARIES[head] = summary;
        IN_ARRAY(real, OF_ROW_SCORES)[head] = with_derivatives;
    }
}

KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT) sum_shares(PRODUCT_PARAMETERS SCRATCH_PARAMETER) {
    DECLARE_WARP(warp);
    const u64 heads = (u64)product.layout.rows * HEADS;
    FOR_EACH_HEAD_LANE(i, heads) {
        real total = 0;
        FOR_EACH_OWN_VECTOR(place, i, heads) total += SHARES[place];
        total = sum_over_head(warp, PRODUCT, total);
        if (i / HEAD_LANES < heads && i % HEAD_LANES == 0)
            IN_ARRAY(real, OF_COLUMN_SCORES)[i / HEAD_LANES] = total;
    }
}

/* ---- The pass over the entries ---- */

typedef struct {
    real total;
    real share; /* of its whole vector */
} tally;

DEVICE tally empty_tally(void) {
    const tally empty = {0, 0};
    return empty;
}

DEVICE tally merged(tally a, tally b) {
    const tally both = {a.total + b.total, a.share + b.share};
    return both;
}

DEVICE void store_tally(PRODUCT_PARAMETERS, u64 element, tally all, u32 length) {
    ARRAY_AT(cell, out, product.out_at)[element] = narrow(bits_of(all.total));
    if (element % CELLS == 0) SHARES[element / CELLS] = all.share;
}

/* Adds to `totals`, and returns the vector's share. */
DEVICE real tally_segment(PRODUCT_PARAMETERS, row_segment segment, u32 vector, real *totals) {
    const u32 head = vector / HEAD_VECTORS,
              column = row_of_slot(product.layout, order, segment.slot);
    const real own = IN_ARRAY(real, COLUMN_SCORES)[(u64)column * HEADS + head];
    const cell_vector x = IN_ARRAY(cell_vector, FEATURES)[(u64)column * ROW_VECTORS + vector];
    const bool is_first = vector % HEAD_VECTORS == 0;
    real share = 0;
    ROLLED
    for (u32 at = 0; at < segment.length; at += SEGMENT_BATCH) {
        u32 rows[SEGMENT_BATCH];
        cell_vector g[SEGMENT_BATCH];
        row_summary summaries[SEGMENT_BATCH];
        load_rows(PRODUCT, segment, at, vector, rows, g);
        UNROLLED
        for (u32 k = 0; k < SEGMENT_BATCH; k++)
            summaries[k] = SUMMARIES[(u64)rows[k] * HEADS + head];
        UNROLLED
        for (u32 k = 0; k < SEGMENT_BATCH; k++) {
            const row_summary row = summaries[k];
            const real both = row.score + own, slope = slope_at(PRODUCT, both);
            const real weight = exp(score_of(both, slope) - row.top) * row.scale;
            const bool takes_dot = is_first && at + k < segment.length;
            share += weight * slope * (dot_of(g[k], x) - (takes_dot ? row.dot : 0));
            UNROLLED
            for (u32 c = 0; c < CELLS; c++)
                totals[c] += weight * real_in(g[k], c);
        }
    }
    return share;
}

KERNEL_OF(STREAM_THREADS, ROWS_RESIDENT) attend_backward(PRODUCT_PARAMETERS SCRATCH_PARAMETER) {
    admit_next_kernel();
    FOR_EACH_MEMBER(number) {
        const team_member member = member_of(PRODUCT, number, 0);
        const u32 slot = member.segment.slot, vector = vector_of(PRODUCT, member);
        if (!member.has_segment || vector >= ROW_VECTORS) continue;
        real totals[CELLS] = {0};
        const real share = tally_segment(PRODUCT, member.segment, vector, totals);
        cell_vector results;
        UNROLLED
        for (u32 c = 0; c < CELLS; c++) {
            const tally own = {totals[c], share};
            if (slot >= product.layout.rows)
                PART_TALLIES[part_cell(PRODUCT, slot, vector) + c] = own;
            results.item[c] = narrow(bits_of(totals[c]));
        }
        if (slot >= product.layout.rows) continue;
        const u64 place = (u64)slot * ROW_VECTORS + vector;
        store_cells_once(ARRAY_AT(cell_vector, out, product.out_at) + place, results);
        SHARES[place] = share;
    }
}
