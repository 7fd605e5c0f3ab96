/* Orders the indices by row, with a stable radix sort from the lowest digit up. Its time does not
 * depend on the indices.
 *
 * In each pass a block takes one stretch of the entries. A first kernel counts each stretch's
 * digits, so that in the second no block waits for another. */

typedef struct __attribute__((aligned(2 * KEY_BYTES))) {
    table_key key;
    u32 position;
} entry;

#define ENTRIES ((GLOBAL entry *)(order + grouped.entries_at))
#define BLOCK_COUNTS ((GLOBAL u32 *)(workspace + grouped.counts_at)) /* [block][digit] */

/* Skipped indices get a row past the last, so they end up at the end. After a bad index nothing is
 * stored, so any row will do for that. */
#define SKIPPED_KEY(call) (SKIPS ? (table_key)(call).table_length : 0)

#define RADIX (1U << MOST_DIGIT_BITS)
#define SORT_TILE (SORT_THREADS * SORT_ITEMS)
/* A tile has a counter for each digit and warp. The odd pitch spreads a warp's over the banks. */
#define COUNTER_PITCH (SORT_THREADS / LANES | 1)
#define TILE_COUNTERS (RADIX * COUNTER_PITCH + 1)

/* Unrolled, a thread's items stay in registers. A CPU's block is one thread with the whole tile. */
#if SERIAL_BLOCKS
#define EACH_SORTED_ITEM
#else
#define EACH_SORTED_ITEM UNROLLED
#endif

typedef struct {
    const GLOBAL entry *from; /* unused in the first pass, which reads the indices */
    GLOBAL entry *to;
    bool is_first;
    u32 shift, mask;
    u32 begin, end; /* this block's stretch */
} sort_pass;

/* The passes write two arrays in turn, so that the last one writes ENTRIES. */
DEVICE sort_pass pass_of(const call_arguments call, const grouped_arguments grouped, u32 number,
                         BUFFER workspace, BUFFER order) {
    GLOBAL entry *spare = (GLOBAL entry *)(workspace + grouped.spare_at);
    const bool writes_spare = (grouped.passes - number) % 2 == 0;
    const u32 begin = min((u32)get_group_id(0) * grouped.block_length, (u32)call.count);
    sort_pass made = {writes_spare ? ENTRIES : spare,
                      writes_spare ? spare : ENTRIES,
                      number == 0,
                      number * grouped.digit_bits,
                      (1U << grouped.digit_bits) - 1,
                      begin,
                      begin + min(grouped.block_length, (u32)call.count - begin)};
    return made;
}

DEVICE u32 digit_of(sort_pass pass, table_key key) {
    return (u32)(key >> pass.shift) & pass.mask;
}

/* Loads `count` entries, `step` apart. Those past the stretch get the last digit, so that they stay
 * at the end. A bad index makes this return true. */
DEVICE bool load_entries(const call_arguments call, BUFFER indices, sort_pass pass, u32 first,
                         const u32 step, const u32 count, entry *items) {
    bool bad = false;
    if (pass.is_first) {
        EACH_SORTED_ITEM
        for (u32 k = 0; k < count; k++) {
            const u32 position = min(first + k * step, pass.end - 1);
            const loaded_index index = load_index(call, indices, position, false);
            const table_key key = key_of(call, index);
            bad |= is_out_of_range(call, index);
            items[k].key = key == NO_KEY ? SKIPPED_KEY(call) : key, items[k].position = position;
        }
    } else {
        EACH_SORTED_ITEM
        for (u32 k = 0; k < count; k++)
            items[k] = pass.from[min(first + k * step, pass.end - 1)];
    }
    EACH_SORTED_ITEM
    for (u32 k = 0; k < count; k++)
        if (first + k * step >= pass.end) items[k].key = NO_KEY;
    return bad;
}

/* Leaves the count of each digit in the block's stretch in `counts`. Also checks the indices. */
DEVICE void count_stretch(CALL_PARAMETERS, BUFFER indices, sort_pass pass, LOCAL u32 *counts) {
    for (u32 digit = thread_id(); digit < RADIX; digit += SORT_THREADS)
        counts[digit] = 0;
    sync_block();
    bool bad = false;
    for (u32 first = pass.begin + thread_id(); first < pass.end; first += SORT_THREADS * BATCH) {
        entry items[BATCH];
        bad |= load_entries(call, indices, pass, first, SORT_THREADS, BATCH, items);
        UNROLLED
        for (u32 k = 0; k < BATCH; k++)
            if (first + k * SORT_THREADS < pass.end)
                shared_add(&counts[digit_of(pass, items[k].key)], 1);
    }
    if (bad)
        report_bad_index(call, errors, indices, pass.begin + thread_id(), SORT_THREADS, pass.end);
    sync_block();
}

KERNEL_OF(SORT_THREADS, SORT_RESIDENT)
count_digits(CALL_PARAMETERS, const grouped_arguments grouped, BUFFER indices, BUFFER workspace,
             BUFFER order SCRATCH_PARAMETER) {
    await_last_kernel();
    LOCAL u32 *counts = (LOCAL u32 *)SPACE;
    count_stretch(call, errors, indices,
                  pass_of(call, grouped, grouped.first_pass, workspace, order), counts);
    for (u32 digit = thread_id(); digit < RADIX; digit += SORT_THREADS)
        BLOCK_COUNTS[get_group_id(0) * RADIX + digit] = counts[digit];
}

