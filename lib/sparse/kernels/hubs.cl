/* Joins each hub's parts into its row of the result, always in the same order.
 *
 * An earlier file defines the type `tally`, with empty_tally, merged and store_tally. */

DEVICE tally tally_parts(PRODUCT_PARAMETERS, hub_row hub, u32 column, u32 first, u32 step) {
    const GLOBAL tally *parts = PART_TALLIES + (u64)hub.first_part * WIDTH + column;
    tally all = empty_tally();
    await_last_kernel(); /* only now, so that the hub has been looked up meanwhile */
    for (u32 part = first; part < hub.parts; part += BATCH * step) {
        tally loaded[BATCH];
        UNROLLED
        for (u32 k = 0; k < BATCH; k++)
            loaded[k] = parts[(u64)min(part + k * step, hub.parts - 1) * WIDTH];
        UNROLLED
        for (u32 k = 0; k < BATCH; k++)
            if (part + k * step < hub.parts) all = merged(all, loaded[k]);
    }
    return all;
}

DEVICE void store_hub(PRODUCT_PARAMETERS, hub_row hub, u32 column, tally all) {
    store_tally(PRODUCT, (u64)hub.row * WIDTH + column, all, hub.length);
}

/* A block takes a few of a hub's columns, and its threads then meet in shared memory. */
DEVICE void join_large_hubs(PRODUCT_PARAMETERS, LOCAL tally *shared) {
    const u32 across = ROWS ? min(JOINED_COLUMNS, (u32)STREAM_THREADS) : 1U,
              each = (WIDTH + across - 1) / across;
    const u32 count = IN_LAYOUT(row_census, hubs.census_at)->hubs[LARGE_HUBS];
    const u64 tasks = get_group_id(0) < product.large_hub_blocks ? (u64)count * each : 0;
    for (u64 task = get_group_id(0); task < tasks; task += product.large_hub_blocks) {
        const hub_row hub = IN_LAYOUT(hub_row, hubs.rows_at[LARGE_HUBS])[task / each];
        const u32 own = thread_id(), column = (u32)(task % each) * across + own % across;
        shared[own] = tally_parts(PRODUCT, hub, min(column, WIDTH - 1), own / across,
                                  STREAM_THREADS / across);
        ROLLED
        for (u32 distance = STREAM_THREADS / 2; distance >= across; distance /= 2) {
            sync_block();
            if (own < distance) shared[own] = merged(shared[own], shared[own + distance]);
        }
        if (own < across && column < WIDTH) store_hub(PRODUCT, hub, column, shared[own]);
        sync_block();
    }
}

DEVICE void join_small_hubs(PRODUCT_PARAMETERS) {
    if (get_group_id(0) < product.large_hub_blocks) return;
    const u64 before = (u64)product.large_hub_blocks * STREAM_THREADS;
    const u64 tasks = (u64)IN_LAYOUT(row_census, hubs.census_at)->hubs[SMALL_HUBS] * WIDTH;
    for (u64 task = get_global_id(0) - before; task < tasks; task += get_global_size(0) - before) {
        const hub_row hub = IN_LAYOUT(hub_row, hubs.rows_at[SMALL_HUBS])[task / WIDTH];
        const u32 column = (u32)(task % WIDTH);
        store_hub(PRODUCT, hub, column, tally_parts(PRODUCT, hub, column, 0, 1));
    }
}

/* The counts are read here, since for bags the host does not know them. */
KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT) join_hubs(PRODUCT_PARAMETERS SCRATCH_PARAMETER) {
    join_large_hubs(PRODUCT, (LOCAL tally *)SPACE);
    join_small_hubs(PRODUCT);
    await_last_kernel(); /* for the threads that had no hub */
}
