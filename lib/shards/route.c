#include "shards/route.h"

#include "shards/agreement.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* These are worked out from the library's costs on one H100. No real link has tuned them. */

/* A piece this large takes several times longer than the launches and waits around it. */
#define USUAL_PIECE_BYTES (64 * MIB)
/* Merging takes about two random accesses for each index. That is as long as these bytes take over
 * a link whose speed lies between NVLink's and InfiniBand's. */
#define MERGING_BYTES_PER_INDEX 16
#define MERGING_FIXED_BYTES (64 * KIB)
/* A row of this size is a whole request to memory, so it can be moved at random at no loss. */
#define WIDE_ROW_BYTES FETCH_BYTES

/* ---- Merging ---- */

static bool rounds(const shards_call *call) {
    const type_info *type = type_about(call->terms.type);
    return type_is_float(type) && reducer_of(call->terms.op, type)->rounds;
}

lw_merging merging_demanded(const shards_call *call) {
    const call_terms *terms = &call->terms;
    if (!terms->is_deterministic || (terms->op != LW_SET && !rounds(call)))
        return LW_MERGE_IF_IT_PAYS;
    /* A rank's exact sum would be rounded before it met the others'. A set and a product depend on
     * the order, which the partition loses, so each rank must first combine its own values. */
    return terms->op == LW_ADD ? LW_MERGE_NEVER : LW_MERGE_ALWAYS;
}

lw_type sent_row_type(const shards_call *call, bool has_merged) {
    const lw_type type = call->terms.type;
    return has_merged && rounds(call) && type_about(type)->bytes < sizeof(float) ? LW_FLOAT32
                                                                                 : type;
}

static u64 keys_for(const ownership *owners, const tally *counted, u32 owner) {
    u64 keys = 0;
    for (u32 slice = 0; slice < 1U << owners->slice_bits; slice++)
        keys += counted->counts[slice * owners->ranks + owner];
    return keys;
}

/* A call lasts as long as its busiest link. If the other ranks' indices are like this one's, an
 * owner's load is its count here times the ranks, so a repeat that it gets counts that often. */
static bool merging_pays(const shards_call *call, const partition *p, const tally *counted) {
    const lw_shards *shards = call->shards;
    const u64 ranks = shards->owners.ranks, count = operation_count(&p->op);
    const u64 repeats = count - partition_distinct(p, counted);
    u64 heaviest = count;
    for (u32 owner = 0; owner < ranks; owner++)
        if ((int)owner != shards->link.exchange.rank)
            heaviest = max_u64(heaviest, keys_for(&shards->owners, counted, owner) * ranks);
    const u64 spared = min_u64(repeats * ranks, heaviest - count + repeats);
    const double plain = (double)(key_bytes_of(shards) + row_bytes_of(call, call->terms.type));
    const double merged =
        (double)(key_bytes_of(shards) + row_bytes_of(call, sent_row_type(call, true)));
    const double crossing = (double)(ranks - 1) / (double)ranks;
    return ((double)heaviest * plain - (double)(heaviest - spared) * merged) * crossing >
           (double)(count * MERGING_BYTES_PER_INDEX + MERGING_FIXED_BYTES);
}

static lw_status count_keys(const shards_call *call, partition *p, tally *counted) {
    lw_shards *shards = call->shards;
    buffer *memory = &shards->buffers[MERGING_MEMORY];
    lw_merging merging = merging_demanded(call);
    array_view indices;
    if (merging == LW_MERGE_IF_IT_PAYS)
        merging = call->is_frugal ? LW_MERGE_NEVER : shards->settings.merging;
    TRY(operation_describe_array(shards->device, "indices", &call->indices, &indices));
    TRY(partition_begin(shards->device, &shards->owners, &indices, call->stream, p));
    if (merging != LW_MERGE_ALWAYS) {
        TRY(partition_count(p, counted));
        if (merging == LW_MERGE_NEVER || !merging_pays(call, p, counted)) return LW_OK;
    }
    TRY(buffer_reserve(shards->device, memory, partition_merging_bytes(p)));
    TRY(partition_merge(p, memory->memory));
    return partition_count(p, counted);
}

/* ---- Pieces ---- */

