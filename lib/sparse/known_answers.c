#include "sparse/known_answers.h"

#include "sparse/sample_matrix.h"

#include <math.h>

enum { DIVISION_ULPS = 3 }; /* that OpenCL allows a float's quotient */

enum { X = FIRST_OWN_ARRAY, U, GIVEN, OUT, WINNERS };

static void shape_job(sample_matrix *t) {
    const product_call *model = t->model;
    const u64 width = min_u64(model->op.table.width, (u64)model->share.cells * MOST_SAMPLE_VECTORS);
    const lw_array rows = {
        .length = SAMPLE_ROWS, .type = type_in(&model->op.table), .width = width};
    const lw_array each = {.length = t->entries, .type = type_in(&model->values)};
    lw_array *arrays = t->arrays;
    arrays[X] = arrays[U] = arrays[WINNERS] = rows;
    arrays[X].length = SAMPLE_COLUMNS;
    arrays[GIVEN] = each, arrays[OUT] = model->is_dot ? each : rows;
    arrays[OUT].type = type_in(&model->out), arrays[WINNERS].type = type_in(&model->winners);
    arrays[U].type = type_in(&model->u);
}

static double x_at(const sample_matrix *t, u64 position, u64 cell) {
    return t->numbers[X][sample_column_at(position) * t->arrays[X].width + cell];
}

static double dot_at(const sample_matrix *t, u64 position) {
    const u64 width = t->arrays[X].width;
    double total = 0;
    for (u64 cell = 0; cell < width; cell++)
        total += t->numbers[U][sample_row_at(t, position) * width + cell] * x_at(t, position, cell);
    return total;
}

static double result_at(const sample_matrix *t, u64 element, double *winner) {
    const double *values = t->numbers[GIVEN] ? t->numbers[GIVEN] : t->numbers[FIXED];
    const u64 width = t->arrays[X].width;
    double total = 0, length = 0;
    for (u64 position = 0; position < t->entries; position++) {
        if (sample_row_at(t, position) != element / width) continue;
        const double term = (values ? values[position] : 1) * x_at(t, position, element % width);
        const double next = length++ ? t->model->op.reduce->of_floats(total, term) : term;
        if (length == 1 || next != total || signbit(next) != signbit(total))
            *winner = (double)position;
        total = next;
    }
    if (t->model->request.reduce <= LW_REDUCE_MEAN) total += 0.0; /* a sum is never -0.0 */
    return t->model->request.reduce == LW_REDUCE_MEAN && length ? total / length : total;
}

static void work_out_results(sample_matrix *t) {
    for (u64 element = 0; element < elements_of(&t->arrays[OUT]); element++) {
        double winner = -1;
        t->numbers[OUT][element] =
            t->model->is_dot ? dot_at(t, element) : result_at(t, element, &winner);
        if (t->numbers[WINNERS]) t->numbers[WINNERS][element] = winner;
    }
}

static lw_status run_kernels(sample_matrix *t) {
    const product_call *model = t->model;
    const lw_array *arrays = t->arrays;
    const lw_product request = {.reduce = model->request.reduce,
                                .values = sample_array(t, GIVEN),
                                .winners = sample_array(t, WINNERS),
                                .layout = model->layout->kind->id};
    if (model->is_bags) {
        const bag_arrays bags = {arrays[OUT], arrays[X], arrays[COLUMN_ARRAY], arrays[ROW_ARRAY]};
        return run_bags(model->device, &t->tuning, &bags, &request, &t->options, &model->share);
    }
    return model->is_dot ? run_sampled_dot(t->matrix, &arrays[OUT], &arrays[U], &arrays[X],
                                           &t->options, &model->share)
                         : run_multiply(t->matrix, &arrays[OUT], &arrays[X], &request, &t->options,
                                        &model->share);
}

static lw_status run_job(sample_matrix *t, bool *agrees) {
    const sample_slack slack = {0, t->model->request.reduce == LW_REDUCE_MEAN ? DIVISION_ULPS : 0};
    shape_job(t);
    TRY(sample_matrix_draw(t));
    TRY(sample_matrix_upload(t));
    TRY(run_kernels(t));
    work_out_results(t);
    TRY(sample_matrix_compare(t, OUT, slack, agrees));
    return sample_matrix_compare(t, WINNERS, slack, agrees);
}

lw_status check_product_answers(const product_call *model) {
    sample_matrix t;
    bool agrees = true;
    sample_matrix_begin(model, &t);
    const lw_status status = run_job(&t, &agrees);
    return sample_matrix_finish(&t, status, agrees);
}
