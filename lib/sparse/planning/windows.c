#include "sparse/planning/windows.h"

#include "sparse/planning/popular.h"
#include "sparse/planning/rows.h"
#include "sparse/planning/window_cuts.h"

#include <stdlib.h>

/* The host's time grows with the granules, so a small matrix gets fewer, of about so many entries.
 */
enum { FEWEST_GRANULES_PER_WINDOW = 32, MOST_GRANULES_PER_WINDOW = 256, GRANULE_ENTRIES = 1024 };
enum { DRIVERS_SHARED_BYTES = 1024 }; /* that some keep for themselves */

#define MOST_GROUPS ((u64)1 << 28)
#define MOST_QUADS ((u64)1 << 31)
#define KEY_BOUND ((u64)1 << 31) /* the sort's keys would be twice as wide past it */

window_limits limits_of_windows(const access_tuning *tuning, bool has_two_passes, layout_use use) {
    const matrix_tuning *shapes = &tuning->matrix;
    const u64 room = tuning->shared_bytes - tuning_header_bytes(tuning) - DRIVERS_SHARED_BYTES;
    const u64 bytes = has_two_passes
                          ? min_u64(shapes->two_pass_bytes, room)
                          : min_u64(shapes->one_pass_bytes, min_u64(room, tuning->loading_bytes));
    const u32 slots = (u32)clamp_u64(bytes / slot_bytes(use), 1, NO_PLACE);
    return (window_limits){slots, has_two_passes ? slots : shapes->chunk_columns / 2};
}

static buffer_place in_keys(const planner *p, u64 at) {
    return place_in(p, PLAN_KEYS, at);
}

static buffer_place in_layout(const planner *p, u64 at) {
    return place_in(p, PLAN_LAYOUT, at);
}

/* ---- Windows ---- */

/* Fills `firsts`, which has a word for each granule and one more, with the windows' first slots. */
static lw_status cut_slots(planner *p, u64 granules, u32 most_slots, u64 *before, u32 *firsts) {
    planning_arguments *plan = &p->arguments;
    TRY(planner_borrow(p, PLAN_KEYS, granules * sizeof(u32)));
    TRY(plan_step(p, "weigh_granules", granules));
    TRY(read_back(p, in_keys(p, 0), firsts, granules * sizeof(u32)));
    /* A slot is cleared and stored, which takes about as long as an entry. */
    before[0] = 0;
    for (u64 granule = 0; granule < granules; granule++)
        before[granule + 1] = before[granule] + firsts[granule] + plan->granule_slots;
    const window_problem problem = {before, granules, most_slots / plan->granule_slots,
                                    (u64)p->tuning->units * p->tuning->resident};
    plan->layout.windows = (u32)cut_windows(&problem, firsts);
    for (u64 i = 0; i <= plan->layout.windows; i++) {
        firsts[i] = (u32)min_u64((u64)firsts[i] * plan->granule_slots, plan->slots);
        if (i > 0)
            plan->layout.window_slots =
                (u32)max_u64(plan->layout.window_slots, firsts[i] - firsts[i - 1]);
    }
    return LW_OK;
}

static u64 groups_of(const planner *p) {
    return (u64)p->arguments.layout.windows * p->arguments.layout.stretches;
}

static lw_status borrow_keys(planner *p, const u32 *firsts) {
    planning_arguments *plan = &p->arguments;
    const u64 groups = groups_of(p), table_bytes = (plan->layout.windows + 1) * sizeof(u32);
    if (groups > MOST_GROUPS)
        return FAIL(LW_ERROR_INPUT, "the matrix has too many rows and columns for windows");
    u64 used = 0;
    plan->keys_at = reserve(&used, (u64)plan->entries.count * sizeof(u32));
    plan->loads_at = reserve(&used, plan->entries.count * load_bytes(p));
    plan->first_slots_at = reserve(&used, table_bytes);
    plan->group_starts_at = reserve(&used, (groups + 1) * sizeof(u32));
    plan->group_leads_at = reserve(&used, plan->has_two_passes ? 0 : (groups + 1) * sizeof(u32));
    plan->group_chunks_at = reserve(&used, summed_bytes(p, groups + 1));
    plan->chunks_by_slots_at =
        plan->has_two_passes ? reserve(&used, summed_bytes(p, groups + 1)) : plan->group_chunks_at;
    TRY(planner_borrow(p, PLAN_KEYS, used));
    return device_write(p->device, p->target.stream, p->target.buffers[PLAN_KEYS],
                        plan->first_slots_at, firsts, table_bytes);
}