DEVICE void add_four(LOCAL u32 *words, uint4 four) {
    shared_add(words, four.x), shared_add(words + 1, four.y);
    shared_add(words + 2, four.z), shared_add(words + 3, four.w);
}

/* Adds up each digit's counts: of all blocks into `totals`, and of the blocks before this one into
 * `earlier`. Each block does so for itself, which is quicker than another launch. */
DEVICE void sum_block_counts(const GLOBAL uint4 *block_counts, LOCAL u32 *totals,
                             LOCAL u32 *earlier) {
    const u32 across = RADIX / 4, teams = SORT_THREADS > across ? SORT_THREADS / across : 1;
    for (u32 i = thread_id(); i < across * teams; i += SORT_THREADS) {
        uint4 all = make_uint4(0, 0, 0, 0), before = all;
        for (u32 block = i / across; block < (u32)get_num_groups(0); block += teams) {
            all = add_vectors(all, block_counts[block * across + i % across]);
            if (block < (u32)get_group_id(0)) before = all;
        }
        add_four(totals + i % across * 4, all);
        add_four(earlier + i % across * 4, before);
    }
}

/* The number of entries with this digit that the warp has met before this lane's. */
DEVICE u32 rank_in_warp(warp_handle warp, LOCAL u32 *counter, u32 digit) {
#if LANES == 1
    return (*counter)++;
#else
    const u32 peers = lane_match_bits(warp, digit, MOST_DIGIT_BITS), leader = 31 - clz(peers);
    const u32 before = lane_id() == leader ? atomic_add(counter, (u32)popcount(peers)) : 0;
    return lane_shuffle(warp, before, leader) + popcount(peers & ((1U << lane_id()) - 1));
#endif
}

/* Orders a tile in shared memory, so that each digit's entries are written side by side. `next` is
 * where each digit's go. */
DEVICE void place_tile(warp_handle warp, const call_arguments call, BUFFER indices, sort_pass pass,
                       u32 first, LOCAL u32 *header, LOCAL entry *ordered, LOCAL u32 *counters,
                       LOCAL u32 *next) {
    const u32 own_warp = thread_id() / LANES, present = min(pass.end - first, (u32)SORT_TILE);
    entry items[SORT_ITEMS];
    u32 ranks[SORT_ITEMS];
    /* A short tile is spread over all the warps, which makes a small call quicker. */
    const u32 each = (present + SORT_THREADS - 1) / SORT_THREADS;
    load_entries(call, indices, pass, first + own_warp * LANES * each + lane_id(), LANES,
                 SERIAL_BLOCKS ? each : SORT_ITEMS, items);
    for (u32 i = thread_id(); i < TILE_COUNTERS; i += SORT_THREADS)
        counters[i] = 0;
    sync_block();
    EACH_SORTED_ITEM
    for (u32 k = 0; k < SORT_ITEMS; k++) {
        if (k == each) break;
        const u32 digit = digit_of(pass, items[k].key);
        ranks[k] = rank_in_warp(warp, &counters[digit * COUNTER_PITCH + own_warp], digit);
    }
    sync_block();
    counts_to_starts(warp, header, counters, TILE_COUNTERS, SORT_THREADS);
    sync_block();
    EACH_SORTED_ITEM
    for (u32 k = 0; k < SORT_ITEMS; k++) {
        if (k == each) break;
        ordered[counters[digit_of(pass, items[k].key) * COUNTER_PITCH + own_warp] + ranks[k]] =
            items[k];
    }
    sync_block();
    for (u32 i = thread_id(); i < present; i += SORT_THREADS) {
        const entry item = ordered[i];
        const u32 digit = digit_of(pass, item.key);
        pass.to[next[digit] + i - counters[digit * COUNTER_PITCH]] = item;
    }
    sync_block();
    for (u32 digit = thread_id(); digit < RADIX; digit += SORT_THREADS)
        next[digit] += counters[(digit + 1) * COUNTER_PITCH] - counters[digit * COUNTER_PITCH];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

/* A lone block counts for itself, and so can make every pass in one launch. */
KERNEL_OF(SORT_THREADS, SORT_RESIDENT)
place_by_digit(CALL_PARAMETERS, const grouped_arguments grouped, BUFFER indices, BUFFER workspace,
               BUFFER order SCRATCH_PARAMETER) {
    DECLARE_WARP(warp);
    await_last_kernel();
    LOCAL entry *ordered = (LOCAL entry *)SPACE;
    LOCAL u32 *next = (LOCAL u32 *)(ordered + SORT_TILE), *counters = next + RADIX;
    const bool is_alone = get_num_groups(0) == 1;
    for (u32 number = grouped.first_pass; number < grouped.end_pass; number++) {
        const sort_pass pass = pass_of(call, grouped, number, workspace, order);
        sort_pass counted = pass;
        if (!is_alone) counted.end = counted.begin;
        for (u32 digit = thread_id(); digit < RADIX; digit += SORT_THREADS)
            next[digit] = 0;
        count_stretch(call, errors, indices, counted, counters);
        if (!is_alone) sum_block_counts((const GLOBAL uint4 *)BLOCK_COUNTS, counters, next);
        sync_block();
        counts_to_starts(warp, HEADER, counters, RADIX, SORT_THREADS);
        sync_block();
        for (u32 digit = thread_id(); digit < RADIX; digit += SORT_THREADS)
            next[digit] += counters[digit];
        sync_block();
        for (u32 first = pass.begin; first < pass.end; first += SORT_TILE)
            place_tile(warp, call, indices, pass, first, HEADER, ordered, counters, next);
    }
}
