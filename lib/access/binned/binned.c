#include "access/binned/binned.h"

#include "access/binned/cost.h"
#include "access/binned/geometry.h"
#include "access/direct/direct.h"
#include "access/program.h"

#include <math.h>

#define IN(file) "access/binned/" file

/* Wider rows fill their own sectors, so the direct kernel wastes nothing on them. */
enum { MOST_ROW_CELLS = 4, MOST_ROW_BYTES = 32 };

/* ---- When it pays ---- */

bool has_direct_rival(const schedule *s) {
    return s->op->options.strategy == LW_AUTOMATIC && schedule_is_in_place(s);
}

/* The direct way must not change a cell before it has seen every index. */
static bool checks_before_going_direct(const schedule *s) {
    return s->reduce && schedule_is_in_place(s);
}

/* A plan samples only once. */
double binned_sample_cost(const schedule *s) {
    const double launches = s->tuning->costs.sample_launches + checks_before_going_direct(s);
    return s->is_planned ? 0 : launches_cost(s, launches);
}

static double cost(const schedule *s) {
    if (!s->tuning->is_measured) return INFINITY;
    return binned_cost(s) * (has_direct_rival(s) ? s->tuning->costs.binning_margin : 1) +
           (s->binned.is_sampled ? binned_sample_cost(s) : 0);
}

/* Where cells cannot be updated in place, the direct way needs a partial sum for each. */
static u64 direct_way_bytes(const schedule *s) {
    if (schedule_is_in_place(s)) return 0;
    return s->binned.staged_at + s->op->table.length * schedule_partial_bytes(s);
}

/* Clearing and storing those sums outweighs the gain unless there is an index for each cell. */
static bool may_go_direct(const schedule *s) {
    if (s->op->options.strategy != LW_AUTOMATIC || schedule_reduces(s, REDUCES_EXACTLY))
        return false;
    return schedule_is_in_place(s) || s->twin ||
           (s->piece >= s->op->table.length && direct_way_bytes(s) <= s->limit);
}

/* The costs assume uniform indices. A sample tells whether the caches would do better on these. */
static void plan_sample(schedule *s) {
    const access_costs *costs = &s->tuning->costs;
    binned_arguments *binned = &s->binned;
    if (!may_go_direct(s)) return;
    const double binning = binned_cost(s);
    const double most_saved = binning - direct_least_cost(s);
    /* Known answers must reach the kernels of the direct way, whatever they save. */
    if (!s->twin && most_saved < costs->sample_return * binned_sample_cost(s)) return;
    const double gain = 1 - binning / direct_access_cost(s);
    binned->is_sampled = true;
    if (!s->is_planned) s->workspace_bytes = max_u64(s->workspace_bytes, direct_way_bytes(s));
    binned->votes_needed = s->reduce ? s->tuning->scatter_votes : s->tuning->gather_votes;
    binned->many_repeats =
        (u32)(STRETCH_LENGTH * fmax(gain, costs->least_repeats) / costs->misses_per_repeat);
}

static const char *row_obstacle(const schedule *s) {
    const array_view *table = &s->op->table;
    if (table->width == 1) return NULL;
    if (table->width > MOST_ROW_CELLS || array_row_bytes(table) > MOST_ROW_BYTES)
        return "binning serves rows of up to 4 elements and 32 bytes";
    if (!schedule_is_in_place(s)) return "binning serves rows only where atomics can update them";
    if (s->op->load == LOAD_SAME && s->op->data.axes) return "binning repeats only a dense row";
    return NULL;
}

static const char *lay_out(schedule *s) {
    const char *obstacle = row_obstacle(s);
    if (obstacle) return obstacle;
    if (schedule_reduces(s, REDUCES_POSITIONS)) return "binning does not keep the last duplicate";
    if (schedule_reduces(s, REDUCES_IN_ORDER)) return "binning does not keep the values' order";
    if (!s->reduce && s->op->data.axes) return "binning gathers only into a dense output";
    obstacle = binned_lay_out(s);
    if (!obstacle) plan_sample(s);
    return obstacle;
}

/* ---- Its kernels ---- */

static u32 serve_batch(const schedule *s) {
    const access_tuning *tuning = s->tuning;
    u32 batch = s->reduce ? tuning->scatter_batch : tuning->gather_batch;
    if (!windows_are_shared(s)) batch = tuning->cache_batch;
    const bool is_wide = schedule_sum_bytes(s) > sizeof(u32); /* and so takes more registers */
    if (schedule_reduces(s, REDUCES_EXACTLY)) return tuning->exact_batch - is_wide;
    return is_wide && batch > tuning->gather_batch ? batch / 2 : batch;
}

