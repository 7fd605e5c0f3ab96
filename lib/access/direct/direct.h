/* One memory request for each element. It serves every operation whose values may come in any
 * order, with any workspace. */
#pragma once

#include "access/schedule.h"

extern const access_strategy direct_strategy;

/* The cost of a piece's accesses, without its launches, for an operation in place. */
double direct_access_cost(const schedule *s);

/* The same at best, on indices so close together that they coalesce, with any partial sums. */
double direct_least_cost(const schedule *s);

/* Of one read at random from a table of that size. */
double direct_read_cost(const schedule *s, double table_bytes);

/* Of a scatter's update of one row at random, apart from the streaming of its index and values. */
double direct_update_cost(const schedule *s, u64 row_bytes, double table_bytes);

/* Adds the files with gather_chunk, scatter_chunk or sum_chunk, for another strategy to call. */
void direct_add_chunk_files(const schedule *s, program_builder *program);
