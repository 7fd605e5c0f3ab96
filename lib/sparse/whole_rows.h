/* For any kernel that gives each segment of whole rows to a team of threads. */
#pragma once

#include "sparse/product.h"

/* One entry at a time, and the widest vector that divides a stretch of that many bytes. */
thread_share share_within(const product_call *call, u64 stretch_bytes, u64 widest_access);

/* A call with a twin takes that one's share instead. Each sweep over the matrix takes about
 * `slice_bytes` of a row of x. */
void segments_lay_out(product_call *call, thread_share share, u64 slice_bytes);

/* A kernel needs the registers of a plain product of float32, times `halves` over 2. */
void segments_describe_program(const product_call *call, u32 halves, program_builder *program);
void segments_add_launch(const product_call *call, launch_list *list, const char *name);
