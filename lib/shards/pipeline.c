#include "shards/pipeline.h"

#include "shards/route.h"
#include "shards/step.h"

#include <stdio.h>

/* With more buckets than this, a warp's destinations lie as far apart as random ones. */
enum { MOST_STREAMS = 256 };

static bool gathers(const shards_call *call) {
    return call->terms.kind == GATHERING;
}

static u64 sent_row_bytes(const shards_call *call, const route *r) {
    return row_bytes_of(call, sent_row_type(call, r->has_merged));
}

/* ---- Where a piece's keys and rows lie ---- */

static device_place alternate_for(const shards_call *call, int first, u32 piece) {
    return (device_place){call->shards->buffers[first + (int)(piece % ALTERNATES)].memory};
}

static device_place asked_keys(const shards_call *call, const route *r, u32 piece) {
    if (!r->asked.memory) return alternate_for(call, ASKED_KEYS, piece);
    return (device_place){r->asked.memory, r->received_before[piece] * key_bytes_of(call->shards)};
}

static device_place own_rows(const shards_call *call, const route *r, u32 piece) {
    if (route_moves_pieces(call, r)) return alternate_for(call, OWN_ROWS, piece);
    return (device_place){call->shards->buffers[OWN_ROWS].memory,
                          r->sent_before[piece] * sent_row_bytes(call, r)};
}

static lw_array rows_at(const shards_call *call, const route *r, device_place place, u64 length) {
    return (lw_array){place.memory, length, sent_row_type(call, r->has_merged), call->terms.width,
                      place.at};
}

/* ---- A piece's steps on the device ---- */

static step serving(const shards_call *call, const route *r, u32 piece) {
    const u64 length = piece_length(r->received_before, piece);
    const device_place keys = asked_keys(call, r, piece);
    return (step){gathers(call) ? LW_CALL_GATHER : LW_CALL_SCATTER,
                  call->terms.op,
                  call->shard,
                  {keys.memory, length, call->shards->owners.sent_type, 1, keys.at},
                  rows_at(call, r, alternate_for(call, SERVED_ROWS, piece), length),
                  route_order(call, r, piece),
                  .is_deterministic = call->terms.is_deterministic,
                  .brings_sums = sent_row_type(call, r->has_merged) != call->shard.type};
}

/* Between the caller's order and the destinations'. A move of all rows at once belongs to a
 * gather's last piece and to a scatter's first, and the other pieces get an empty step. */
static step moving(const shards_call *call, const route *r, u32 piece) {
    if (route_moves_pieces(call, r)) {
        const u64 length = piece_length(r->sent_before, piece);
        return (step){
            gathers(call) ? LW_CALL_SCATTER : LW_CALL_GATHER,
            LW_SET,
            call->data,
            {r->positions.memory, length, LW_INT32, 1, r->sent_before[piece] * sizeof(u32)},
            rows_at(call, r, own_rows(call, r, piece), length),
            .has_no_repeats = gathers(call)};
    }
    if (r->has_carried || piece != (gathers(call) ? r->pieces - 1 : 0)) return (step){0};
    const bool is_merged = route_is_merged(r);
    return (step){gathers(call) ? LW_CALL_GATHER : LW_CALL_SCATTER,
                  is_merged ? call->terms.op : LW_SET,
                  rows_at(call, r, own_rows(call, r, 0), route_keys(r)),
                  {r->destinations.memory, r->count, LW_INT32},
                  call->data,
                  is_merged ? route_order(call, r, r->pieces) : NULL,
                  .is_deterministic = is_merged && call->terms.is_deterministic,
                  .has_no_repeats = !is_merged && !gathers(call),
                  .is_streaming =
                      !is_merged && r->pieces * call->shards->owners.ranks <= MOST_STREAMS};
}

/* ---- Preparing ---- */

/* The identity, repeated to fill a word. */
static u64 identity_word(lw_op op, const type_info *type) {
    const u64 ones = UINT64_MAX >> (64 - 8 * type->bytes);
    return (reducer_identity(op, type) & ones) * (UINT64_MAX / ones);
}

static lw_status clear_merged_rows(const shards_call *call, const route *r) {
    lw_shards *shards = call->shards;
    partition p;
    TRY(partition_begin(shards->device, &shards->owners, &(array_view){0}, call->stream, &p));
    return partition_fill(&p, shards->buffers[OWN_ROWS].memory, 0,
                          route_keys(r) * sent_row_bytes(call, r),
                          identity_word(call->terms.op, type_about(sent_row_type(call, true))));
}

