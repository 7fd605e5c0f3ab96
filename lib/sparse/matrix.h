/* A sparse matrix: its entries by position at first, and then the layouts that calls have needed.
 * Each layout holds all that there is to know, so any other can be made from it. */
#pragma once

#include "access/last_use.h"
#include "access/program.h"
#include "access/run.h"
#include "sparse/operands.h"

#include "sparse/arguments.h"

#define LONGEST_SIDE ((u64)1 << 31)

enum { ROW_SIDE, COLUMN_SIDE };
enum { WIDEST_SLOT = 64 }; /* in bytes, for a layout with windows */

typedef struct layout_kind layout_kind;
typedef struct planner planner;
typedef struct product_call product_call;

/* Of one side's popular rows or columns. */
typedef struct {
    u32 columns, percent; /* how many there are, and their share of the entries */
} popularity;

/* What a call asks of a layout. */
typedef struct {
    bool is_transposed;
    u32 sum_bytes;
    u64 width;
} layout_use;

typedef struct matrix_layout {
    struct matrix_layout *next;
    const layout_kind *kind;
    layout_use use; /* that it was made for */
    layout_arguments arrays;
    row_census census;
    void *memory;
    u64 bytes;
} matrix_layout;

/* To add a layout, give it a file like whole_rows.c, and a row in choice.c. */
struct layout_kind {
    lw_layout id;
    const char *name;
    /* Why it cannot serve such a use of the matrix; NULL if it can. */
    const char *(*obstacle)(const lw_matrix *matrix, layout_use use);
    /* Whether a layout that is already made can serve the use. */
    bool (*suits)(const matrix_layout *layout, const access_tuning *tuning, layout_use use);
    lw_status (*plan)(planner *p, matrix_layout *layout);
    /* Writes the entries by position again. */
    lw_status (*unpack)(planner *p, const matrix_layout *layout);
    /* Decides what each thread takes, and reserves any workspace of its own. */
    void (*lay_out)(product_call *call);
    void (*describe_program)(const product_call *call, program_builder *program);
    void (*list_launches)(const product_call *call, launch_list *list);
};

extern const layout_kind whole_rows_layout, one_pass_layout, two_passes_layout;

struct lw_matrix {
    lw_device *device;
    access_state *state;
    access_tuning tuning;
    u64 sides[2];
    coordinate_arguments entries;
    lw_type value_type; /* 0 if it has no values */
    /* Where some entries lie, by row and column. All 0 if the matrix is too small for windows. */
    u32 sample[SAMPLE_GRID][SAMPLE_GRID];
    popularity popular[2]; /* by side; 0 if the matrix is too small to gain from it */

    pthread_mutex_t lock; /* guards the rest */
    void *coordinates;    /* NULL once there is a layout */
    matrix_layout *layouts;
    /* The automatic choices so far: by direction, by whether sums are doubles, and by width. */
    const layout_kind *chosen[2][2][WIDEST_SLOT / sizeof(float) + 1];
    last_use *uses;
};

static inline u64 matrix_side(const lw_matrix *matrix, int side, bool is_transposed) {
    return matrix->sides[side ^ is_transposed];
}

static inline u64 slot_bytes(layout_use use) {
    return use.sum_bytes * use.width;
}

static inline coordinate_arguments coordinates_for(u64 count, u32 value_bytes) {
    const u64 rows_at = round_up(count * value_bytes, WORKSPACE_ALIGNMENT);
    return (coordinate_arguments){
        {rows_at, rows_at + round_up(count * sizeof(u32), WORKSPACE_ALIGNMENT)},
        (u32)count,
        value_bytes};
}

static inline u64 coordinate_bytes(coordinate_arguments entries) {
    return entries.sides_at[COLUMN_SIDE] + (u64)entries.count * sizeof(u32);
}

/* As a layout of that direction sees them. */
static inline coordinate_arguments turned(coordinate_arguments entries, bool is_transposed) {
    return (coordinate_arguments){
        {entries.sides_at[is_transposed], entries.sides_at[!is_transposed]},
        entries.count,
        entries.value_bytes};
}

/* The caller's arrays. `rows` holds starts if `is_compressed`. */
typedef struct {
    u64 sides[2];
    lw_array rows, columns;
    const lw_array *values;
    bool is_compressed;
} matrix_source;

/* With a NULL tuning, it takes the device's. */
lw_status matrix_create(lw_device *device, const access_tuning *tuning, const matrix_source *source,
                        void *stream, lw_matrix **made);

/* Finds the layout or, on the operation's stream, makes it and waits. */
lw_status matrix_layout_for(lw_matrix *matrix, const layout_kind *kind, layout_use use,
                            const access_tuning *tuning, const operation *op,
                            const matrix_layout **found);
