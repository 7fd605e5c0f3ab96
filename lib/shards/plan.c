/* Plans: a checked copy of the indices, and routes whose keys have reached their owners. */
#include "shards/agreement.h"
#include "shards/call.h"
#include "shards/route.h"

#include <stdlib.h>

enum { MERGINGS = LW_MERGE_NEVER + 1 };

struct lw_shards_plan {
    lw_shards *shards;
    u64 number;
    lw_array indices;
    /* One route for each kind of merging that a call may demand. One that has not been made yet has
     * no pieces. */
    route routes[MERGINGS];
};

void lw_shards_plan_destroy(lw_shards_plan *plan) {
    if (!plan) return;
    for (int i = 0; i < MERGINGS; i++)
        route_free(plan->shards->device, &plan->routes[i]);
    lw_free(plan->shards->device, plan->indices.memory);
    free(plan);
}

/* ---- Making routes ---- */

static lw_status send_all_keys(lw_shards *shards, const route *r) {
    lw_status status = LW_OK;
    for (u32 piece = 0; piece < r->pieces; piece++) {
        const device_place to = {r->asked.memory, r->received_before[piece] * key_bytes_of(shards)};
        const lw_status sent = route_send_keys(shards, r, piece, to);
        if (sent != LW_OK) status = sent;
    }
    const lw_status waited = device_wait(shards->device, device_side_stream(shards->device));
    return waited == LW_OK ? status : waited;
}

/* Collective. `copy` receives the indices, unless it is NULL. */
static lw_status make_route(shards_call *call, void *copy, route *r) {
    lw_shards *shards = call->shards;
    partition p;
    TRY(route_agree(call, LW_OK, &p, r));
    lw_status own = buffer_reserve(shards->device, &r->asked,
                                   r->received_before[r->pieces] * key_bytes_of(shards));
    if (own == LW_OK) own = route_keep_orders(r);
    if (own == LW_OK) own = route_place(call, &p, true, r);
    if (own == LW_OK && copy) own = partition_copy(&p, copy);
    TRY(agree_when_done(call, own));
    TRY(agree(call, send_all_keys(shards, r)));
    buffer_free(shards->device, &r->keys);
    return LW_OK;
}

static lw_status allocate_plan(const shards_call *call, lw_shards_plan **made) {
    lw_shards *shards = call->shards;
    const lw_type type = key_type_for(table_length(&shards->owners));
    lw_shards_plan *plan = *made = calloc(1, sizeof *plan);
    if (!plan) return FAIL_NO_MEMORY();
    plan->shards = shards, plan->number = shards->plans_made + 1;
    plan->indices = (lw_array){.length = call->indices.length, .type = type};
    return lw_allocate(shards->device, call->indices.length * type_about(type)->bytes,
                       &plan->indices.memory);
}

static lw_status attempt_planning(shards_call *call, void *made) {
    lw_shards_plan *plan = NULL;
    lw_status status =
        made ? call_check(call) : FAIL(LW_ERROR_INPUT, "lw_shards_plan_create: plan is NULL");
    if (status == LW_OK) status = allocate_plan(call, &plan);
    route *r = status == LW_OK ? &plan->routes[LW_MERGE_IF_IT_PAYS] : NULL;
    status = r ? make_route(call, plan->indices.memory, r) : agree(call, status);
    if (!r || status != LW_OK) {
        lw_shards_plan_destroy(plan);
        return status;
    }
    call->shards->plans_made++;
    call->shards->report = (lw_shards_report){.keys = route_keys(r), .pieces = r->pieces};
    *(lw_shards_plan **)made = plan;
    return LW_OK;
}

lw_status lw_shards_plan_create(lw_shards *shards, lw_array shard, lw_array indices,
                                const lw_options *options, lw_shards_plan **plan) {
    if (plan) *plan = NULL;
    if (!shards) return FAIL(LW_ERROR_INPUT, "shards is NULL");
    shards_call call = call_of(shards, PLANNING, LW_SET, shard, indices, (lw_array){0}, options);
    return call_make(&call, attempt_planning, plan);
}

/* ---- Calls ---- */

/* Every rank finds the same one, since a route's flags speak for them all. */
static route *route_for(lw_shards_plan *plan, lw_merging demanded) {
    route *first = &plan->routes[LW_MERGE_IF_IT_PAYS];
    const bool is_unfit = demanded == LW_MERGE_ALWAYS ? first->may_repeat : first->has_merged;
    return is_unfit ? &plan->routes[demanded] : first;
}

static lw_status attempt_planned(shards_call *call, void *plan) {
    const lw_status checked = call_check(call);
    if (checked != LW_OK) return agree(call, checked);
    route *r = route_for(plan, merging_demanded(call));
    const lw_status made = r->pieces ? LW_OK : make_route(call, NULL, r);
    if (made == LW_OK) return call_serve(call, LW_OK, r);
    route_free(call->shards->device, r);
    return made;
}

static lw_status serve(lw_shards_plan *plan, call_kind kind, lw_op op, lw_array shard,
                       lw_array data, const lw_options *options) {
    if (!plan) return FAIL(LW_ERROR_INPUT, "plan is NULL");
    shards_call call = call_of(plan->shards, kind, op, shard, plan->indices, data, options);
    call.terms.plan = plan->number;
    return call_make(&call, attempt_planned, plan);
}

lw_status lw_shards_plan_gather(lw_shards_plan *plan, lw_array out, lw_array shard,
                                const lw_options *options) {
    return serve(plan, GATHERING, LW_SET, shard, out, options);
}

lw_status lw_shards_plan_scatter(lw_shards_plan *plan, lw_op op, lw_array shard, lw_array values,
                                 const lw_options *options) {
    return serve(plan, SCATTERING, op, shard, values, options);
}
