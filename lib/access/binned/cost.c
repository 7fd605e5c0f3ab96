#include "access/binned/cost.h"

#include "access/binned/geometry.h"
#include "access/direct/direct.h"

#include <math.h>

/* Shorter runs share their sectors with those of other windows, and cost more each. */
enum { SHORT_RUN = 8 };

/* As seen on an H200, with its warp operations left out. */
enum { MOST_IDLING = 4 };

/* The bytes that all the passes read and write for each index. */
static double streamed_bytes(const schedule *s) {
    const operation *op = s->op;
    const double offset = window_offset_bytes(s);
    const double ordering = s->is_planned ? 0 : (double)array_row_bytes(&op->indices) + offset;
    const double ranking = (double)sizeof(u16) * (s->is_planned ? 1 : s->reduce ? 0 : 2);
    return ordering + offset + ranking +
           (op->load == LOAD_EACH ? 3.0 * (double)array_row_bytes(&op->data) : 0);
}

/* The blocks that share each window. */
static double parts_per_window(const schedule *s) {
    const double window = fmin(s->binned.window_length, (double)s->op->table.length);
    return ceil((double)s->piece * window / (double)s->op->table.length / s->binned.share);
}

/* Of the passes over the indices, where each costs `step` beside its bytes. Tiles are large, so
 * their last wave may leave most units idle. */
static double passes_cost(const schedule *s, double step) {
    const access_costs *costs = &s->tuning->costs;
    const double count = (double)s->piece, tiled = fmin(costs->tiled_share, 1);
    const double waves = imbalance(count, (double)s->tile, (double)resident_blocks(s));
    const double run_length = (double)s->tile * row_cells(s) / s->binned.windows;
    const double runs = (double)s->binned.tiles * s->binned.windows * (1 + SHORT_RUN / run_length);
    return count * (streamed_bytes(s) + step) * (tiled * waves + 1 - tiled) +
           runs * (s->reduce ? costs->scatter_run : costs->gather_run);
}

/* Without warps a thread takes a whole run, so a call of few tiles leaves threads idle. Runs that
 * are long enough are shared out instead. */
static double idle_threads_factor(const schedule *s) {
    if (!lacks_warps(s)) return 1;
    const double threads = s->tuning->threads, run_length = (double)s->tile / s->binned.windows;
    const double idling =
        fmin(threads * parts_per_window(s) / s->binned.tiles, threads / run_length);
    return fmax(fmin(idling, MOST_IDLING), 1);
}

/* Shared memory has atomic instructions for 32-bit integers. A min or a max of floats uses those
 * too. */
static double summing_step(const schedule *s) {
    const bool adds_floats = s->reduce->rounds && type_is_float(s->op->table.type);
    const bool is_atomic = schedule_reduces(s, REDUCES_NOTHING) ||
                           (!adds_floats && schedule_sum_bytes(s) == sizeof(u32));
    return is_atomic ? s->tuning->costs.atomic_step : s->tuning->costs.summing_step;
}

/* About half of an index's steps are taken once, and half by each lane of its row. */
static double row_steps(const schedule *s) {
    return (1 + row_lanes(s)) / 2.0;
}

static double shared_windows_cost(const schedule *s) {
    const access_costs *costs = &s->tuning->costs;
    const double cells = (double)array_elements(&s->op->table), parts = parts_per_window(s);
    const double starting =
        launches_cost(s, costs->shared_launches) + s->binned.windows * parts * costs->window_task;
    if (!s->reduce)
        return starting +
               passes_cost(s, costs->gather_step * row_steps(s) * idle_threads_factor(s)) +
               table_span_bytes(s) * costs->gather_byte;
    const double count = (double)s->piece;
    const double exact = schedule_reduces(s, REDUCES_EXACTLY);
    /* A small table has few windows, and blocks take no less than a window's worth of indices. */
    const double uneven =
        imbalance(count, count / (s->binned.windows * parts), (double)resident_blocks(s));
    const double summing = count * row_steps(s) * (summing_step(s) + exact * costs->exact_step) *
                           idle_threads_factor(s) * (1 + costs->uneven_share * (uneven - 1));
    return starting + launches_cost(s, exact * costs->exact_launches) +
           passes_cost(s, costs->scatter_step) + summing +
           cells * parts * (costs->scatter_cell + exact * costs->exact_cell) +
           2 * fetched_bytes(s, count);
}

/* Of an index's access to its window. */
static double cached_access_cost(const schedule *s) {
    const access_costs *costs = &s->tuning->costs;
    const double window = fmin(s->binned.window_length, (double)s->op->table.length) *
                          row_cells(s) * schedule_partial_bytes(s);
    /* A table with too many windows gets larger ones than the cache keeps. */
    const double misses = window > 2.0 * s->tuning->cache_window_bytes;
    if (!s->reduce) return misses * costs->read_miss;
    /* No warp can combine the exact sums of a hot cell. */
    if (schedule_reduces(s, REDUCES_EXACTLY))
        return costs->integers.same_line + 3 * costs->integers.hit + costs->exact_step;
    /* A core that has a window to itself needs no atomics. */
    const bool is_alone =
        s->tuning->serial_blocks && parts_per_window(s) == 1 && schedule_is_in_place(s);
    return misses * costs->floats.miss +
           (is_alone
                ? 0
                : costs->cached_update *
                      direct_update_cost(s, (u64)row_cells(s) * schedule_sum_bytes(s), window));
}

static double cache_windows_cost(const schedule *s) {
    const access_costs *costs = &s->tuning->costs;
    const double count = (double)s->piece;
    const double pooled =
        schedule_is_in_place(s)
            ? 0
            : partials_cost(s, (u64)s->binned.most_pooled * s->binned.window_length);
    return launches_cost(s, costs->cache_launches) +
           passes_cost(s, s->reduce ? costs->cached_scatter : costs->cached_gather) +
           count * cached_access_cost(s) + pooled + sweep_cost(s, count);
}

double binned_cost(const schedule *s) {
    return windows_are_shared(s) ? shared_windows_cost(s) : cache_windows_cost(s);
}
