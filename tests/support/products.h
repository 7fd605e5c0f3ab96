/* A seeded sparse product on the test device, held against the host's own. */
#pragma once

#include "support/shapes.h"
#include "support/testing.h"

typedef enum {
    HUBS,      /* rows of every length, a large hub, a hot column, empty rows and duplicates */
    SCATTERED, /* uniform */
    BANDED,    /* in row order */
    ONE_PLACE
} matrix_law;

typedef enum { PRODUCT, SAMPLED_DOT, BAGS, ATTENTION } product_kind;

/* Zero gives a default, or none. */
typedef struct {
    lw_layout layout;
    product_kind kind;
    lw_reduction reduce;
    lw_type type, fixed, given, index_type;
    size_t rows, columns, entries, width;
    size_t heads;    /* of attention; they share the width */
    size_t misalign; /* of x and the result, in elements */
    matrix_law law;
    bool is_csr, has_winners, has_nan, has_masks;
} product_case;

/* As use_shape, and a small shape also gives a small matrix many hubs and windows. */
access_tuning *use_matrix_shape(block_shape shape);

/* Also checks the transposed product, and the entries that the matrix gives back. */
void check_product(product_case c);

enum { VARIED_SPARSE_PROGRAMS = 10 };

/* The whole text of a program, for that device. Between them they use every file of lib/sparse. The
 * caller frees it. */
char *varied_sparse_program(const char *prelude, const device_info *info, size_t number);
