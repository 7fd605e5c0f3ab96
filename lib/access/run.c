#include "access/run.h"

#include "access/known_answers.h"
#include "access/program.h"
#include "access/saved_costs.h"
#include "access/workspace.h"

#include <stdlib.h>

/* With too little memory, a call makes more passes over its indices. Past this many it fails
 * instead. */
enum { MOST_PASSES_WHEN_SHORT = 64 };

static void destroy_state(lw_device *device, void *attached) {
    (void)device;
    access_state *state = attached;
    errors_destroy(&state->errors);
    free(state);
}

static lw_status create_state(lw_device *device, device_attachment *attachment) {
    access_state *state = malloc(sizeof *state);
    if (!state) return FAIL_NO_MEMORY();
    state->tuning = tuning_in_force(device_about(device));
    lw_status status = errors_create(device, &state->errors);
    if (status == LW_OK)
        *attachment = (device_attachment){state, destroy_state};
    else
        destroy_state(device, state);
    return status;
}

lw_status access_state_of(lw_device *device, access_state **state) {
    if (!device) return FAIL(LW_ERROR_INPUT, "device is NULL");
    void *attached;
    TRY(device_attached(device, create_state, &attached));
    *state = attached;
    return LW_OK;
}

/* ---- Preparing ---- */

bool fit_to_driver(const device_info *info, const launch_list *list, access_tuning *tuning) {
    bool fits = true;
    for (const kernel_launch *launch = list->launches; launch < list->launches + list->count;
         launch++) {
        const kernel_limits limits = device_kernel_limits(launch->kernel);
        const u64 shared = (u64)info->limits.shared_bytes_per_block;
        const u64 room = shared - min_u64(limits.fixed_shared_bytes, shared - KIB);
        if (launch->shape.threads[0] > limits.max_threads && tuning->stream_threads > 1)
            fits = false, tuning_limit_threads(tuning, limits.max_threads);
        if (launch->shape.scratch_bytes > room && tuning->shared_bytes > room)
            fits = false, tuning_limit_shared(tuning, (u32)room);
    }
    return fits;
}

static lw_status load_kernels(lw_device *device, prepared_call *call, bool *fits) {
    const schedule *s = &call->schedule;
    program_builder builder;
    const program_source source = program_of(s, &builder);
    TRY(device_program_get(device, &source, &call->program));
    const size_t parts = min_u64(schedule_parts(s), COUNT_OF(call->first_parts));
    launch_list ordering;
    ordering.count = 0;
    if (s->is_planned) schedule_list_ordering(s, &ordering);
    for (size_t part = 0; part < parts; part++)
        schedule_list_part(s, part, &call->first_parts[part]);
    *fits = true;
    for (size_t part = 0; part <= parts; part++) {
        launch_list *list = part < parts ? &call->first_parts[part] : &ordering;
        TRY(launch_list_load(list, call->program));
        *fits &= fit_to_driver(device_about(device), list, &call->tuning);
    }
    return LW_OK;
}

lw_status access_prepare(lw_device *device, const access_state *state, const operation *op,
                         choice_terms terms, prepared_call *call) {
    call->tuning = state->tuning;
    for (lw_strategy miscompiled = LW_AUTOMATIC;;) {
        bool fits;
        lw_status status = choose_schedule(&call->tuning, op, terms, &call->schedule);
        if (status != LW_OK && miscompiled)
            return FAIL(LW_ERROR_DEVICE,
                        "%s (%s) gives wrong answers with the kernels of the %s strategy, and no "
                        "other may serve this call. Try another driver or device",
                        lw_device_name(device), device_about(device)->driver,
                        strategy_name(miscompiled));
        TRY(status);
        call->first_parts[0].count = 0;
        if (operation_count(op) == 0 && !op->is_bincount) return LW_OK;
        TRY(load_kernels(device, call, &fits));
        if (!fits) continue;
        if (call->tuning.trusts_kernels) return LW_OK;
        if (device_program_verdict(call->program) == VERDICT_NONE)
            TRY(check_known_answers(device, &call->schedule, call->program));
        if (device_program_verdict(call->program) == VERDICT_RIGHT) return LW_OK;
        miscompiled = call->schedule.strategy->id;
        terms.excluded |= 1U << miscompiled;
    }
}

lw_status fail_miscompiled(lw_device *device, const char *kernels) {
    return FAIL(LW_ERROR_DEVICE,
                "%s (%s) gives wrong answers with the kernels of %s. Try another driver or device",
                lw_device_name(device), device_about(device)->driver, kernels);
}

/* ---- Queueing ---- */

