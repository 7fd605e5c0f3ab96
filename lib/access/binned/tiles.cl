/* The outer passes of binning. A tile is TILE consecutive indices. Each is ordered by table window
 * on its own, so that no pass needs a global histogram and all traffic streams.
 *
 *   offsets  each index's place in its window, in the tile's new order
 *   ranks    each index's place in that order
 *   starts   for each tile, where each window's run begins; the last entry ends the last run
 *   staged   a scatter's values, in the new order. A gather's are put in its output, unless
 *            cached_tiles.cl restores their order.
 *
 * Each index names a row of ROW_CELLS cells, which stay side by side. */

#define OFFSETS ((GLOBAL window_offset *)(order + binned.offsets_at))
#define RANKS_OF(tile) ((GLOBAL uint2 *)(order + binned.ranks_at) + (u64)(tile) * (TILE / 4))
#define STARTS_OF(tile) \
    ((GLOBAL u16 *)(order + binned.starts_at) + (u64)(tile) * STARTS_PITCH(binned.windows + 1))
#define STAGED ((GLOBAL datum *)(workspace + binned.staged_at))
#define STAGES_VALUES (!GATHERS && LOAD == LOAD_EACH)

DEVICE u32 rank_in(uint2 four, u32 which) {
    return (which < 2 ? four.x : four.y) >> which % 2 * 16 & 0xffff;
}

#if STAGES_VALUES
DEVICE void stage_values(const call_arguments call, BUFFER data, u64 first, u32 present,
                         const uint2 *ranks, LOCAL u8 *space, GLOBAL datum *staged) {
    LOCAL datum *ordered = (LOCAL datum *)space;
    const GLOBAL datum *tile = datum_at(call, data, first * ROW_CELLS);
    if (DATA_AXES == 0 && MOVES_AS_QUADS(tile, present)) {
        const GLOBAL datum_quad *own = (const GLOBAL datum_quad *)tile + thread_id() * ROW_CELLS;
        EACH_ITEM
        for (u32 quad = 0; quad < QUADS; quad++) {
            UNROLLED
            for (u32 part = 0; part < ROW_CELLS; part++) { /* of the quad's four rows */
                const datum_quad four = own[quad * THREADS * ROW_CELLS + part];
                UNROLLED
                for (u32 j = 0; j < 4; j++) {
                    const u32 row = (4 * part + j) / ROW_CELLS, column = (4 * part + j) % ROW_CELLS;
                    ordered[rank_in(ranks[quad], row) * ROW_CELLS + column] = four.item[j];
                }
            }
        }
    } else {
        const u64 own = first + 4 * thread_id();
        EACH_ITEM
        for (u32 k = 0; k < TILE_ITEMS; k++) {
            UNROLLED
            for (u32 column = 0; column < ROW_CELLS; column++)
                if (has_item(present, k))
                    ordered[rank_in(ranks[k / 4], k % 4) * ROW_CELLS + column] =
                        *datum_at(call, data, (own + ITEM_PLACE(k)) * ROW_CELLS + column);
        }
    }
    sync_block();
    write_vectors((GLOBAL u8 *)(staged + first * ROW_CELLS), space,
                  present * ROW_CELLS * DATUM_BYTES);
}
#endif

KERNEL_OF(THREADS, 1)
bin_tiles(BINNED_PARAMETERS, BUFFER indices, BUFFER data, BUFFER workspace,
          BUFFER order SCRATCH_PARAMETER) {
    DECLARE_WARP(warp);
    await_last_kernel();
    if (GOES_DIRECT) return;
    LOCAL window_offset *ordered = (LOCAL window_offset *)SPACE;
    LOCAL u32 *counts = (LOCAL u32 *)(ordered + TILE);

    for (u32 tile = (u32)get_group_id(0); tile < binned.tiles;) {
        const u64 first = (u64)tile * TILE;
        const u32 present = indices_in_tile(call, tile);
        code codes[TILE_ITEMS];
        bool bad = false;
        load_codes(call, binned, indices, first, present, codes, &bad);
        ROLLED
        for (u32 w = thread_id(); w <= binned.windows; w += THREADS)
            counts[w] = 0;
        sync_block();
        EACH_ITEM
        for (u32 k = 0; k < TILE_ITEMS; k++)
            shared_add(&counts[codes[k] >> OFFSET_BITS], 1);
        sync_block();
        counts_to_starts(warp, HEADER, counts, binned.windows + 1, THREADS);
        sync_block();
        if (!SKIPS) bad = counts[binned.windows] != present;
        GLOBAL u16 *starts = STARTS_OF(tile);
        ROLLED
        for (u32 w = thread_id(); w <= binned.windows; w += THREADS)
            starts[w] = (u16)counts[w];
        sync_block();

        uint2 ranks[QUADS];
        GLOBAL uint2 *own_ranks = RANKS_OF(tile) + thread_id();
        EACH_ITEM
        for (u32 quad = 0; quad < QUADS; quad++) {
            u32 rank[4];
            code *own = codes + 4 * quad;
            UNROLLED
            for (u32 j = 0; j < 4; j++) {
#if IN_SHARED || KEY_BYTES == 4
                forget_derivations(own[j]);
#endif
                rank[j] = shared_add(&counts[own[j] >> OFFSET_BITS], 1);
            }
            UNROLLED
            for (u32 j = 0; j < 4; j++)
                ordered[rank[j]] = (window_offset)(own[j] & (((code)1 << OFFSET_BITS) - 1));
            ranks[quad] = make_uint2(pack_halves(rank[0], rank[1]), pack_halves(rank[2], rank[3]));
            if (GATHERS || PLANNED) store_once(own_ranks + quad * THREADS, ranks[quad]);
        }
        const u32 next = claim_task(&CONTROL->claimed[QUEUE_BIN]);
        sync_block();
        write_vectors((GLOBAL u8 *)(OFFSETS + first), SPACE, present * sizeof(window_offset));
#if STAGES_VALUES && !PLANNED
        sync_block();
        stage_values(call, data, first, present, ranks, SPACE, STAGED);
#endif
        /* With SKIPS only the thread that met the index knows of it. Otherwise they all do. */
        if (bad && SKIPS) report_own_items(call, errors, indices, first, present);
        if (bad && !SKIPS)
            report_bad_index(call, errors, indices, first + thread_id(), THREADS, first + present);
        tile = announce_task(HEADER, next);
    }
}

