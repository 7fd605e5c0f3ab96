#include "access/known_answers.h"

#include "access/choice.h"
#include "access/sample_job.h"

#include <stdlib.h>

enum { ERRORS = LAUNCH_BUFFERS, ALL_BUFFERS }; /* the errors' buffer follows the launches' */

/* Between them these jobs reach every kernel of a program. */
static const struct {
    bool is_large; /* several tiles, for each of a few blocks */
    bool has_bad_index, votes_direct, is_cut, is_captured;
} cases[] = {
    {.is_large = false},
    {.is_large = true},
    {.is_large = true, .votes_direct = true},
    {.is_large = false, .has_bad_index = true},
    {.is_large = true, .has_bad_index = true},
    {.is_large = true, .has_bad_index = true, .votes_direct = true},
    {.is_large = false, .has_bad_index = true, .is_cut = true},
    {.is_large = false, .is_captured = true},
};

enum { SMALL_COUNT = 300, UNITS = 2 };

typedef struct {
    lw_device *device;
    device_program *program;
    void *stream;
    sample_job job;
    access_tuning tuning;
    schedule schedule;
    void *buffers[ALL_BUFFERS];
} sample_run;

static lw_status borrow_buffers(sample_run *t) {
    const schedule *s = &t->schedule;
    /* As a graph's last replay may have left it. */
    const error_record record = {.failed = t->job.op.stream.captures};
    u64 bytes[ALL_BUFFERS] = {[LAUNCH_WORKSPACE] = max_u64(s->workspace_bytes, s->ordering_bytes),
                              [LAUNCH_ORDER] = s->order_bytes,
                              [ERRORS] = sizeof record};
    t->buffers[LAUNCH_TABLE] = t->job.op.table.memory;
    t->buffers[LAUNCH_INDICES] = t->job.op.indices.memory;
    t->buffers[LAUNCH_DATA] = t->job.op.data.memory;
    for (int buffer = SAMPLE_ARRAYS; buffer < ALL_BUFFERS; buffer++)
        if (bytes[buffer])
            TRY(device_borrow(t->device, t->stream, bytes[buffer], &t->buffers[buffer]));
    return device_write(t->device, t->stream, t->buffers[ERRORS], 0, &record, sizeof record);
}

static lw_status queue_list(const sample_run *t, launch_list *list) {
    launch_target target = {.stream = t->stream, .errors = t->buffers[ERRORS]};
    for (int buffer = 0; buffer < LAUNCH_BUFFERS; buffer++)
        target.buffers[buffer] = t->buffers[buffer];
    if (!t->schedule.is_planned) target.buffers[LAUNCH_ORDER] = t->buffers[LAUNCH_WORKSPACE];
    list->call.number = 1;
    TRY(launch_list_load(list, t->program));
    return launch_list_queue(list, &target);
}

static lw_status queue_job(const sample_run *t) {
    launch_list list;
    if (t->schedule.is_planned) {
        schedule_list_ordering(&t->schedule, &list);
        TRY(queue_list(t, &list));
    }
    for (u64 part = 0; part < schedule_parts(&t->schedule); part++) {
        schedule_list_part(&t->schedule, part, &list);
        TRY(queue_list(t, &list));
    }
    return LW_OK;
}

static lw_status compare_results(sample_run *t, bool *agrees) {
    sample_job *job = &t->job;
    error_record record;
    TRY(device_read(t->device, t->stream, t->buffers[ERRORS], 0, &record, sizeof record));
    const u64 reported = record.owner ? ~record.words[0] >> PAYLOAD_BITS : UINT64_MAX;
    /* Without 64-bit atomics, any bad index may be the one that is reported. */
    *agrees = t->tuning.atomics64 ? reported == job->bad_position
                                  : (reported == UINT64_MAX) == (job->bad_position == UINT64_MAX);
    TRY(sample_job_download(job));
    *agrees &= sample_job_agrees(job, 0);
    return LW_OK;
}

static lw_status run_case(sample_run *t, const schedule *model, size_t number, bool *agrees) {
    const u64 count =
        cases[number].is_large ? max_u64(model->tile * 7 / 3, 2 * (u64)SMALL_COUNT) : SMALL_COUNT;
    TRY(sample_job_make(model, count, cases[number].has_bad_index, &t->job));
    operation *op = &t->job.op;
    TRY(sample_job_upload(&t->job, t->device));
    op->stream.captures = cases[number].is_captured;
    /* The vote decides only the speed, so each outcome is forced. */
    t->tuning.gather_votes = t->tuning.scatter_votes = cases[number].votes_direct ? 0 : UINT32_MAX;
    const u64 piece = divide_up(operation_count(op), cases[number].is_cut ? 2 : 1);
    TRY(schedule_twin(model, &t->tuning, op, piece, &t->schedule));
    TRY(borrow_buffers(t));
    TRY(queue_job(t));
    return compare_results(t, agrees);
}

static bool applies(const schedule *model, size_t number) {
    return (schedule_has_direct_way(model) || !cases[number].votes_direct) &&
           !(model->is_planned && cases[number].has_bad_index);
}

lw_status check_known_answers(lw_device *device, const schedule *model, device_program *program) {
    bool agrees = true;
    for (size_t number = 0; agrees && number < COUNT_OF(cases); number++) {
        if (!applies(model, number)) continue;
        sample_run t = {device, program, device_side_stream(device), .tuning = *model->tuning};
        t.tuning.units = UNITS, t.tuning.resident = 1,
        t.tuning.lone_sort = t.tuning.shortest_sort = SMALL_COUNT + SMALL_COUNT / 2;
        lw_status status = run_case(&t, model, number, &agrees);
        for (int buffer = SAMPLE_ARRAYS; buffer < ALL_BUFFERS; buffer++)
            if (t.buffers[buffer]) device_give_back(device, t.stream, t.buffers[buffer]);
        sample_job_free(&t.job);
        if (status != LW_OK)
            return FAIL(status, "while checking the %s kernels on known answers: %s",
                        strategy_name(model->strategy->id), lw_error_message());
    }
    device_program_set_verdict(program, agrees ? VERDICT_RIGHT : VERDICT_WRONG);
    return LW_OK;
}
