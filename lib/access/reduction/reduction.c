/* Queues a reduction's kernels and scatters. */
#include "access/reduction/reduction.h"

#include "access/workspace.h"

static lw_status queue_kernels(const reduction_call *call, launch_list *list,
                               const error_mailbox *mailbox, void *workspace) {
    const operation *op = &call->around;
    const launch_target target = {op->options.stream,
                                  errors_aim(mailbox, op, &list->call),
                                  {[LAUNCH_TABLE] = op->table.memory ? op->table.memory : workspace,
                                   [LAUNCH_INDICES] = op->indices.memory,
                                   [LAUNCH_DATA] = op->data.memory,
                                   [LAUNCH_WORKSPACE] = workspace,
                                   [LAUNCH_OUT] = call->whole.table.memory}};
    return launch_list_queue(list, &target);
}

static lw_status queue_scatter(lw_device *device, access_state *state, operation *op,
                               error_mailbox *mailbox, void *workspace) {
    if (!op->table.memory) op->table.memory = workspace;
    if (!op->data.memory) op->data.memory = workspace;
    op->outer_mailbox = mailbox;
    return access_run(device, state, op, 0);
}

static lw_status queue_steps(lw_device *device, access_state *state, reduction_call *call,
                             error_mailbox *mailbox, void *workspace) {
    TRY(queue_kernels(call, &call->before, mailbox, workspace));
    TRY(queue_scatter(device, state, &call->scatter, mailbox, workspace));
    if (call->arguments.is_counted)
        TRY(queue_scatter(device, state, &call->counting, mailbox, workspace));
    return queue_kernels(call, &call->after, mailbox, workspace);
}

lw_status reduction_run(lw_device *device, access_state *state, reduction_call *call) {
    const operation *op = &call->whole;
    workspace_loan workspace;
    error_mailbox *mailbox;
    TRY(workspace_borrow(device, &op->options, call->workspace_bytes, &workspace));
    const lw_status begun = errors_begin_call(&state->errors, op, &mailbox);
    const lw_status queued =
        begun == LW_OK ? queue_steps(device, state, call, mailbox, workspace.memory) : begun;
    workspace_give_back(device, &op->options, workspace);
    TRY(begun);
    const lw_status ended = errors_end_call(&state->errors, op, mailbox);
    return queued == LW_OK ? ended : queued;
}