static lw_status find_windows(planner *p, u32 most_slots) {
    planning_arguments *plan = &p->arguments;
    const u64 usual_slots = min_u64(most_slots, plan->slots / p->tuning->units);
    const u64 each = clamp_u64(plan->entries.count * usual_slots / plan->slots / GRANULE_ENTRIES,
                               FEWEST_GRANULES_PER_WINDOW, MOST_GRANULES_PER_WINDOW);
    plan->granule_slots = (u32)max_u64(usual_slots / each, 1);
    const u64 granules = divide_up(plan->slots, plan->granule_slots);
    u64 *before = calloc(granules + 1, sizeof *before);
    u32 *firsts = calloc(granules + 1, sizeof *firsts);
    lw_status status =
        before && firsts ? cut_slots(p, granules, most_slots, before, firsts) : FAIL_NO_MEMORY();
    if (status == LW_OK) status = borrow_keys(p, firsts);
    free(before), free(firsts);
    return status;
}

/* ---- Groups ---- */

static u32 chunk_quads(const planner *p) {
    return p->arguments.has_two_passes ? TWO_PASS_CHUNK : ONE_PASS_CHUNK;
}

/* How many of a column's bits one pass sorts by. The order within a few lines of x matters less
 * than another pass of the sort, but bits that fit the last pass are free. */
static u32 fine_bits_for(const planner *p, layout_use use, u32 column_bits) {
    const u64 groups = groups_of(p), digit = p->tuning->digit_bits;
    const u64 unordered =
        log2_floor(max_u64(p->tuning->matrix.unordered_bytes / slot_bytes(use), 1));
    const u64 wanted = log2_ceil(groups) + column_bits - min_u64(unordered, column_bits);
    const u64 bits = min_u64(round_up(wanted, digit), log2_floor(KEY_BOUND));
    return (u32)min_u64(column_bits, bits - log2_ceil(groups));
}

static lw_status sort_into_groups(planner *p, layout_use use) {
    planning_arguments *plan = &p->arguments;
    const u64 groups = groups_of(p);
    const u32 column_bits = log2_ceil(min_u64(plan->layout.stretch_columns, plan->layout.columns));
    plan->fine_bits = plan->has_two_passes ? 0 : fine_bits_for(p, use, column_bits);
    plan->column_shift = column_bits - plan->fine_bits;
    TRY(plan_step(p, "key_groups", plan->entries.count));
    TRY(sort_entries(p, in_keys(p, plan->keys_at), groups << plan->fine_bits,
                     in_keys(p, plan->loads_at)));
    TRY(plan_step(p, "find_groups", groups + 1));
    TRY(plan->has_two_passes ? plan_step(p, "count_padded_chunks", groups + 1)
                             : plan_step(p, "count_joined_chunks", plan->layout.windows));
    TRY(sum_words(p, in_keys(p, plan->group_chunks_at), groups + 1));
    if (plan->has_two_passes) TRY(sum_words(p, in_keys(p, plan->chunks_by_slots_at), groups + 1));
    u32 chunks;
    TRY(read_back(p, in_keys(p, plan->group_chunks_at + groups * sizeof chunks), &chunks,
                  sizeof chunks));
    if ((u64)chunks * chunk_quads(p) > MOST_QUADS)
        return FAIL(LW_ERROR_INPUT, "the matrix's entries are too scattered for windows");
    plan->layout.quads = chunks * chunk_quads(p);
    return LW_OK;
}

