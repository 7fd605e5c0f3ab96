/* The small job on which sparse kernels are checked: its matrix, and its arrays on the device. */
#pragma once

#include "sparse/product.h"

/* Small enough for indices of any type. */
enum { SAMPLE_ROWS = 40, SAMPLE_COLUMNS = 90, BAG_ENTRIES = 120, MATRIX_ENTRIES = 700 };
enum { MOST_SAMPLE_VECTORS = 3 }; /* in a row of x, or in one head of it */

/* A job's own arrays follow these. */
enum { ROW_ARRAY, COLUMN_ARRAY, FIXED, FIRST_OWN_ARRAY, MOST_SAMPLE_ARRAYS = 13 };

typedef struct {
    const product_call *model;
    access_tuning tuning;
    lw_options options;
    u64 entries;
    lw_array arrays[MOST_SAMPLE_ARRAYS]; /* with no type where the job has none */
    double *numbers[MOST_SAMPLE_ARRAYS]; /* an input's, or those that a result must have */
    lw_matrix *matrix;
} sample_matrix;

/* Gives the job its tuning and the shapes of its coordinates. */
void sample_matrix_begin(const product_call *model, sample_matrix *t);

/* Once the other arrays have shapes. It fills the coordinates' numbers. The other arrays get small
 * whole ones, whose sums are exact; integers get 0 or 1, which even a bool holds. */
lw_status sample_matrix_draw(sample_matrix *t);

/* Also makes the matrix, unless the model is of bags. A job works out its results only after this,
 * so those start with wrong numbers. */
lw_status sample_matrix_upload(sample_matrix *t);

/* How far a result may lie from the right one: by the first, and then by so many last places. */
typedef struct {
    double distance;
    u32 ulps;
} sample_slack;

/* Clears `agrees` if a number is wrong. An array that the job lacks is passed over. */
lw_status sample_matrix_compare(const sample_matrix *t, int array, sample_slack slack,
                                bool *agrees);

/* Frees the job. If `status` is LW_OK, it keeps the verdict with the model's program. */
lw_status sample_matrix_finish(sample_matrix *t, lw_status status, bool agrees);

u64 sample_row_at(const sample_matrix *t, u64 position);
u64 sample_column_at(u64 position);

static inline const lw_array *sample_array(const sample_matrix *t, int array) {
    return t->arrays[array].type ? &t->arrays[array] : NULL;
}

static inline u64 elements_of(const lw_array *array) {
    return array->length * max_u64(array->width, 1);
}

static inline lw_type type_in(const array_view *view) {
    return view->type ? type_number(view->type) : 0;
}