static u64 keys_per_piece(const shards_call *call) {
    const u64 row_bytes = row_bytes_of(call, call->terms.type);
    const u64 given = call->shards->settings.piece_bytes;
    if (call->is_frugal) return 1;
    const u64 keys = max_u64((given ? given : USUAL_PIECE_BYTES) / row_bytes, 1);
    /* Binning streams the whole shard for each piece, which is a loss if the piece is much less. */
    const u64 worthwhile = !given && row_bytes < WIDE_ROW_BYTES ? call->shard.length / 3 * 2 : 0;
    return min_u64(max_u64(keys, worthwhile), INT_MAX / 2);
}

static u32 pieces_for(const shards_call *call, u64 keys) {
    const u64 slices = 1U << call->shards->owners.slice_bits;
    const u64 pieces = clamp_u64(divide_up(keys, keys_per_piece(call)), 1, slices);
    /* When each piece has only a few slices, they must all have the same number to be of even size.
     */
    return (u32)(pieces > slices / 8 ? power_of_two_above(pieces) : pieces);
}

/* Collective. The rank that needs the most pieces has its way. */
static lw_status agree_on_pieces(shards_call *call, u64 keys, u32 *pieces) {
    lw_shards *shards = call->shards;
    for (u32 rank = 0; rank < shards->owners.ranks; rank++)
        shards->outgoing[rank].pieces = pieces_for(call, keys);
    TRY(agree(call, LW_OK));
    for (u32 rank = 0; rank < shards->owners.ranks; rank++)
        *pieces = (u32)max_u64(*pieces, shards->incoming[rank].pieces);
    return LW_OK;
}

/* Adds up the slices' counts. A piece that is too long for an int is refused later, by its sum. */
static void count_pieces(const ownership *owners, u32 pieces, const u32 *by_slice, int *by_piece,
                         u64 *before) {
    const u32 ranks = owners->ranks;
    memset(by_piece, 0, (size_t)pieces * ranks * sizeof *by_piece);
    u64 keys = before[0] = 0;
    for (u32 slice = 0; slice < 1U << owners->slice_bits; slice++) {
        const u32 piece = piece_of_slice(owners, slice, pieces);
        for (u32 rank = 0; rank < ranks; rank++) {
            by_piece[piece * ranks + rank] += (int)by_slice[slice * ranks + rank];
            keys += by_slice[slice * ranks + rank];
        }
        before[piece + 1] = keys;
    }
}

/* ---- The route ---- */

/* Returns how many keys there are. */
static u64 write_counts(const shards_call *call, const partition *p, const tally *counted) {
    const lw_shards *shards = call->shards;
    const u32 ranks = shards->owners.ranks;
    u64 keys = 0;
    for (u32 rank = 0; rank < ranks; rank++)
        keys += keys_for(&shards->owners, counted, rank);
    for (u32 rank = 0; rank < ranks; rank++) {
        message *sent = &shards->outgoing[rank];
        /* If every rank says so, no owner can get more than one piece's worth. */
        sent->keys.is_small = keys * ranks <= keys_per_piece(call);
        sent->keys.has_merged = keys < call->indices.length;
        sent->keys.may_repeat = keys > 1 && !p->arguments.is_merged;
        for (u32 slice = 0; slice < 1U << shards->owners.slice_bits; slice++)
            sent->keys.counts[slice] = counted->counts[slice * ranks + rank];
    }
    return keys;
}

lw_status route_agree(shards_call *call, lw_status own, partition *p, route *made) {
    const ownership *owners = &call->shards->owners;
    tally counted;
    if (own == LW_OK) own = count_keys(call, p, &counted);
    const u64 sent = own == LW_OK ? write_counts(call, p, &counted) : 0;
    TRY(agree(call, own));

    u32 asked[MOST_BUCKETS];
    u64 received = 0;
    bool is_small = true;
    made->count = call->indices.length, made->pieces = 1;
    made->has_merged = made->may_repeat = false;
    for (u32 rank = 0; rank < owners->ranks; rank++) {
        const message *from = &call->shards->incoming[rank];
        is_small &= from->keys.is_small != 0;
        made->has_merged |= from->keys.has_merged != 0;
        made->may_repeat |= from->keys.may_repeat != 0;
        for (u32 slice = 0; slice < 1U << owners->slice_bits; slice++)
            received += asked[slice * owners->ranks + rank] = from->keys.counts[slice];
    }
    if (!is_small) TRY(agree_on_pieces(call, max_u64(sent, received), &made->pieces));
    count_pieces(owners, made->pieces, counted.counts, made->sent, made->sent_before);
    count_pieces(owners, made->pieces, asked, made->received, made->received_before);
    return LW_OK;
}

