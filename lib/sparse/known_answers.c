#include "sparse/known_answers.h"

#include "base/hash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Small enough for indices of any type. */
enum { ROWS = 40, COLUMNS = 90, BAG_ENTRIES = 120, MATRIX_ENTRIES = 700, MOST_VECTORS = 3 };
enum { DIVISION_ULPS = 3 }; /* that OpenCL allows a float's quotient */

enum { X, U, ROW_ARRAY, COLUMN_ARRAY, FIXED, GIVEN, OUT, WINNERS, ARRAYS };

typedef struct {
    const product_call *model;
    access_tuning tuning;
    void *stream;
    u64 entries, width;
    lw_array arrays[ARRAYS];
    u8 *host; /* room for any one of them */
    lw_matrix *matrix;
} sample_run;

/* ---- The job, as functions of a place. Its numbers are small and whole, so sums are exact. ----
 */

/* Row 1 is a large hub, row 2 a small one, and the last rows are empty. Bags lie in order. */
static u64 row_at(const sample_run *t, u64 position) {
    const u64 place = t->model->is_bags ? position : hash64(position) % t->entries;
    return place < 2 ? 0 : place < 62 ? 1 : place < 74 ? 2 : 3 + (place - 74) * 30 / t->entries;
}

static u64 column_at(u64 position) {
    return hash64(~position) % COLUMNS;
}

static double number_at(int array, u64 element) {
    static const double numbers[] = {1, 2, 3, -1, -2};
    return numbers[hash64(element * ARRAYS + (u64)array) % COUNT_OF(numbers)];
}

/* A value of an integer type is 0 or 1, which even a bool holds. */
static double value_at(const sample_run *t, u64 position) {
    const int array = t->arrays[GIVEN].type ? GIVEN : FIXED;
    const type_info *type = type_about(t->arrays[array].type);
    const double number = number_at(array, position);
    return !type ? 1 : type_is_float(type) ? number : number > 0;
}

static double input_at(const sample_run *t, int array, u64 element) {
    if (array == COLUMN_ARRAY) return (double)column_at(element);
    if (array == FIXED || array == GIVEN) return value_at(t, element);
    if (array != ROW_ARRAY) return number_at(array, element);
    if (!t->model->is_bags) return (double)row_at(t, element);
    u64 offset = 0;
    while (offset < t->entries && row_at(t, offset) < element)
        offset++;
    return (double)offset;
}

static double dot_at(const sample_run *t, u64 position) {
    double total = 0;
    for (u64 c = 0; c < t->width; c++)
        total += number_at(U, row_at(t, position) * t->width + c) *
                 number_at(X, column_at(position) * t->width + c);
    return total;
}

static double result_at(const sample_run *t, int array, u64 element) {
    if (t->model->is_dot) return dot_at(t, element);
    double total = 0, length = 0, winner = -1;
    for (u64 position = 0; position < t->entries; position++) {
        if (row_at(t, position) != element / t->width) continue;
        const double term = value_at(t, position) *
                            number_at(X, column_at(position) * t->width + element % t->width);
        const double next = length++ ? t->model->op.reduce->of_floats(total, term) : term;
        if (length == 1 || next != total || signbit(next) != signbit(total))
            winner = (double)position;
        total = next;
    }
    if (array == WINNERS) return winner;
    if (t->model->request.reduce <= LW_REDUCE_MEAN) total += 0.0; /* a sum is never -0.0 */
    return t->model->request.reduce == LW_REDUCE_MEAN && length ? total / length : total;
}

static u64 bits_in(const type_info *type, double number) {
    return type_is_float(type) ? type_float_bits(type, number) : (u64)(i64)number;
}

/* ---- Running it ---- */

static lw_type type_of(const array_view *view) {
    lw_type type = LW_BOOL;
    while (type && type_about(type) != view->type)
        type--;
    return type;
}

static void shape_job(sample_run *t) {
    const product_call *model = t->model;
    const bool has_windows = model->layout->kind != &whole_rows_layout;
    t->entries = model->is_bags ? BAG_ENTRIES : MATRIX_ENTRIES;
    t->width = min_u64(model->op.table.width, (u64)model->share.cells * MOST_VECTORS);
    const lw_array rows = {.length = ROWS, .type = type_of(&model->op.table), .width = t->width};
    const lw_array each = {.length = t->entries, .type = LW_INT32};
    lw_array *arrays = t->arrays;
    arrays[X] = arrays[U] = arrays[OUT] = arrays[WINNERS] = rows;
    arrays[ROW_ARRAY] = arrays[COLUMN_ARRAY] = arrays[FIXED] = arrays[GIVEN] = each;
    arrays[X].length = COLUMNS;
    if (model->is_dot) arrays[OUT] = each;
    arrays[OUT].type = type_of(&model->out), arrays[WINNERS].type = type_of(&model->winners);
    arrays[U].type = type_of(&model->u);
    arrays[FIXED].type = model->fixed_type, arrays[GIVEN].type = type_of(&model->values);
    if (model->is_bags) {
        arrays[ROW_ARRAY] = (lw_array){.length = ROWS, .type = type_of(&model->offsets)};
        arrays[COLUMN_ARRAY].type = type_of(&model->op.indices);
    }

    /* None of these changes the program. They give the job hubs, popular columns, and several
     * windows each way. */
    matrix_tuning *shapes = &t->tuning.matrix;
    t->tuning.trusts_kernels = true;
    t->tuning.units = 2, t->tuning.resident = 1;
    shapes->longest_segment = shapes->longest_slot = 9;
    shapes->small_hub_parts = 4;
    shapes->fewest_entries = UINT32_MAX;
    shapes->chunk_columns = 32;
    shapes->packing_entries = has_windows ? 0 : UINT32_MAX;
    shapes->popular_percent = shapes->packing_percent = 0;
    if (has_windows)
        shapes->one_pass_bytes = shapes->two_pass_bytes = 32 * (u32)slot_bytes(product_use(model));
}

