/* A matrix's life: its copy of the entries, its layouts, and its end. */
#include "sparse/matrix.h"

#include "sparse/choice.h"
#include "sparse/planning/popular.h"
#include "sparse/planning/rows.h"

#include <stdlib.h>

/* ---- The caller's arrays ---- */

/* For a call that waits, and reads or writes three arrays. */
static lw_status check_memory(lw_device *device, const array_view views[3], bool are_written,
                              void *stream) {
    const array_view *arrays[] = {&views[0], &views[1], &views[2]};
    operation op = {.options = {.stream = stream, .wait = true}};
    return operation_check_arrays(device, &op, arrays, COUNT_OF(arrays), are_written ? 7 : 0);
}

enum { VALUES = 2 }; /* follows the two sides */

static lw_status describe_source(lw_device *device, const matrix_source *source, void *stream,
                                 array_view views[3]) {
    const u64 rows = source->sides[ROW_SIDE], count = source->columns.length;
    if (rows > LONGEST_SIDE || source->sides[COLUMN_SIDE] > LONGEST_SIDE)
        return FAIL(LW_ERROR_INPUT, "a matrix may have at most 2^31 rows and columns");
    TRY(describe_integers(device, source->is_compressed ? "starts" : "rows", &source->rows,
                          &views[ROW_SIDE]));
    TRY(describe_integers(device, "columns", &source->columns, &views[COLUMN_SIDE]));
    if (source->values) TRY(describe_values(device, source->values, count, &views[VALUES]));
    if (source->is_compressed && source->rows.length != rows + 1)
        return FAIL(LW_ERROR_INPUT, "starts has length %zu, but %zu rows need one more than that",
                    source->rows.length, (size_t)rows);
    if (!source->is_compressed && source->rows.length != count)
        return FAIL(LW_ERROR_INPUT, "rows has length %zu, but columns has %zu", source->rows.length,
                    (size_t)count);
    return check_memory(device, views, false, stream);
}

/* ---- Making a matrix ---- */

/* For one side's coordinates or, with STARTS, for where the rows start. */
enum { STARTS = -1 };

static lw_status read_and_wait(planner *p, const array_view *view, int side, u64 bound) {
    operation op = reading_operation(view, bound, p->target.stream);
    op.options.wait = true;
    error_mailbox *mailbox;
    TRY(errors_begin_call(&p->state->errors, &op, &mailbox));
    const lw_status status =
        side == STARTS ? read_starts(p, &op, mailbox) : read_side(p, side, &op, mailbox);
    const lw_status ended = errors_end_call(&p->state->errors, &op, mailbox);
    TRY(status);
    return ended == LW_OK ? LW_OK : FAIL(ended, "%s: %s", view->name, lw_error_message());
}

static lw_status expand_starts(planner *p, const lw_matrix *matrix, const array_view *starts) {
    planning_arguments *plan = &p->arguments;
    u64 used = 0;
    plan->layout.rows = (u32)matrix->sides[ROW_SIDE];
    plan->found.census_at = reserve(&used, sizeof(row_census));
    plan->starts_at = reserve(&used, starts->length * sizeof(u32));
    TRY(planner_borrow(p, PLAN_WORKSPACE, used));
    TRY(read_and_wait(p, starts, STARTS, 0));
    return plan_step(p, "expand_starts", plan->entries.count);
}

static lw_status take_sample(planner *p, lw_matrix *matrix) {
    if (matrix->entries.count < max_u64(matrix->tuning.matrix.fewest_entries, 1)) return LW_OK;
    p->arguments.layout.rows = (u32)matrix->sides[ROW_SIDE];
    p->arguments.layout.columns = (u32)matrix->sides[COLUMN_SIDE];
    TRY(planner_borrow(p, PLAN_KEYS, sizeof matrix->sample));
    TRY(fill_words(p, place_in(p, PLAN_KEYS, 0), sizeof matrix->sample / sizeof(u32), 0));
    TRY(plan_step(p, "sample_entries", SAMPLED_ENTRIES));
    return read_back(p, place_in(p, PLAN_KEYS, 0), matrix->sample, sizeof matrix->sample);
}

static lw_status measure_popularity(planner *p, lw_matrix *matrix) {
    for (int side = ROW_SIDE; side <= COLUMN_SIDE; side++) {
        u64 used = 0;
        if (!may_pack_popular(matrix, (layout_use){side == ROW_SIDE, sizeof(double), 1})) continue;
        p->arguments.entries = turned(matrix->entries, side == ROW_SIDE);
        p->arguments.layout.columns = (u32)matrix->sides[side];
        reserve_marks(p, &used);
        TRY(planner_borrow(p, PLAN_WORKSPACE, used));
        TRY(find_popular(p, &matrix->popular[side]));
    }
    return LW_OK;
}

