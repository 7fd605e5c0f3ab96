/* Workloads from one line of text, and patterns that between them use all of the language. */
#pragma once

#include "support/testing.h"
#include "trial/candidate.h"

/* "PATTERN | threads=64x8 | type=float4 | D=w=3": the keys are the command's options. */
lw_status try_workload_of(const char *description, workload **w);
workload *workload_of(const char *description);

enum { VARIED_PATTERNS = 16 };
extern const char *const varied_patterns[VARIED_PATTERNS];

/* The candidate on path number `path`, with a layout, block and count a thread that `turn` varies.
 */
candidate varied_candidate(const workload *w, size_t path, size_t turn);
