#include "sparse/product.h"

#include "sparse/known_answers.h"

static const product_kernels layouts_own_kernels;

/* ---- Arguments ---- */

static lw_status check_request(const lw_product *request, const lw_options *options) {
    if ((unsigned)request->reduce > LW_REDUCE_MAX)
        return FAIL(LW_ERROR_INPUT, "%d is not an lw_reduction that a sparse product has",
                    (int)request->reduce);
    if (options->skip || options->axis)
        return FAIL(LW_ERROR_INPUT, "a sparse product takes neither `skip` nor `axis`");
    if ((unsigned)request->layout > LW_LAYOUT_TWO_PASSES)
        return FAIL(LW_ERROR_INPUT, "%d is not an lw_layout", (int)request->layout);
    if (request->winners && request->reduce < LW_REDUCE_MIN)
        return FAIL(LW_ERROR_INPUT, "only a minimum or a maximum has winners");
    if (options->strategy || options->report)
        return FAIL(LW_ERROR_INPUT,
                    "a sparse product has no strategy: lw_product has its layout and its report");
    return LW_OK;
}

lw_status product_begin(lw_device *device, const access_tuning *tuning, const char *name,
                        const lw_array *x, const lw_product *request, const lw_options *options,
                        product_call *call) {
    static const lw_op ops[] = {LW_ADD, LW_ADD, LW_MIN, LW_MAX};
    /* Not the launch list, which is large and is filled later. */
    __builtin_memset(call, 0, offsetof(product_call, list));
    operation *op = &call->op;
    call->device = device, call->tuning = *tuning, call->kernels = &layouts_own_kernels;
    if (request) call->request = *request;
    if (options) op->options = *options;
    TRY(check_request(&call->request, &op->options));
    TRY(describe_dense(device, name, x, false, &op->table));
    if (!type_is_float(op->table.type))
        return FAIL(LW_ERROR_INPUT, "%s is %s: it must hold floats", name, op->table.type->name);
    op->data = op->table;
    op->indices = (array_view){.width = 1, .element_bytes = sizeof(u32), .kind = KIND_UNSIGNED};
    op->reduce = reducer_of(ops[call->request.reduce], op->table.type);
    op->refuses_negatives = op->is_checked = true;
    call->schedule = (schedule){.op = op, .tuning = &call->tuning, .reduce = op->reduce};
    if (x->type == LW_FLOAT64 && !device_about(device)->can.atomics64)
        return FAIL(LW_ERROR_INPUT, "%s cannot sum values of float64", lw_device_name(device));
    return LW_OK;
}

lw_status product_describe_like(const product_call *call, const char *name, const lw_array *array,
                                const type_info *type, u64 rows, u64 width, array_view *view) {
    TRY(describe_dense(call->device, name, array, false, view));
    if (view->type != type)
        return FAIL(LW_ERROR_INPUT, "%s is %s, but must be %s", name, view->type->name, type->name);
    if (view->length == rows && view->width == width) return LW_OK;
    return FAIL(LW_ERROR_INPUT, "%s has %zu rows of %zu, but must have %zu rows of %zu", name,
                array->length, (size_t)view->width, (size_t)rows, (size_t)width);
}

lw_status product_describe(product_call *call, const lw_array *out, u64 rows, u64 entries) {
    const lw_product *request = &call->request;
    const u64 width = call->op.table.width;
    call->entries = entries;
    TRY(product_describe_like(call, "out", out, call->op.table.type, rows, width, &call->out));
    if (request->winners)
        TRY(product_describe_like(call, "winners", request->winners, type_about(LW_INT64), rows,
                                  width, &call->winners));
    return request->values ? describe_values(call->device, request->values, entries, &call->values)
                           : LW_OK;
}

lw_status product_check_memory(product_call *call) {
    const array_view *arrays[] = {&call->out,    &call->winners,    &call->op.table, &call->u,
                                  &call->values, &call->op.indices, &call->offsets};
    return operation_check_arrays(call->device, &call->op, arrays, COUNT_OF(arrays), 1U | 2U);
}

layout_use product_use(const product_call *call) {
    return (layout_use){call->request.transposed, schedule_sum_bytes(&call->schedule),
                        call->op.table.width};
}

u32 product_widest_access(const product_call *call) {
    return (u32)min_u64(array_widest_access(&call->op.table),
                        array_widest_access(call->is_dot ? &call->u : &call->out));
}

/* ---- The program and its launches ---- */

program_source product_source(const product_call *call, program_builder *program) {
    const type_info *fixed = call->is_dot ? NULL : type_about(call->fixed_type);
    const type_info *values = call->values.type ? call->values.type : fixed;
    program_begin(&call->schedule, program);
    program_add_macro(program, "VALUES",
                      call->values.type ? VALUES_GIVEN
                      : values          ? VALUES_FIXED
                                        : VALUES_ABSENT);
    program_add_macro(program, "VALUE_BYTES", values ? values->bytes : 1);
    program_add_macro(program, "VALUE_KIND", values ? values->kind : KIND_UNSIGNED);
    program_add_macro(program, "MEAN", call->request.reduce == LW_REDUCE_MEAN);
    program_add_macro(program, "WINNERS", call->winners.type != NULL);
    program_add_macro(program, "CELLS", call->share.cells);
    program_add_macro(program, "CELLS_ALIGNMENT", call->share.alignment);
    program_add_file(program, "sparse/arguments.h");
    program_add_file(program, "sparse/kernels/lookup.cl");
    program_add_file(program, "sparse/kernels/once.cl");
    call->kernels->describe_program(call, program);
    return program_finish(&call->schedule, program);
}

