/* Holds a group's kernels against the host, on a small job, packed and not. */
#include "access/columns/columns.h"
#include "access/sample_job.h"
#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

enum { COUNT = 700 };

/* The sample job gives the indices. All the tables and outputs lie in one further buffer. */
typedef struct {
    sample_job job;
    operation columns[MOST_COLUMNS];
    column_group group;
    u64 bytes;
    u8 *expected, *got;
    void *memory;
} sample_group;

static void place_columns(const column_group *model, sample_group *t) {
    for (size_t i = 0; i < model->count; i++) {
        operation *column = &t->columns[i];
        const u64 row_bytes = array_row_bytes(&model->columns[i]->table);
        *column = t->job.op;
        column->table = column->data = model->columns[i]->table;
        column->table.length = t->job.op.table.length;
        column->data.length = operation_count(column);
        column->table.layout.at = reserve(&t->bytes, column->table.length * row_bytes);
        column->data.layout.at = reserve(&t->bytes, column->data.length * row_bytes);
        group_add(&t->group, column);
    }
}

static void work_out_answer(sample_group *t) {
    for (u64 i = 0; i < t->bytes; i++)
        t->expected[i] = t->got[i] = (u8)hash64(i);
    for (operation *column = t->columns; column < t->columns + t->group.count; column++) {
        const u64 row_bytes = array_row_bytes(&column->table);
        column->table.memory = column->data.memory = t->memory;
        for (u64 position = 0; position < operation_count(column); position++) {
            const u64 row = sample_job_row(&t->job, position);
            u8 *out = t->expected + column->data.layout.at + position * row_bytes;
            if (row == UINT64_MAX)
                memset(out, 0, row_bytes);
            else
                memcpy(out, t->got + column->table.layout.at + row * row_bytes, row_bytes);
        }
    }
}

static lw_status prepare(lw_device *device, const column_group *model, sample_group *t) {
    TRY(sample_job_make(&model->schedule, COUNT, true, &t->job));
    TRY(sample_job_upload(&t->job, device));
    t->job.op.options.wait = true;
    place_columns(model, t);
    t->expected = malloc(2 * t->bytes);
    if (!t->expected) return FAIL_NO_MEMORY();
    t->got = t->expected + t->bytes;
    TRY(device_borrow(device, t->job.op.options.stream, t->bytes, &t->memory));
    work_out_answer(t);
    return device_write(device, t->job.op.options.stream, t->memory, 0, t->got, t->bytes);
}

static lw_status run(lw_device *device, error_board *errors, device_program *program,
                     sample_group *t, bool *agrees) {
    const operation *op = &t->job.op;
    error_mailbox *mailbox;
    group_lay_out(&t->group);
    TRY(launch_list_load(&t->group.list, program));
    TRY(errors_begin_call(errors, op, &mailbox));
    const lw_status queued = group_queue(device, &t->group, mailbox);
    const lw_status ended = errors_end_call(errors, op, mailbox);
    TRY(queued);
    if (ended != LW_ERROR_INDEX) TRY(ended);
    TRY(device_read(device, op->options.stream, t->memory, 0, t->got, t->bytes));
    *agrees = ended == LW_ERROR_INDEX && memcmp(t->got, t->expected, t->bytes) == 0;
    return LW_OK;
}

lw_status check_group_answers(lw_device *device, access_state *state, const column_group *model,
                              device_program *program) {
    bool agrees = true;
    for (int is_packed = 0; agrees && is_packed < 2; is_packed++) {
        sample_group *t = calloc(1, sizeof *t);
        if (!t) return FAIL_NO_MEMORY();
        t->group.is_packed = is_packed, t->group.tuning = model->tuning;
        t->group.tuning.near_steps_percent = 200; /* so that the sample cannot stop the packing */
        lw_status status = prepare(device, model, t);
        if (status == LW_OK) status = run(device, &state->errors, program, t, &agrees);
        if (t->memory) device_give_back(device, device_side_stream(device), t->memory);
        sample_job_free(&t->job);
        free(t->expected), free(t);
        if (status != LW_OK)
            return FAIL(status,
                        "while checking the kernels for several tables on known answers: %s",
                        lw_error_message());
    }
    device_program_set_verdict(program, agrees ? VERDICT_RIGHT : VERDICT_WRONG);
    return LW_OK;
}
