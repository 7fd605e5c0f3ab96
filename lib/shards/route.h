/* Makes a route: decides whether to merge and how many pieces to send, and orders the keys. */
#pragma once

#include "shards/shards.h"

/* What the rules for the call's result demand, or LW_MERGE_IF_IT_PAYS if they leave it open. */
lw_merging merging_demanded(const shards_call *call);

/* The type in which the call's rows are sent. Merged 16-bit floats travel as float32, so that their
 * owner can still round them once. */
lw_type sent_row_type(const shards_call *call, bool has_merged);

/* Collective. Counts the keys and tells their owners. `own` is how this rank has fared so far. The
 * rank has then agreed on all but what follows. */
lw_status route_agree(shards_call *call, lw_status own, partition *p, route *made);

/* Queues the placing of the keys. A route that is kept serves calls of any kind. */
lw_status route_place(const shards_call *call, partition *p, bool is_kept, route *made);

/* Whether the rows of the rank's own indices are moved a piece at a time, by their positions.
 * Otherwise they are moved all at once, by their destinations. */
bool route_moves_pieces(const shards_call *call, const route *r);

/* Collective. Sends one piece's keys to their owners, which put them at `to`. */
lw_status route_send_keys(lw_shards *shards, const route *r, u32 piece, device_place to);

/* Lets a plan's route keep orders: for a gather and for a scatter, one for each piece's serving and
 * one for the move of all rows. */
lw_status route_keep_orders(route *r);

/* `piece` is r->pieces for the move. NULL if the call is to do without. */
kept_order *route_order(const shards_call *call, const route *r, u32 piece);

/* Leaves it empty. */
void route_free(lw_device *device, route *r);

static inline u64 route_keys(const route *r) {
    return r->sent_before[r->pieces];
}

static inline bool route_is_merged(const route *r) {
    return route_keys(r) < r->count;
}

/* Both take the route's `sent_before` or `received_before`. */
static inline u64 piece_length(const u64 *before, u32 piece) {
    return before[piece + 1] - before[piece];
}

static inline u64 longest_piece(const route *r, const u64 *before) {
    u64 longest = 0;
    for (u32 piece = 0; piece < r->pieces; piece++)
        longest = max_u64(longest, piece_length(before, piece));
    return longest;
}
