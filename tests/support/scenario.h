/* Runs one library call on seeded data and holds every byte against a plain loop on the host. */
#pragma once

#include "access/access.h"
#include "support/testing.h"

typedef enum {
    UNIFORM,
    ZIPF,
    SORTED,
    PERMUTATION,
    ONE_KEY,
    FEW_KEYS,
    CLUSTERED, /* uniform within a stretch that moves through the table */
    HALF_SORTED,
    INDEX_LAWS
} index_law;

/* Shapes other than the device's own give small inputs many tiles and windows, and give a CPU the
 * barriers, atomics and cross-lane steps of a GPU. */
typedef enum { OWN_SHAPE, SMALL_BLOCKS, ONE_WARP } block_shape;

typedef struct {
    lw_call call;
    lw_op op;
    lw_type type;       /* float32 if 0 */
    lw_type index_type; /* int32 if 0 */
    size_t count, table_length, width;
    index_law law;
    lw_strategy strategy;
    block_shape shape;
    size_t misalign;        /* elements before each array */
    size_t workspace_bytes; /* a limit */
    bool own_workspace, deterministic, planned, one_value, weighted;
    size_t bad_at; /* if not 0, the index at this position less one, and some later, are bad */
    u64 seed;
} scenario;

void check_scenario(scenario s);

/* Until the next call. */
void use_shape(block_shape shape);
access_hardware shaped(access_hardware hardware, block_shape shape);

/* An element's bits, from a number that the type holds exactly. */
u64 bits_of_number(lw_type type, double number);
