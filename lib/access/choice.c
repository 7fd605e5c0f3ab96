#include "access/choice.h"

#include "access/binned/binned.h"
#include "access/direct/direct.h"
#include "access/grouped/grouped.h"
#include "access/private/private.h"

#include <math.h>

/* In order of the fewest launches that they take. A small call can then stop before it has costed
 * them all. */
static const struct {
    const access_strategy *strategy;
    const char *name;
    lw_strategy family; /* another name that asks for it */
    double least_launches;
} strategies[] = {
    {&direct_strategy, "direct", LW_DIRECT, 1},
    {&ordered_tiles_strategy, "ordered tiles", LW_ORDERED_TILES, 2},
    {&grouped_strategy, "grouped", LW_GROUPED, 2},
    {&private_strategy, "private copies", LW_PRIVATE_COPIES, 3},
    {&shared_windows_strategy, "shared windows", LW_BINNED, 6},
    {&cache_windows_strategy, "cache windows", LW_BINNED, 6},
};

/* The library's own limit is never below this, so that a small call is one piece. */
#define SMALLEST_USUAL_LIMIT (64 * KIB)
/* Even the caller's limit is raised to this, where sums cannot be collected without workspace. */
#define SMALLEST_NEEDED_LIMIT KIB

const char *strategy_name(lw_strategy id) {
    for (size_t i = 0; i < COUNT_OF(strategies); i++)
        if (strategies[i].strategy->id == id) return strategies[i].name;
    return NULL;
}

static schedule schedule_for(const access_tuning *tuning, const operation *op) {
    return (schedule){.op = op, .tuning = tuning, .reduce = op->reduce, .passes = 1};
}

u64 usual_workspace_limit(const access_tuning *tuning, const operation *op) {
    const lw_options *options = &op->options;
    const schedule any = schedule_for(tuning, op);
    u64 each = 2 * (array_row_bytes(&op->indices) + array_row_bytes(&op->table));
    if (!schedule_is_in_place(&any)) each = max_u64(each, grouped_bytes_per_index(op));
    u64 limit = options->workspace || options->workspace_bytes ? options->workspace_bytes
                : options->strategy                            ? UINT64_MAX
                                    : max_u64(operation_count(op) * each, SMALLEST_USUAL_LIMIT);
    if (!schedule_is_in_place(&any)) limit = max_u64(limit, SMALLEST_NEEDED_LIMIT);
    /* Only the grouped strategy keeps the values' order, and it cannot do with less. */
    if (schedule_reduces(&any, REDUCES_IN_ORDER)) limit = UINT64_MAX;
    return options->workspace ? limit : min_u64(limit, tuning->largest_allocation);
}

/* A float sum that is rounded once cannot be cut into pieces. */
static bool must_stay_whole(const schedule *s) {
    return s->is_planned || (s->reduce && s->reduce->rounds && type_is_float(s->op->table.type) &&
                             !schedule_is_in_place(s));
}

/* Takes the fewest equal pieces that fit. Returns why the strategy cannot serve, or NULL. */
static const char *fit(schedule *s) {
    const schedule start = *s;
    const u64 count = operation_count(s->op);
    for (u64 pieces = max_u64(divide_up(count, s->tuning->largest_piece), 1);;
         pieces += divide_up(pieces, 4)) {
        *s = start;
        s->piece = divide_up(count, pieces);
        const char *obstacle = s->strategy->lay_out(s);
        if (obstacle) return obstacle;
        if (s->piece < count && must_stay_whole(s))
            return pieces > divide_up(count, s->tuning->largest_piece)
                       ? "it needs more workspace"
                       : "it cannot take so many indices at once";
        if (s->workspace_bytes <= s->limit) return NULL;
        if (s->piece <= 1 || pieces > count) return "it needs more workspace";
    }
}

double schedule_cost(const schedule *s) {
    return s->piece && s->op->table.length ? s->strategy->cost(s) * (double)schedule_pieces(s) : 0;
}

static bool is_allowed(size_t row, const operation *op, choice_terms terms) {
    const lw_strategy asked = op->options.strategy, id = strategies[row].strategy->id;
    if (terms.excluded >> id & 1) return false;
    /* With nothing to order, only the check and the clearing of counts are left. */
    if (operation_count(op) == 0 || op->table.length == 0) return id == LW_DIRECT;
    return asked == LW_AUTOMATIC || asked == id || asked == strategies[row].family;
}

lw_status choose_schedule(const access_tuning *tuning, const operation *op, choice_terms terms,
                          schedule *chosen) {
    const lw_strategy asked = op->options.strategy;
    if ((unsigned)asked > LW_ORDERED_TILES)
        return FAIL(LW_ERROR_INPUT, "%d is not an lw_strategy", (int)asked);
    const char *obstacle = "none is left";
    double best_cost = NAN;
    for (size_t row = 0; row < COUNT_OF(strategies); row++) {
        schedule s = schedule_for(tuning, op);
        if (best_cost < launches_cost(&s, strategies[row].least_launches)) break;
        if (!is_allowed(row, op, terms)) continue;
        s.strategy = strategies[row].strategy;
        s.limit = terms.limit;
        s.is_planned = terms.may_plan && s.strategy->list_ordering;
        const char *in_the_way = fit(&s);
        if (in_the_way) {
            obstacle = in_the_way;
            continue;
        }
        const double cost = schedule_cost(&s);
        if (isnan(best_cost) || cost < best_cost) *chosen = s, best_cost = cost;
    }
    if (!isnan(best_cost)) return LW_OK;
    return FAIL(LW_ERROR_INPUT, "%s serve this call: %s",
                asked ? "that strategy cannot" : "no strategy can", obstacle);
}

lw_status schedule_twin(const schedule *model, const access_tuning *tuning, const operation *op,
                        u64 piece, schedule *twin) {
    *twin = schedule_for(tuning, op);
    twin->strategy = model->strategy;
    twin->limit = UINT64_MAX;
    twin->is_planned = model->is_planned;
    twin->twin = model;
    twin->piece = piece;
    const char *obstacle = twin->strategy->lay_out(twin);
    return obstacle ? FAIL(LW_ERROR_DEVICE, "its known answers cannot be laid out: %s", obstacle)
                    : LW_OK;
}
