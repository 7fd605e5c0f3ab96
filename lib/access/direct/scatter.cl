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

/* Into partial sums. Other passes serve the other stretches of the table. */
KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT)
sum_directly(CALL_PARAMETERS, const partials_arguments stretch, BUFFER indices, BUFFER data,
             BUFFER workspace SCRATCH_PARAMETER) {
    DECLARE_WARP(warp);
    await_last_kernel();
    FOR_EACH_CHUNK(first, call.count * SUMS_PER_ROW) {
        sum_chunk(warp, call, errors, stretch, indices, data, workspace, first);
    }
}

#endif
