/* Between binning and serving: lays the starts out by window, and shares the windows out. */

/* Where a window's run starts in each tile. */
#define COLUMN_OF(window) \
    ((GLOBAL u16 *)(order + binned.columns_at) + (u64)(window) * STARTS_PITCH(binned.tiles))
#define TASKS ((GLOBAL window_task *)(order + binned.tasks_at))
#define POOLED_WINDOWS ((GLOBAL u32 *)(order + binned.pooled_at))
#define TASK_COUNT TOTALS[binned.windows + 1]
#define POOLED_COUNT TOTALS[binned.windows + 2]

KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT)
transpose_starts(BINNED_PARAMETERS, BUFFER workspace, BUFFER order SCRATCH_PARAMETER) {
    await_last_kernel();
    if (GOES_DIRECT) return;
    LOCAL u16 *square = (LOCAL u16 *)SPACE;
    const u32 side = TRANSPOSE_SIDE, columns = binned.windows + 1, tiles = binned.tiles;
    const u32 across = (columns + side - 1) / side;
    for (u32 s = (u32)get_group_id(0); s < across * ((tiles + side - 1) / side);
         s += (u32)get_num_groups(0)) {
        const u32 window = s % across * side, tile = s / across * side;
        /* The starts move in pairs. The second of a pair may be padding. */
#if STREAM_THREADS >= 128
        UNROLLED
#endif
        for (u32 step = 0; step < side * side / 2 / STREAM_THREADS; step++) {
            const u32 i = 2 * (step * STREAM_THREADS + thread_id()), t = i / side, w = i % side;
            const bool inside = tile + t < tiles && window + w < columns;
            *(LOCAL u32 *)&square[t * TRANSPOSE_PITCH + w] =
                inside ? *(GLOBAL u32 *)&STARTS_OF(tile + t)[window + w] : 0;
        }
        sync_block();
        for (u32 i = 2 * thread_id(); i < side * side; i += 2 * STREAM_THREADS) {
            const u32 w = i / side, t = i % side;
            const LOCAL u16 *above = &square[t * TRANSPOSE_PITCH + w];
            if (tile + t < tiles && window + w < columns)
                *(GLOBAL u32 *)&COLUMN_OF(window + w)[tile + t] =
                    pack_halves((u32)above[0], (u32)above[TRANSPOSE_PITCH]);
        }
        for (u32 w = thread_id(); w < min(side, columns - window); w += STREAM_THREADS) {
            u32 total = 0;
            for (u32 t = 0; t < side; t++)
                total += square[t * TRANSPOSE_PITCH + w];
            atomic_add(&TOTALS[window + w], total);
        }
        sync_block();
    }
}

/* Where cells cannot be updated atomically, a window that no single block holds has its sums pooled
 * in the workspace, so that each cell is still rounded once. */
DEVICE bool is_pooled(u32 parts) {
    return !IN_PLACE && parts > (IN_SHARED ? 1 : 0);
}

/* A window without indices gets no block, and one that skew has filled gets several. Every block of
 * this kernel counts the tasks, and writes its share of each window's. */
KERNEL_OF(THREADS, 1)
list_tasks(BINNED_PARAMETERS, BUFFER workspace, BUFFER order SCRATCH_PARAMETER) {
    DECLARE_WARP(warp);
    await_last_kernel();
    if (GOES_DIRECT) return;
    const u32 each = (binned.windows + THREADS - 1) / THREADS, share = binned.share;
    const u32 begin = min(thread_id() * each, binned.windows),
              end = min(begin + each, binned.windows);
    u32 task = 0, pooled = 0;
    for (u32 w = begin; w < end; w++) {
        const u32 parts = (TOTALS[w + 1] - TOTALS[w] + share - 1) / share;
        task += parts, pooled += is_pooled(parts);
    }
    task = block_sum_before(warp, HEADER, task);
#if !IN_PLACE
    sync_block();
    pooled = block_sum_before(warp, HEADER, pooled);
#endif
    for (u32 w = begin; w < end; w++) {
        const u32 indices = TOTALS[w + 1] - TOTALS[w], parts = (indices + share - 1) / share;
        const u32 blocks = (u32)get_num_groups(0);
        for (u32 part = (w + (u32)get_group_id(0)) % blocks; part < parts; part += blocks) {
            window_task made = {w, part, parts, indices, pooled};
            TASKS[task + part] = made;
        }
        if (is_pooled(parts) && get_group_id(0) == 0) POOLED_WINDOWS[pooled] = w;
        task += parts, pooled += is_pooled(parts);
    }
    if (get_global_id(0) == THREADS - 1) TASK_COUNT = task, POOLED_COUNT = pooled;
}
