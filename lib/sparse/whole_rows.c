/* The layout of whole rows: entries in row order, cut into segments. It serves every call. */
#include "sparse/whole_rows.h"

#include "sparse/planning/rows.h"

enum { MOST_SLICES = 65535 }; /* the limit on a grid's second axis */

static const char *obstacle(const lw_matrix *matrix, layout_use use) {
    (void)matrix, (void)use;
    return NULL;
}

static bool suits(const matrix_layout *layout, const access_tuning *tuning, layout_use use) {
    (void)layout, (void)tuning, (void)use;
    return true;
}

static u64 segment_count(const matrix_layout *layout) {
    return (u64)layout->arrays.rows + layout->census.parts;
}

/* ---- Planning ---- */

static void reserve_arrays(planner *p, bool is_unordered, u64 *used) {
    const coordinate_arguments entries = p->arguments.entries;
    layout_arguments *at = &p->arguments.layout;
    const u64 words = (u64)entries.count * sizeof(u32);
    at->is_paired = entries.value_bytes == sizeof(u32);
    at->columns_at = reserve(used, words << at->is_paired);
    at->values_at = at->is_paired ? at->columns_at + sizeof(u32)
                                  : reserve(used, (u64)entries.count * entries.value_bytes);
    if (is_unordered) reserve_positions(at, entries.count, entries.count, used);
    at->segments_at = reserve(used, p->arguments.slots * sizeof(row_segment));
}

static lw_status order_segments(planner *p) {
    planning_arguments *plan = &p->arguments;
    plan->length_step = plan->slots <= 1                  ? 0
                        : plan->slots > plan->layout.rows ? p->tuning->matrix.skewed_length_step
                                                          : p->tuning->matrix.length_step;
    if (plan->length_step) {
        TRY(planner_borrow(p, PLAN_KEYS, (u64)plan->slots * sizeof(u32)));
        TRY(plan_step(p, "key_segments", plan->slots));
        TRY(sort_keys(p, place_in(p, PLAN_KEYS, 0), plan->slots,
                      plan->longest / plan->length_step + 1));
    }
    return plan_step(p, "place_segments", plan->slots);
}

static lw_status order_entries(planner *p) {
    const coordinate_arguments entries = p->arguments.entries;
    buffer_place loads = given_side(p, COLUMN_SIDE); /* a column alone is its own load */
    if (entries.value_bytes) {
        TRY(planner_borrow(p, PLAN_KEYS, entries.count * load_bytes(p)));
        TRY(plan_step(p, "load_columns", entries.count));
        loads = place_in(p, PLAN_KEYS, 0);
    }
    return sort_entries(p, given_side(p, ROW_SIDE), p->arguments.layout.rows, loads);
}

static lw_status plan_rows(planner *p, matrix_layout *layout) {
    planning_arguments *plan = &p->arguments;
    TRY(find_rows(p, layout, true, 0));
    if (layout->census.is_unordered) TRY(order_entries(p));
    reserve_arrays(p, layout->census.is_unordered, &layout->bytes);
    TRY(allocate_layout(p, layout));
    TRY(plan_step(p, "place_by_rows", plan->entries.count));
    return order_segments(p);
}

static lw_status unpack(planner *p, const matrix_layout *layout) {
    p->arguments.slots = (u32)segment_count(layout);
    return plan_step(p, "unpack_whole_rows", p->arguments.slots);
}

/* ---- Products ---- */

static u64 usual_length(const product_call *call) {
    return call->entries / max_u64(call->layout->arrays.rows, 1);
}

/* Threads share a segment's entries where a row of x is too narrow to give them a sector, or where
 * there are too few segments to fill the device. */
static u64 useful_depth(const product_call *call) {
    const matrix_tuning *shapes = &call->tuning.matrix;
    const array_view *x = &call->op.table;
    if (array_row_bytes(x) <= shapes->narrow_bytes)
        return call->tuning.lanes / power_of_two_above(x->width);
    if (call->is_dot) return 1;
    const u64 threads =
        segment_count(call->layout) * divide_up(array_row_bytes(x), shapes->vector_bytes);
    return min_u64(shapes->filling_threads / max_u64(threads, 1), call->tuning.lanes);
}

/* It decides the order of a sum, so it must not depend on where the arrays lie. */
static u32 team_depth(const product_call *call) {
    const matrix_tuning *shapes = &call->tuning.matrix;
    const u64 most = min_u64(shapes->deepest_team, useful_depth(call));
    return (u32)power_of_two_below(min_u64(most, 2 * usual_length(call) / shapes->segment_batch));
}

/* A small matrix needs all its segments at once to fill the device. */
static u32 turns_of(const product_call *call) {
    const matrix_tuning *shapes = &call->tuning.matrix;
    const bool is_short = !call->is_dot && usual_length(call) < shapes->short_row;
    return is_short && call->layout->arrays.rows >= shapes->rows_for_turns ? shapes->turns : 1;
}

