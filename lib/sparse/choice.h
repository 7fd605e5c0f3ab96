/* Picks a layout for a matrix and a call. It needs no device. */
#pragma once

#include "sparse/matrix.h"

/* NULL for LW_LAYOUT_AUTOMATIC. */
const layout_kind *layout_kind_of(lw_layout id);

/* For a call that any layout could serve. It looks at the matrix's sample. */
const layout_kind *fastest_layout(const lw_matrix *matrix, layout_use use);

/* Whether packing the popular elements of x could pay, if there were many. */
bool may_pack_popular(const lw_matrix *matrix, layout_use use);

/* Whether a few columns have many of the entries. It is not measured for a small matrix. */
bool has_popular_columns(const lw_matrix *matrix, layout_use use);

/* Whether one pass should pack the popular elements of x. */
bool packs_popular(const lw_matrix *matrix, layout_use use);
