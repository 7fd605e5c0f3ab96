#include "access/binned/geometry.h"

enum {
    SPARE_BYTES = 16,       /* see stage_cells */
    LARGEST_TILE = 65535,   /* ranks and starts have 16 bits */
    LARGEST_WINDOW = 65536, /* and so have offsets into shared memory */
    SLOT_GROUP = 32,        /* cells, after which a sum's window has a gap: see slot_of */
    FEW_WINDOWS = 64        /* a tile always leaves room for this many counters */
};

u32 move_space(const schedule *s) {
    if (s->op->load != LOAD_EACH || restores_through_cache(s)) return 0;
    return (u32)(s->tile * array_row_bytes(&s->op->data)) + SPARE_BYTES;
}

u32 bin_space(const schedule *s) {
    u64 counters = max_u64(s->binned.windows, FEW_WINDOWS) + 1;
    u64 ordering = s->tile * window_offset_bytes(s) + counters * sizeof(u32) + SPARE_BYTES;
    return (u32)max_u64(ordering, operation_streams_values(s->op) ? move_space(s) : 0);
}

static u32 loading_room(const schedule *s) {
    return s->tuning->loading_bytes - tuning_header_bytes(s->tuning);
}

static u32 window_cell_bytes(const schedule *s) {
    const u32 bytes = schedule_sum_bytes(s);
    return schedule_reduces(s, REDUCES_EXACTLY) ? USUAL_LIMBS(bytes) * (u32)sizeof(u32) : bytes;
}

/* The slots that each group of cells takes. */
static u32 group_slots(const schedule *s) {
    return SLOT_GROUP + (s->reduce && !schedule_reduces(s, REDUCES_NOTHING));
}

static u32 window_room(const schedule *s) {
    bool takes_all = !s->reduce || schedule_reduces(s, REDUCES_EXACTLY);
    return (takes_all ? schedule_shared_room(s) : loading_room(s)) - SPARE_BYTES;
}

/* Larger windows give longer runs, so this starts from the largest that fits. It then evens them
 * out, so that the last wave of blocks is full, and so that a small table has enough windows to
 * share out skewed indices. */
static u64 shared_window_length(const schedule *s) {
    const access_tuning *tuning = s->tuning;
    const u64 rows = s->op->table.length, blocks = resident_blocks(s);
    const u64 unit = window_room(s) >= 64 * KIB ? 2 * SLOT_GROUP : SLOT_GROUP;
    u64 fitting =
        (u64)window_room(s) / window_cell_bytes(s) / group_slots(s) * SLOT_GROUP / row_cells(s);
    u64 largest = round_down(min_u64(fitting, LARGEST_WINDOW), unit);
    u64 windows =
        round_up(max_u64(divide_up(rows, largest), tuning->windows_per_block * blocks), blocks);
    /* Threads that update a small window collide. */
    u64 smallest =
        s->reduce ? round_up((u64)tuning->cells_per_thread * tuning->threads / row_cells(s), unit)
                  : unit;
    return clamp_u64(round_up(divide_up(rows, windows), unit), smallest, largest);
}

/* The kernel finds a key's window as mul_hi(key >> shift, reciprocal). That is exact while the
 * shifted keys times the divisor stay within 32 bits, so a large table needs rounder windows. */
static void set_divisor(binned_arguments *binned, u64 rows, u64 length) {
    u32 shift = 3;
    while ((((rows + length) >> shift) + 1) * (length >> shift) >> 32 && length >> shift >= 4)
        shift++;
    u64 divisor = length >> shift;
    binned->window_shift = shift;
    binned->window_length = (u32)(divisor << shift);
    binned->window_reciprocal = (u32)divide_up((u64)1 << 32, divisor);
}

static void size_windows(schedule *s) {
    binned_arguments *binned = &s->binned;
    const u64 rows = s->op->table.length;
    if (windows_are_shared(s)) {
        set_divisor(binned, rows, shared_window_length(s));
        u64 bytes = divide_up((u64)binned->window_length * row_cells(s), SLOT_GROUP) *
                    group_slots(s) * window_cell_bytes(s);
        binned->window_bytes =
            schedule_reduces(s, REDUCES_EXACTLY) ? window_room(s) : (u32)bytes + SPARE_BYTES;
    } else {
        u64 fitting = s->tuning->cache_window_bytes /
                      max_u64(array_row_bytes(&s->op->table), schedule_partial_bytes(s));
        u64 most_windows = s->tuning->loading_bytes / 4 / sizeof(u32);
        binned->window_shift = (u32)max_u64(log2_floor(min_u64(fitting, max_u64(rows / 4, 16))),
                                            log2_ceil(rows / most_windows));
        binned->window_length = 1U << binned->window_shift;
    }
    binned->windows = (u32)min_u64(divide_up(rows, binned->window_length), UINT16_MAX);
}

