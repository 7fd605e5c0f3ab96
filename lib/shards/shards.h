/* A table on several ranks, and one call on it.
 *
 * A call makes a route for its indices (route.h), gets everything ready, and then sends and serves
 * the rows piece by piece (pipeline.h). Between these stages the ranks agree (agreement.h), so all
 * that can fail for a lack of memory or a bad argument does so before any row is changed. */
#pragma once

#include "shards/link.h"
#include "shards/partition/partition.h"

/* What a strategy works out from a step's indices alone. */
typedef struct {
    schedule made_for; /* of its pointers, only the strategy is still valid; NULL if none is made */
    buffer memory;
    bool is_better_direct;
} kept_order;

/* Where one rank's indices go, and what it is asked for. */
typedef struct {
    u64 count; /* of indices */
    u32 pieces;
    /* Counts of keys, as [piece * ranks + rank], and their sums over the earlier pieces. */
    int sent[MOST_BUCKETS], received[MOST_BUCKETS];
    u64 sent_before[MOST_SLICES + 1], received_before[MOST_SLICES + 1];
    /* Over all ranks: whether any has merged two indices, and whether any may send a key twice. */
    bool has_merged, may_repeat;
    buffer keys, destinations, positions; /* as in `placement` */
    bool has_positions;
    bool has_carried; /* the values were placed with the keys, and need no move */

    /* Only a plan's route keeps these: the keys that it received, and its steps' orders. */
    buffer asked;
    kept_order *orders;
} route;

/* While one piece is served, the next one is on its way, so each of these buffers has two
 * alternates. */
enum { ALTERNATES = 2 };
enum {
    ASKED_KEYS,
    SERVED_ROWS = ASKED_KEYS + ALTERNATES, /* that this rank's shard gives or takes */
    OWN_ROWS =
        SERVED_ROWS + ALTERNATES, /* of its own indices, in the order of their destinations */
    WORKSPACE = OWN_ROWS + ALTERNATES,
    MERGING_MEMORY,
    TABLE_BUFFERS
};

typedef struct message message;

struct lw_shards {
    lw_device *device;
    lw_shards_settings settings;
    ownership owners;
    u64 number, plans_made; /* the same on every rank */
    pthread_mutex_t lock;   /* held throughout a call */
    rank_link link;
    message *outgoing, *incoming; /* one for each rank */
    route unplanned;
    buffer buffers[TABLE_BUFFERS];
    lw_shards_report report;
};

/* No queued work may be using them. */
void table_free_buffers(lw_shards *shards);

typedef enum { CREATING, PLANNING, GATHERING, SCATTERING, CALL_KINDS } call_kind;

/* What every rank must ask for alike. */
typedef struct {
    u32 kind, op, is_deterministic, type;
    u64 width;
    u64 table, plan; /* their numbers; plans count from 1 */
} call_terms;

typedef struct {
    lw_shards *shards;
    call_terms terms;
    lw_array shard, indices, data;
    void *stream;
    bool asks_skip_or_axis;
    /* Short of memory, the ranks try once more, frugally: with the least that gives the result. */
    bool may_retry, is_frugal;
} shards_call;

static inline u64 row_bytes_of(const shards_call *call, lw_type type) {
    return call->terms.width * type_about(type)->bytes;
}

static inline u64 key_bytes_of(const lw_shards *shards) {
    return type_about(shards->owners.sent_type)->bytes;
}
