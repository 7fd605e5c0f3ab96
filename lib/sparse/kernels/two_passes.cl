/* For a vector so long, and entries so scattered, that one pass would use one element of each line.
 * The first pass holds a stretch of x in shared memory, and writes its terms where the second,
 * which holds a window of sums, reads them in a stream. */

typedef VECTOR_OF(sum, 4) term_quad;
DEFINE_LOAD_ONCE(load_terms_once, term_quad)
DEFINE_STORE_ONCE(store_terms_once, term_quad)

#define TERMS ARRAY_AT(term_quad, workspace, product.terms_at)

/* One of a quad's four places of 16 bits. */
DEVICE u32 place_in(uint2 places, u32 j) {
    return (j < 2 ? places.x : places.y) >> j % 2 * 16 & 0xffff;
}

DEVICE void spread_quads(PRODUCT_PARAMETERS, const LOCAL cell *held, u32 begin, u32 end) {
    for (u32 first = begin + thread_id(); first < end; first += QUADS * THREADS) {
        uint2 places[QUADS];
        value_quad values[QUADS];
        u32 targets[QUADS];
        UNROLLED
        for (u32 k = 0; k < QUADS; k++) {
            const u32 quad = min(first + k * THREADS, end - 1);
            const u32 chunk = load_once(IN_LAYOUT(u32, chunks_at) + quad / TWO_PASS_CHUNK);
            places[k] = load_once(IN_LAYOUT(uint2, columns_at) + quad);
            values[k] = load_values(PRODUCT, quad);
            targets[k] = chunk * TWO_PASS_CHUNK + quad % TWO_PASS_CHUNK;
        }
        UNROLLED
        for (u32 k = 0; k < QUADS; k++) {
            term_quad terms;
            UNROLLED
            for (u32 j = 0; j < 4; j++)
                terms.item[j] = term_of(held[place_in(places[k], j)], values[k].item[j]);
            if (first + k * THREADS < end) store_terms_once(TERMS + targets[k], terms);
        }
    }
}

/* The blocks take equal shares of the quads, whichever stretches those belong to. */
KERNEL_OF(THREADS, 1) spread_terms(PRODUCT_PARAMETERS SCRATCH_PARAMETER) {
    const GLOBAL u32 *firsts = IN_LAYOUT(u32, column_quads_at);
    const u32 blocks = (u32)get_num_groups(0), quads = product.layout.quads;
    const u32 share = ((quads + blocks - 1) / blocks + 31) / 32 * 32;
    const u32 end = min(share * ((u32)get_group_id(0) + 1), quads);
    for (u32 begin = share * (u32)get_group_id(0); begin < end;) {
        const u32 stretch = stretch_holding(firsts, product.layout.stretches, begin);
        const u32 stop = min(firsts[stretch + 1], end);
        const u32 first = stretch * product.layout.stretch_columns;
        const LOCAL cell *held =
            stage_cells(SPACE, cell_at(call, table, first),
                        min(product.layout.stretch_columns, product.layout.columns - first));
        finish_staging();
        sync_block();
        spread_quads(PRODUCT, held, begin, stop);
        sync_block();
        begin = stop;
    }
}

KERNEL_OF(THREADS, 1) collect_terms(PRODUCT_PARAMETERS SCRATCH_PARAMETER) {
    const slot_window window = own_window(PRODUCT);
    shared_sums sums = begin_window(window, SPACE);
    for (u32 first = window.first_quad + thread_id(); first < window.end_quad;
         first += QUADS * THREADS) {
        uint2 places[QUADS];
        term_quad terms[QUADS];
        UNROLLED
        for (u32 k = 0; k < QUADS; k++) {
            const u32 quad = min(first + k * THREADS, window.end_quad - 1);
            places[k] = load_once(IN_LAYOUT(uint2, places_at) + quad);
            terms[k] = load_terms_once(TERMS + quad);
        }
        UNROLLED
        for (u32 k = 0; k < QUADS; k++) {
            u32 slots[4];
            UNROLLED
            for (u32 j = 0; j < 4; j++)
                slots[j] = sum_at(window, place_in(places[k], j), 0,
                                  first + k * THREADS < window.end_quad);
            accumulate(&sums, slots, terms[k].item, 4);
        }
    }
    finish_window(PRODUCT, window, &sums);
}
