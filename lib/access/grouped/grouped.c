#include "access/grouped/grouped.h"

#include "access/program.h"

#include <math.h>

enum { SMALLEST_DIGIT_BITS = 4 }; /* so that the passes of any key fit a launch list */

/* An entry is a row's number and a position. */
static u32 entry_bytes(const operation *op) {
    return op->has_wide_keys ? 2 * sizeof(u64) : 2 * sizeof(u32);
}

u64 grouped_bytes_per_index(const operation *op) {
    return 2 * entry_bytes(op) + 2;
}

/* ---- The sort's blocks ---- */

typedef struct {
    u32 items, digit_bits;
    u32 space; /* of shared memory */
} sort_shape;

static u32 sort_space(const schedule *s, u32 items, u32 digit_bits) {
    const u32 threads = s->tuning->sort_threads, counter_pitch = threads / s->tuning->lanes | 1;
    return threads * items * entry_bytes(s->op) +
           (((counter_pitch + 1) << digit_bits) + 1) * (u32)sizeof(u32);
}

/* Where shared memory is short, the digit shrinks until its counters take half, and then the tile.
 */
static sort_shape shape_of_sort(const schedule *s) {
    const u32 room = schedule_shared_room(s);
    sort_shape shape = {s->tuning->sort_items * 2 * (u32)sizeof(u32) / entry_bytes(s->op),
                        s->tuning->digit_bits};
    while (shape.digit_bits > SMALLEST_DIGIT_BITS && sort_space(s, 0, shape.digit_bits) > room / 2)
        shape.digit_bits--;
    while (shape.items > 1 && sort_space(s, shape.items, shape.digit_bits) > room)
        shape.items /= 2;
    shape.space = sort_space(s, shape.items, shape.digit_bits);
    return shape;
}

static u64 sort_blocks(const schedule *s, u64 count) {
    return divide_up(count, s->grouped.block_length);
}

/* ---- The reduction's threads ---- */

/* The cells that a thread takes of each row. */
static u32 widest_vector(const schedule *s) {
    const array_view *table = &s->op->table, *data = &s->op->data;
    if (s->twin) return s->twin->vector_length;
    if (schedule_reduces(s, REDUCES_POSITIONS) || table->width == 1) return 1;
    u64 both = min_u64(array_widest_access(table) / table->element_bytes,
                       array_widest_access(data) / data->element_bytes);
    /* A sum has at least 32 bits, so more would take too many registers. */
    return (u32)min_u64(both, 8);
}

static u64 chunk_length(const schedule *s) {
    const access_tuning *tuning = s->tuning;
    const u64 for_each_unit = s->piece * (s->op->table.width / s->vector_length) / tuning->units;
    /* Where every run is long, fewer chunks meet at its partial sums. */
    const u64 usual_run =
        min_u64(s->piece / s->op->table.length, for_each_unit / tuning->fewest_chunks);
    u64 length = clamp_u64(max_u64(for_each_unit / tuning->usual_chunks, usual_run),
                           tuning->shortest_chunk, tuning->longest_chunk);
    /* Two chunks have one row of partial sums, which then take no more than the values. */
    return max_u64(length,
                   divide_up(schedule_partial_bytes(s), 2 * (u64)s->op->data.element_bytes));
}

static bool may_have_long_runs(const schedule *s) {
    return !schedule_reduces(s, REDUCES_POSITIONS) && !schedule_reduces(s, REDUCES_IN_ORDER) &&
           s->piece > 2 * (u64)s->grouped.chunk_length;
}

/* ---- The strategy ---- */

