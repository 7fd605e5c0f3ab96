/* The kernels before and after the serving pass, where windows' sums are pooled. */

#define POOL \
    partials_in(workspace + binned.partials_at, (u64)binned.most_pooled * binned.window_length)
/* The direct way has a sum for every cell, in the workspace that binning would have used. */
#define ALL_SUMS partials_in(workspace + binned.staged_at, call.table_length)

KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT)
prepare_sums(BINNED_PARAMETERS, BUFFER data, BUFFER workspace, BUFFER order SCRATCH_PARAMETER) {
    await_last_kernel();
    if (!EXACT && GOES_DIRECT) {
        FOR_EACH_ELEMENT(i, call.table_length) clear_partial(ALL_SUMS, i);
        return;
    }
    FOR_EACH_ELEMENT(i, (u64)POOLED_COUNT * binned.window_length) clear_partial(POOL, i);
#if EXACT && IN_SHARED
    /* The range of the values' scales tells how many limbs a sum in shared memory needs. */
    const u64 count = LOAD == LOAD_EACH ? call.count : 1;
    scale_range range = no_scales();
    if (thread_id() == 0)
        HEADER[HEADER_FREE] = range.lowest, HEADER[HEADER_FREE + 1] = range.highest;
    FOR_EACH_CHUNK(first, count) {
        UNROLLED
        for (u32 k = 0; k < BATCH; k++) {
            const u64 position = min(first + k * STREAM_THREADS + thread_id(), count - 1);
            range = with_scales_of(range, load_sum(call, data, position, 0));
        }
    }
    sync_block();
    atomic_min(&HEADER[HEADER_FREE], range.lowest),
        atomic_max(&HEADER[HEADER_FREE + 1], range.highest);
    sync_block();
    if (thread_id() != 0) return;
    atomic_min(&CONTROL->lowest_scale, HEADER[HEADER_FREE]);
    atomic_max(&CONTROL->highest_scale, HEADER[HEADER_FREE + 1]);
#endif
}

KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT)
store_pooled(BINNED_PARAMETERS, BUFFER table, BUFFER workspace, BUFFER order SCRATCH_PARAMETER) {
    await_last_kernel();
    if (HAS_FAILED) return;
    if (!EXACT && GOES_DIRECT) {
        FOR_EACH_ELEMENT(i, call.table_length) store_partial(ALL_SUMS, i, cell_at(call, table, i));
        return;
    }
    FOR_EACH_ELEMENT(i, (u64)POOLED_COUNT * binned.window_length) {
        const row_place place = place_of(i, binned.window_length);
        const u64 key = (u64)POOLED_WINDOWS[place.row] * binned.window_length + place.column;
        if (key < call.table_length) store_partial(POOL, i, cell_at(call, table, key));
    }
}
