/* The kernels that may come before a scatter's own. */

/* A CUDA graph replays with the same call number, so each replay must forget the last one's
 * failure.
 */
KERNEL_OF(STREAM_THREADS, 1) forget_failure(CALL_PARAMETERS SCRATCH_PARAMETER) {
    if (thread_id() == 0) RECORD->failed = 0;
}

/* True if any index that this thread checks is out of range. */
DEVICE bool finds_bad_index(const call_arguments call, BUFFER indices, u64 first) {
    const u32 present = (u32)min(call.count - first, (u64)CHUNK);
    bool bad = false;
    UNROLLED
    for (u32 k = 0; k < BATCH; k++) {
        const u64 position = first + min(k * STREAM_THREADS + thread_id(), present - 1);
        bad |= is_out_of_range(call, load_index(call, indices, position, false));
    }
    return bad;
}

/* From the end, so that the start is still in the cache for the kernel that follows. */
DEVICE void check_all_indices(CALL_PARAMETERS, BUFFER indices) {
    FOR_EACH_CHUNK(from_end, call.count) {
        const u64 first = (call.count - 1) / CHUNK * CHUNK - from_end;
        if (finds_bad_index(call, indices, first))
            report_bad_index(call, errors, indices, first + thread_id(), STREAM_THREADS,
                             min(first + CHUNK, call.count));
    }
}

/* A scatter must know that every index is good before it changes a cell. */
KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT)
check_indices(CALL_PARAMETERS, BUFFER indices SCRATCH_PARAMETER) {
    check_all_indices(call, errors, indices);
}

#if CLEARS_TABLE
KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT)
clear_table(CALL_PARAMETERS, BUFFER table SCRATCH_PARAMETER) {
    const u64 cells = call.table_length * WIDTH;
    FOR_EACH_CHUNK(first, cells) {
        UNROLLED
        for (u32 k = 0; k < BATCH; k++) {
            const u64 i = first + k * STREAM_THREADS + thread_id();
            if (i < cells) *cell_at(call, table, i) = 0;
        }
    }
}
#endif
