/* The start of every plan: where each row's entries would start in row order, and the hubs. */
#pragma once

#include "sparse/planning/planner.h"

/* Sets the planner's arguments for that many rows and entries, and reserves the arrays of the
 * workspace. Returns the most hubs and parts that there can be. */
row_census reserve_rows(planner *p, u64 rows, u64 entries, bool makes_segments, u64 *used);

/* From the coordinates. It borrows the workspace, of which `used` bytes are reserved already. It
 * fills the layout's census, and waits. */
lw_status find_rows(planner *p, matrix_layout *layout, bool makes_segments, u64 used);

/* Checks and copies the starts of the planner's rows, into a workspace that has their place and the
 * census's. A bad one is reported in `mailbox`. */
lw_status read_starts(planner *p, const operation *reading, const error_mailbox *mailbox);

/* The same for the coordinates of one side. */
lw_status read_side(planner *p, int side, const operation *reading, const error_mailbox *mailbox);

/* For that many places, which hold the positions of `entries` or are padding. */
void reserve_positions(layout_arguments *layout, u64 entries, u64 places, u64 *used);

/* Reserves the layout's hubs after its other arrays, allocates it, and copies the hubs there. */
lw_status allocate_layout(planner *p, matrix_layout *layout);
