/* Copies and checks the caller's integers, which are this program's indices. */

/* A bad one becomes the bound, which is no row's number. */
KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT)
read_coordinates(CALL_PARAMETERS, const reading_arguments reading, BUFFER indices,
                 BUFFER out SCRATCH_PARAMETER) {
    GLOBAL u32 *to = (GLOBAL u32 *)(out + reading.to_at);
    FOR_EACH_CHUNK(first, call.count) {
        table_key keys[BATCH];
        u32 columns[BATCH];
        if (find_cells(call, indices, first, keys, columns))
            report_bad_chunk(call, errors, indices, first);
        UNROLLED
        for (u32 k = 0; k < BATCH; k++) {
            const u64 position = first + k * STREAM_THREADS + thread_id();
            if (position < call.count) to[position] = min(keys[k], (u32)call.table_length);
        }
    }
}

/* Writes one more than there are rows. Offsets of bags leave that last one out. */
KERNEL_OF(STREAM_THREADS, 1)
read_starts(CALL_PARAMETERS, const reading_arguments reading, BUFFER indices,
            BUFFER out SCRATCH_PARAMETER) {
    GLOBAL u32 *starts = (GLOBAL u32 *)(out + reading.to_at);
    FOR_EACH_ELEMENT(row, (u64)reading.rows + 1) {
        starts[row] = reading.entries;
        if (row == call.count) continue;
        const stored_index given = *index_address(call, indices, row);
        const u64 start = (u64)(i64)given;
        const u64 least = row == reading.rows ? reading.entries
                          : row == 0          ? 0
                                              : (u64)(i64)*index_address(call, indices, row - 1);
        starts[row] = (u32)start;
        if (start >= least && start <= (row == 0 ? 0 : reading.entries)) continue;
        atomic_or(&((GLOBAL row_census *)(out + reading.census_at))->has_bad_starts, 1U);
        record_error(call, errors, row, given, reading.entries);
    }
}
