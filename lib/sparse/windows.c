/* The layouts with windows: one pass, and two. */
#include "sparse/planning/windows.h"
#include "sparse/product.h"

static const char *one_pass_obstacle(const lw_matrix *matrix, layout_use use) {
    return matrix->entries.count == 0      ? "the matrix has no entries"
           : slot_bytes(use) > WIDEST_SLOT ? "the rows of x are too wide for shared memory"
                                           : NULL;
}

static const char *two_pass_obstacle(const lw_matrix *matrix, layout_use use) {
    return use.width > 1 ? "it serves vectors, and not rows" : one_pass_obstacle(matrix, use);
}

static bool suits(const matrix_layout *layout, const access_tuning *tuning, layout_use use) {
    const window_limits limits = limits_of_windows(tuning, layout->kind == &two_passes_layout, use);
    return layout->arrays.window_slots <= limits.slots &&
           layout->arrays.stretch_columns <= limits.columns;
}

static bool has_two_passes(const product_call *call) {
    return call->layout->kind == &two_passes_layout;
}

static void lay_out(product_call *call) {
    const u64 terms = has_two_passes(call) ? (u64)call->layout->arrays.quads * 4 : 0;
    call->share = call->twin
                      ? *call->twin
                      : (thread_share){(u32)call->op.table.width, product_widest_access(call)};
    call->arguments.terms_at = reserve(&call->workspace_bytes, terms * product_use(call).sum_bytes);
    call->arguments.packed_at = reserve(
        &call->workspace_bytes, call->layout->arrays.popular * array_row_bytes(&call->op.table));
}

/* With anything wider than a float, a thread holds half as many, or it would spill. */
static u32 quads_in_flight(const product_call *call) {
    const matrix_tuning *shapes = &call->tuning.matrix;
    const type_info *values = call->values.type ? call->values.type : type_about(call->fixed_type);
    const u32 usual = has_two_passes(call) ? shapes->two_pass_quads : shapes->one_pass_quads;
    const bool is_wide = max_u64(slot_bytes(product_use(call)), values ? values->bytes : 0) > 4;
    return is_wide ? (u32)divide_up(usual, 2) : usual;
}

static void describe_program(const product_call *call, program_builder *program) {
    program_add_macro(program, "QUADS", quads_in_flight(call));
    program_add_file(program, "sparse/kernels/shared_floats.cl");
    program_add_file(program, reducer_sum_files(call->op.reduce)->shared_sums);
    program_add_file(program, "sparse/kernels/windows.cl");
    if (has_two_passes(call)) program_add_file(program, "access/binned/staging.cl");
    program_add_file(program, has_two_passes(call) ? "sparse/kernels/two_passes.cl"
                                                   : "sparse/kernels/one_pass.cl");
}

static void list_launches(const product_call *call, launch_list *list) {
    const access_tuning *tuning = &call->tuning;
    const layout_arguments *at = &call->layout->arrays;
    if (has_two_passes(call)) {
        /* The copy of x has the same alignment as x, so it may start up to 16 bytes in. */
        const u64 held = min_u64(at->stretch_columns, at->columns) * call->op.table.element_bytes;
        add_product_launch(call, list, "spread_terms",
                           (u64)tuning->units * tuning->resident * tuning->matrix.spread_waves,
                           tuning->threads, round_up(held, 16) + 16);
    }
    if (at->popular)
        add_product_launch(call, list, "pack_popular",
                           divide_up(at->popular, schedule_span(&call->schedule) /
                                                      schedule_batch(&call->schedule)),
                           tuning->stream_threads, 0);
    early(add_product_launch(call, list, has_two_passes(call) ? "collect_terms" : "sweep_columns",
                             at->windows, tuning->threads,
                             round_up(at->window_slots * slot_bytes(product_use(call)), 16)));
}

const layout_kind one_pass_layout = {
    LW_LAYOUT_ONE_PASS, "one pass", one_pass_obstacle, suits,        plan_windows,
    unpack_windows,     lay_out,    describe_program,  list_launches};
const layout_kind two_passes_layout = {
    LW_LAYOUT_TWO_PASSES, "two passes", two_pass_obstacle, suits,        plan_windows,
    unpack_windows,       lay_out,      describe_program,  list_launches};