static u32 unbinned_span(const schedule *s) {
    return schedule_span(s) * (s->reduce ? s->tuning->unbinned_chunks : 1);
}

static const char *window_file(const schedule *s) {
    if (!s->reduce) return IN("window_gather.cl");
    if (!windows_are_shared(s)) return IN("window_cached.cl");
    return schedule_reduces(s, REDUCES_NOTHING) ? IN("window_set.cl") : IN("window_sums.cl");
}

void binned_add_shared_files(const schedule *s, program_builder *program) {
    program_add_macro(program, "PLANNED", s->is_planned);
    program_add_macro(program, "ORDERED_TILES", s->strategy->id == LW_ORDERED_TILES);
    program_add_macro(program, "IN_SHARED", windows_are_shared(s));
    program_add_macro(program, "TILE_ITEMS", s->binned.tile_items);
    program_add_macro(program, "ROW_CELLS", row_cells(s));
    program_add_macro(program, "UNBINNED_SPAN", unbinned_span(s));
    program_add_file(program, IN("arguments.h"));
    program_add_file(program, "access/kernels/block.cl");
    program_add_file(program, IN("tile_codes.cl"));
    program_add_file(program, IN("locality.cl"));
    if (!schedule_has_direct_way(s)) return;
    direct_add_chunk_files(s, program);
    program_add_file(program, IN("unbinned.cl"));
}

static void describe_program(const schedule *s, program_builder *program) {
    const bool is_exact = schedule_reduces(s, REDUCES_EXACTLY);
    program_add_macro(program, "THROUGH_CACHE", restores_through_cache(s));
    program_add_macro(program, "ROW_LANES", row_lanes(s));
    program_add_macro(program, "SERVE_BATCH", serve_batch(s));
    program_add_macro(program, "CLOSE_BATCH", divide_up(s->tuning->close_batch, is_exact ? 4 : 1));
    binned_add_shared_files(s, program);
    program_add_file(program, IN("staging.cl"));
    program_add_file(program, IN("tiles.cl"));
    if (restores_through_cache(s)) program_add_file(program, IN("cached_tiles.cl"));
    program_add_file(program, IN("tasks.cl"));
    if (windows_are_shared(s) && s->reduce && !schedule_reduces(s, REDUCES_NOTHING))
        program_add_file(program, reducer_sum_files(s->reduce)->shared_sums);
    if (!schedule_is_in_place(s)) program_add_file(program, IN("pooled.cl"));
    program_add_file(program, IN("window.cl"));
    program_add_file(program, window_file(s));
    program_add_file(program, IN("serve.cl"));
}

/* ---- Its launches ---- */

typedef struct {
    const schedule *s;
    launch_list *list;
    binned_arguments binned; /* for this piece */
} listing;

static listing begin_listing(const schedule *s, launch_list *list) {
    listing l = {s, list, s->binned};
    l.binned.tiles = (u32)divide_up(list->call.count, s->tile);
    return l;
}

/* Their blocks claim tasks, so there are no more than can be resident. */
static void add_large_blocks(listing *l, const char *name, u64 tasks, u32 space, u32 buffers) {
    const access_tuning *tuning = l->s->tuning;
    const u64 blocks = min_u64(tasks, resident_blocks(l->s));
    WITH(l->binned, early(add_launch(l->s, l->list, name, blocks, tuning->threads, space,
                                     buffers | USES_WORKSPACE | USES_ORDER)));
}

/* At most `waves` times what can be resident, since a kernel that the sample turns off should not
 * take long to find that out. */
static kernel_launch *add_small_blocks(listing *l, const char *name, u64 blocks, u32 waves,
                                       u32 space, u32 buffers) {
    const access_tuning *tuning = l->s->tuning;
    blocks = min_u64(blocks, (u64)waves * tuning->units * tuning->stream_resident);
    return WITH(l->binned, early(add_launch(l->s, l->list, name, blocks, tuning->stream_threads,
                                            space, buffers | USES_WORKSPACE)));
}

static void list_direct_way(listing *l) {
    const schedule *s = l->s;
    const u64 count = l->list->call.count;
    if (checks_before_going_direct(s) && !s->op->is_checked)
        add_small_blocks(l, "check_unbinned", divide_up(count, schedule_span(s)), 2, 0,
                         USES_INDICES);
    add_small_blocks(l, "serve_unbinned", divide_up(count * row_cells(s), unbinned_span(s)),
                     s->reduce ? 2 : 1, 0, USES_TABLE | USES_INDICES | USES_DATA);
}

