/* One group of columns: its record, its cost and its launches. */
#include "access/columns/columns.h"

#include "access/direct/direct.h"
#include "access/workspace.h"

/* Wider rows fill their own sectors, and a width has four bits. */
enum { WIDEST_ROW_BYTES = 32, WIDEST_ROW = 15 };

bool can_be_column(const operation *gather) {
    const array_view *table = &gather->table;
    return !table->axes && !gather->data.axes && table->width <= WIDEST_ROW &&
           array_row_bytes(table) <= WIDEST_ROW_BYTES;
}

bool group_has_room(const column_group *group, const operation *column) {
    return group->count < MOST_COLUMNS &&
           group->row_bytes + array_row_bytes(&column->table) <= FETCH_BYTES;
}

void group_add(column_group *group, const operation *column) {
    const array_view *table = &column->table;
    size_t place = group->count++;
    for (; place > 0 && group->columns[place - 1]->table.element_bytes < table->element_bytes;
         place--)
        group->columns[place] = group->columns[place - 1];
    group->columns[place] = column;
    group->row_bytes += (u32)array_row_bytes(table);
}

/* A power of two, so that no record lies across two fetches. */
static u32 record_bytes(const column_group *group) {
    return (u32)power_of_two_above(max_u64(group->row_bytes, sizeof(u32)));
}

static void list_launches(column_group *group) {
    const schedule *s = &group->schedule;
    const access_tuning *tuning = s->tuning;
    const u32 buffers = USES_INDICES | USES_WORKSPACE | USES_FURTHER;
    launch_list *list = &group->list;
    columns_arguments arguments = {.is_packed = group->is_packed,
                                   .near_steps_needed =
                                       SAMPLED_STEPS * tuning->near_steps_percent / 100};
    for (size_t i = 0; i < group->count; i++) {
        arguments.table_at[i] = group->columns[i]->table.layout.at;
        arguments.out_at[i] = group->columns[i]->data.layout.at;
    }
    schedule_begin_list(s, 0, operation_count(s->op), list);
    if (group->is_packed) {
        WITH(arguments, add_launch(s, list, "sample_steps", 1, tuning->stream_threads, 0, buffers));
        kernel_launch *packing = WITH(
            arguments, add_element_launch(s, list, "pack_records", s->op->table.length, buffers));
        packing->shape.scratch_bytes += tuning->stream_threads * record_bytes(group);
        /* Few blocks, so that it is quick to find that the sample has turned it off. */
        packing->shape.blocks[0] =
            min_u64(packing->shape.blocks[0], 4 * (u64)tuning->units * tuning->stream_resident);
    }
    WITH(arguments, add_element_launch(s, list, "gather_columns", list->call.count, buffers));
}

void group_lay_out(column_group *group) {
    operation *op = &group->op;
    *op = *group->columns[0];
    for (size_t i = 0; i < group->count; i++)
        op->has_wide_keys |= group->columns[i]->has_wide_keys;
    /* The kernels use neither view, so one program serves whichever column comes first. */
    op->table = op->data = array_in_workspace(LW_UINT32, op->table.length, 1, 0);
    group->schedule = (schedule){.op = op, .tuning = &group->tuning};
    group->workspace_bytes =
        group->is_packed ? RECORDS_AT + op->table.length * record_bytes(group) : 0;
    list_launches(group);
}

double group_cost(const column_group *group) {
    const schedule *s = &group->schedule;
    const double rows = (double)s->op->table.length, count = (double)operation_count(s->op);
    const double columns = (double)group->count, record = record_bytes(group);
    const double streaming = group->row_bytes + columns * s->tuning->costs.read_near;
    const double reading = group->is_packed
                               ? direct_read_cost(s, rows * record)
                               : columns * direct_read_cost(s, rows * group->row_bytes);
    const double gathering = count *
                             ((double)array_row_bytes(&s->op->indices) + reading + streaming) *
                             core_imbalance(s, count, (double)schedule_span(s) / schedule_batch(s));
    return launches_cost(s, (double)group->list.count) + gathering +
           (group->is_packed ? rows * (streaming + record) : 0);
}

program_source group_source(const column_group *group, program_builder *builder) {
    u32 sizes = 0, widths = 0;
    for (size_t i = 0; i < group->count; i++) {
        sizes |= log2_floor(group->columns[i]->table.element_bytes) << 4 * i;
        widths |= (u32)group->columns[i]->table.width << 4 * i;
    }
    program_begin(&group->schedule, builder);
    program_add_macro(builder, "COLUMN_SIZES", sizes);
    program_add_macro(builder, "COLUMN_WIDTHS", widths);
    program_add_macro(builder, "RECORD_BYTES", record_bytes(group));
    program_add_macro(builder, "NEAR_ROWS", group->tuning.near_rows);
    program_add_file(builder, "access/columns/arguments.h");
    program_add_file(builder, "access/columns/columns.cl");
    return program_finish(&group->schedule, builder);
}

lw_status group_queue(lw_device *device, column_group *group, const error_mailbox *mailbox) {
    const operation *op = &group->op;
    void *arrays[2 * MOST_COLUMNS] = {0};
    workspace_loan workspace;
    for (size_t i = 0; i < group->count; i++) {
        arrays[i] = group->columns[i]->table.memory;
        arrays[MOST_COLUMNS + i] = group->columns[i]->data.memory;
    }
    TRY(workspace_take(device, &op->options, group->workspace_bytes, &workspace));
    const launch_target target = {
        op->options.stream,
        errors_aim(mailbox, op, &group->list.call),
        {[LAUNCH_INDICES] = op->indices.memory, [LAUNCH_WORKSPACE] = workspace.memory},
        arrays,
        COUNT_OF(arrays)};
    const lw_status status = launch_list_queue(&group->list, &target);
    workspace_give_back(device, &op->options, workspace);
    if (op->options.report)
        *op->options.report = (lw_report){LW_DIRECT, 1, group->list.count, group->workspace_bytes};
    return status == LW_ERROR_MEMORY ? LW_ERROR_DEVICE : status;
}