static void lay_out_memory(schedule *s, sort_shape shape) {
    grouped_arguments *grouped = &s->grouped;
    const u64 entries = s->piece * entry_bytes(s->op);
    grouped->entries_at = reserve(s->is_planned ? &s->order_bytes : &s->workspace_bytes, entries);
    /* The sort is over before the partial sums are used, so they take its place. */
    s->ordering_bytes = s->workspace_bytes;
    grouped->spare_at = reserve(&s->ordering_bytes, grouped->passes > 1 ? entries : 0);
    grouped->counts_at =
        reserve(&s->ordering_bytes, sort_blocks(s, s->piece) * sizeof(u32) << shape.digit_bits);
    u64 rows = may_have_long_runs(s) ? divide_up(s->piece, grouped->chunk_length) / 2 : 0;
    grouped->partials_at =
        reserve(&s->workspace_bytes, rows * s->op->table.width * schedule_partial_bytes(s));
    if (!s->is_planned) s->workspace_bytes = max_u64(s->workspace_bytes, s->ordering_bytes);
}

static const char *lay_out(schedule *s) {
    const access_tuning *tuning = s->tuning;
    if (!s->reduce) return "grouping serves scatters";
    if (schedule_reduces(s, REDUCES_NOTHING)) s->reduce = &last_reducer;
    const sort_shape shape = shape_of_sort(s);
    if (shape.space > schedule_shared_room(s)) return "the device has too little shared memory";

    s->vector_length = widest_vector(s);
    s->tile = (u64)tuning->sort_threads * shape.items;
    const u64 key_bits = max_u64(log2_ceil(s->op->table.length + s->op->skips), 1);
    const u64 passes = divide_up(key_bits, shape.digit_bits);
    const u64 share = divide_up(s->piece, (u64)tuning->units * tuning->sort_resident);
    const u64 block_length =
        s->piece <= tuning->lone_sort ? s->piece : max_u64(share, tuning->shortest_sort);
    s->grouped =
        (grouped_arguments){.entry_bytes = entry_bytes(s->op),
                            .passes = (u32)passes,
                            .digit_bits = (u32)divide_up(key_bits, passes),
                            .block_length = (u32)round_up(block_length, tuning->sort_threads),
                            .chunk_length = (u32)chunk_length(s)};
    lay_out_memory(s, shape);
    return NULL;
}

static double sorting_cost(const schedule *s) {
    const access_costs *costs = &s->tuning->costs;
    const double count = (double)s->piece, passes = s->grouped.passes;
    /* A lone block makes every pass in one launch. Without warps, its many counters undo that gain.
     */
    const bool is_quick = sort_blocks(s, s->piece) == 1 && !lacks_warps(s);
    const double launches = is_quick ? 1 : passes * costs->sort_launches;
    return launches_cost(s, launches) +
           passes * count * costs->sort_step *
               imbalance(count, s->grouped.block_length, s->tuning->units);
}

static double reducing_cost(const schedule *s) {
    const access_costs *costs = &s->tuning->costs;
    const double count = (double)s->piece, rows = (double)s->op->table.length;
    const double row = (double)array_row_bytes(&s->op->table), width = (double)s->op->table.width;
    const double reached = rows * -expm1(-count / rows);
    const bool copies = schedule_reduces(s, REDUCES_POSITIONS);

    const double value_bytes = s->op->load == LOAD_EACH ? (double)array_row_bytes(&s->op->data) : 0;
    const double misses = value_bytes ? 1 - cached_share(s, count * value_bytes) : 0;
    const double reading =
        (copies ? reached : count) * hypot(value_bytes, misses * costs->run_miss);
    const double summing =
        copies ? width * costs->copy_step
               : width * schedule_sum_bytes(s) *
                     (costs->run_byte + schedule_reduces(s, REDUCES_EXACTLY) * costs->exact_byte);
    /* Rows are stored in order. A narrow one takes the rest of its line along. */
    const double storing =
        2 * reached * row + sweep_cost(s, reached) * fmax(1 - row / FETCH_BYTES, 0);
    const double tasks =
        copies ? count * width : count / s->grouped.chunk_length * width / s->vector_length;
    return launches_cost(s, copies ? 1 : costs->run_launches) +
           (count * (costs->run_step + summing) + reading + storing) *
               core_imbalance(s, tasks, (double)schedule_span(s) / schedule_batch(s));
}