static u64 elements_of(const lw_array *array) {
    return array->length * max_u64(array->width, 1);
}

static lw_status upload_job(sample_run *t) {
    const u64 most_bytes = max_u64(t->entries, COLUMNS * t->width) * sizeof(u64);
    t->host = malloc(most_bytes);
    if (!t->host) return FAIL_NO_MEMORY();
    for (int array = 0; array < ARRAYS; array++) {
        lw_array *made = &t->arrays[array];
        const type_info *type = type_about(made->type);
        if (!type) continue;
        for (u64 element = 0; element < elements_of(made); element++) {
            const u64 bits = bits_in(type, input_at(t, array, element));
            memcpy(t->host + element * type->bytes, &bits, type->bytes);
        }
        const u64 bytes = elements_of(made) * type->bytes;
        TRY(device_borrow(t->model->device, t->stream, bytes, &made->memory));
        TRY(device_write(t->model->device, t->stream, made->memory, 0, t->host, bytes));
    }
    return LW_OK;
}

static const lw_array *if_present(const sample_run *t, int array) {
    return t->arrays[array].type ? &t->arrays[array] : NULL;
}

static lw_status run_job(sample_run *t) {
    const product_call *model = t->model;
    const lw_array *arrays = t->arrays;
    const lw_options options = {.stream = t->stream, .wait = true};
    const lw_product request = {.reduce = model->request.reduce,
                                .values = if_present(t, GIVEN),
                                .winners = if_present(t, WINNERS),
                                .layout = model->layout->kind->id};
    if (model->is_bags) {
        const bag_arrays bags = {arrays[OUT], arrays[X], arrays[COLUMN_ARRAY], arrays[ROW_ARRAY]};
        return run_bags(model->device, &t->tuning, &bags, &request, &options, &model->share);
    }
    const matrix_source source = {
        {ROWS, COLUMNS}, arrays[ROW_ARRAY], arrays[COLUMN_ARRAY], if_present(t, FIXED)};
    TRY(matrix_create(model->device, &t->tuning, &source, t->stream, &t->matrix));
    return model->is_dot ? run_sampled_dot(t->matrix, &arrays[OUT], &arrays[U], &arrays[X],
                                           &options, &model->share)
                         : run_multiply(t->matrix, &arrays[OUT], &arrays[X], &request, &options,
                                        &model->share);
}

static lw_status compare(const sample_run *t, int array, bool *agrees) {
    const lw_array *result = if_present(t, array);
    if (!result) return LW_OK;
    const type_info *type = type_about(result->type);
    const u64 slack = t->model->request.reduce == LW_REDUCE_MEAN ? DIVISION_ULPS : 0;
    TRY(device_read(t->model->device, t->stream, result->memory, 0, t->host,
                    elements_of(result) * type->bytes));
    for (u64 element = 0; element < elements_of(result); element++) {
        const u64 right = bits_in(type, result_at(t, array, element));
        u64 got = 0;
        memcpy(&got, t->host + element * type->bytes, type->bytes);
        *agrees &= max_u64(got, right) - min_u64(got, right) <= slack;
    }
    return LW_OK;
}

lw_status check_product_answers(const product_call *model) {
    sample_run t = {model, model->tuning, device_side_stream(model->device)};
    bool agrees = true;
    shape_job(&t);
    lw_status status = upload_job(&t);
    if (status == LW_OK) status = run_job(&t);
    if (status == LW_OK) status = compare(&t, OUT, &agrees);
    if (status == LW_OK) status = compare(&t, WINNERS, &agrees);
    lw_matrix_destroy(t.matrix);
    for (int array = 0; array < ARRAYS; array++)
        if (t.arrays[array].memory)
            device_give_back(model->device, t.stream, t.arrays[array].memory);
    free(t.host);
    if (status != LW_OK)
        return FAIL(status, "while checking the sparse kernels on known answers: %s",
                    lw_error_message());
    device_program_set_verdict(model->program, agrees ? VERDICT_RIGHT : VERDICT_WRONG);
    return LW_OK;
}
