/* Attention in one pass over the entries.
 *
 * Each weight is exp(score - top), where `top` is the highest score so far. When that rises, the
 * sums so far are scaled down (Milakov and Gimelshein, "Online normalizer calculation for
 * softmax").
 *
 * The sloped sums also weigh each entry by its score's slope. They give the result's derivative by
 * the row's own score, which spares the gradients a second pass over the entries. */

/* It is finite, so that a masked score less this is still minus infinity. */
#define LOWEST_SCORE real_of((INFINITE_BITS - 1) | SIGN_BIT)

typedef struct {
    real top, weight, sloped_weight;
    real total, sloped_total;
} tally;

DEVICE tally empty_tally(void) {
    const tally empty = {LOWEST_SCORE, 0, 0, 0, 0};
    return empty;
}

DEVICE tally merged(tally a, tally b) {
    const real top = fmax(a.top, b.top), of_a = exp(a.top - top), of_b = exp(b.top - top);
    const tally both = {
        top, of_a * a.weight + of_b * b.weight, of_a * a.sloped_weight + of_b * b.sloped_weight,
        of_a * a.total + of_b * b.total, of_a * a.sloped_total + of_b * b.sloped_total};
    return both;
}

DEVICE real scale_of(tally all) {
    return all.weight == 0 ? 0 : 1 / all.weight;
}

DEVICE cell result_of(tally all) {
    return narrow(bits_of(all.total * scale_of(all)));
}

DEVICE cell derivative_of(tally all) {
    const real scale = scale_of(all);
    return narrow(bits_of((all.sloped_total - all.total * scale * all.sloped_weight) * scale));
}

/* The two stay apart, since top + log(weight) would lose the second beside a large first. */
DEVICE void store_normalisers(PRODUCT_PARAMETERS, u64 head, tally all) {
    GLOBAL real *pair = IN_ARRAY(real, NORMALISERS) + 2 * head;
    pair[0] = all.top, pair[1] = scale_of(all);
}

DEVICE void store_tally(PRODUCT_PARAMETERS, u64 element, tally all, u32 length) {
    ARRAY_AT(cell, out, product.out_at)[element] = result_of(all);
    if (!product.attention.keeps) return;
    IN_ARRAY(cell, DERIVATIVES)[element] = derivative_of(all);
    if (element % (HEAD_VECTORS * CELLS) == 0)
        store_normalisers(PRODUCT, element / (HEAD_VECTORS * CELLS), all);
}

/* The tallies of a thread's cells, which share their weights. */
typedef struct {
    real top, weight, sloped_weight;
    real totals[CELLS], sloped_totals[CELLS];
} vector_tally;

DEVICE tally tally_in(const vector_tally *all, u32 c) {
    const tally one = {all->top, all->weight, all->sloped_weight, all->totals[c],
                       all->sloped_totals[c]};
    return one;
}

DEVICE void raise_top(vector_tally *all, real top) {
    const real scale = exp(all->top - top);
    all->top = top, all->weight *= scale, all->sloped_weight *= scale;
    UNROLLED
    for (u32 c = 0; c < CELLS; c++)
        all->totals[c] *= scale, all->sloped_totals[c] *= scale;
}

DEVICE void tally_segment(PRODUCT_PARAMETERS, row_segment segment, u32 vector, vector_tally *all) {
    const u32 head = vector / HEAD_VECTORS, row = row_of_slot(product.layout, order, segment.slot);
    const real own = IN_ARRAY(real, ROW_SCORES)[(u64)row * HEADS + head];
    ROLLED
    for (u32 at = 0; at < segment.length; at += SEGMENT_BATCH) {
        u32 columns[SEGMENT_BATCH];
        cell_vector rows[SEGMENT_BATCH];
        real scores[SEGMENT_BATCH], slopes[SEGMENT_BATCH], top = all->top;
        load_rows(PRODUCT, segment, at, vector, columns, rows);
        UNROLLED
        for (u32 k = 0; k < SEGMENT_BATCH; k++) {
            const real both = own + IN_ARRAY(real, COLUMN_SCORES)[(u64)columns[k] * HEADS + head];
            slopes[k] = slope_at(PRODUCT, both), scores[k] = score_of(both, slopes[k]);
            top = fmax(top, scores[k]);
        }
        raise_top(all, top);
        UNROLLED
        for (u32 k = 0; k < SEGMENT_BATCH; k++) {
            const real weight = exp(scores[k] - top) * (real)(at + k < segment.length);
            const real sloped = weight * slopes[k];
            all->weight += weight, all->sloped_weight += sloped;
            UNROLLED
            for (u32 c = 0; c < CELLS; c++) {
                all->totals[c] += weight * real_in(rows[k], c);
                all->sloped_totals[c] += sloped * real_in(rows[k], c);
            }
        }
    }
}

DEVICE void store_row(PRODUCT_PARAMETERS, u32 row, u32 vector, const vector_tally *all) {
    const u64 place = (u64)row * ROW_VECTORS + vector;
    cell_vector results, derivatives;
    UNROLLED
    for (u32 c = 0; c < CELLS; c++) {
        results.item[c] = result_of(tally_in(all, c));
        derivatives.item[c] = derivative_of(tally_in(all, c));
    }
    store_cells_once(ARRAY_AT(cell_vector, out, product.out_at) + place, results);
    if (!product.attention.keeps) return;
    store_cells_once(IN_ARRAY(cell_vector, DERIVATIVES) + place, derivatives);
    if (vector % HEAD_VECTORS == 0)
        store_normalisers(PRODUCT, (u64)row * HEADS + vector / HEAD_VECTORS, tally_in(all, 0));
}

KERNEL_OF(STREAM_THREADS, ROWS_RESIDENT) attend(PRODUCT_PARAMETERS SCRATCH_PARAMETER) {
    admit_next_kernel();
    FOR_EACH_MEMBER(number) {
        const team_member member = member_of(PRODUCT, number, 0);
        const u32 slot = member.segment.slot, vector = vector_of(PRODUCT, member);
        if (!member.has_segment || vector >= ROW_VECTORS) continue;
        vector_tally all = {LOWEST_SCORE, 0, 0, {0}, {0}};
        tally_segment(PRODUCT, member.segment, vector, &all);
        if (slot < product.layout.rows) {
            store_row(PRODUCT, slot, vector, &all);
            continue;
        }
        UNROLLED
        for (u32 c = 0; c < CELLS; c++)
            PART_TALLIES[part_cell(PRODUCT, slot, vector) + c] = tally_in(&all, c);
    }
}
