/* Finds the columns that have many times the usual entries, as a power-law graph's hubs do. */
#pragma once

#include "sparse/planning/planner.h"

/* Reserves the marks in the workspace, for the planner's columns and entries. */
void reserve_marks(planner *p, u64 *used);

/* Marks the columns in the workspace, and waits. */
lw_status find_popular(planner *p, popularity *found);
