/* What the steps of each strategy cost on a device. The strategies' cost functions add them up.
 *
 * The unit is what those functions charge for streaming one byte, unless a comment gives another.
 */
#pragma once

/* Raise this when a cost function changes, so that costs that were fitted to the old one are not
 * used. */
enum { COST_FUNCTIONS_VERSION = 5 };

typedef struct {
    double hit, miss;
    double same_line; /* waiting for other writes, if the table had only one line */
} write_costs;

typedef struct {
    /* For each of the device's units, since a larger device streams more meanwhile. A cost whose
     * name ends in _launches is a multiple of this one. */
    double launch;
    /* In bytes: the tables at which the nearest cache and the last one begin to miss. */
    double inner_cache_bytes, cache_bytes;

    /* Direct. Each is for an access, apart from the streaming of its index and value. */
    double read_near, read_hit, read_miss; /* from the nearest cache, the last one and memory */
    write_costs floats, integers;          /* their atomics */
    write_costs stores;
    double
        float_extreme; /* a float's min or max waits for the old value: as a multiple of an add */
    double row_byte;   /* each further byte of a row of floats that is updated */
    double row_miss_byte; /* what a miss adds to that */
    double partial_cell;  /* clearing and storing a partial sum */
    double copy_step;     /* a cell, when a set's winners are copied */

    /* Private copies. */
    double private_launches;
    double private_step; /* an index */
    double private_cell; /* a cell of each copy */

    /* Binning of either kind. */
    double tiled_share; /* the share of an index's time that waits for a whole wave of tiles */
    double gather_run, scatter_run; /* visiting one tile's run of a window */

    /* Windows in shared memory. */
    double shared_launches;
    double gather_step, scatter_step; /* an index, beside its bytes */
    double gather_byte, scatter_cell; /* opening and closing the windows */
    double summing_step;              /* an index, in the block that sums its window */
    double atomic_step;  /* the same, where one store or atomic of shared memory does it */
    double uneven_share; /* the share of an idle block's time that the others cannot use */
    double window_task;  /* starting a block on a window */
    double exact_launches, exact_step, exact_cell; /* what exactness adds */

    /* Windows that are left to the cache. */
    double cache_launches;
    double cached_gather, cached_scatter; /* an index, beside its bytes */
    double cached_update;                 /* the share of a direct update's cost that is left */
    /* A byte that misses, when the table is visited in order. */
    double sweep_read_byte, sweep_update_byte;

    double ordering_step; /* an index of an ordered tile, beside its bytes and its read */

    /* Grouping. */
    double sort_launches; /* for each pass */
    double sort_step;     /* an index, through one pass */
    double run_launches;
    double run_step;             /* an index, reduced in a run */
    double run_byte, exact_byte; /* each byte of its sums, and what exactness adds */
    double run_miss;             /* a value that is not in the cache */

    double sample_launches; /* the locality sample, and the kernels that it turns off */

    /* These are not fitted. */
    double binning_margin;    /* binning must be this many times ahead to be chosen */
    double sample_return;     /* how many times its own cost the sample must be able to save */
    double misses_per_repeat; /* that a direct gather saves, for each repeat in a sample */
    double least_repeats;     /* the least gain that those repeats must promise */
} access_costs;
