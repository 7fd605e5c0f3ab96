/* Each block sums its share of the indices into a copy of the table in shared memory, and checks
 * them on the way. It then adds its copy to the partial sums. */

/* Sorted indices send a whole warp to a few slots. The first item of the batch shows whether they
 * do. */
DEVICE void merge_runs(warp_handle warp, u32 *slots, sum *values) {
    if (popcount(lane_ballot(warp, slots[0] == lane_shuffle(warp, slots[0], lane_id() ^ 1))) <
        LANES / 4)
        return;
    UNROLLED
    for (u32 k = 0; k < BATCH; k++)
        slots[k] = (u32)merge_neighbours(warp, slots[k] == NO_SLOT ? NO_KEY : slots[k], &values[k]);
}

KERNEL_OF(THREADS, 1)
sum_privately(CALL_PARAMETERS, const private_arguments copies, BUFFER indices, BUFFER data,
              BUFFER workspace SCRATCH_PARAMETER) {
    DECLARE_WARP(warp);
    await_last_kernel();
    /* A very small table is held many times over, side by side, so that lanes do not collide. */
    const u32 cells = (u32)call.table_length, replicas = copies.replicas;
    const u32 own_replica = thread_id() & (replicas - 1);
    shared_sums copy = shared_sums_in(SPACE);
    clear_shared_sums(&copy, cells * replicas);
    sync_block();

    const u32 count = (u32)call.count, chunk = THREADS * BATCH;
    const u32 each = ((count + chunk - 1) / chunk + copies.blocks - 1) / copies.blocks * chunk;
    const u32 begin = min((u32)get_group_id(0) * each, count),
              end = begin + min(each, count - begin);
    bool bad = false;
    for (u32 start = begin; start < end; start += chunk) {
        const u32 first = start + thread_id();
        loaded_index loaded[BATCH];
        u32 slots[BATCH];
        sum values[BATCH];
        UNROLLED
        for (u32 k = 0; k < BATCH; k++) {
            const u32 position = min(first + k * THREADS, end - 1);
            loaded[k] = load_index(call, indices, position, true);
            values[k] = load_sum(call, data, position, 0);
        }
        UNROLLED
        for (u32 k = 0; k < BATCH; k++) {
            const table_key key = key_of(call, loaded[k]);
            bad |= is_out_of_range(call, loaded[k]);
            slots[k] = key == NO_KEY || first + k * THREADS >= end ? NO_SLOT : (u32)key;
        }
        if (LANES > 1 && replicas < LANES) merge_runs(warp, slots, values);
        UNROLLED
        for (u32 k = 0; k < BATCH; k++)
            if (slots[k] != NO_SLOT) slots[k] = slots[k] * replicas + own_replica;
        accumulate(&copy, slots, values, BATCH);
        lane_converge();
    }
    finish_accumulating(&copy);
    if (bad) report_bad_index(call, errors, indices, begin + thread_id(), THREADS, end);
    sync_block();

    const partials_arguments stretch = copies.stretch;
    for (u32 c = thread_id(); c < cells; c += THREADS) {
        sum total = IDENTITY;
        for (u32 r = 0; r < replicas; r++)
            total = combine(total, copy.sums[c * replicas + ((r + c) & (replicas - 1))]);
        if (total != IDENTITY) add_to_partial(PARTIALS, c, total);
    }
}
