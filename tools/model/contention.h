/* Writes that queue in L2. One slice of it serves each run of neighbouring lines, a sector at a
 * time. */
#pragma once

#include "model/stretch.h"

/* On an H100, random reads of a small table that pass L1 are served at one a clock for each stretch
 * of this size. */
enum { RUN_BYTES = 512 };

enum { QUEUE_SLOTS = 65537 };

typedef struct {
    float clocks;
    u32 first_block, last_block; /* that wrote to it, from 1 */
} write_queue;

/* Zeroed, it is empty. */
typedef struct {
    write_queue of_runs[QUEUE_SLOTS], of_sectors[QUEUE_SLOTS];
} contention;

typedef struct {
    const u64 *addresses;
    u32 lanes;
    u64 base;  /* added to the addresses */
    u32 block; /* in the stretch */
    bool adds, of_integers;
    double weight; /* the turns that it stands for */
} queued_write;

/* Returns the passes that L2 makes: one for each sector, and more where lanes add to one word. */
u32 contention_add(contention *c, const queued_write *write);

/* The clocks that the longest queue takes in the whole launch. A queue that the stretch's blocks
 * all share grows with the blocks; one that a few neighbours share comes again with each wave. */
double contention_clocks(const contention *c, u64 stretch_blocks, double block_scale,
                         double wave_scale);