static launch_target target_of(const operation *op, void *workspace, void *order) {
    return (launch_target){.stream = op->options.stream,
                           .buffers = {[LAUNCH_TABLE] = op->table.memory,
                                       [LAUNCH_INDICES] = op->indices.memory,
                                       [LAUNCH_DATA] = op->data.memory,
                                       [LAUNCH_WORKSPACE] = workspace,
                                       [LAUNCH_ORDER] = order ? order : workspace}};
}

static lw_status queue_parts(prepared_call *call, const error_mailbox *mailbox,
                             launch_target target, size_t *launches) {
    const schedule *s = &call->schedule;
    for (u64 part = 0; part < schedule_parts(s); part++) {
        launch_list *list = &call->first_parts[part > 0];
        if (part > 1) {
            schedule_list_part(s, part, list);
            TRY(launch_list_load(list, call->program));
        }
        target.errors = errors_aim(mailbox, s->op, &list->call);
        TRY(launch_list_queue(list, &target));
        *launches += list->count;
    }
    return LW_OK;
}

static lw_status queue_and_report(lw_device *device, prepared_call *call,
                                  const error_mailbox *mailbox, void *workspace, void *order) {
    const schedule *s = &call->schedule;
    lw_report report = {.strategy = s->strategy->id,
                        .pieces = schedule_parts(s) - 1,
                        .workspace_bytes = s->workspace_bytes};
    TRY(queue_parts(call, mailbox, target_of(s->op, workspace, order), &report.launches));
    if (!s->op->options.report) return LW_OK;
    bool went_direct = false;
    if (s->strategy->went_direct && !s->is_planned)
        TRY(s->strategy->went_direct(device, s, workspace, &went_direct));
    if (went_direct) report.strategy = LW_DIRECT;
    *s->op->options.report = report;
    return LW_OK;
}

lw_status access_queue(lw_device *device, access_state *state, prepared_call *call, void *order) {
    const operation *op = call->schedule.op;
    workspace_loan workspace;
    TRY(workspace_take(device, &op->options, call->schedule.workspace_bytes, &workspace));

    error_mailbox *mailbox;
    const lw_status begun = errors_begin_call(&state->errors, op, &mailbox);
    lw_status status =
        begun == LW_OK ? queue_and_report(device, call, mailbox, workspace.memory, order) : begun;
    workspace_give_back(device, &op->options, workspace);
    TRY(begun);
    const lw_status ended = errors_end_call(&state->errors, op, mailbox);
    if (status == LW_OK) status = ended;
    /* Part of the call may have run, so it must not be tried again with less. */
    return status == LW_ERROR_MEMORY ? LW_ERROR_DEVICE : status;
}

lw_status access_queue_ordering(access_state *state, const prepared_call *call, void *order,
                                void *workspace) {
    const schedule *s = &call->schedule;
    launch_list list;
    schedule_list_ordering(s, &list);
    TRY(launch_list_load(&list, call->program));
    launch_target target = target_of(s->op, workspace, order);
    target.errors = errors_aim(state->errors.of_checked_calls, s->op, &list.call);
    return launch_list_queue(&list, &target);
}

lw_status access_order(lw_device *device, access_state *state, const prepared_call *call,
                       void *order, bool *is_better_direct) {
    const schedule *s = &call->schedule;
    void *stream = s->op->options.stream, *workspace;
    TRY(lw_allocate(device, s->ordering_bytes, &workspace));
    lw_status status = access_queue_ordering(state, call, order, workspace);
    *is_better_direct = false;
    if (status == LW_OK && s->strategy->went_direct)
        status = s->strategy->went_direct(device, s, workspace, is_better_direct);
    const lw_status waited = device_wait(device, stream);
    lw_free(device, workspace);
    return status == LW_OK ? waited : status;
}

lw_status access_run(lw_device *device, access_state *state, const operation *op, u32 excluded) {
    prepared_call call;
    const schedule *s = &call.schedule;
    choice_terms terms = {.limit = usual_workspace_limit(&state->tuning, op), .excluded = excluded};
    TRY(access_prepare(device, state, op, terms, &call));
    lw_status status = access_queue(device, state, &call, NULL);
    while (status == LW_ERROR_MEMORY && s->workspace_bytes > WORKSPACE_ALIGNMENT) {
        terms.limit = s->workspace_bytes / 2;
        status = access_prepare(device, state, op, terms, &call);
        if (status == LW_ERROR_INPUT || (status == LW_OK && s->passes > MOST_PASSES_WHEN_SHORT))
            return FAIL(LW_ERROR_MEMORY, "too little memory on %s for this call's workspace",
                        lw_device_name(device));
        TRY(status);
        status = access_queue(device, state, &call, NULL);
    }
    return status;
}
