/* Sorts a call's tables into groups, and serves each group in the cheapest way. */
#include "access/columns/columns.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    lw_device *device;
    access_state *state;
    error_mailbox *mailbox;
    size_t count;
    column_group group;
    operation gathers[];
} each_call;

static lw_status describe(each_call *call, const lw_array *outs, const lw_array *tables,
                          const lw_array *indices, const lw_options *options) {
    for (size_t i = 0; i < call->count; i++) {
        operation *op = &call->gathers[i];
        lw_status status = operation_describe(call->device, LW_CALL_GATHER, LW_SET, &tables[i],
                                              indices, &outs[i], options, op);
        if (status == LW_OK) status = operation_check_memory(call->device, op);
        if (status != LW_OK) return FAIL(status, "for table %zu: %s", i, lw_error_message());
        const operation *first = &call->gathers[0];
        bool has_same_rows = tables[i].length == tables[0].length && op->layers == first->layers;
        for (size_t axis = 0; axis < MOST_AXES; axis++)
            has_same_rows &= op->coordinate_lengths[axis] == first->coordinate_lengths[axis];
        if (!has_same_rows)
            return FAIL(
                LW_ERROR_INPUT,
                "tables 0 and %zu differ in their lengths, %zu and %zu, or in the axes that "
                "make those",
                i, tables[0].length, tables[i].length);
        for (const operation *other = first; other < op; other++)
            if (arrays_overlap(&op->data, &other->data) ||
                arrays_overlap(&op->data, &other->table) ||
                arrays_overlap(&op->table, &other->data))
                return FAIL(LW_ERROR_INPUT,
                            "an output and another array of tables %zu and %zu overlap",
                            (size_t)(other - first), i);
    }
    return LW_OK;
}

static lw_status gather_apart(each_call *call, const operation *gather) {
    operation op = *gather;
    op.outer_mailbox = call->mailbox;
    return access_run(call->device, call->state, &op, 0);
}

/* `limit` receives the workspace that the gathers could take between them. */
static lw_status cost_apart(const column_group *group, double *cost, u64 *limit) {
    const lw_options *options = &group->columns[0]->options;
    *cost = 0, *limit = 0;
    for (size_t i = 0; i < group->count; i++) {
        const choice_terms terms = {usual_workspace_limit(&group->tuning, group->columns[i])};
        schedule chosen;
        TRY(choose_schedule(&group->tuning, group->columns[i], terms, &chosen));
        *cost += schedule_cost(&chosen);
        *limit = terms.limit + (options->workspace || options->workspace_bytes ? 0 : *limit);
    }
    if (!options->workspace) *limit = min_u64(*limit, group->tuning.largest_allocation);
    return LW_OK;
}

/* `is_served` stays false if the driver gets the kernels wrong, or workspace cannot be had. */
static lw_status gather_together(each_call *call, bool *is_served) {
    column_group *group = &call->group;
    device_program *program;
    do {
        program_builder builder;
        group_lay_out(group);
        const program_source source = group_source(group, &builder);
        TRY(device_program_get(call->device, &source, &program));
        TRY(launch_list_load(&group->list, program));
    } while (!fit_to_driver(device_about(call->device), &group->list, &group->tuning));
    if (!group->tuning.trusts_kernels) {
        if (device_program_verdict(program) == VERDICT_NONE)
            TRY(check_group_answers(call->device, call->state, group, program));
        if (device_program_verdict(program) != VERDICT_RIGHT) return LW_OK;
    }
    const lw_status status = group_queue(call->device, group, call->mailbox);
    *is_served = status == LW_OK;
    return status == LW_ERROR_MEMORY ? LW_OK : status;
}

static double cost_together(column_group *group, bool is_packed, u64 limit) {
    group->is_packed = is_packed;
    group_lay_out(group);
    return group->workspace_bytes <= limit ? group_cost(group) : INFINITY;
}

/* Serves the group, and empties it. */
static lw_status serve_group(each_call *call) {
    column_group *group = &call->group;
    bool is_served = false;
    if (group->count > 1) {
        double apart;
        u64 limit;
        TRY(cost_apart(group, &apart, &limit));
        const double packed = cost_together(group, true, limit);
        const double unpacked = cost_together(group, false, limit);
        group->is_packed = packed < unpacked;
        if (fmin(packed, unpacked) < apart) TRY(gather_together(call, &is_served));
    }
    for (size_t i = 0; !is_served && i < group->count; i++)
        TRY(gather_apart(call, group->columns[i]));
    group->count = group->row_bytes = 0;
    return LW_OK;
}

static lw_status serve_all(each_call *call) {
    column_group *group = &call->group;
    const operation *first = &call->gathers[0];
    const bool may_join =
        first->options.strategy == LW_AUTOMATIC && operation_count(first) && first->table.length;
    group->count = group->row_bytes = 0;
    group->tuning = call->state->tuning;
    for (const operation *op = first; op < first + call->count; op++) {
        if (!may_join || !can_be_column(op)) {
            TRY(gather_apart(call, op));
            continue;
        }
        if (!group_has_room(group, op)) TRY(serve_group(call));
        group_add(group, op);
    }
    return serve_group(call);
}

static lw_status queue_and_report(each_call *call) {
    error_board *errors = &call->state->errors;
    TRY(errors_begin_call(errors, &call->gathers[0], &call->mailbox));
    const lw_status queued = serve_all(call);
    const lw_status ended = errors_end_call(errors, &call->gathers[0], call->mailbox);
    return queued == LW_OK ? ended : queued;
}

lw_status lw_gather_each(lw_device *device, size_t count, const lw_array *outs,
                         const lw_array *tables, lw_array indices, const lw_options *options) {
    access_state *state;
    TRY(access_state_of(device, &state));
    if (count == 0) return LW_OK;
    if (!outs || !tables) return FAIL(LW_ERROR_INPUT, "lw_gather_each: outs or tables is NULL");
    each_call *call = count < UINT32_MAX ? malloc(sizeof *call + count * sizeof(operation)) : NULL;
    if (!call) return FAIL_NO_MEMORY();
    call->device = device, call->state = state, call->count = count;
    lw_status status = describe(call, outs, tables, &indices, options);
    if (status == LW_OK) status = queue_and_report(call);
    free(call);
    return status;
}
