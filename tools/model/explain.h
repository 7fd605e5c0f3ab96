/* What a launch costs on a generation of GPU. It needs no device. */
#pragma once

#include "model/conflicts.h"
#include "model/occupancy.h"

typedef struct {
    access_path path;
    u32 registers;
    i64 shared_bytes;  /* -1: the size of the shared arrays */
    u64 most_accesses; /* past it, blocks are sampled */
} explain_options;

typedef struct {
    bool in_shared;
    bool takes_turns;      /* there its lanes conflict even on one word */
    access_path path;      /* the one that it takes */
    request_counts counts; /* on that path */
    /* Of a read from global memory. There are no requests where a path cannot serve it. */
    request_counts by_path[PATHS];
    double instructions; /* that warps issue */
    double lanes_active, lanes_skipped;
    warp_request example; /* one of the costliest warps; no lane is active if none ever is */
    double example_bytes_moved;
    u64 example_block[3];
    u32 example_warp;
} site_explanation;

enum { MOST_OBSTACLES = 8, OBSTACLE_BYTES = 256 };

typedef struct {
    const trace *trace;
    explain_options options;
    bool sampled;
    site_explanation *sites;
    conflict_remedies *remedies; /* for each array */
    block_needs needs, better;
    occupancy occupancy;
    bool has_better;
    char obstacles[MOST_OBSTACLES][OBSTACLE_BYTES]; /* why the launch would fail on this card */
    size_t obstacle_count;
} explanation;

/* The result keeps the trace. The caller frees it with free. */
lw_status explain(const trace *t, const architecture *rules, const explain_options *options,
                  explanation **result);

/* Whether the card has the path, and the tables that would take it fit. */
bool path_can_serve(const architecture *rules, const trace *t, access_path path);

/* The rule that a site follows on a path. */
const transaction_rule *rule_for(const architecture *rules, const trace_site *site,
                                 access_path path);

/* The sums over the sites in global memory; with `implied`, over those that no source shows too. */
request_counts global_counts(const explanation *e, bool implied);