static lw_status reserve_buffers(const shards_call *call, const route *r) {
    lw_shards *shards = call->shards;
    lw_device *device = shards->device;
    buffer *buffers = shards->buffers;
    const u64 row_bytes = sent_row_bytes(call, r);
    const u64 own = longest_piece(r, r->sent_before), asked = longest_piece(r, r->received_before);
    const bool moves_pieces = route_moves_pieces(call, r);
    for (u32 alternate = 0; alternate < min_u64(r->pieces, ALTERNATES); alternate++) {
        if (!r->asked.memory)
            TRY(buffer_reserve(device, &buffers[ASKED_KEYS + alternate],
                               asked * key_bytes_of(shards)));
        TRY(buffer_reserve(device, &buffers[SERVED_ROWS + alternate], asked * row_bytes));
        if (moves_pieces)
            TRY(buffer_reserve(device, &buffers[OWN_ROWS + alternate], own * row_bytes));
    }
    if (!moves_pieces) TRY(buffer_reserve(device, &buffers[OWN_ROWS], route_keys(r) * row_bytes));
    TRY(link_reserve(&shards->link, OUTGOING, (gathers(call) ? asked : own) * row_bytes));
    return link_reserve(&shards->link, INCOMING, (gathers(call) ? own : asked) * row_bytes);
}

lw_status pipeline_prepare(const shards_call *call, route *r) {
    lw_shards *shards = call->shards;
    u64 workspace_bytes = 0;
    TRY(reserve_buffers(call, r));
    for (u32 piece = 0; piece < r->pieces; piece++) {
        const step serve = serving(call, r, piece), move = moving(call, r, piece);
        TRY(step_prepare(call, &serve, &workspace_bytes));
        TRY(step_prepare(call, &move, &workspace_bytes));
    }
    TRY(buffer_reserve(shards->device, &shards->buffers[WORKSPACE], workspace_bytes));
    if (gathers(call) || !route_is_merged(r) || call->terms.op == LW_SET) return LW_OK;
    return clear_merged_rows(call, r);
}

/* ---- Rounds ---- */

typedef struct {
    const shards_call *call;
    route *route;
    lw_status status; /* the first failure */
    char reason[512];
} pipeline;

static void note(pipeline *line, lw_status status) {
    if (line->status != LW_OK || status == LW_OK) return;
    line->status = status;
    snprintf(line->reason, sizeof line->reason, "%s", lw_error_message());
}

/* The piece that goes through that stage in this round, if there is one. */
static bool piece_at(const pipeline *line, u32 round, u32 stage, u32 *piece) {
    *piece = round - stage;
    return round >= stage && *piece < line->route->pieces;
}

static void work_on_device(pipeline *line, u32 round) {
    const shards_call *call = line->call;
    u32 piece;
    if (line->status == LW_OK && piece_at(line, round, gathers(call) ? 1 : 2, &piece)) {
        const step serve = serving(call, line->route, piece);
        note(line, step_queue(call, &serve));
    }
    if (line->status == LW_OK && piece_at(line, round, gathers(call) ? 3 : 0, &piece)) {
        const step move = moving(call, line->route, piece);
        note(line, step_queue(call, &move));
    }
}

static void work_on_link(pipeline *line, u32 round) {
    const shards_call *call = line->call;
    const route *r = line->route;
    lw_shards *shards = call->shards;
    u32 piece;
    if (!r->asked.memory && piece_at(line, round, gathers(call) ? 0 : 1, &piece))
        note(line, route_send_keys(shards, r, piece, asked_keys(call, r, piece)));
    if (!piece_at(line, round, gathers(call) ? 2 : 1, &piece)) return;
    const u64 bucket = (u64)piece * shards->owners.ranks;
    const parcels own = {own_rows(call, r, piece), r->sent + bucket};
    const parcels served = {alternate_for(call, SERVED_ROWS, piece), r->received + bucket};
    note(line, link_transfer(&shards->link, gathers(call) ? served : own,
                             gathers(call) ? own : served, sent_row_bytes(call, r)));
}

lw_status pipeline_run(const shards_call *call, route *r) {
    lw_device *device = call->shards->device;
    pipeline line = {call, r};
    /* An exchange that only queues goes first, or the serving would take every multiprocessor. One
     * that blocks goes second, so that the device has work meanwhile. */
    const bool link_goes_first = call->shards->link.exchange.kind == LW_ON_STREAM;
    for (u32 round = 0; round < r->pieces + (gathers(call) ? 3 : 2); round++) {
        if (link_goes_first) work_on_link(&line, round);
        work_on_device(&line, round);
        if (!link_goes_first) work_on_link(&line, round);
        note(&line, device_wait(device, call->stream));
        note(&line, device_wait(device, device_side_stream(device)));
    }
    return line.status == LW_OK ? LW_OK : FAIL(line.status, "%s", line.reason);
}
