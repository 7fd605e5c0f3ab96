/* Every number that depends on the device. tuning.c says how each was found. */
#pragma once

#include "access/costs.h"
#include "device/info.h"

enum { CACHE_LINE_BYTES = 128, FETCH_BYTES = 64 /* that a miss brings in */ };

/* For sparse products. lib/sparse/arguments.h explains the words. */
typedef struct {
    /* Whole rows. */
    /* A hub is cut as if to make about so many segments of the matrix, within these two lengths. */
    u32 fewest_segments, shortest_segment, longest_segment;
    u32 doubling_entries; /* from which the longest is twice that */
    u32 borne_parts; /* rows of up to so many segments stay whole, if the matrix then has no hub */
    /* Segments are ordered by their length over a step; 0 leaves them in order. The second serves a
     * matrix with hubs, whose rows differ more. */
    u32 length_step, skewed_length_step;
    u32 segment_batch;   /* entries whose loads a thread keeps in flight */
    u32 vector_bytes;    /* of a row of x, for each thread */
    u32 slice_bytes;     /* of a row of x, for each sweep over the matrix */
    u32 narrow_bytes;    /* threads share a segment's entries if a row of x has no more than this */
    u32 filling_threads; /* they also do while the matrix then has no more threads than this */
    u32 deepest_team;    /* the most that do so */
    u32 rows_resident;   /* blocks on a unit */
    u32 small_hub_parts;
    /* A team takes `turns` segments, one after another, if the mean row is shorter than `short_row`
     * and there are at least `rows_for_turns` rows. */
    u32 turns, short_row, rows_for_turns;

    /* Windows. */
    u32 fewest_slots, shortest_slot, longest_slot; /* as for segments; the last is at most 255 */
    u32 one_pass_bytes, two_pass_bytes;
    u32 packed_pass_bytes; /* less, to leave L1 room for the popular columns */
    u32 chunk_columns;     /* that one chunk can reach: a power of two, at most 2^16 */
    u32 unordered_bytes;   /* of x, within which one pass may leave its entries in any order */
    u32 one_pass_quads, two_pass_quads;
    u32 spread_waves;

    u32 pooled_bytes;   /* a matrix takes memory up to this size from the pool, which is quicker */
    u32 kept_mebibytes; /* planning that borrows more than this trims the pool afterwards */

    /* The choice. */
    u32 fewest_entries; /* for a layout with windows */
    /* A matrix whose rows have `long_row` entries or more needs `long_rows_entries` instead. Its
     * windows have few slots, so threads that add into them collide. */
    u32 long_row, long_rows_entries;
    u32 widest_slot;      /* in bytes, for a layout with windows */
    u32 two_pass_percent; /* lines of x for each 100 entries, above which two passes are better */
    /* Popular columns are packed if the matrix has `packing_entries`, those columns have
     * `popular_percent` of them, and one pass would read `packing_percent` lines for each 100. */
    u32 packing_entries, popular_percent, packing_percent;
} matrix_tuning;

typedef struct {
    /* From the device's limits. */
    u32 units, lanes;
    u32 shared_bytes;  /* for one block */
    u32 loading_bytes; /* the most for a kernel whose loads need the rest as L1 */
    u32 resident;      /* blocks on a unit that each take all that shared memory */
    u64 cache_bytes;   /* that kernels count on, when they lay out their work */
    u64 largest_allocation;
    bool serial_blocks; /* a block is one thread, which needs no atomics or barriers */
    bool atomics64;
    bool is_measured; /* the costs were found on this device, or on one like it */

    /* Blocks. */
    u32 threads;                         /* those that take all of shared memory */
    u32 stream_threads, stream_resident; /* those that take little */
    u32 sort_threads, sort_resident;
    u32 run_resident;
    u32 span; /* the least that a streaming block takes in a row, in elements */

    /* Items that a thread holds, and loads that it keeps in flight. */
    u32 gather_items, scatter_items, ordered_items, item_step, sort_items;
    u32 stream_batch, gather_batch, scatter_batch, cache_batch, exact_batch, close_batch, run_batch;

    u32 small_scatter;  /* elements up to which the check shares the scatter's launch */
    u32 sparse_spacing; /* cells for each index, from which a gather takes no batches; 0 for never
                         */
    u32 most_replicas;
    u32 digit_bits;
    u32 lone_sort;     /* entries up to which one block makes every pass */
    u32 shortest_sort; /* the fewest for each of several blocks */
    u32 shortest_chunk, longest_chunk;
    u32 usual_chunks, fewest_chunks; /* for each unit, counting each vector of a row apart */
    u32 cache_window_bytes;
    u32 cached_tile_row_bytes; /* from which a gather leaves its tiles to the cache */
    u32 windows_per_block, tasks_per_block;
    u32 cells_per_thread; /* the least in a scatter's window */
    u32 colliding_cells;  /* in use in each window, below which the direct scatter is better */
    u32 gather_votes, scatter_votes; /* of the sample's stretches, for the direct kernel */
    u32 unbinned_chunks; /* in a span of the direct scatter that is queued beside them */
    /* Columns are not packed if this share of the steps between indices are of at most so many
     * rows. */
    u32 near_steps_percent, near_rows;
    u64 largest_piece; /* in indices */

    matrix_tuning matrix;
    access_costs costs;

    /* For tests. */
    const char *defines;
    bool trusts_kernels; /* no known answers are checked */
} access_tuning;

/* With the built-in costs. */
access_tuning tuning_for(const device_info *info);

/* The costs that a fit finds, by number. */
enum { FITTED_COSTS = offsetof(access_costs, binning_margin) / sizeof(double) };
const char *cost_name(size_t number);
double *cost_at(access_costs *costs, size_t number);

/* A field of matrix_tuning, for a benchmark to vary. NULL if there is none of that name. */
u32 *matrix_shape_named(access_tuning *tuning, const char *name);

/* Changes to costs that were fitted on this device. */
void tuning_use_costs(access_tuning *tuning, const device_info *info, const access_costs *costs);

/* For a driver that cannot launch a kernel with the blocks that its device's limits suggest. */
void tuning_limit_threads(access_tuning *tuning, u32 most);
void tuning_limit_shared(access_tuning *tuning, u32 most_bytes);

/* The shared memory that every kernel keeps for the block's own use. */
u32 tuning_header_bytes(const access_tuning *tuning);
