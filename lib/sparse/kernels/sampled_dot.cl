/* For each entry, the dot product of its row of u and its column's row of v, which is the table. A
 * team takes a segment, so it finds the row of u in the nearest cache. */

/* This thread's share of the batch that starts at entry `at` of its segment. */
DEVICE void add_shares(PRODUCT_PARAMETERS, team_member member, u32 row, u32 at, real *dots) {
    const GLOBAL cell_vector *u =
        ARRAY_AT(cell_vector, data, product.u_at) + (u64)row * ROW_VECTORS;
    u32 columns[SEGMENT_BATCH];
    UNROLLED
    for (u32 k = 0; k < SEGMENT_BATCH; k++) {
        const u32 place = min(at + k * DEPTH, member.segment.length - 1);
        columns[k] = load_entry(PRODUCT, member.segment.first + place).column;
    }
    ROLLED
    for (u32 vector = member.vector; vector < ROW_VECTORS; vector += ACROSS) {
        const cell_vector own = u[vector];
        UNROLLED
        for (u32 k = 0; k < SEGMENT_BATCH; k++)
            dots[k] += dot_of(own, X_VECTORS[(u64)columns[k] * ROW_VECTORS + vector]);
    }
}

DEVICE void store_dot(PRODUCT_PARAMETERS, u32 entry, real dot) {
    const u32 position = position_of(PRODUCT, entry);
    if (WIDE_DOTS)
        ARRAY_AT(sum, out, product.out_at)[position] = bits_of(dot);
    else
        ARRAY_AT(cell, out, product.out_at)[position] = narrow(bits_of(dot));
}

KERNEL_OF(STREAM_THREADS, ROWS_RESIDENT) sample_dots(PRODUCT_PARAMETERS SCRATCH_PARAMETER) {
    DECLARE_WARP(warp);
    FOR_EACH_MEMBER(number) {
        const team_member member = member_of(PRODUCT, number, 0);
        const row_segment segment = member.segment;
        const u32 row = row_of_slot(product.layout, order, segment.slot);
        for (u32 at = member.level; lane_ballot(warp, at < segment.length);
             at += SEGMENT_BATCH * DEPTH) {
            real dots[SEGMENT_BATCH] = {0};
            if (at < segment.length) add_shares(PRODUCT, member, row, at, dots);
            for (u32 distance = 1; distance < ACROSS; distance *= 2) {
                UNROLLED
                for (u32 k = 0; k < SEGMENT_BATCH; k++)
                    dots[k] +=
                        real_of(shuffle_any(warp, sum, bits_of(dots[k]), lane_id() ^ distance));
            }
            UNROLLED
            for (u32 k = 0; k < SEGMENT_BATCH; k++)
                if (member.vector == (k & (ACROSS - 1)) && at + k * DEPTH < segment.length)
                    store_dot(PRODUCT, segment.first + at + k * DEPTH, dots[k]);
        }
    }
}
