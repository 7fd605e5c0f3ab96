/* Binning within one block, in shared memory alone. ordered_tiles.cl explains it. */
#include "access/binned/binned.h"
#include "access/binned/geometry.h"
#include "access/program.h"

#include <math.h>

/* With this many windows, the threads' first quads put about two indices in each. */
enum { WINDOWS_PER_THREAD = 2 };

/* At first all blocks load, order and gather at the same moments, so those steps do not overlap. */
#define LOST_WAVES 1.5

/* L1 and shared memory are one store. The direct kernel is faster until the table is this many
 * times what a block can have of it. */
#define L1_SHARE 1.2

static u64 space_of(const schedule *s) {
    return (s->tile + s->binned.windows + 1) * sizeof(u32);
}

static const char *lay_out(schedule *s) {
    const operation *op = s->op;
    const access_tuning *tuning = s->tuning;
    binned_arguments *binned = &s->binned;
    if (s->reduce || op->load == LOAD_KEY) return "ordered tiles serve only a gather";
    if (array_row_bytes(&op->table) > sizeof(u32) || op->table.width > 1 || op->has_wide_keys)
        return "ordered tiles serve up to 2^31 single elements of up to 4 bytes";
    if (op->data.axes) return "ordered tiles gather only into a dense output";

    const u64 most_windows = (u64)WINDOWS_PER_THREAD * tuning->threads;
    binned->window_shift = (u32)max_u64(log2_floor(CACHE_LINE_BYTES / op->table.element_bytes),
                                        log2_ceil(divide_up(op->table.length, most_windows)));
    binned->window_length = 1U << binned->window_shift;
    binned->windows = (u32)divide_up(op->table.length, binned->window_length);
    binned->is_sampled = has_direct_rival(s);
    binned->votes_needed = tuning->gather_votes;
    if (binned->is_sampled) reserve(&s->workspace_bytes, sizeof(binned_control));

    const u64 words = (tuning->loading_bytes - tuning_header_bytes(tuning)) / sizeof(u32);
    const u64 fitting = (words - min_u64(most_windows + 1, words)) / tuning->threads;
    binned->tile_items = (u32)round_down(min_u64(fitting, tuning->ordered_items), 4);
    s->tile = (u64)tuning->threads * binned->tile_items;
    return s->tile ? NULL : "shared memory cannot hold a tile";
}

static double cost(const schedule *s) {
    const access_tuning *tuning = s->tuning;
    const access_costs *costs = &tuning->costs;
    /* A CPU has no lanes to share a request. */
    if (!tuning->is_measured || tuning->serial_blocks) return INFINITY;
    const double count = (double)s->piece, tile = (double)s->tile, bytes = table_span_bytes(s);
    if (has_direct_rival(s) && bytes <= L1_SHARE * tuning->shared_bytes) return INFINITY;
    const double per_line = tile * CACHE_LINE_BYTES / bytes, hits = cached_share(s, bytes);
    const double reading = hits * costs->read_hit + (1 - hits) * costs->read_miss;
    const double each = (double)operation_bytes_per_index(s->op) + costs->ordering_step +
                        reading * -expm1(-per_line) / per_line;
    const double blocks = (double)resident_blocks(s);
    return launches_cost(s, 1) + (s->binned.is_sampled ? binned_sample_cost(s) : 0) +
           each * (count * imbalance(count, tile, blocks) + LOST_WAVES * tile * blocks);
}

static void describe_program(const schedule *s, program_builder *program) {
    binned_add_shared_files(s, program);
    program_add_file(program, "access/binned/ordered_tiles.cl");
}

static void list_serving(const schedule *s, u64 pass, bool is_checked, launch_list *list) {
    (void)pass, (void)is_checked;
    if (s->binned.is_sampled) binned_list_sample(s, list);
    binned_list_tiles(s, list, "gather_in_order", (u32)space_of(s),
                      USES_TABLE | USES_INDICES | USES_DATA);
}

const access_strategy ordered_tiles_strategy = {.id = LW_ORDERED_TILES,
                                                .lay_out = lay_out,
                                                .cost = cost,
                                                .describe_program = describe_program,
                                                .list_serving = list_serving,
                                                .went_direct = binned_went_direct};
