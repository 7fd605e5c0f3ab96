/* What attention's two directions share. A thread takes one vector of a row, within one head. */

#define HEADS product.attention.heads
#define HEAD_VECTORS product.attention.head_vectors

/* The score's derivative by either of the two numbers that it is made from. */
DEVICE real slope_at(PRODUCT_PARAMETERS, real both) {
    return both > 0 ? 1 : real_of((sum)product.attention.slope);
}

/* A plain product could be fused with a later subtraction. The highest score less itself would then
 * not be 0, and with a mask such as -1e30 it would be huge. */
DEVICE real score_of(real both, real slope) {
    return fma(both, slope, (real)0);
}

/* Loads the rows of a batch of entries. Those past the segment's end repeat the last one's column,
 * and get zeros: a weight of 0 would not cancel an infinity. */
DEVICE void load_rows(PRODUCT_PARAMETERS, row_segment segment, u32 at, u32 vector, u32 *columns,
                      cell_vector *rows) {
    UNROLLED
    for (u32 k = 0; k < SEGMENT_BATCH; k++)
        columns[k] = load_entry(PRODUCT, segment.first + min(at + k, segment.length - 1)).column;
    UNROLLED
    for (u32 k = 0; k < SEGMENT_BATCH; k++) {
        const cell_vector zeros = {{0}};
        rows[k] = zeros;
        if (at + k < segment.length) rows[k] = X_VECTORS[(u64)columns[k] * ROW_VECTORS + vector];
    }
}