static void reserve_arrays(planner *p, u64 *used) {
    layout_arguments *at = &p->arguments.layout;
    const bool has_two_passes = p->arguments.has_two_passes;
    const u64 places = (u64)at->quads * 4;
    at->columns_at = reserve(used, places * (has_two_passes ? sizeof(u16) : sizeof(u32)));
    at->places_at = reserve(used, has_two_passes ? places * sizeof(u16) : 0);
    at->values_at = reserve(used, places * p->arguments.entries.value_bytes);
    reserve_positions(at, p->arguments.entries.count, places, used);
    at->chunks_at = reserve(used, at->quads / chunk_quads(p) * sizeof(u32));
    at->first_slots_at = reserve(used, (at->windows + 1) * sizeof(u32));
    at->first_quads_at = reserve(used, (at->windows + 1) * sizeof(u32));
    at->column_quads_at = reserve(used, has_two_passes ? (at->stretches + 1) * sizeof(u32) : 0);
    at->lengths_at = reserve(used, at->rows);
    at->popular_at = reserve(used, at->popular * sizeof(u32));
}

/* Gives each period parts and rows in about the proportion in which the matrix has them. */
static void interleave_parts(planner *p, u32 parts) {
    layout_arguments *at = &p->arguments.layout;
    if (parts == 0) return;
    at->parts = parts;
    at->period_parts =
        (u32)min_u64(divide_up((u64)PERIOD_SLOTS * parts, p->arguments.slots), PERIOD_SLOTS - 1);
    p->arguments.slots =
        PERIOD_SLOTS * (u32)max_u64(divide_up(parts, at->period_parts),
                                    divide_up(at->rows, PERIOD_SLOTS - at->period_parts));
}

/* An empty stretch follows the popular columns, so that no chunk has both kinds. */
static lw_status number_popular(planner *p) {
    layout_arguments *at = &p->arguments.layout;
    popularity found;
    TRY(find_popular(p, &found));
    at->popular = found.columns;
    at->first_column = (u32)round_up(found.columns, at->stretch_columns) + at->stretch_columns;
    return LW_OK;
}

lw_status plan_windows(planner *p, matrix_layout *layout) {
    planning_arguments *plan = &p->arguments;
    layout_arguments *at = &plan->layout;
    plan->has_two_passes = layout->kind->id == LW_LAYOUT_TWO_PASSES;
    const window_limits limits = limits_of_windows(p->tuning, plan->has_two_passes, layout->use);
    at->stretch_columns = limits.columns;
    const bool packs = p->packs_popular;
    u64 used = 0;
    if (packs) reserve_marks(p, &used);
    TRY(find_rows(p, layout, false, used));
    if (packs) TRY(number_popular(p));
    interleave_parts(p, layout->census.parts);
    at->stretches = (u32)divide_up((u64)at->first_column + at->columns, limits.columns);
    const u64 packed_slots = p->tuning->matrix.packed_pass_bytes / slot_bytes(layout->use);
    TRY(find_windows(p, packs ? (u32)clamp_u64(packed_slots, 1, limits.slots) : limits.slots));
    TRY(sort_into_groups(p, layout->use));
    reserve_arrays(p, &layout->bytes);
    TRY(allocate_layout(p, layout));
    TRY(plan_step(p, "place_by_groups", at->quads));
    TRY(plan_step(p, "list_popular", at->popular ? at->columns : 0));
    TRY(plan_step(p, "note_lengths", at->rows));
    TRY(copy_words(p, in_layout(p, at->first_slots_at), in_keys(p, plan->first_slots_at),
                   at->windows + 1, 1, 1));
    TRY(copy_words(p, in_layout(p, at->first_quads_at), in_keys(p, plan->chunks_by_slots_at),
                   at->windows + 1, at->stretches, chunk_quads(p)));
    return copy_words(p, in_layout(p, at->column_quads_at), in_keys(p, plan->group_chunks_at),
                      plan->has_two_passes ? at->stretches + 1 : 0, at->windows, chunk_quads(p));
}

lw_status unpack_windows(planner *p, const matrix_layout *layout) {
    p->arguments.has_two_passes = layout->kind->id == LW_LAYOUT_TWO_PASSES;
    return plan_step(p, "unpack_windows", (u64)layout->arrays.quads * 4);
}