static lw_status copy_entries(planner *p, lw_matrix *matrix, const array_view views[3],
                              bool is_compressed) {
    const coordinate_arguments entries = matrix->entries;
    TRY(planner_allocate(p, coordinate_bytes(entries), &matrix->coordinates));
    p->arguments.entries = entries;
    p->target.buffers[PLAN_COORDINATES] = matrix->coordinates;
    if (entries.count && entries.value_bytes)
        TRY(device_copy(p->device, p->target.stream, matrix->coordinates, views[VALUES].memory,
                        views[VALUES].layout.at, (u64)entries.count * entries.value_bytes));
    if (is_compressed) TRY(expand_starts(p, matrix, &views[ROW_SIDE]));
    for (int side = is_compressed; entries.count && side <= COLUMN_SIDE; side++)
        TRY(read_and_wait(p, &views[side], side, matrix->sides[side]));
    TRY(take_sample(p, matrix));
    return measure_popularity(p, matrix);
}

lw_status matrix_create(lw_device *device, const access_tuning *tuning, const matrix_source *source,
                        void *stream, lw_matrix **made) {
    access_state *state;
    array_view views[3] = {0};
    if (!made) return FAIL(LW_ERROR_INPUT, "matrix is NULL");
    *made = NULL;
    TRY(access_state_of(device, &state));
    TRY(describe_source(device, source, stream, views));
    lw_matrix *matrix = malloc(sizeof *matrix);
    if (!matrix) return FAIL_NO_MEMORY();
    *matrix =
        (lw_matrix){.device = device,
                    .state = state,
                    .tuning = tuning ? *tuning : state->tuning,
                    .sides = {source->sides[ROW_SIDE], source->sides[COLUMN_SIDE]},
                    .entries = coordinates_for(source->columns.length, views[VALUES].element_bytes),
                    .value_type = source->values ? source->values->type : 0};
    pthread_mutex_init(&matrix->lock, NULL);
    planner p;
    lw_status status = planner_begin(device, &matrix->tuning, &(lw_options){.stream = stream}, &p);
    if (status == LW_OK) status = copy_entries(&p, matrix, views, source->is_compressed);
    status = planner_finish(&p, status);
    if (status == LW_OK)
        *made = matrix;
    else
        lw_matrix_destroy(matrix);
    return status;
}

lw_status lw_matrix_create(lw_device *device, size_t row_count, size_t column_count, lw_array rows,
                           lw_array columns, const lw_array *values, const lw_options *options,
                           lw_matrix **matrix) {
    const matrix_source source = {{row_count, column_count}, rows, columns, values, false};
    return matrix_create(device, NULL, &source, options ? options->stream : NULL, matrix);
}

lw_status lw_matrix_create_csr(lw_device *device, size_t row_count, size_t column_count,
                               lw_array starts, lw_array columns, const lw_array *values,
                               const lw_options *options, lw_matrix **matrix) {
    const matrix_source source = {{row_count, column_count}, starts, columns, values, true};
    return matrix_create(device, NULL, &source, options ? options->stream : NULL, matrix);
}

void lw_matrix_destroy(lw_matrix *matrix) {
    if (!matrix) return;
    last_uses_finish(matrix->device, matrix->uses);
    for (matrix_layout *layout = matrix->layouts, *next; layout; layout = next) {
        next = layout->next;
        matrix_release(matrix, layout->memory, layout->bytes);
        free(layout);
    }
    matrix_release(matrix, matrix->coordinates, coordinate_bytes(matrix->entries));
    pthread_mutex_destroy(&matrix->lock);
    free(matrix);
}

size_t lw_matrix_bytes(lw_matrix *matrix) {
    if (!matrix) return 0;
    pthread_mutex_lock(&matrix->lock);
    u64 bytes = matrix->coordinates ? coordinate_bytes(matrix->entries) : 0;
    for (const matrix_layout *layout = matrix->layouts; layout; layout = layout->next)
        bytes += layout->bytes;
    pthread_mutex_unlock(&matrix->lock);
    return bytes;
}

/* ---- Layouts. The caller holds the lock. ---- */

