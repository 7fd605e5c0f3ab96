/* What one warp's instruction costs. Pure functions of its addresses and a generation's rules. */
#pragma once

#include "profile/architecture.h"

enum { MOST_LANES = 64 };

typedef struct {
    u64 address[MOST_LANES]; /* in bytes from the array's start; in a 2D texture, from the row's */
    u64 row[MOST_LANES];     /* for a 2D texture only */
    u64 active;              /* a bit for each lane */
    u32 lanes, bytes;        /* the warp's width, and what each lane moves */
    bool writes, adds;
    bool increments; /* it adds 1 to a 32-bit integer, and the old value is not used */
} warp_request;

/* Doubles, since sampled counts are scaled. They are exact up to 2^53. */
typedef struct {
    double requests, transactions, bytes_moved, bytes_used;
    double wavefronts, least_wavefronts; /* in shared memory: passes taken, and needed at best */
} request_counts;

void counts_add(request_counts *total, const request_counts *part, double weight);

request_counts count_transactions(const transaction_rule *rule, const warp_request *request);
request_counts count_wavefronts(const architecture *rules, const warp_request *request);

/* The banks, and the groups of lanes, with which shared memory serves this request. */
bank_rule bank_rule_for(const architecture *rules, const warp_request *request);

/* The passes that one such group takes. */
u32 group_passes(const architecture *rules, const bank_rule *rule, const warp_request *request,
                 u64 group);

/* Words of one bank that have the same row are delivered together. */
static inline u64 bank_row(const architecture *rules, const bank_rule *rule, u64 word) {
    return word / (rule->banks * max_u64(rules->bank_words, 1));
}

/* Whether lanes conflict even where they have the same address. */
static inline bool lanes_take_turns(const architecture *rules, const warp_request *request) {
    if (request->increments && rules->increments_merge) return false;
    return request->adds || (request->writes && rules->writes_take_turns);
}

/* The size of the units that count_transactions counts for elements of that size. */
u32 transaction_bytes(const transaction_rule *rule, u32 element_bytes);
