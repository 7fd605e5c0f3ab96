/* A table's life. */
#include "shards/agreement.h"
#include "shards/route.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A bad index is reported with the table's length, in this many bits. */
#define LONGEST_TABLE (((u64)1 << (LENGTH_WORDS * PAYLOAD_BITS)) - 1)

static lw_status check_exchange(lw_device *device, const lw_exchange *exchange) {
    if (!device || !exchange || !exchange->all_to_all)
        return FAIL(LW_ERROR_INPUT, "lw_shards_create: the device or the exchange is NULL");
    if (exchange->ranks > MOST_RANKS)
        return FAIL(LW_ERROR_INPUT, "there are %d ranks, and the most is %d", exchange->ranks,
                    MOST_RANKS);
    if (exchange->rank < 0 || exchange->rank >= exchange->ranks)
        return FAIL(LW_ERROR_INPUT, "there is no rank %d among %d", exchange->rank,
                    exchange->ranks);
    if ((unsigned)exchange->kind > LW_ON_STREAM)
        return FAIL(LW_ERROR_INPUT, "%d is not an lw_exchange_kind", (int)exchange->kind);
    if (exchange->kind != LW_THROUGH_HOST && device_about(device)->dialect != DIALECT_CUDA)
        return FAIL(LW_ERROR_INPUT, "OpenCL has no device pointers: use LW_THROUGH_HOST");
    return LW_OK;
}

static lw_status check_choices(const lw_shards *shards, u64 shard_length, lw_shards *const *made) {
    if (!made) return FAIL(LW_ERROR_INPUT, "lw_shards_create: shards is NULL");
    if ((unsigned)shards->settings.merging > LW_MERGE_NEVER)
        return FAIL(LW_ERROR_INPUT, "%d is not an lw_merging", (int)shards->settings.merging);
    if (shard_length > LONGEST_TABLE)
        return FAIL(LW_ERROR_INPUT, "a shard of %zu rows is more than a device holds",
                    (size_t)shard_length);
    return LW_OK;
}

/* Collective. */
static lw_status share_lengths(lw_shards *shards, u64 shard_length, lw_status own) {
    static _Atomic u64 tables_made;
    ownership *owners = &shards->owners;
    shards_call call = {shards, {CREATING}};
    const u64 number = ++tables_made;
    for (u32 rank = 0; rank < owners->ranks; rank++) {
        shards->outgoing[rank].shard.length = shard_length;
        shards->outgoing[rank].shard.number = number;
    }
    TRY(agree(&call, own));
    shards->number = shards->incoming[0].shard.number;
    for (u32 rank = 0; rank < owners->ranks; rank++)
        owners->starts[rank + 1] = owners->starts[rank] + shards->incoming[rank].shard.length;
    if (table_length(owners) > LONGEST_TABLE)
        return FAIL(LW_ERROR_INPUT, "the shards have 2^48 rows or more together");
    return agree(&call, ownership_finish(shards->device, owners));
}

lw_status lw_shards_create(lw_device *device, const lw_exchange *exchange, size_t shard_length,
                           const lw_shards_settings *settings, lw_shards **made) {
    if (made) *made = NULL;
    TRY(check_exchange(device, exchange));
    const size_t ranks = (size_t)exchange->ranks;
    lw_shards *shards = calloc(1, sizeof *shards + DIRECTIONS * ranks * sizeof(message));
    if (!shards) return FAIL_NO_MEMORY();
    shards->device = device, shards->owners.ranks = (u32)ranks;
    shards->outgoing = (message *)(shards + 1), shards->incoming = shards->outgoing + ranks;
    if (settings) shards->settings = *settings;
    pthread_mutex_init(&shards->lock, NULL);
    lw_status status = link_open(device, exchange, sizeof(message), &shards->link);
    if (status == LW_OK)
        status = share_lengths(shards, shard_length, check_choices(shards, shard_length, made));
    if (status == LW_OK && made)
        *made = shards;
    else
        lw_shards_destroy(shards);
    return status;
}

size_t lw_shards_start(const lw_shards *shards, int rank) {
    return shards && rank > 0 ? shards->owners.starts[min_u64((u64)rank, shards->owners.ranks)] : 0;
}

void table_free_buffers(lw_shards *shards) {
    for (int i = 0; i < TABLE_BUFFERS; i++)
        buffer_free(shards->device, &shards->buffers[i]);
    route_free(shards->device, &shards->unplanned);
    link_trim(&shards->link);
}

lw_shards_report lw_shards_last_call(lw_shards *shards) {
    if (!shards) return (lw_shards_report){0};
    pthread_mutex_lock(&shards->lock);
    const route *r = &shards->unplanned;
    lw_shards_report report = shards->report;
    report.bytes_sent = shards->link.bytes_sent;
    report.buffer_bytes = r->keys.bytes + r->destinations.bytes + r->positions.bytes;
    for (int i = 0; i < TABLE_BUFFERS; i++)
        report.buffer_bytes += shards->buffers[i].bytes;
    pthread_mutex_unlock(&shards->lock);
    return report;
}

void lw_shards_trim(lw_shards *shards) {
    if (!shards) return;
    pthread_mutex_lock(&shards->lock);
    table_free_buffers(shards);
    pthread_mutex_unlock(&shards->lock);
}

void lw_shards_destroy(lw_shards *shards) {
    if (!shards) return;
    table_free_buffers(shards);
    link_close(&shards->link);
    lw_free(shards->device, shards->owners.ledger);
    pthread_mutex_destroy(&shards->lock);
    free(shards);
}