static double cost(const schedule *s) {
    if (!s->tuning->is_measured && schedule_is_in_place(s)) return INFINITY;
    return (s->is_planned ? 0 : sorting_cost(s)) + reducing_cost(s);
}

static void describe_program(const schedule *s, program_builder *program) {
    const sort_shape shape = shape_of_sort(s);
    program_add_macro(program, "SORT_THREADS", s->tuning->sort_threads);
    program_add_macro(program, "SORT_RESIDENT", s->tuning->sort_resident);
    program_add_macro(program, "SORT_ITEMS", shape.items);
    program_add_macro(program, "MOST_DIGIT_BITS", shape.digit_bits);
    program_add_macro(program, "IN_ORDER", schedule_reduces(s, REDUCES_IN_ORDER));
    program_add_macro(program, "VECTOR", s->vector_length);
    program_add_macro(program, "RUN_BATCH", s->tuning->run_batch);
    program_add_macro(program, "RUN_RESIDENT", s->tuning->run_resident);
    program_add_file(program, "access/grouped/arguments.h");
    program_add_file(program, "access/kernels/block.cl");
    program_add_file(program, "access/grouped/order.cl");
    if (schedule_reduces(s, REDUCES_POSITIONS)) {
        program_add_file(program, "access/grouped/copy_last.cl");
        return;
    }
    program_add_file(program, reducer_sum_files(s->reduce)->run_sums);
    program_add_file(program, "access/grouped/long_runs.cl");
    program_add_file(program, "access/grouped/reduce.cl");
}

static void list_ordering(const schedule *s, launch_list *list) {
    const sort_shape shape = shape_of_sort(s);
    const u32 buffers = USES_INDICES | USES_WORKSPACE | USES_ORDER,
              threads = s->tuning->sort_threads;
    const u64 blocks = sort_blocks(s, list->call.count);
    for (grouped_arguments pass = s->grouped; pass.end_pass < pass.passes;) {
        pass.first_pass = pass.end_pass;
        pass.end_pass = blocks == 1 ? pass.passes : pass.first_pass + 1;
        if (blocks > 1)
            WITH(pass, early(add_launch(s, list, "count_digits", blocks, threads,
                                        (u32)sizeof(u32) << shape.digit_bits, buffers)));
        WITH(pass,
             early(add_launch(s, list, "place_by_digit", blocks, threads, shape.space, buffers)));
    }
}

static void list_serving(const schedule *s, u64 pass, bool is_checked, launch_list *list) {
    (void)pass, (void)is_checked;
    const u64 width = s->op->table.width, count = list->call.count;
    const u64 tasks = divide_up(count, s->grouped.chunk_length) * (width / s->vector_length);
    if (schedule_reduces(s, REDUCES_POSITIONS)) {
        WITH(s->grouped, add_element_launch(s, list, "copy_last_rows", count * width,
                                            USES_TABLE | USES_DATA | USES_ORDER));
        return;
    }
    const u32 runs = USES_WORKSPACE | USES_ORDER;
    if (may_have_long_runs(s))
        WITH(s->grouped, add_element_launch(s, list, "clear_long_runs", tasks, runs));
    WITH(s->grouped,
         add_element_launch(s, list, "reduce_runs", tasks, USES_TABLE | USES_DATA | runs));
    if (may_have_long_runs(s))
        WITH(s->grouped, add_element_launch(s, list, "store_long_runs", tasks, USES_TABLE | runs));
}

/* The order of a stable sort does not depend on how it was made. */
static bool has_same_order(const schedule *a, const schedule *b) {
    return a->grouped.entry_bytes == b->grouped.entry_bytes;
}

const access_strategy grouped_strategy = {
    LW_GROUPED, lay_out, cost, describe_program, list_ordering, list_serving, has_same_order};
