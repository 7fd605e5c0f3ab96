#include "sparse/sample_matrix.h"

#include "base/hash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Row 1 is a large hub, row 2 a small one, and the last rows are empty. Bags lie in order. */
u64 sample_row_at(const sample_matrix *t, u64 position) {
    const u64 place = t->model->is_bags ? position : hash64(position) % t->entries;
    return place < 2 ? 0 : place < 62 ? 1 : place < 74 ? 2 : 3 + (place - 74) * 30 / t->entries;
}

u64 sample_column_at(u64 position) {
    return hash64(~position) % SAMPLE_COLUMNS;
}

void sample_matrix_begin(const product_call *model, sample_matrix *t) {
    const bool has_windows = model->layout->kind != &whole_rows_layout;
    *t = (sample_matrix){model,
                         model->tuning,
                         {.stream = device_side_stream(model->device), .wait = true},
                         model->is_bags ? BAG_ENTRIES : MATRIX_ENTRIES};
    lw_array *arrays = t->arrays;
    arrays[ROW_ARRAY] = arrays[COLUMN_ARRAY] = (lw_array){.length = t->entries, .type = LW_INT32};
    arrays[FIXED] = (lw_array){.length = t->entries, .type = model->fixed_type};
    if (model->is_bags) {
        arrays[ROW_ARRAY] = (lw_array){.length = SAMPLE_ROWS, .type = type_in(&model->offsets)};
        arrays[COLUMN_ARRAY].type = type_in(&model->op.indices);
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

static double drawn_number(const sample_matrix *t, int array, u64 element) {
    static const double numbers[] = {1, 2, 3, -1, -2};
    if (array == COLUMN_ARRAY) return (double)sample_column_at(element);
    if (array == ROW_ARRAY && !t->model->is_bags) return (double)sample_row_at(t, element);
    if (array == ROW_ARRAY) {
        u64 offset = 0;
        while (offset < t->entries && sample_row_at(t, offset) < element)
            offset++;
        return (double)offset;
    }
    const double number =
        numbers[hash64(element * MOST_SAMPLE_ARRAYS + (u64)array) % COUNT_OF(numbers)];
    return type_is_float(type_about(t->arrays[array].type)) ? number : number > 0;
}

lw_status sample_matrix_draw(sample_matrix *t) {
    for (int array = 0; array < MOST_SAMPLE_ARRAYS; array++) {
        if (!sample_array(t, array)) continue;
        const u64 elements = elements_of(&t->arrays[array]);
        t->numbers[array] = malloc(elements * sizeof(double));
        if (!t->numbers[array]) return FAIL_NO_MEMORY();
        for (u64 element = 0; element < elements; element++)
            t->numbers[array][element] = drawn_number(t, array, element);
    }
    return LW_OK;
}

/* type_float_bits makes no subnormals, and float16's start at this. */
#define LEAST_NORMAL 0x1p-14

static u64 bits_in(const type_info *type, double number) {
    if (!type_is_float(type)) return (u64)(i64)number;
    return type_float_bits(type, fabs(number) < LEAST_NORMAL ? number * 0 : number);
}

static lw_status upload_array(sample_matrix *t, int array) {
    lw_array *made = &t->arrays[array];
    const type_info *type = type_about(made->type);
    const u64 bytes = elements_of(made) * type->bytes;
    TRY(device_borrow(t->model->device, t->options.stream, bytes, &made->memory));
    u8 *host = malloc(bytes);
    if (!host) return FAIL_NO_MEMORY();
    for (u64 element = 0; element < elements_of(made); element++) {
        const u64 bits = bits_in(type, t->numbers[array][element]);
        memcpy(host + element * type->bytes, &bits, type->bytes);
    }
    const lw_status status =
        device_write(t->model->device, t->options.stream, made->memory, 0, host, bytes);
    free(host);
    return status;
}

lw_status sample_matrix_upload(sample_matrix *t) {
    for (int array = 0; array < MOST_SAMPLE_ARRAYS; array++)
        if (sample_array(t, array)) TRY(upload_array(t, array));
    if (t->model->is_bags) return LW_OK;
    const matrix_source source = {{SAMPLE_ROWS, SAMPLE_COLUMNS},
                                  t->arrays[ROW_ARRAY],
                                  t->arrays[COLUMN_ARRAY],
                                  sample_array(t, FIXED)};
    return matrix_create(t->model->device, &t->tuning, &source, t->options.stream, &t->matrix);
}

/* Floats rise with this, and neighbours differ by 1. */
static i64 rank_of(const type_info *type, u64 bits) {
    const u64 sign = (u64)1 << (8 * type->bytes - 1);
    return bits & sign ? ~(i64)(bits & (sign - 1)) : (i64)bits;
}

lw_status sample_matrix_compare(const sample_matrix *t, int array, sample_slack slack,
                                bool *agrees) {
    const lw_array *result = sample_array(t, array);
    if (!result) return LW_OK;
    const type_info *type = type_about(result->type);
    const u64 bytes = elements_of(result) * type->bytes;
    u8 *host = malloc(bytes);
    if (!host) return FAIL_NO_MEMORY();
    const lw_status status =
        device_read(t->model->device, t->options.stream, result->memory, 0, host, bytes);
    for (u64 element = 0; status == LW_OK && element < elements_of(result); element++) {
        const double right = t->numbers[array][element];
        const double most = slack.distance ? right + slack.distance : right;
        u64 got = 0;
        memcpy(&got, host + element * type->bytes, type->bytes);
        *agrees &= rank_of(type, got) >=
                       rank_of(type, bits_in(type, right - slack.distance)) - slack.ulps &&
                   rank_of(type, got) <= rank_of(type, bits_in(type, most)) + slack.ulps;
    }
    free(host);
    return status;
}

lw_status sample_matrix_finish(sample_matrix *t, lw_status status, bool agrees) {
    lw_matrix_destroy(t->matrix);
    for (int array = 0; array < MOST_SAMPLE_ARRAYS; array++) {
        if (t->arrays[array].memory)
            device_give_back(t->model->device, t->options.stream, t->arrays[array].memory);
        free(t->numbers[array]);
    }
    if (status != LW_OK)
        return FAIL(status, "while checking the sparse kernels on known answers: %s",
                    lw_error_message());
    device_program_set_verdict(t->model->program, agrees ? VERDICT_RIGHT : VERDICT_WRONG);
    return LW_OK;
}