void binned_list_sample(const schedule *s, launch_list *list) {
    listing l = begin_listing(s, list);
    WITH(l.binned, add_launch(s, list, "sample_locality", SAMPLE_STRETCHES, s->tuning->threads,
                              l.binned.is_sampled ? SEEN_SLOTS * (u32)sizeof(u32) : 0,
                              USES_INDICES | USES_WORKSPACE | USES_ORDER));
    /* The direct kernels go first. They finish soonest, so waiting for the host would cost them
     * most. One that collects partial sums has to wait until they are cleared. */
    if (l.binned.is_sampled && schedule_has_direct_way(s) && schedule_is_in_place(s))
        list_direct_way(&l);
}

void binned_list_tiles(const schedule *s, launch_list *list, const char *name, u32 space,
                       u32 buffers) {
    listing l = begin_listing(s, list);
    add_large_blocks(&l, name, l.binned.tiles, space, buffers);
}

static void list_ordering(const schedule *s, launch_list *list) {
    listing l = begin_listing(s, list);
    const binned_arguments *binned = &l.binned;
    binned_list_sample(s, list);
    binned_list_tiles(s, list, "bin_tiles", bin_space(s), USES_INDICES | USES_DATA);
    u64 squares =
        divide_up(binned->tiles, TRANSPOSE_SIDE) * divide_up(binned->windows + 1, TRANSPOSE_SIDE);
    add_small_blocks(&l, "transpose_starts", squares, 2,
                     (u32)sizeof(u16) * TRANSPOSE_SIDE * TRANSPOSE_PITCH, USES_ORDER);
    add_large_blocks(&l, "list_tasks", UINT32_MAX, 0, 0);
}

static void list_restoring(listing *l) {
    const schedule *s = l->s;
    if (!restores_through_cache(s)) {
        add_large_blocks(l, "move_by_rank", l->binned.tiles, move_space(s), USES_DATA);
        return;
    }
    const u64 spans = divide_up(l->list->call.count * row_cells(s), schedule_span(s));
    kernel_launch *launch =
        add_small_blocks(l, "fetch_by_rank", spans, 1, 0, USES_DATA | USES_ORDER);
    /* Started early, it would keep the serving pass's small L1, and take twice as long. */
    launch->shape.starts_early = false;
}

static void list_serving(const schedule *s, u64 pass, bool is_checked, launch_list *list) {
    (void)pass, (void)is_checked;
    listing l = begin_listing(s, list);
    const bool pools = !schedule_is_in_place(s);
    if (s->is_planned) {
        l.binned.is_sampled = false;
        add_small_blocks(&l, "begin_planned", 1, 1, 0, 0);
        if (operation_streams_values(s->op))
            add_large_blocks(&l, "move_by_rank", l.binned.tiles, move_space(s), USES_DATA);
    }
    if (pools) add_small_blocks(&l, "prepare_sums", UINT32_MAX, 2, 0, USES_DATA | USES_ORDER);
    if (pools && l.binned.is_sampled) list_direct_way(&l);
    if (windows_are_shared(s))
        add_large_blocks(&l, "serve_windows", UINT32_MAX, l.binned.window_bytes,
                         USES_TABLE | USES_DATA);
    else
        add_small_blocks(&l, "serve_windows", UINT32_MAX, 2, 0,
                         USES_TABLE | USES_DATA | USES_ORDER);
    if (pools) add_small_blocks(&l, "store_pooled", UINT32_MAX, 2, 0, USES_TABLE | USES_ORDER);
    if (!s->reduce) list_restoring(&l);
}

static bool has_same_order(const schedule *a, const schedule *b) {
    const binned_arguments *x = &a->binned, *y = &b->binned;
    return x->tile_items == y->tile_items && x->window_length == y->window_length &&
           x->share == y->share && x->most_pooled == y->most_pooled &&
           x->votes_needed == y->votes_needed;
}

lw_status binned_went_direct(lw_device *device, const schedule *s, void *workspace, bool *went) {
    binned_control control;
    u32 votes = 0;
    *went = false;
    if (!s->binned.is_sampled) return LW_OK;
    TRY(device_read(device, s->op->options.stream, workspace, 0, &control, sizeof control));
    for (int stretch = 0; stretch < SAMPLE_STRETCHES; stretch++)
        votes += control.votes_for_direct[stretch];
    *went = votes >= s->binned.votes_needed;
    return LW_OK;
}

#define BINNING(id)    \
    {id,               \
     lay_out,          \
     cost,             \
     describe_program, \
     list_ordering,    \
     list_serving,     \
     has_same_order,   \
     binned_went_direct}

const access_strategy shared_windows_strategy = BINNING(LW_SHARED_WINDOWS);
const access_strategy cache_windows_strategy = BINNING(LW_CACHE_WINDOWS);