/* False if the values must first be widened or repeated, which only a scatter into their
 * destinations can do. */
static bool sends_values_as_given(const shards_call *call, const route *r) {
    return call->data.type == sent_row_type(call, r->has_merged) && call->data.length == r->count;
}

static bool could_move_pieces(const shards_call *call, const route *r) {
    const u64 row_bytes = row_bytes_of(call, sent_row_type(call, r->has_merged));
    return !route_is_merged(r) && (row_bytes >= WIDE_ROW_BYTES || call->is_frugal) &&
           (call->terms.kind != SCATTERING || sends_values_as_given(call, r));
}

static lw_status decide_to_carry(const shards_call *call, const partition *p, route *made,
                                 array_view *values) {
    made->has_carried = false;
    if (call->terms.kind != SCATTERING || p->arguments.is_merged || made->has_positions ||
        made->count == 0 || !sends_values_as_given(call, made))
        return LW_OK;
    TRY(operation_describe_array(call->shards->device, "values", &call->data, values));
    made->has_carried = partition_can_carry(values);
    return LW_OK;
}

bool route_moves_pieces(const shards_call *call, const route *r) {
    return r->has_positions && could_move_pieces(call, r);
}

lw_status route_place(const shards_call *call, partition *p, bool is_kept, route *made) {
    lw_shards *shards = call->shards;
    const u64 key_bytes = key_bytes_of(shards);
    const u64 most_received = longest_piece(made, made->received_before);
    if (most_received > INT_MAX)
        return FAIL(LW_ERROR_INPUT, "2^31 or more indices meet in a few rows: make smaller calls");
    TRY(link_reserve(&shards->link, OUTGOING, longest_piece(made, made->sent_before) * key_bytes));
    TRY(link_reserve(&shards->link, INCOMING, most_received * key_bytes));

    made->has_positions = could_move_pieces(call, made);
    array_view values = {0};
    if (!is_kept) TRY(decide_to_carry(call, p, made, &values));
    const bool has_destinations =
        is_kept || p->arguments.is_merged || (!made->has_positions && !made->has_carried);
    buffer *rows = &shards->buffers[OWN_ROWS];
    TRY(buffer_reserve(shards->device, &made->keys, route_keys(made) * key_bytes));
    if (has_destinations)
        TRY(buffer_reserve(shards->device, &made->destinations, made->count * sizeof(u32)));
    if (made->has_positions)
        TRY(buffer_reserve(shards->device, &made->positions, made->count * sizeof(u32)));
    if (made->has_carried)
        TRY(buffer_reserve(shards->device, rows, made->count * array_row_bytes(&values)));
    return partition_place(p, made->pieces, made->sent,
                           (placement){made->keys.memory,
                                       has_destinations ? made->destinations.memory : NULL,
                                       made->has_positions ? made->positions.memory : NULL,
                                       made->has_carried ? &values : NULL, rows->memory});
}

lw_status route_send_keys(lw_shards *shards, const route *r, u32 piece, device_place to) {
    const u64 key_bytes = key_bytes_of(shards), bucket = (u64)piece * shards->owners.ranks;
    const device_place from = {r->keys.memory, r->sent_before[piece] * key_bytes};
    return link_transfer(&shards->link, (parcels){from, r->sent + bucket},
                         (parcels){to, r->received + bucket}, key_bytes);
}

static size_t order_count(const route *r) {
    return 2 * ((size_t)r->pieces + 1);
}

lw_status route_keep_orders(route *r) {
    return (r->orders = calloc(order_count(r), sizeof *r->orders)) ? LW_OK : FAIL_NO_MEMORY();
}

kept_order *route_order(const shards_call *call, const route *r, u32 piece) {
    if (!r->orders || call->is_frugal) return NULL;
    return &r->orders[2 * piece + (call->terms.kind == SCATTERING)];
}

void route_free(lw_device *device, route *r) {
    for (size_t i = 0; r->orders && i < order_count(r); i++)
        buffer_free(device, &r->orders[i].memory);
    free(r->orders);
    buffer_free(device, &r->keys);
    buffer_free(device, &r->destinations);
    buffer_free(device, &r->positions);
    buffer_free(device, &r->asked);
    memset(r, 0, sizeof *r);
}
