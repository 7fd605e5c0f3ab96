#include "shards/call.h"

#include "shards/agreement.h"
#include "shards/pipeline.h"
#include "shards/route.h"

#include <limits.h>

shards_call call_of(lw_shards *shards, call_kind kind, lw_op op, lw_array shard, lw_array indices,
                    lw_array data, const lw_options *options) {
    const bool scatters = kind == SCATTERING;
    return (shards_call){
        .shards = shards,
        .terms = {.kind = kind,
                  .op = scatters ? op : LW_SET,
                  .is_deterministic = scatters && options && options->deterministic,
                  .type = shard.type,
                  .width = max_u64(shard.width, 1),
                  .table = shards->number},
        .shard = shard,
        .indices = indices,
        .data = data,
        .stream = options ? options->stream : NULL,
        .asks_skip_or_axis = options && (options->skip || options->axis)};
}

lw_status call_check(const shards_call *call) {
    const lw_shards *shards = call->shards;
    const u64 *start = &shards->owners.starts[shards->link.exchange.rank];
    const bool is_planning = call->terms.kind == PLANNING;
    if (call->shard.length != start[1] - start[0])
        return FAIL(LW_ERROR_INPUT, "the shard has length %zu, but the table was made for %zu",
                    call->shard.length, (size_t)(start[1] - start[0]));
    if (call->asks_skip_or_axis)
        return FAIL(LW_ERROR_INPUT, "a table in shards takes neither `skip` nor `axis`");
    if (call->indices.width > 1)
        return FAIL(LW_ERROR_INPUT, "indices have rows of %zu: a table in shards takes them flat",
                    call->indices.width);
    if (call->indices.length > INT_MAX)
        return FAIL(LW_ERROR_INPUT, "there are %zu indices, and a rank may give fewer than 2^31",
                    call->indices.length);

    /* The rules for types, shapes and overlap are those of the same call on the shard alone. */
    const lw_array no_out = {NULL, call->indices.length, call->shard.type, call->shard.width};
    operation op;
    TRY(operation_describe(
        shards->device, call->terms.kind == SCATTERING ? LW_CALL_SCATTER : LW_CALL_GATHER,
        call->terms.op, &call->shard, &call->indices, is_planning ? &no_out : &call->data,
        &(lw_options){.stream = call->stream}, &op));
    const array_view *indices = &op.indices;
    TRY(is_planning ? operation_check_arrays(shards->device, &op, &indices, 1, 0)
                    : operation_check_memory(shards->device, &op));
    if (op.stream.captures)
        return FAIL(LW_ERROR_INPUT, "a graph cannot capture a call on a table in shards");
    return LW_OK;
}

lw_status call_make(shards_call *call, lw_status (*attempt)(shards_call *, void *), void *context) {
    lw_shards *shards = call->shards;
    pthread_mutex_lock(&shards->lock);
    shards->report = (lw_shards_report){0};
    shards->link.bytes_sent = 0;
    call->may_retry = true;
    lw_status status = attempt(call, context);
    if (status == LW_ERROR_MEMORY && call->may_retry) {
        table_free_buffers(shards);
        call->may_retry = false, call->is_frugal = true;
        status = attempt(call, context);
    }
    shards->report.was_short_of_memory = call->is_frugal;
    pthread_mutex_unlock(&shards->lock);
    return status;
}

lw_status call_serve(shards_call *call, lw_status own, route *r) {
    lw_shards *shards = call->shards;
    if (own == LW_OK) own = pipeline_prepare(call, r);
    TRY(agree_when_done(call, own));
    call->may_retry = false;
    shards->report = (lw_shards_report){.keys = route_keys(r), .pieces = r->pieces};
    const lw_status status = agree(call, pipeline_run(call, r));
    /* LW_ERROR_MEMORY promises that no row has changed, and by now some may have. */
    return status == LW_ERROR_MEMORY ? LW_ERROR_DEVICE : status;
}

/* ---- The calls that have no plan ---- */

static lw_status attempt_unplanned(shards_call *call, void *unused) {
    (void)unused;
    route *r = &call->shards->unplanned;
    partition p;
    TRY(route_agree(call, call_check(call), &p, r));
    return call_serve(call, route_place(call, &p, false, r), r);
}

lw_status lw_shards_gather(lw_shards *shards, lw_array out, lw_array shard, lw_array indices,
                           const lw_options *options) {
    if (!shards) return FAIL(LW_ERROR_INPUT, "shards is NULL");
    shards_call call = call_of(shards, GATHERING, LW_SET, shard, indices, out, options);
    return call_make(&call, attempt_unplanned, NULL);
}

lw_status lw_shards_scatter(lw_shards *shards, lw_op op, lw_array shard, lw_array indices,
                            lw_array values, const lw_options *options) {
    if (!shards) return FAIL(LW_ERROR_INPUT, "shards is NULL");
    shards_call call = call_of(shards, SCATTERING, op, shard, indices, values, options);
    return call_make(&call, attempt_unplanned, NULL);
}

lw_status lw_shards_refuse(lw_shards *shards, lw_status status, const char *reason) {
    if (!shards) return FAIL(LW_ERROR_INPUT, "shards is NULL");
    shards_call call = {shards};
    const bool is_failure = status > LW_OK && status <= LW_ERROR_SYSTEM;
    pthread_mutex_lock(&shards->lock);
    status = agree(&call, FAIL(is_failure ? status : LW_ERROR_INPUT, "%s",
                               reason ? reason : "it refused the call"));
    pthread_mutex_unlock(&shards->lock);
    return status;
}
