/* The kernels around a trial: they fill, convert and compare arrays, one element a thread and turn.
 */
#pragma once

#include "codegen/printer.h"

enum { SUPPORT_THREADS = 128, SUPPORT_TURNS = 16 };

static inline u64 support_blocks(u64 elements) {
    return divide_up(elements, (u64)SUPPORT_THREADS * SUPPORT_TURNS);
}

/* What the fill kernels put in the scalar at that byte of an array: a small whole number. Element i
 * of a shared array starts as (i & SHARED_FILL_MASK) + 1. */
int fill_value(const workload *w, int array, const element_type *type, u64 byte);
enum { SHARED_FILL_MASK = 7 };

/* fill_a(a) for each array, compare_a(result, expected, counters) for each that is written,
 * reference and, where stores may collide, accept. Generated indices need support_files. */
void print_support(printer *p);
const char *const *support_files(const workload *w);
bool has_duplicate_stores(const workload *w);

/* lay_out_a(from, to) and, for an array that is written, restore_a(from, to). */
void print_conversion(printer p, const candidate *c, int array);
