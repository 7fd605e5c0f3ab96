/* A block sums a window of slots in shared memory, and takes their entries in the order of their
 * columns. Neighbouring lanes then read neighbouring parts of x, and all blocks sweep x together,
 * so the cache serves most reads however large x is. */

typedef struct {
    u32 first_column;
    word_quad places;
    value_quad values;
} loaded_quad;

DEVICE void load_quads(PRODUCT_PARAMETERS, u32 first, u32 end, loaded_quad *quads) {
    UNROLLED
    for (u32 k = 0; k < QUADS; k++) {
        const u32 quad = min(first + k * THREADS, end - 1);
        quads[k].first_column = IN_LAYOUT(u32, chunks_at)[quad / ONE_PASS_CHUNK];
        quads[k].places = load_words_once(IN_LAYOUT(word_quad, columns_at) + quad);
        quads[k].values = load_values(PRODUCT, quad);
    }
}

#define PACKED ARRAY_AT(cell_vector, workspace, product.packed_at)

/* Scattered among the others, each popular element would cost every block a sector of its own. */
KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT) pack_popular(PRODUCT_PARAMETERS SCRATCH_PARAMETER) {
    FOR_EACH_ELEMENT(i, product.layout.popular) {
        PACKED[i] = X_VECTORS[IN_LAYOUT(u32, popular_at)[i]];
    }
}

DEVICE const GLOBAL cell_vector *vectors_from(PRODUCT_PARAMETERS, u32 column) {
    return column < product.layout.first_column
               ? PACKED + column
               : X_VECTORS + (column - product.layout.first_column);
}

KERNEL_OF(THREADS, 1) sweep_columns(PRODUCT_PARAMETERS SCRATCH_PARAMETER) {
    const slot_window window = own_window(PRODUCT);
    u32 first = window.first_quad + thread_id();
    /* The next quads are on their way while these are summed. */
    loaded_quad next[QUADS];
    if (first < window.end_quad) load_quads(PRODUCT, first, window.end_quad, next);
    shared_sums sums = begin_window(window, SPACE);
    for (; first < window.end_quad; first += QUADS * THREADS) {
        loaded_quad quads[QUADS];
        cell_vector x[QUADS][4];
        UNROLLED
        for (u32 k = 0; k < QUADS; k++) {
            quads[k] = next[k];
            const GLOBAL cell_vector *from = vectors_from(PRODUCT, quads[k].first_column);
            UNROLLED
            for (u32 j = 0; j < 4; j++)
                x[k][j] = from[quads[k].places.item[j] & 0xffff];
        }
        load_quads(PRODUCT, first + QUADS * THREADS, window.end_quad, next);
        UNROLLED
        for (u32 i = 0; i < QUADS * CELLS; i++) {
            const u32 k = i / CELLS, c = i % CELLS;
            u32 slots[4];
            sum terms[4];
            UNROLLED
            for (u32 j = 0; j < 4; j++) {
                slots[j] = sum_at(window, quads[k].places.item[j] >> 16, c,
                                  first + k * THREADS < window.end_quad);
                terms[j] = term_of(x[k][j].item[c], quads[k].values.item[j]);
            }
            accumulate(&sums, slots, terms, 4);
        }
    }
    finish_window(PRODUCT, window, &sums);
}
