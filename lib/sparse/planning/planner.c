#include "sparse/planning/planner.h"

#include "access/workspace.h"

operation reading_operation(const array_view *integers, u64 bound, void *stream) {
    const array_view words = {
        .type = type_about(LW_UINT32), .width = 1, .element_bytes = 4, .kind = KIND_UNSIGNED};
    operation op = {.table = words,
                    .indices = integers ? *integers : words,
                    .data = words,
                    .options.stream = stream,
                    .refuses_negatives = true};
    op.table.length = bound;
    return op;
}

program_source planning_source(const schedule *s, bool reads, program_builder *program) {
    static const char *const planning[] = {
        "access/kernels/block.cl",   "sparse/kernels/lookup.cl",      "sparse/planning/words.cl",
        "sparse/planning/rows.cl",   "sparse/planning/whole_rows.cl", "sparse/planning/popular.cl",
        "sparse/planning/windows.cl"};
    program_begin(s, program);
    program_add_file(program, "sparse/arguments.h");
    if (reads) program_add_file(program, "sparse/planning/reading.cl");
    for (size_t i = 0; !reads && i < COUNT_OF(planning); i++)
        program_add_file(program, planning[i]);
    return program_finish(s, program);
}

static lw_status get_program(lw_device *device, const schedule *s, bool reads,
                             device_program **program) {
    program_builder builder;
    const program_source source = planning_source(s, reads, &builder);
    return device_program_get(device, &source, program);
}

lw_status planner_begin(lw_device *device, const access_tuning *tuning, const lw_options *options,
                        planner *p) {
    void *stream = options ? options->stream : NULL;
    *p = (planner){.device = device,
                   .tuning = tuning,
                   .op = reading_operation(NULL, 0, stream),
                   .schedule = {.op = &p->op, .tuning = tuning},
                   .target.stream = stream};
    call_arguments unused;
    if (options) p->op.options.allocate = options->allocate;
    if (options) p->op.options.allocator = options->allocator;
    TRY(access_state_of(device, &p->state));
    p->target.errors = errors_aim(p->state->errors.of_checked_calls, &p->op, &unused);
    return get_program(device, &p->schedule, false, &p->program);
}

static void give_back(planner *p, int buffer) {
    if (!(p->borrowed >> buffer & 1)) return;
    device_give_back(p->device, p->target.stream, p->target.buffers[buffer]);
    p->borrowed &= ~(1U << buffer);
    p->target.buffers[buffer] = NULL;
}

void planner_end(planner *p) {
    for (int buffer = 0; buffer < LAUNCH_BUFFERS; buffer++)
        give_back(p, buffer);
}

lw_status planner_finish(planner *p, lw_status status) {
    planner_end(p);
    const lw_status waited = device_wait(p->device, p->target.stream);
    if (status != LW_OK) return status;
    TRY(waited);
    /* A framework's allocator cannot use what the pool keeps. */
    return p->borrowed_bytes > p->tuning->matrix.kept_mebibytes * MIB ? lw_trim(p->device) : LW_OK;
}

lw_status planner_borrow(planner *p, int buffer, u64 bytes) {
    workspace_loan loan;
    give_back(p, buffer);
    TRY(workspace_borrow(p->device, &p->op.options, max_u64(bytes, 1), &loan));
    p->target.buffers[buffer] = loan.memory;
    if (loan.is_pooled) p->borrowed |= 1U << buffer, p->borrowed_bytes += bytes;
    return LW_OK;
}

lw_status planner_allocate(planner *p, u64 bytes, void **memory) {
    if (bytes >= p->tuning->matrix.pooled_bytes) return lw_allocate(p->device, bytes, memory);
    void *borrowed;
    TRY(device_borrow(p->device, p->target.stream, max_u64(bytes, 1), &borrowed));
    *memory = borrowed;
    return LW_OK;
}