/* A CPU loads a vector from any address. */
thread_share share_within(const product_call *call, u64 stretch_bytes, u64 widest_access) {
    const u32 cell_bytes = call->op.table.element_bytes;
    const bool is_cpu = call->tuning.serial_blocks;
    const u64 both = stretch_bytes | (is_cpu ? 0 : widest_access);
    const u64 bytes = clamp_u64(both & -both, cell_bytes, call->tuning.matrix.vector_bytes);
    return (thread_share){(u32)(bytes / cell_bytes), is_cpu ? cell_bytes : (u32)bytes, 1, 1};
}

static u64 row_vectors(const product_call *call) {
    return call->op.table.width / call->share.cells;
}

/* Half the usual slice, if the cache then holds about all of it. A short row makes few sweeps, so a
 * sixth will do there. With only two sweeps, it is enough that more popular columns fit. */
static u64 slice_vectors(const product_call *call, u64 usual) {
    const u64 cache = call->tuning.cache_bytes, row_bytes = array_row_bytes(&call->op.table);
    const u64 all = usual * call->op.table.length;
    const bool gains = all < (row_bytes <= 2 * usual ? 12 : 3) * cache ||
                       (row_bytes <= usual && call->has_popular_columns);
    const u64 bytes = all > cache && gains ? usual / 2 : usual;
    const u64 vector_bytes = (u64)call->share.cells * call->op.table.element_bytes;
    const u64 slices = divide_up(row_vectors(call), max_u64(bytes / vector_bytes, 1));
    return divide_up(row_vectors(call), min_u64(slices, MOST_SLICES));
}

/* Warp steps need a team whose size is a power of two, and that lies within a warp. */
void segments_lay_out(product_call *call, thread_share share, u64 slice_bytes) {
    product_arguments *product = &call->arguments;
    const access_tuning *tuning = &call->tuning;
    call->share = call->twin ? *call->twin : share;
    product->depth = call->share.depth;
    product->across =
        (u32)(call->is_dot || product->depth > 1
                  ? min_u64(power_of_two_above(row_vectors(call)), tuning->lanes / product->depth)
                  : slice_vectors(call, slice_bytes));
    const u32 members = schedule_span(&call->schedule) / schedule_batch(&call->schedule);
    product->block_segments = (u32)max_u64(members / (product->across * product->depth), 1);
}

void segments_describe_program(const product_call *call, u32 halves, program_builder *program) {
    const matrix_tuning *shapes = &call->tuning.matrix;
    program_add_macro(program, "BAGS", call->is_bags);
    program_add_macro(program, "PAIRED", call->layout->arrays.is_paired);
    program_add_macro(program, "DEEP", call->share.depth > 1);
    program_add_macro(program, "TURNS", call->share.turns);
    program_add_macro(program, "SEGMENT_BATCH", shapes->segment_batch);
    program_add_macro(program, "ROWS_RESIDENT", divide_up(2 * (u64)shapes->rows_resident, halves));
    program_add_file(program, "access/kernels/warp.cl");
    program_add_file(program, "sparse/kernels/segments.cl");
}

void segments_add_launch(const product_call *call, launch_list *list, const char *name) {
    const product_arguments *product = &call->arguments;
    const u64 blocks =
        divide_up(segment_count(call->layout), (u64)product->block_segments * call->share.turns);
    kernel_launch *launch =
        add_product_launch(call, list, name, blocks, call->tuning.stream_threads, 0);
    if (!call->is_dot) launch->shape.blocks[1] = divide_up(row_vectors(call), product->across);
}

static void lay_out(product_call *call) {
    thread_share share =
        share_within(call, array_row_bytes(&call->op.table), product_widest_access(call));
    share.depth = team_depth(call), share.turns = turns_of(call);
    segments_lay_out(call, share, call->tuning.matrix.slice_bytes);
}

static void describe_program(const product_call *call, program_builder *program) {
    const bool is_light = !call->is_dot && !call->is_bags && !call->winners.type &&
                          call->op.table.type == type_about(LW_FLOAT32);
    segments_describe_program(call, is_light ? 2 : 3, program);
    program_add_macro(program, "WIDE_DOTS", call->is_dot && call->out.type != call->op.table.type);
    program_add_file(program, call->is_dot ? "sparse/kernels/sampled_dot.cl"
                                           : "sparse/kernels/whole_rows.cl");
}

static void list_launches(const product_call *call, launch_list *list) {
    segments_add_launch(call, list, call->is_dot ? "sample_dots" : "sum_rows");
}

const layout_kind whole_rows_layout = {
    LW_LAYOUT_WHOLE_ROWS, "whole rows", obstacle, suits, plan_rows, unpack, lay_out,
    describe_program,     list_launches};
