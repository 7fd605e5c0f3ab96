#if IN_PLACE

/* In a small call each block checks every index itself, which is quicker than another launch. */
DEVICE bool all_are_good(CALL_PARAMETERS, BUFFER indices, LOCAL u32 *header) {
    bool bad = false;
    for (u32 first = 0; first < (u32)call.count; first += CHUNK)
        bad |= finds_bad_index(call, indices, first);
    if (thread_id() == 0) header[HEADER_FREE] = 0;
    sync_block();
    if (bad) atomic_xchg(&header[HEADER_FREE], 1U);
    if (bad && get_group_id(0) == 0)
        report_bad_index(call, errors, indices, thread_id(), STREAM_THREADS, call.count);
    sync_block();
    return header[HEADER_FREE] == 0;
}

KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT)
scatter_directly(CALL_PARAMETERS, const direct_arguments direct, BUFFER table, BUFFER indices,
                 BUFFER data SCRATCH_PARAMETER) {
    DECLARE_WARP(warp);
    await_last_kernel();
    if (direct.checks_itself ? !all_are_good(call, errors, indices, HEADER) : HAS_FAILED) return;
    FOR_EACH_CHUNK(first, call.count * WIDTH) {
        scatter_chunk(warp, call, table, indices, data, first);
    }
}

#else

/* Into partial sums. It leaves out the cells beyond their stretch, for other passes. */
KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT)
sum_directly(CALL_PARAMETERS, const partials_arguments stretch, BUFFER indices, BUFFER data,
             BUFFER workspace SCRATCH_PARAMETER) {
    DECLARE_WARP(warp);
    await_last_kernel();
    FOR_EACH_CHUNK(first, call.count * SUMS_PER_ROW) {
        table_key keys[BATCH];
        sum values[BATCH];
        if (load_updates(warp, call, indices, data, first, keys, values))
            report_bad_chunk(call, errors, indices, first);
        UNROLLED
        for (u32 k = 0; k < BATCH; k++)
            if (keys[k] != NO_KEY && keys[k] - stretch.first < stretch.length)
                add_to_partial(PARTIALS, keys[k] - stretch.first, values[k]);
    }
}

#endif
