/* A gather from a table that the last cache holds. That cache serves so many requests a second,
 * however much of a line each one uses. So a block orders its tile by address in shared memory,
 * neighbouring lanes then share lines, and the block puts the values back in order.
 *
 * A cell has at most 32 bits, and takes the place of its key. */

#define CROWDED_ITEMS HEADER_FREE
#define CROWDED_WINDOW 16 /* eight times a window's share of the first quads */
#define LOAD_BATCH (TILE_ITEMS % 8 ? 4 : 8)

DEVICE u32 cell_or_zero(const call_arguments call, BUFFER table, u32 key) {
    return key < (u32)call.table_length ? *cell_at(call, table, key) : 0;
}

/* Turns each of a thread's keys into its value. Their first quad has been counted. */
DEVICE void gather_ordered(warp_handle warp, const call_arguments call,
                           const binned_arguments binned, BUFFER table, LOCAL u32 *header,
                           LOCAL u32 *ordered, LOCAL u32 *counts, u32 *items) {
    EACH_ITEM
    for (u32 k = 4; k < TILE_ITEMS; k++)
        shared_add(&counts[items[k] >> OFFSET_BITS], 1);
    sync_block();
    counts_to_starts(warp, header, counts, binned.windows + 1, THREADS);
    sync_block();
    EACH_ITEM
    for (u32 k = 0; k < TILE_ITEMS; k++) {
        forget_derivations(items[k]);
        const u32 rank = shared_add(&counts[items[k] >> OFFSET_BITS], 1);
        ordered[rank] = items[k], items[k] = rank;
    }
    sync_block();
    ROLLED
    for (u32 first = thread_id(); first < TILE; first += LOAD_BATCH * THREADS) {
        u32 found[LOAD_BATCH];
        UNROLLED
        for (u32 k = 0; k < LOAD_BATCH; k++)
            found[k] = cell_or_zero(call, table, ordered[first + k * THREADS]);
        UNROLLED
        for (u32 k = 0; k < LOAD_BATCH; k++)
            ordered[first + k * THREADS] = found[k];
    }
    sync_block();
    EACH_ITEM
    for (u32 k = 0; k < TILE_ITEMS; k++)
        items[k] = ordered[items[k]];
}

DEVICE void store_tile(const call_arguments call, BUFFER data, u64 first, u32 present,
                       const u32 *items) {
    GLOBAL cell *out = datum_at(call, data, first);
    if (MOVES_AS_QUADS(out, present)) {
        EACH_ITEM
        for (u32 quad = 0; quad < QUADS; quad++) {
            const u32 *own = items + 4 * quad;
            const datum_quad four = {{(cell)own[0], (cell)own[1], (cell)own[2], (cell)own[3]}};
            store_quad((GLOBAL datum_quad *)out + quad * THREADS + thread_id(), four);
        }
        return;
    }
    out += 4 * thread_id();
    EACH_ITEM
    for (u32 k = 0; k < TILE_ITEMS; k++)
        if (has_item(present, k)) out[ITEM_PLACE(k)] = (cell)items[k];
}

DEVICE void gather_tile(warp_handle warp, BINNED_PARAMETERS, BUFFER table, BUFFER indices,
                        BUFFER data, LOCAL u32 *header, LOCAL u32 *ordered, u32 tile) {
    LOCAL u32 *counts = ordered + TILE;
    const u64 first = (u64)tile * TILE;
    const u32 present = indices_in_tile(call, tile);
    u32 items[TILE_ITEMS], highest = 0, crowded = 0;
    bool bad = false;
    load_codes(call, binned, indices, first, present, items, &bad);
    ROLLED
    for (u32 w = thread_id(); w <= binned.windows; w += THREADS)
        counts[w] = 0;
    if (thread_id() == 0) header[CROWDED_ITEMS] = 0;
    EACH_ITEM
    for (u32 k = 0; k < TILE_ITEMS; k++)
        highest = max(highest, items[k]);
    forget_derivations(highest); /* or the compiler would find it last, and keep every key */
    /* A place past the end looks bad too, but the report finds nothing there. */
    if (!SKIPS) bad = highest >= (u32)call.table_length;
    sync_block();

    /* Indices that crowd into a few windows share lines as they are. */
    UNROLLED
    for (u32 k = 0; k < 4; k++)
        crowded += shared_add(&counts[items[k] >> OFFSET_BITS], 1) >= CROWDED_WINDOW;
    if (crowded) shared_add(&header[CROWDED_ITEMS], crowded);
    sync_block();
    /* It takes the share of crowded indices that the sample takes of stretches. */
    if (header[CROWDED_ITEMS] < (u64)binned.votes_needed * (4 * THREADS) / SAMPLE_STRETCHES) {
        gather_ordered(warp, call, binned, table, header, ordered, counts, items);
    } else {
        EACH_ITEM
        for (u32 k = 0; k < TILE_ITEMS; k++)
            items[k] = cell_or_zero(call, table, items[k]);
    }
    store_tile(call, data, first, present, items);
    if (bad) report_own_items(call, errors, indices, first, present);
}

KERNEL_OF(THREADS, 1)
gather_in_order(BINNED_PARAMETERS, BUFFER table, BUFFER indices, BUFFER data, BUFFER workspace,
                BUFFER order SCRATCH_PARAMETER) {
    DECLARE_WARP(warp);
    await_last_kernel();
    if (GOES_DIRECT) return;
    for (u32 tile = (u32)get_group_id(0); tile < binned.tiles; tile += (u32)get_num_groups(0)) {
        gather_tile(warp, call, errors, binned, table, indices, data, HEADER, (LOCAL u32 *)SPACE,
                    tile);
        sync_block();
    }
}
