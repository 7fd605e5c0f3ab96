/* Scatters one chunk, with at most one memory request for each element. */

/* Loads this thread's keys and values, and combines those that the warp would send to one cell.
 * Returns whether this thread met a bad index. */
DEVICE bool load_updates(warp_handle warp, const call_arguments call, BUFFER indices, BUFFER data,
                         u64 first, table_key *keys, sum *values) {
    const u64 last = call.count * SUMS_PER_ROW - 1;
    u32 columns[BATCH];
    const bool bad = find_cells(call, indices, first, keys, columns);
    UNROLLED
    for (u32 k = 0; k < BATCH; k++)
        values[k] =
            load_sum(call, data, min(first + k * STREAM_THREADS + thread_id(), last), columns[k]);
#if !EXACT /* where combining two values in a register would round them */
    UNROLLED
    for (u32 k = 0; k + 1 < BATCH; k++)
        if (keys[k] == keys[k + 1]) {
            values[k + 1] = combine(values[k], values[k + 1]);
            keys[k] = NO_KEY;
        }
#if LANES > 1
    UNROLLED
    for (u32 k = 0; k < (HAS_ROWS_OF_SUMS ? 0 : BATCH); k++)
        keys[k] = merge_neighbours(warp, keys[k], &values[k]);
    UNROLLED
    for (u32 k = 0; k < BATCH; k++)
        if (!merge_hot_key(warp, keys, values, k)) break;
#endif
#endif
    return bad;
}

#if IN_PLACE
/* The indices have been checked. */
DEVICE void scatter_chunk(warp_handle warp, const call_arguments call, BUFFER table, BUFFER indices,
                          BUFFER data, u64 first) {
    table_key keys[BATCH];
    sum values[BATCH];
    load_updates(warp, call, indices, data, first, keys, values);
    UNROLLED
    for (u32 k = 0; k < BATCH; k++)
        if (keys[k] != NO_KEY) update_cell(cell_at(call, table, keys[k]), values[k]);
}
#else
/* Checks the indices on the way. It leaves out the cells beyond the stretch of partial sums. */
DEVICE void sum_chunk(warp_handle warp, CALL_PARAMETERS, const partials_arguments stretch,
                      BUFFER indices, BUFFER data, BUFFER workspace, u64 first) {
    const partial_sums partials = partials_in(workspace + stretch.sums_at, stretch.length);
    table_key keys[BATCH];
    sum values[BATCH];
    if (load_updates(warp, call, indices, data, first, keys, values))
        report_bad_chunk(call, errors, indices, first);
    UNROLLED
    for (u32 k = 0; k < BATCH; k++)
        if (keys[k] != NO_KEY && keys[k] - stretch.first < stretch.length)
            add_to_partial(partials, keys[k] - stretch.first, values[k]);
}
#endif