#if GATHERS && !THROUGH_CACHE
/* Stores of single items would each fill a quarter of their sectors, so where vectors cannot be
 * used, threads take the cells in turn, and read the ranks again for that. Bad and skipped indices
 * rank after the `good` ones, and get zeros. */
DEVICE void restore_order(GLOBAL cell *out, const LOCAL cell *ordered, const uint2 *own_ranks,
                          const GLOBAL u16 *all_ranks, u32 present, u32 good) {
    if (ROW_CELLS > 1 || !MOVES_AS_QUADS(out, good)) {
        const u32 cells = present * ROW_CELLS;
        for (u32 first = thread_id(); first < cells; first += 8 * THREADS) {
            u32 ranks[8];
            UNROLLED
            for (u32 k = 0; k < 8; k++)
                ranks[k] = all_ranks[min(first + k * THREADS, cells - 1) / ROW_CELLS];
            UNROLLED
            for (u32 k = 0; k < 8; k++) {
                const u32 i = first + k * THREADS, from = ranks[k] * ROW_CELLS + i % ROW_CELLS;
                if (i < cells) out[i] = ranks[k] < good ? ordered[from] : zero_cell();
            }
        }
        return;
    }
    GLOBAL datum_quad *own = (GLOBAL datum_quad *)out + thread_id();
    EACH_ITEM
    for (u32 quad = 0; quad < QUADS; quad++) {
        datum_quad four;
        UNROLLED
        for (u32 j = 0; j < 4; j++)
            four.item[j] = ordered[rank_in(own_ranks[quad], j)];
        store_quad(own + quad * THREADS, four);
    }
}
#endif

#if (GATHERS && !THROUGH_CACHE) || (STAGES_VALUES && PLANNED)
/* Moves values by their ranks: a gather's back to the caller's order, in place, and a planned
 * scatter's into the order of the offsets. */
KERNEL_OF(THREADS, 1)
move_by_rank(BINNED_PARAMETERS, BUFFER data, BUFFER workspace, BUFFER order SCRATCH_PARAMETER) {
    await_last_kernel();
    if (GOES_DIRECT) return;
    for (u32 tile = (u32)get_group_id(0); tile < binned.tiles;) {
        const u32 next = claim_task(&CONTROL->claimed[QUEUE_MOVE]);
        const u32 present = indices_in_tile(call, tile);
#if GATHERS
        GLOBAL cell *out = datum_at(call, data, (u64)tile * TILE * ROW_CELLS);
        const LOCAL cell *ordered = stage_cells(SPACE, out, present * ROW_CELLS);
        const u32 good = STARTS_OF(tile)[binned.windows];
#endif
        uint2 ranks[QUADS];
        const GLOBAL uint2 *own_ranks = RANKS_OF(tile) + thread_id();
        EACH_ITEM
        for (u32 quad = 0; quad < QUADS; quad++)
            ranks[quad] = load_once(own_ranks + quad * THREADS);
#if GATHERS
        /* Else the compiler may start those loads only once the copy has arrived. */
        EACH_ITEM
        for (u32 quad = 0; quad < QUADS; quad++) {
            forget_derivations(ranks[quad].x);
        }
        finish_staging();
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        restore_order(out, ordered, ranks, (const GLOBAL u16 *)RANKS_OF(tile), present, good);
#else
        stage_values(call, data, (u64)tile * TILE, present, ranks, SPACE, STAGED);
#endif
        tile = announce_task(HEADER, next);
    }
}
#endif
