/* The middle pass of binning: a block visits one window's run in every tile. */

#define SERVE_WARPS (SERVE_THREADS / LANES)
#define FIRST_LONG_TILE (HEADER_FREE + 0)
#define LAST_LONG_TILE (HEADER_FREE + 1)

/* The place of set bit number `n`, from 0. */
DEVICE u32 nth_set_bit(u32 bits, u32 n) {
    u32 place = 0;
    UNROLLED
    for (u32 step = LANES / 2; step; step /= 2)
        if ((u32)popcount(bits & ((1U << (place + step)) - 1)) <= n) place += step;
    return place;
}

/* Each lane brings a run of rows. Runs are a few rows long, so the warp walks them as one list, and
 * every lane has work whatever their lengths. Returns false, and serves none, if the list is longer
 * than `longest`. */
DEVICE bool serve_runs(warp_handle warp, const call_arguments call, const window_view *view,
                       window_state *state, u32 place, u32 length, u32 longest) {
    place *= ROW_LANES, length *= ROW_LANES;
    const u32 lane = lane_id(), end = lane_running_sum(warp, length), begin = end - length;
    const u32 total = lane_shuffle(warp, end, LANES - 1), filled = lane_ballot(warp, length > 0);
    /* Lane r keeps what turns a place in the list into a place in the r-th run that is not empty.
     */
    const u32 bias =
        lane_shuffle(warp, place - begin, filled & (filled + 1) ? nth_set_bit(filled, lane) : lane);
    const u32 marker = length ? begin : NO_PLACE;
    u32 runs_begun = 0;
    for (u32 done = 0; done < (total / ROW_LANES > longest ? 0 : total);
         done += LANES * SERVE_BATCH) {
        u32 places[SERVE_BATCH];
        UNROLLED
        for (u32 k = 0; k < SERVE_BATCH; k++) {
            const u32 first = done + k * LANES;
            const u32 beginnings =
                lane_or(warp, marker - first < LANES ? 1U << (marker - first) : 0);
            const u32 run = runs_begun + popcount(beginnings << (31 - lane)) - 1;
            const u32 found = lane_shuffle(warp, bias, run) + first + lane;
            runs_begun += popcount(beginnings);
            places[k] = first + lane < total && found % ROW_LANES < ROW_CELLS ? found : NO_PLACE;
        }
        serve_batch(call, view, state, places);
    }
    return total / ROW_LANES <= longest;
}

typedef struct {
    u32 place, length;
} tile_run;

DEVICE tile_run run_in(const GLOBAL u16 *column, u32 tiles, u32 tile, bool wanted) {
    tile_run run = {0, 0};
    if (wanted && tile < tiles) {
        u32 begin = column[tile];
        run.place = tile * TILE + begin;
        run.length = column[STARTS_PITCH(tiles) + tile] - begin;
    }
    return run;
}

/* The tiles go in groups to the warps of all the window's parts. A group with far more than a
 * warp's even share of the indices, as clustered ones give, would keep that warp busy while the
 * others wait. Such groups are left for the end, when the block's warps take a slice of each run.
 */
DEVICE void serve_task(warp_handle warp, const call_arguments call, const GLOBAL u16 *column,
                       u32 tiles, window_task task, const window_view *view, window_state *state,
                       LOCAL u32 *header) {
    const u32 own_warp = thread_id() / LANES, workers = task.parts * SERVE_WARPS;
    const u32 rounds = (tiles + workers * LANES - 1) / (workers * LANES);
    const u32 group = (tiles + workers * rounds - 1) / (workers * rounds);
    const u32 longest =
        SERVE_WARPS == 1 ? NO_PLACE : 2 * (task.indices / (workers * rounds)) + LANES * SERVE_BATCH;
    const bool in_group = lane_id() < group;

    u32 tile = (own_warp * task.parts + task.part) * group + lane_id();
    tile_run next = run_in(column, tiles, tile, in_group);
    if (thread_id() == 0) header[FIRST_LONG_TILE] = tiles, header[LAST_LONG_TILE] = 0;
    finish_staging();
    sync_block();
    for (u32 round = 0; round < rounds; round++, tile += workers * group) {
        tile_run run = next;
        next = run_in(column, tiles, tile + workers * group, in_group);
        if (serve_runs(warp, call, view, state, run.place, run.length, longest) || lane_id())
            continue;
        atomic_min(&header[FIRST_LONG_TILE], tile);
        atomic_max(&header[LAST_LONG_TILE], tile);
    }
#if SERVE_WARPS > 1
    sync_block();
    const u32 last = header[LAST_LONG_TILE];
    for (u32 first = header[FIRST_LONG_TILE]; first <= last; first += task.parts * group) {
        const tile_run run = run_in(column, tiles, first + lane_id(), in_group);
        if (lane_shuffle(warp, lane_running_sum(warp, run.length), LANES - 1) <= longest) continue;
        const u32 begin = run.length * own_warp / SERVE_WARPS;
        const u32 end = run.length * (own_warp + 1) / SERVE_WARPS;
        serve_runs(warp, call, view, state, run.place + begin, end - begin, NO_PLACE);
    }
#endif
    finish_batches(call, view, state);
    sync_block();
}

KERNEL_OF(SERVE_THREADS, IN_SHARED ? 1 : STREAM_RESIDENT)
serve_windows(BINNED_PARAMETERS, BUFFER table, BUFFER data, BUFFER workspace,
              BUFFER order SCRATCH_PARAMETER) {
    DECLARE_WARP(warp);
    await_last_kernel();
    if (GOES_DIRECT || HAS_FAILED) return;
    const u32 tasks = TASK_COUNT;
    for (u32 number = (u32)get_group_id(0), next; number < tasks;
         number = announce_task(HEADER, next)) {
        const window_task task = TASKS[number];
        const u64 first_row = (u64)task.window * binned.window_length,
                  origin = first_row * ROW_CELLS;
        const u32 length =
            (u32)min(call.table_length - first_row, (u64)binned.window_length) * ROW_CELLS;
        window_view view = {table,
                            origin,
                            length,
                            0,
                            task.parts == 1,
                            (u64)task.indices * 64 >= (u64)length * CELL_BYTES,
                            SPACE,
                            OFFSETS,
                            STAGES_VALUES || THROUGH_CACHE ? STAGED : datum_at(call, data, 0)};
        window_state state;
#if !IN_PLACE
        view.pool = POOL, view.pooled_origin = (u64)task.pooled * binned.window_length;
#endif
#if EXACT && IN_SHARED
        const scale_range range = {CONTROL->lowest_scale, CONTROL->highest_scale};
        state = exact_sums_in(SPACE, binned.window_bytes, range, task.indices);
#elif COMBINES && IN_SHARED
        state = shared_sums_in(SPACE);
#endif
        for (;;) {
#if EXACT && IN_SHARED
            view.length = min(length - view.skipped, state.capacity - state.capacity / 33);
#endif
            open_window(call, &view, &state);
            serve_task(warp, call, COLUMN_OF(task.window), binned.tiles, task, &view, &state,
                       HEADER);
            /* Values of very different sizes need so many limbs that a window takes several rounds.
             */
            const bool is_last = !EXACT || view.skipped + view.length == length;
            /* Claimed late: neighbouring windows share sectors, so they should start together. */
            if (is_last) next = claim_task(&CONTROL->claimed[QUEUE_SERVE]);
            close_window(call, &view, &state);
            if (is_last) break;
#if EXACT
            view.skipped += view.length, view.origin += view.length;
            view.pooled_origin += view.length;
            sync_block();
#endif
        }
    }
}
