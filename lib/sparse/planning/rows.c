#include "sparse/planning/rows.h"

static hub_arguments reserve_hubs(row_census most, u64 *used) {
    hub_arguments hubs;
    hubs.census_at = reserve(used, sizeof most);
    for (int size = SMALL_HUBS; size <= LARGE_HUBS; size++)
        hubs.rows_at[size] = reserve(used, most.hubs[size] * sizeof(hub_row));
    hubs.owners_at = reserve(used, most.parts * sizeof(u32));
    return hubs;
}

static u32 longest_slot(const matrix_tuning *tuning) {
    return (u32)min_u64(tuning->longest_slot, UINT8_MAX);
}

static u64 longest_segment(const matrix_tuning *tuning, u64 entries) {
    return (u64)tuning->longest_segment * (entries < tuning->doubling_entries ? 1 : 2);
}

/* A small matrix gets short parts, or a few threads would be left working long after the rest. */
static u32 part_length(const matrix_tuning *tuning, u64 entries, bool makes_segments) {
    const u64 fewest = makes_segments ? tuning->fewest_segments : tuning->fewest_slots;
    const u64 shortest = makes_segments ? tuning->shortest_segment : tuning->shortest_slot;
    const u64 share = max_u64(power_of_two_above(divide_up(entries, fewest)), shortest);
    return (u32)min_u64(share,
                        makes_segments ? longest_segment(tuning, entries) : longest_slot(tuning));
}

row_census reserve_rows(planner *p, u64 rows, u64 entries, bool makes_segments, u64 *used) {
    const matrix_tuning *tuning = &p->tuning->matrix;
    planning_arguments *plan = &p->arguments;
    plan->layout.rows = (u32)rows;
    plan->makes_segments = makes_segments;
    plan->longest = part_length(tuning, entries, makes_segments);
    plan->small_hub_parts = tuning->small_hub_parts;
    const u64 hubs = min_u64(rows, entries / (plan->longest + 1));
    const u64 parts = hubs ? entries / plan->longest + hubs : 0;
    const u64 large_hubs = min_u64(hubs, parts / plan->small_hub_parts);
    const row_census most = {(u32)parts, {(u32)hubs, (u32)large_hubs}};
    plan->found = reserve_hubs(most, used);
    plan->starts_at = reserve(used, summed_bytes(p, rows + 1));
    if (makes_segments)
        plan->segments_at = reserve(used, (rows + parts) * sizeof(row_segment));
    else
        plan->deals_at = reserve(used, rows * 2 * sizeof(u32));
    return most;
}

static lw_status clear_census(planner *p) {
    return fill_words(p, place_in(p, PLAN_WORKSPACE, p->arguments.found.census_at),
                      sizeof(row_census) / sizeof(u32), 0);
}

lw_status read_starts(planner *p, const operation *reading, const error_mailbox *mailbox) {
    const planning_arguments *plan = &p->arguments;
    TRY(clear_census(p));
    return read_integers(p, reading, mailbox, true, p->target.buffers[PLAN_WORKSPACE],
                         (reading_arguments){plan->starts_at, plan->found.census_at,
                                             plan->layout.rows, plan->entries.count});
}

static lw_status count_rows(planner *p) {
    const planning_arguments *plan = &p->arguments;
    const buffer_place starts = place_in(p, PLAN_WORKSPACE, plan->starts_at);
    const u64 length = (u64)plan->layout.rows + 1;
    if (plan->entries.count == 0) return fill_words(p, starts, length, 0);
    TRY(count_keys(p, starts, length, given_side(p, ROW_SIDE), plan->entries.count));
    return sum_words(p, starts, length);
}

/* It keeps the census's flags, and counts the hubs anew. */
static lw_status cut_rows(planner *p, u32 longest, row_census *census) {
    const buffer_place found = place_in(p, PLAN_WORKSPACE, p->arguments.found.census_at);
    p->arguments.longest = longest;
    if (census->parts)
        TRY(fill_words(p, found, offsetof(row_census, is_unordered) / sizeof(u32), 0));
    TRY(plan_step(p, "cut_rows", p->arguments.layout.rows));
    return read_back(p, found, census, sizeof *census);
}

lw_status find_rows(planner *p, matrix_layout *layout, bool makes_segments, u64 used) {
    const matrix_tuning *tuning = &p->tuning->matrix;
    planning_arguments *plan = &p->arguments;
    reserve_rows(p, plan->layout.rows, plan->entries.count, makes_segments, &used);
    TRY(planner_borrow(p, PLAN_WORKSPACE, used));
    TRY(count_rows(p));
    TRY(clear_census(p));
    const u64 few_waves = 4 * (u64)p->tuning->units * schedule_span(&p->schedule);
    if (makes_segments)
        TRY(plan_step(p, "check_row_order", min_u64(plan->entries.count, few_waves)));
    /* Even one hub costs a second kernel, to join its parts. So rows may be longer than a part, if
     * that leaves no hub at all. */
    const u32 part = plan->longest;
    const u32 borne = makes_segments ? (u32)min_u64(tuning->borne_parts * (u64)part,
                                                    longest_segment(tuning, plan->entries.count))
                                     : longest_slot(tuning);
    TRY(cut_rows(p, borne, &layout->census));
    if (layout->census.parts && part < borne) TRY(cut_rows(p, part, &layout->census));
    plan->slots = plan->layout.rows + layout->census.parts;
    return LW_OK;
}

lw_status read_side(planner *p, int side, const operation *reading, const error_mailbox *mailbox) {
    const buffer_place to = given_side(p, side);
    return read_integers(p, reading, mailbox, false, to.memory, (reading_arguments){to.at});
}

/* position_at reads two words, so one more follows the last. */
void reserve_positions(layout_arguments *layout, u64 entries, u64 places, u64 *used) {
    layout->position_bits = (u32)round_up(log2_ceil(entries + 2), 4);
    const u64 words = divide_up(round_up(places, 4) * layout->position_bits, 32) + 1;
    layout->positions_at = reserve(used, words * sizeof(u32));
}

static lw_status keep(planner *p, u64 to_at, u64 from_at, u64 bytes) {
    return copy_words(p, place_in(p, PLAN_LAYOUT, to_at), place_in(p, PLAN_WORKSPACE, from_at),
                      bytes / sizeof(u32), 1, 1);
}

lw_status allocate_layout(planner *p, matrix_layout *layout) {
    const row_census census = layout->census;
    const hub_arguments from = p->arguments.found, to = reserve_hubs(census, &layout->bytes);
    p->arguments.layout.hubs = to;
    TRY(planner_allocate(p, layout->bytes, &layout->memory));
    p->target.buffers[PLAN_LAYOUT] = layout->memory;
    for (int size = SMALL_HUBS; size <= LARGE_HUBS; size++)
        TRY(keep(p, to.rows_at[size], from.rows_at[size], census.hubs[size] * sizeof(hub_row)));
    TRY(keep(p, to.owners_at, from.owners_at, census.parts * sizeof(u32)));
    return keep(p, to.census_at, from.census_at, sizeof census);
}