kernel_launch *add_product_launch(const product_call *call, launch_list *list, const char *name,
                                  u64 blocks, u32 threads, u64 space) {
    return WITH(call->arguments,
                add_launch(&call->schedule, list, name, blocks, threads, (u32)space,
                           ((1U << LAUNCH_BUFFERS) - 1) | USES_FURTHER));
}

void product_reserve_parts(product_call *call, u32 tally_bytes) {
    const u64 cells = call->layout->census.parts * call->op.table.width;
    call->arguments.parts_at = reserve(&call->workspace_bytes, cells * tally_bytes);
}

/* Either kind of hub gets no more blocks than fill the device a few times. */
void product_list_joining(product_call *call, u32 tally_bytes) {
    const access_tuning *tuning = &call->tuning;
    const u32 *hubs = call->layout->census.hubs, threads = tuning->stream_threads;
    const u64 width = call->op.table.width, most = 4 * (u64)tuning->units * tuning->stream_resident;
    const u64 large = min_u64(hubs[LARGE_HUBS] * divide_up(width, JOINED_COLUMNS), most);
    const u64 small = min_u64(divide_up(hubs[SMALL_HUBS] * width, threads), most);
    call->arguments.large_hub_blocks = (u32)large;
    if (large + small)
        early(add_product_launch(call, &call->list, "join_hubs", large + small, threads,
                                 (u64)threads * tally_bytes));
}

void product_lay_out(product_call *call) {
    const matrix_layout *layout = call->layout;
    const operation *op = &call->op;
    call->arguments = (product_arguments){.layout = layout->arrays,
                                          .values_at = call->values.layout.at,
                                          .u_at = call->u.layout.at,
                                          .out_at = call->out.layout.at,
                                          .winners_at = call->winners.layout.at};
    call->kernels->lay_out(call);
    call->list.count = 0;
    call->list.call = (call_arguments){.count = op->indices.length,
                                       .table_length = op->table.length,
                                       .table = op->table.layout,
                                       .indices = op->indices.layout,
                                       .width = (u32)op->table.width};
    call->kernels->list_launches(call);
}

lw_status product_load(product_call *call, bool *fits) {
    program_builder builder;
    product_lay_out(call);
    const program_source source = product_source(call, &builder);
    TRY(device_program_get(call->device, &source, &call->program));
    TRY(launch_list_load(&call->list, call->program));
    *fits = fit_to_driver(device_about(call->device), &call->list, &call->tuning);
    return LW_OK;
}

lw_status product_verify(product_call *call) {
    if (call->tuning.trusts_kernels) return LW_OK;
    if (device_program_verdict(call->program) == VERDICT_NONE) {
        if (call->op.stream.captures)
            return FAIL(LW_ERROR_INPUT, "make this call once before a graph captures it");
        TRY(call->kernels->check_answers(call));
    }
    if (device_program_verdict(call->program) == VERDICT_RIGHT) return LW_OK;
    return FAIL(LW_ERROR_DEVICE,
                "%s (%s) gives wrong answers with the sparse kernels of %s. Try another driver or "
                "device",
                lw_device_name(call->device), device_about(call->device)->driver,
                call->layout->kind->name);
}

/* ---- The layouts' own kernels ---- */

static u32 tally_bytes_of(const product_call *call) {
    return schedule_sum_bytes(&call->schedule) * (call->winners.type ? 2 : 1);
}

static void lay_out(product_call *call) {
    if (!call->is_dot) product_reserve_parts(call, tally_bytes_of(call));
    call->layout->kind->lay_out(call);
}

static void describe_program(const product_call *call, program_builder *program) {
    program_add_file(program, "sparse/kernels/terms.cl");
    if (!call->is_dot) program_add_file(program, "sparse/kernels/tallies.cl");
    if (!call->is_dot) program_add_file(program, "sparse/kernels/hubs.cl");
    call->layout->kind->describe_program(call, program);
}

static void list_launches(product_call *call) {
    call->layout->kind->list_launches(call, &call->list);
    if (!call->is_dot) product_list_joining(call, tally_bytes_of(call));
}

static const product_kernels layouts_own_kernels = {lay_out, describe_program, list_launches,
                                                    check_product_answers};

/* ---- Queueing ---- */

lw_status product_queue(product_call *call, const error_mailbox *mailbox, void *order,
                        void *workspace) {
    const launch_target target = {
        call->op.options.stream,
        errors_aim(mailbox, &call->op, &call->list.call),
        {[LAUNCH_TABLE] = call->op.table.memory,
         [LAUNCH_INDICES] = call->op.indices.memory,
         [LAUNCH_DATA] = call->is_dot ? call->u.memory : call->values.memory,
         [LAUNCH_WORKSPACE] = workspace,
         [LAUNCH_ORDER] = order,
         [LAUNCH_OUT] = call->out.memory,
         [LAUNCH_WINNERS] = call->winners.memory},
        call->further,
        call->further_count};
    TRY(launch_list_queue(&call->list, &target));
    if (call->request.report)
        *call->request.report =
            (lw_product_report){call->layout->kind->id, call->layout->bytes, call->workspace_bytes};
    return LW_OK;
}
