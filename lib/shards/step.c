#include "shards/step.h"

typedef struct {
    access_state *state;
    operation op;
    prepared_call call;
} prepared_step;

static lw_status describe(const shards_call *call, const step *s, operation *op) {
    lw_device *device = call->shards->device;
    const lw_options options = {.stream = call->stream,
                                .deterministic = s->is_deterministic,
                                .strategy = s->is_streaming ? LW_DIRECT : LW_AUTOMATIC};
    /* The kernels take float32 sums as they are, though no public call may bring them. */
    lw_array data = s->data;
    if (s->brings_sums) data.type = s->table.type;
    TRY(operation_describe(device, s->call, s->op, &s->table, &s->indices, &data, &options, op));
    if (s->brings_sums) TRY(operation_describe_array(device, "sums", &s->data, &op->data));
    if (s->has_no_repeats) op->reduce = reducer_of(s->op, op->table.type);
    op->is_checked = true;
    return LW_OK;
}

/* It chooses the same schedule each time, as long as the step's order does not change. */
static lw_status prepare(const shards_call *call, const step *s, prepared_step *made) {
    lw_device *device = call->shards->device;
    const operation *op = &made->op;
    TRY(access_state_of(device, &made->state));
    TRY(describe(call, s, &made->op));
    choice_terms terms = {usual_workspace_limit(&made->state->tuning, op),
                          .may_plan = s->order != NULL};
    if (s->order && s->order->is_better_direct)
        terms.excluded = 1U << LW_SHARED_WINDOWS | 1U << LW_CACHE_WINDOWS;
    /* Only a step that can work in place is sure to be quick without workspace. */
    if (call->is_frugal && schedule_is_in_place(&(schedule){.op = op, .reduce = op->reduce}))
        terms.limit = 0;
    return access_prepare(device, made->state, op, terms, &made->call);
}

static lw_status make_order(const shards_call *call, const step *s, prepared_step *ready) {
    lw_device *device = call->shards->device;
    const schedule *wanted = &ready->call.schedule;
    kept_order *order = s->order;
    if (!wanted->is_planned || (order->made_for.strategy == wanted->strategy &&
                                wanted->strategy->has_same_order(&order->made_for, wanted)))
        return LW_OK;
    bool is_better_direct;
    order->made_for.strategy = NULL;
    TRY(buffer_reserve(device, &order->memory, wanted->order_bytes));
    TRY(access_order(device, ready->state, &ready->call, order->memory.memory, &is_better_direct));
    if (!is_better_direct) {
        order->made_for = *wanted;
        return LW_OK;
    }
    order->is_better_direct = true;
    buffer_free(device, &order->memory);
    TRY(prepare(call, s, ready));
    return make_order(call, s, ready);
}

lw_status step_prepare(const shards_call *call, const step *s, u64 *workspace_bytes) {
    prepared_step ready;
    if (s->indices.length == 0) return LW_OK;
    TRY(prepare(call, s, &ready));
    if (s->order) TRY(make_order(call, s, &ready));
    *workspace_bytes = max_u64(*workspace_bytes, ready.call.schedule.workspace_bytes);
    return LW_OK;
}

lw_status step_queue(const shards_call *call, const step *s) {
    const buffer *workspace = &call->shards->buffers[WORKSPACE];
    prepared_step ready;
    if (s->indices.length == 0) return LW_OK;
    TRY(prepare(call, s, &ready));
    /* The workspace is given only now. Otherwise it could change the strategy from the one that
     * step_prepare chose. */
    ready.op.options.workspace = workspace->memory;
    ready.op.options.workspace_bytes = workspace->bytes;
    void *order = s->order && ready.call.schedule.is_planned ? s->order->memory.memory : NULL;
    return access_queue(call->shards->device, ready.state, &ready.call, order);
}
