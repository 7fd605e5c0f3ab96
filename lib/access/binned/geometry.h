/* The sizes of binning's windows and tiles, and where its arrays lie. Private to this folder. */
#pragma once

#include "access/schedule.h"

static inline bool windows_are_shared(const schedule *s) {
    return s->strategy->id == LW_SHARED_WINDOWS;
}

static inline u32 window_offset_bytes(const schedule *s) {
    return windows_are_shared(s) ? sizeof(u16) : sizeof(u32);
}

static inline u32 row_cells(const schedule *s) {
    return (u32)s->op->table.width;
}

/* The lanes that serve one row. window.cl says why they may be more than its cells. */
static inline u32 row_lanes(const schedule *s) {
    return s->reduce ? (u32)power_of_two_above(row_cells(s)) : row_cells(s);
}

/* Shared memory holds few wide rows, and a tile of so few has short runs. So a gather stages them
 * in the workspace, and leaves the tile to the cache while it restores their order. */
static inline bool restores_through_cache(const schedule *s) {
    return !s->reduce && windows_are_shared(s) && s->op->load == LOAD_EACH &&
           array_row_bytes(&s->op->table) >= s->tuning->cached_tile_row_bytes;
}

/* How many blocks run at once, if each takes all of shared memory. */
static inline u64 resident_blocks(const schedule *s) {
    return (u64)s->tuning->units * s->tuning->resident;
}

/* Returns why binning cannot work, or NULL. */
const char *binned_lay_out(schedule *s);

/* The shared memory, past the header, that bin_tiles and move_by_rank need. */
u32 bin_space(const schedule *s);
u32 move_space(const schedule *s);