void matrix_release(const lw_matrix *matrix, void *memory, u64 bytes) {
    if (memory && bytes < matrix->tuning.matrix.pooled_bytes)
        device_give_back(matrix->device, device_side_stream(matrix->device), memory);
    else
        lw_free(matrix->device, memory);
}

/* ---- Steps ---- */

static lw_status queue_list(launch_list *list, device_program *program,
                            const launch_target *target) {
    TRY(launch_list_load(list, program));
    return launch_list_queue(list, target);
}

static void begin_list(launch_list *list) {
    list->call = (call_arguments){0};
    list->count = 0;
}

lw_status plan_step(planner *p, const char *kernel, u64 elements) {
    const u32 all = USES_TABLE | USES_INDICES | USES_DATA | USES_WORKSPACE | USES_ORDER | USES_OUT;
    launch_list list;
    if (elements == 0) return LW_OK;
    begin_list(&list);
    WITH(p->arguments, add_element_launch(&p->schedule, &list, kernel, elements, all));
    return queue_list(&list, p->program, &p->target);
}

static lw_status words_step(planner *p, const char *kernel, bool by_spans, buffer_place to,
                            buffer_place from, words_arguments words) {
    const launch_target target = {p->target.stream,
                                  p->target.errors,
                                  {[LAUNCH_TABLE] = from.memory, [LAUNCH_OUT] = to.memory}};
    launch_list list;
    if (words.count == 0) return LW_OK;
    begin_list(&list);
    words.from_at = from.at, words.to_at = to.at;
    kernel_launch *launch = (by_spans ? add_chunk_launch : add_element_launch)(
        &p->schedule, &list, kernel, words.count, USES_TABLE | USES_OUT);
    /* The header has a word for each warp of the largest block, which may be smaller than this. */
    launch->shape.scratch_bytes += p->tuning->stream_threads * (u32)sizeof(u32);
    WITH(words, launch);
    return queue_list(&list, p->program, &target);
}

lw_status fill_words(planner *p, buffer_place to, u64 count, u32 word) {
    return words_step(p, "fill_words", false, to, to,
                      (words_arguments){.count = count, .word = word});
}

lw_status copy_words(planner *p, buffer_place to, buffer_place from, u64 count, u64 stride,
                     u32 factor) {
    return words_step(p, "copy_words", false, to, from,
                      (words_arguments){.count = count, .stride = stride, .word = factor});
}

lw_status copy_as_bytes(planner *p, buffer_place to, buffer_place from, u64 count) {
    return words_step(p, "copy_as_bytes", false, to, from, (words_arguments){.count = count});
}

/* The spans' sums follow the words, and are summed in the same way. */
u64 summed_bytes(const planner *p, u64 count) {
    const u64 spans = divide_up(count, schedule_span(&p->schedule));
    return count * sizeof(u32) + (spans > 1 ? summed_bytes(p, spans) : 0);
}

lw_status sum_words(planner *p, buffer_place words, u64 count) {
    const u64 spans = divide_up(count, schedule_span(&p->schedule));
    const buffer_place sums = {words.memory, words.at + count * sizeof(u32)};
    const words_arguments all = {.count = count};
    if (spans > 1) {
        TRY(words_step(p, "sum_spans", true, sums, words, all));
        TRY(sum_words(p, sums, spans));
    }
    return words_step(p, "accumulate_spans", true, words, sums, all);
}

lw_status read_back(planner *p, buffer_place from, void *to, u64 bytes) {
    return device_read(p->device, p->target.stream, from.memory, from.at, to, bytes);
}

/* ---- Counting and sorting, which the library's own calls do ---- */

static lw_array words_at(buffer_place first, u64 count) {
    return (lw_array){first.memory, count, LW_UINT32, 1, first.at};
}