static u64 most_tile_items(const schedule *s) {
    const access_tuning *tuning = s->tuning;
    if (s->twin) return s->twin->binned.tile_items;
    u64 items = operation_streams_values(s->op) && !s->is_planned ? tuning->scatter_items
                                                                  : tuning->gather_items;
    if (!windows_are_shared(s) && s->op->has_wide_keys) items /= 2;
    return min_u64(items, LARGEST_TILE / tuning->threads);
}

static bool size_tiles(schedule *s) {
    /* The step is a multiple of four, since a thread takes its items in quads. */
    const u32 step = s->tuning->item_step;
    for (u32 items = (u32)round_down(most_tile_items(s), step); items > 0; items -= step) {
        s->binned.tile_items = items;
        s->tile = (u64)s->tuning->threads * items;
        if (bin_space(s) <= loading_room(s) && move_space(s) <= schedule_shared_room(s))
            return true;
    }
    return false;
}

/* In shared memory, a block's share is a little over an even one, so that only skew splits windows.
 * In the cache, all the blocks work through one or two windows at a time. */
static u64 share_of_indices(const schedule *s) {
    const access_tuning *tuning = s->tuning;
    const binned_arguments *binned = &s->binned;
    const u64 even = divide_up(s->piece, binned->windows), blocks = resident_blocks(s);
    if (!windows_are_shared(s) && !tuning->serial_blocks)
        return max_u64(2 * even / ((u64)tuning->units * tuning->stream_resident),
                       2 * (u64)tuning->stream_threads * tuning->cache_batch);
    u64 share = max_u64(binned->windows > 2 * blocks ? even + even / 4 : 0,
                        s->piece / (tuning->tasks_per_block * blocks));
    /* Pooled sums then take at most a word for each index. */
    u64 words = schedule_is_in_place(s) ? 1 : schedule_partial_bytes(s) / sizeof(u32);
    return max_u64(share, min_u64(binned->window_length, s->op->table.length) * words);
}

static u64 most_pooled(const schedule *s) {
    const binned_arguments *binned = &s->binned;
    if (schedule_is_in_place(s)) return 0;
    return min_u64(binned->windows,
                   windows_are_shared(s) ? s->piece / (binned->share + 1) : s->piece);
}

static void lay_out_memory(schedule *s) {
    binned_arguments *binned = &s->binned;
    const u64 places = binned->tiles * s->tile;
    const u64 tiles = binned->tiles, starts = binned->windows + 1;
    u64 *workspace = &s->workspace_bytes, *order = s->is_planned ? &s->order_bytes : workspace;
    reserve(workspace, sizeof(binned_control));
    s->ordering_bytes = *workspace;
    const bool stages = operation_streams_values(s->op) || restores_through_cache(s);
    binned->staged_at = reserve(workspace, stages ? places * array_row_bytes(&s->op->data) : 0);
    binned->partials_at = reserve(workspace, (u64)binned->most_pooled * binned->window_length *
                                                 schedule_partial_bytes(s));
    binned->offsets_at = reserve(order, places * window_offset_bytes(s));
    binned->ranks_at = reserve(order, !s->reduce || s->is_planned ? places * sizeof(u16) : 0);
    binned->starts_at = reserve(order, tiles * STARTS_PITCH(starts) * sizeof(u16));
    binned->columns_at = reserve(order, starts * STARTS_PITCH(tiles) * sizeof(u16));
    binned->totals_at = reserve(order, (binned->windows + 3) * sizeof(u32));
    binned->tasks_at =
        reserve(order, (binned->windows + s->piece / binned->share) * sizeof(window_task));
    binned->pooled_at = reserve(order, binned->most_pooled * sizeof(u32));
}

const char *binned_lay_out(schedule *s) {
    binned_arguments *binned = &s->binned;
    s->piece = min_u64(s->piece, s->tuning->largest_piece / row_lanes(s));
    s->row_cells = row_cells(s);
    size_windows(s);
    if (binned->windows == UINT16_MAX || !size_tiles(s))
        return "the table has more windows than shared memory has counters for";
    binned->tiles = (u32)divide_up(s->piece, s->tile);
    binned->share = (u32)min_u64(share_of_indices(s), s->tuning->largest_piece - 1);
    binned->most_pooled = (u32)most_pooled(s);
    /* A window with only a few cells in use keeps its threads colliding. */
    u64 colliding = s->reduce ? (u64)s->tuning->colliding_cells * binned->windows : UINT32_MAX;
    binned->few_units = (u32)min_u64(s->tuning->cache_bytes / CACHE_LINE_BYTES, colliding);
    binned->cached_lines = (u32)(2 * s->tuning->cache_bytes / CACHE_LINE_BYTES);
    lay_out_memory(s);
    return NULL;
}