/* Starts a planner that has the entries by position: the first copy, or else a layout's. */
static lw_status begin_with_entries(const lw_matrix *matrix, const access_tuning *tuning,
                                    const lw_options *options, planner *p) {
    const matrix_layout *any = matrix->layouts;
    TRY(planner_begin(matrix->device, tuning, options, p));
    p->target.buffers[PLAN_COORDINATES] = matrix->coordinates;
    if (!any) return LW_OK;
    TRY(planner_borrow(p, PLAN_COORDINATES, coordinate_bytes(matrix->entries)));
    p->arguments.layout = any->arrays;
    p->arguments.entries = turned(matrix->entries, any->use.is_transposed);
    p->target.buffers[PLAN_LAYOUT] = any->memory;
    return any->kind->unpack(p, any);
}

static lw_status add_layout(lw_matrix *matrix, const layout_kind *kind, layout_use use,
                            const access_tuning *tuning, const lw_options *options) {
    matrix_layout *layout = malloc(sizeof *layout);
    if (!layout) return FAIL_NO_MEMORY();
    *layout = (matrix_layout){matrix->layouts, kind, use};
    planner p;
    lw_status status = begin_with_entries(matrix, tuning, options, &p);
    p.arguments = (planning_arguments){
        .layout = {.rows = (u32)matrix_side(matrix, ROW_SIDE, use.is_transposed),
                   .columns = (u32)matrix_side(matrix, COLUMN_SIDE, use.is_transposed)},
        .entries = turned(matrix->entries, use.is_transposed)};
    p.packs_popular = kind == &one_pass_layout && packs_popular(matrix, use);
    if (status == LW_OK) status = kind->plan(&p, layout);
    layout->arrays = p.arguments.layout;
    status = planner_finish(&p, status);
    if (status != LW_OK) {
        matrix_release(matrix, layout->memory, layout->bytes);
        free(layout);
        return status;
    }
    matrix->layouts = layout;
    matrix_release(matrix, matrix->coordinates, coordinate_bytes(matrix->entries));
    matrix->coordinates = NULL;
    return LW_OK;
}

lw_status matrix_layout_for(lw_matrix *matrix, const layout_kind *kind, layout_use use,
                            const access_tuning *tuning, const operation *op,
                            const matrix_layout **found) {
    lw_status status = LW_OK;
    pthread_mutex_lock(&matrix->lock);
    const matrix_layout *layout = matrix->layouts;
    while (layout && (layout->kind != kind || layout->use.is_transposed != use.is_transposed ||
                      !kind->suits(layout, tuning, use)))
        layout = layout->next;
    if (!layout)
        status = op->stream.captures
                     ? FAIL(LW_ERROR_INPUT, "make this call once before a graph captures it")
                     : add_layout(matrix, kind, use, tuning, &op->options);
    *found = layout ? layout : matrix->layouts;
    pthread_mutex_unlock(&matrix->lock);
    return status;
}

/* ---- The entries ---- */

static lw_status copy_out(planner *p, coordinate_arguments entries, const array_view views[3]) {
    for (int side = ROW_SIDE; side <= COLUMN_SIDE; side++)
        TRY(copy_words(p, (buffer_place){views[side].memory, views[side].layout.at},
                       place_in(p, PLAN_COORDINATES, entries.sides_at[side]), views[side].length, 1,
                       1));
    return copy_as_bytes(p, (buffer_place){views[VALUES].memory, views[VALUES].layout.at},
                         place_in(p, PLAN_COORDINATES, 0),
                         views[VALUES].length * entries.value_bytes);
}

lw_status lw_matrix_entries(lw_matrix *matrix, const lw_array *rows, const lw_array *columns,
                            const lw_array *values, const lw_options *options) {
    if (!matrix) return FAIL(LW_ERROR_INPUT, "matrix is NULL");
    if (values && !matrix->value_type) return FAIL(LW_ERROR_INPUT, "the matrix has no values");
    const char *const names[] = {"rows", "columns", "values"};
    const lw_array *arrays[] = {rows, columns, values};
    void *stream = options ? options->stream : NULL;
    array_view views[3] = {0};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        const lw_type type = i == VALUES ? matrix->value_type : LW_INT32;
        if (!arrays[i]) continue;
        TRY(describe_dense(matrix->device, names[i], arrays[i], true, &views[i]));
        if (arrays[i]->type != type || arrays[i]->length != matrix->entries.count)
            return FAIL(LW_ERROR_INPUT, "%s must have %u elements of %s", names[i],
                        matrix->entries.count, type_about(type)->name);
    }
    TRY(check_memory(matrix->device, views, true, stream));
    planner p;
    pthread_mutex_lock(&matrix->lock);
    lw_status status = begin_with_entries(matrix, &matrix->tuning, options, &p);
    if (status == LW_OK) status = copy_out(&p, matrix->entries, views);
    status = planner_finish(&p, status);
    pthread_mutex_unlock(&matrix->lock);
    return status;
}