static lw_status run_checked(planner *p, lw_call call, lw_op requested, const lw_array *table,
                             const lw_array *indices, const lw_array *data) {
    operation op;
    TRY(operation_describe(p->device, call, requested, table, indices, data, &p->op.options, &op));
    TRY(operation_check_memory(p->device, &op));
    op.is_checked = true;
    return access_run(p->device, p->state, &op, 0);
}

lw_status count_keys(planner *p, buffer_place counts, u64 bound, buffer_place keys, u64 count) {
    const lw_array table = words_at(counts, bound), indices = words_at(keys, count);
    return run_checked(p, LW_CALL_BINCOUNT, LW_ADD, &table, &indices, &(lw_array){0});
}

/* Leaves its workspace, of at least `least_bytes`, in PLAN_SORTED_LOADS. */
static lw_status sort(planner *p, buffer_place keys, u64 count, u64 bound, u64 least_bytes) {
    const lw_options options = {.stream = p->target.stream, .strategy = LW_GROUPED};
    const lw_array table = {.length = bound, .type = LW_UINT8},
                   values = {.length = count, .type = LW_UINT8};
    operation op;
    TRY(operation_describe_shapes(device_about(p->device), LW_CALL_SCATTER, LW_SET, table,
                                  words_at(keys, count), values, &options, &op));
    op.indices.memory = keys.memory;
    op.is_checked = true;
    access_state whole = {.tuning = p->state->tuning};
    whole.tuning.largest_piece = MOST_ENTRIES;
    prepared_call call;
    TRY(access_prepare(p->device, &whole, &op, (choice_terms){UINT64_MAX, .may_plan = true},
                       &call));
    TRY(planner_borrow(p, PLAN_SORTED, call.schedule.order_bytes));
    TRY(planner_borrow(p, PLAN_SORTED_LOADS, max_u64(call.schedule.ordering_bytes, least_bytes)));
    return access_queue_ordering(p->state, &call, p->target.buffers[PLAN_SORTED],
                                 p->target.buffers[PLAN_SORTED_LOADS]);
}

lw_status sort_keys(planner *p, buffer_place keys, u64 count, u64 bound) {
    return sort(p, keys, count, bound, 0);
}

lw_status sort_entries(planner *p, buffer_place keys, u64 bound, buffer_place loads) {
    const u64 count = p->arguments.entries.count, words = load_bytes(p) / sizeof(u32);
    if (count == 0) return LW_OK;
    TRY(sort(p, keys, count, bound, count * load_bytes(p)));
    const lw_axis every_other = {count, 2 * sizeof(u32)};
    const lw_array positions = {
        p->target.buffers[PLAN_SORTED], count, LW_UINT32, 1, sizeof(u32), &every_other, 1};
    const lw_array from = {loads.memory, count, LW_UINT32, words, loads.at};
    const lw_array to = {p->target.buffers[PLAN_SORTED_LOADS], count, LW_UINT32, words};
    return run_checked(p, LW_CALL_GATHER, LW_SET, &from, &positions, &to);
}

/* ---- The caller's integers ---- */

lw_status read_integers(planner *p, const operation *op, const error_mailbox *mailbox,
                        bool are_starts, void *to, reading_arguments arguments) {
    const schedule s = {.op = op, .tuning = p->tuning};
    launch_target target = {.stream = p->target.stream,
                            .buffers = {[LAUNCH_INDICES] = op->indices.memory, [LAUNCH_OUT] = to}};
    device_program *program;
    launch_list list;
    TRY(get_program(p->device, &s, true, &program));
    begin_list(&list);
    list.call.count = op->indices.length, list.call.table_length = op->table.length;
    list.call.indices = op->indices.layout;
    target.errors = errors_aim(mailbox, op, &list.call);
    if (are_starts) errors_aim_at_starts(&list.call);
    WITH(arguments, (are_starts ? add_element_launch : add_chunk_launch)(
                        &s, &list, are_starts ? "read_starts" : "read_coordinates",
                        op->indices.length + 1, USES_INDICES | USES_OUT));
    return queue_list(&list, program, &target);
}
