/* The first and last kernel of a strategy that collects a stretch of the table's sums in the
 * workspace. Each cell is then rounded and stored once, and not at all if an index was bad. */

#define PARTIALS partials_in(workspace + stretch.sums_at, stretch.length)

KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT)
clear_partials(CALL_PARAMETERS, const partials_arguments stretch,
               BUFFER workspace SCRATCH_PARAMETER) {
    FOR_EACH_CHUNK(first, stretch.length) {
        for (u64 i = first + thread_id(); i < min(first + CHUNK, stretch.length);
             i += STREAM_THREADS)
            clear_partial(PARTIALS, i);
    }
}

KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT)
store_partials(CALL_PARAMETERS, const partials_arguments stretch, BUFFER table, BUFFER data,
               BUFFER workspace SCRATCH_PARAMETER) {
    await_last_kernel();
    if (HAS_FAILED) return;
#if BY_POSITION
    FOR_EACH_ELEMENT(element, stretch.length * WIDTH) {
        const row_place place = place_of(element, WIDTH);
        const sum winner = PARTIALS.sums[place.row];
        if (winner != IDENTITY)
            copy_from_position(call, table, data, stretch.first + place.row, place.column,
                               winner - 1);
    }
#else
    FOR_EACH_ELEMENT(i, stretch.length) {
        store_partial(PARTIALS, i, cell_at(call, table, stretch.first + i));
    }
#endif
}
