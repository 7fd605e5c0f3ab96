/* Plans: a checked copy of the indices, and their order for each schedule that has been used. */
#include "access/last_use.h"
#include "access/run.h"

#include <stdlib.h>

static const int64_t SKIPPED_KEY = -1;

typedef struct plan_order {
    struct plan_order *next;
    schedule made_for; /* of its pointers, only the strategy is still valid */
    void *memory;      /* NULL if the locality sample found the direct kernel better */
} plan_order;

struct lw_plan {
    lw_device *device;
    access_state *state;
    lw_array keys;
    size_t table_length;
    bool skips;           /* some keys may be SKIPPED_KEY */
    pthread_mutex_t lock; /* guards the two lists */
    plan_order *orders;
    last_use *uses;
};

/* The copy is a gather from a table whose every cell holds its own number. That checks the indices,
 * whatever their type and strides, and leaves the narrowest keys that name every row. */
static lw_status copy_keys(lw_plan *plan, const lw_array *indices, const lw_options *given) {
    lw_device *device = plan->device;
    lw_type type = key_type_for(plan->table_length);
    lw_array table = {.length = plan->table_length, .type = type};
    const lw_options options = {
        .stream = given->stream, .strategy = LW_DIRECT, .wait = true, .skip = given->skip};
    operation op;
    plan->skips = given->skip != NULL;
    plan->keys = (lw_array){.length = indices->length, .type = type};
    TRY(access_state_of(device, &plan->state));
    TRY(operation_describe(device, LW_CALL_GATHER, LW_SET, &table, indices, &plan->keys, &options,
                           &op));
    TRY(lw_allocate(device, indices->length * type_about(type)->bytes, &plan->keys.memory));
    TRY(operation_describe(device, LW_CALL_GATHER, LW_SET, &table, indices, &plan->keys, &options,
                           &op));
    op.load = LOAD_KEY;
    TRY(operation_check_memory(device, &op));
    return access_run(device, plan->state, &op, 0);
}

lw_status lw_plan_create(lw_device *device, lw_array indices, size_t table_length,
                         const lw_options *options, lw_plan **made) {
    if (!made) return FAIL(LW_ERROR_INPUT, "lw_plan_create: plan is NULL");
    *made = NULL;
    lw_plan *plan = malloc(sizeof *plan);
    if (!plan) return FAIL_NO_MEMORY();
    *plan = (lw_plan){.device = device, .table_length = table_length};
    pthread_mutex_init(&plan->lock, NULL);
    lw_status status = copy_keys(plan, &indices, options ? options : &(lw_options){0});
    if (status == LW_OK)
        *made = plan;
    else
        lw_plan_destroy(plan);
    return status;
}

void lw_plan_destroy(lw_plan *plan) {
    if (!plan) return;
    last_uses_finish(plan->device, plan->uses);
    for (plan_order *order = plan->orders, *next; order; order = next) {
        next = order->next;
        lw_free(plan->device, order->memory);
        free(order);
    }
    lw_free(plan->device, plan->keys.memory);
    pthread_mutex_destroy(&plan->lock);
    free(plan);
}

static lw_status add_order(lw_plan *plan, const prepared_call *call, plan_order **made) {
    plan_order *order = malloc(sizeof *order);
    if (!order) return FAIL_NO_MEMORY();
    *order = (plan_order){plan->orders, call->schedule, NULL};
    bool is_better_direct = false;
    lw_status status = lw_allocate(plan->device, call->schedule.order_bytes, &order->memory);
    if (status == LW_OK)
        status = access_order(plan->device, plan->state, call, order->memory, &is_better_direct);
    if (status != LW_OK || is_better_direct) {
        lw_free(plan->device, order->memory);
        order->memory = NULL;
    }
    if (status == LW_OK)
        *made = plan->orders = order;
    else
        free(order);
    return status;
}

/* Leaves `found` NULL where an order cannot be made now: that needs memory, and a wait. */
static lw_status find_order(lw_plan *plan, const prepared_call *call, plan_order **found) {
    const schedule *s = &call->schedule;
    lw_status status = LW_OK;
    pthread_mutex_lock(&plan->lock);
    *found = plan->orders;
    while (*found && ((*found)->made_for.strategy != s->strategy ||
                      !s->strategy->has_same_order(&(*found)->made_for, s)))
        *found = (*found)->next;
    if (!*found && !s->op->stream.captures) status = add_order(plan, call, found);
    pthread_mutex_unlock(&plan->lock);
    return status == LW_ERROR_MEMORY ? LW_OK : status;
}

static lw_status run_planned(lw_plan *plan, const operation *op) {
    access_state *state = plan->state;
    prepared_call call;
    plan_order *order = NULL;
    /* An order holds for one layer. */
    const choice_terms terms = {usual_workspace_limit(&state->tuning, op),
                                .may_plan = !operation_is_layered(op)};
    lw_status status = access_prepare(plan->device, state, op, terms, &call);
    if (status == LW_OK && call.schedule.is_planned) TRY(find_order(plan, &call, &order));
    if (status == LW_OK && (!call.schedule.is_planned || (order && order->memory))) {
        status = access_queue(plan->device, state, &call, order ? order->memory : NULL);
        if (status != LW_ERROR_MEMORY) return status;
    }
    /* The costs assume uniform indices, so they could favour a sort despite the sample. */
    const u32 sorting = 1U << LW_SHARED_WINDOWS | 1U << LW_CACHE_WINDOWS | 1U << LW_GROUPED;
    return access_run(plan->device, state, op, order && !order->memory ? sorting : 0);
}

static lw_status serve(lw_plan *plan, lw_call call, lw_op requested, const lw_array *table,
                       const lw_array *data, const lw_options *given) {
    if (!plan) return FAIL(LW_ERROR_INPUT, "plan is NULL");
    lw_options options = given ? *given : (lw_options){0};
    if (options.skip) return FAIL(LW_ERROR_INPUT, "a plan takes `skip` when it is made");
    if (plan->skips) options.skip = &SKIPPED_KEY;
    operation op;
    last_use *use;
    TRY(operation_describe(plan->device, call, requested, table, &plan->keys, data, &options, &op));
    const size_t length = options.axis ? op.coordinate_lengths[0] : table->length;
    if (length != plan->table_length)
        return FAIL(LW_ERROR_INPUT, "the table has length %zu, but the plan was made for %zu",
                    length, plan->table_length);
    TRY(operation_check_memory(plan->device, &op));
    op.is_checked = true;
    if (op.stream.captures) return run_planned(plan, &op);
    TRY(last_use_find(&plan->lock, &plan->uses, op.stream.id, &use));
    const lw_status status = run_planned(plan, &op);
    const lw_status recorded = last_use_record(plan->device, &plan->lock, use, op.options.stream);
    return status == LW_OK ? recorded : status;
}

lw_status lw_plan_gather(lw_plan *plan, lw_array out, lw_array table, const lw_options *options) {
    return serve(plan, LW_CALL_GATHER, LW_SET, &table, &out, options);
}

lw_status lw_plan_scatter(lw_plan *plan, lw_op op, lw_array table, lw_array values,
                          const lw_options *options) {
    return serve(plan, LW_CALL_SCATTER, op, &table, &values, options);
}
