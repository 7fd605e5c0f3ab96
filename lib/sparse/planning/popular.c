#include "sparse/planning/popular.h"

/* The sample has one entry for each so many columns. A column is popular if it comes twice, which
 * takes about four times the mean number of entries. So at most a quarter of the columns are. */
enum { COLUMNS_PER_DRAW = 2, SHORTEST_STEP = 4 };

static u64 mark_words(const planner *p) {
    return (u64)MARK_MAPS * p->arguments.map_words;
}

void reserve_marks(planner *p, u64 *used) {
    planning_arguments *plan = &p->arguments;
    const u64 entries = plan->entries.count;
    const u64 step = max_u64(COLUMNS_PER_DRAW * entries / plan->layout.columns, SHORTEST_STEP);
    plan->sample_step = (u32)min_u64(step, entries);
    plan->map_words = (u32)divide_up(plan->layout.columns, 32);
    plan->marks_at = reserve(used, mark_words(p) * sizeof(u32));
    plan->marks_before_at = reserve(used, summed_bytes(p, mark_words(p) + 1));
}

lw_status find_popular(planner *p, popularity *found) {
    const planning_arguments *plan = &p->arguments;
    const buffer_place before = place_in(p, PLAN_WORKSPACE, plan->marks_before_at);
    const u32 draws = plan->entries.count / plan->sample_step;
    u32 marks[MARK_MAPS + 1]; /* before each map, and after the last */
    TRY(fill_words(p, place_in(p, PLAN_WORKSPACE, plan->marks_at), mark_words(p), 0));
    TRY(plan_step(p, "mark_columns", draws));
    TRY(plan_step(p, "count_marks", mark_words(p) + 1));
    TRY(sum_words(p, before, mark_words(p) + 1));
    TRY(planner_borrow(p, PLAN_KEYS, sizeof marks));
    TRY(copy_words(p, place_in(p, PLAN_KEYS, 0), before, COUNT_OF(marks), plan->map_words, 1));
    TRY(read_back(p, place_in(p, PLAN_KEYS, 0), marks, sizeof marks));
    /* A column that came only twice may have done so by chance. So the share counts only the draws
     * of columns that came three times or more, as Good and Turing's estimate does. */
    const u32 once = marks[1], twice = marks[2] - marks[1], thrice = marks[3] - marks[2];
    const u32 of_rare = (once - twice) + 2 * (twice - thrice);
    *found = (popularity){twice, (u32)(100 * (u64)(draws - of_rare) / draws)};
    return LW_OK;
}
