/* The last pass of a gather whose tiles are too large for shared memory. Blocks claim their spans
 * in order, so they all read from a few tiles at a time, which the cache holds. */

#define TILE_CELLS (TILE * ROW_CELLS)

DEVICE void fetch_chunk(const call_arguments call, const binned_arguments binned, BUFFER data,
                        BUFFER workspace, BUFFER order, u32 first, u32 cells) {
    u32 ranks[BATCH], good[BATCH];
    cell found[BATCH];
    UNROLLED
    for (u32 k = 0; k < BATCH; k++) {
        const u32 row = min(first + k * STREAM_THREADS + thread_id(), cells - 1) / ROW_CELLS;
        ranks[k] = load_once((const GLOBAL u16 *)RANKS_OF(0) + row);
        good[k] = STARTS_OF(row / TILE)[binned.windows];
    }
    UNROLLED
    for (u32 k = 0; k < BATCH; k++) {
        const u32 i = min(first + k * STREAM_THREADS + thread_id(), cells - 1);
        found[k] = zero_cell();
        /* Bad and skipped indices rank after the good ones. */
        if (ranks[k] < good[k])
            found[k] = STAGED[i - i % TILE_CELLS + ranks[k] * ROW_CELLS + i % ROW_CELLS];
    }
    UNROLLED
    for (u32 k = 0; k < BATCH; k++) {
        const u32 i = first + k * STREAM_THREADS + thread_id();
        if (i < cells) store_once(datum_at(call, data, i), found[k]);
    }
}

KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT)
fetch_by_rank(BINNED_PARAMETERS, BUFFER data, BUFFER workspace, BUFFER order SCRATCH_PARAMETER) {
    if (GOES_DIRECT) return;
    const u32 cells = (u32)call.count * ROW_CELLS;
    for (u32 span = (u32)get_group_id(0); (u64)span * SPAN < cells;) {
        const u32 next = claim_task(&CONTROL->claimed[QUEUE_MOVE]);
        FOR_EACH_CHUNK_OF_SPAN(first, (u64)span * SPAN, SPAN, cells) {
            fetch_chunk(call, binned, data, workspace, order, (u32)first, cells);
        }
        span = announce_task(HEADER, next);
    }
}
