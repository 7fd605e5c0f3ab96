/* The direct way, for a piece whose locality sample has voted for it.
 *
 * The grid is small, so that finding the vote lost is quick. Its blocks claim their spans in order:
 * striding, they would drift apart and lose the locality that the sample saw. */

#if !GATHERS && IN_PLACE
KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT)
check_unbinned(BINNED_PARAMETERS, BUFFER indices, BUFFER workspace SCRATCH_PARAMETER) {
    await_last_kernel();
    if (GOES_DIRECT) check_all_indices(call, errors, indices);
}
#endif

KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT)
serve_unbinned(BINNED_PARAMETERS, BUFFER table, BUFFER indices, BUFFER data,
               BUFFER workspace SCRATCH_PARAMETER) {
    DECLARE_WARP(warp);
    await_last_kernel();
    /* Sums may go on after a bad index, since they are then not stored. */
    if (!GOES_DIRECT || (IN_PLACE && HAS_FAILED)) return;
    for (u32 span = (u32)get_group_id(0); (u64)span * UNBINNED_SPAN < call.count * WIDTH;) {
        const u32 next = claim_task(&CONTROL->claimed[QUEUE_DIRECT]);
        FOR_EACH_CHUNK_OF_SPAN(first, (u64)span * UNBINNED_SPAN, UNBINNED_SPAN,
                               call.count * WIDTH) {
#if GATHERS
            gather_chunk(call, errors, table, indices, data, first);
#elif IN_PLACE
            scatter_chunk(warp, call, table, indices, data, first);
#else
            const partials_arguments stretch = {binned.staged_at, 0, call.table_length};
            sum_chunk(warp, call, errors, stretch, indices, data, workspace, first);
#endif
        }
        span = announce_task(HEADER, next);
    }
}
