/* Checks one direction of attention on a sample matrix. The backward job is that of the transpose,
 * so that each direction sums over the sample's rows, which have hubs. Its inputs are drawn, and
 * need not come from a forward call. */
#include "sparse/attention/attention.h"
#include "sparse/sample_matrix.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { HEADS = 2, HIGHEST_SCORE = 6 };
#define SLOPE 0.25

/* Attention's own arrays come first. */
#define OWN(array) (FIRST_OWN_ARRAY + (array))
enum { TABLE = OWN(ATTENTION_ARRAYS), OUT };

static void shape_job(sample_matrix *t) {
    const attention_call *model = attention_of(t->model);
    const array_view *table = &t->model->op.table;
    const u64 heads = min_u64(model->arrays[ROW_SCORES].width, HEADS);
    const u64 vectors = min_u64(t->model->arguments.attention.head_vectors, MOST_SAMPLE_VECTORS);
    const u64 rows = model->is_backward ? SAMPLE_COLUMNS : SAMPLE_ROWS;
    const u64 columns = model->is_backward ? SAMPLE_ROWS : SAMPLE_COLUMNS;
    const lw_array cells = {NULL, rows, type_in(table), heads * vectors * t->model->share.cells};
    lw_array *own = &t->arrays[OWN(0)];
    own[ROW_SCORES] = (lw_array){NULL, rows, type_in(&model->arrays[ROW_SCORES]), heads};
    own[COLUMN_SCORES] = own[NORMALISERS] = own[ROW_SCORES];
    own[COLUMN_SCORES].length = columns, own[NORMALISERS].width *= 2;
    own[DERIVATIVES] = t->arrays[TABLE] = t->arrays[OUT] = cells;
    t->arrays[TABLE].length = SAMPLE_COLUMNS, t->arrays[OUT].length = SAMPLE_ROWS;
    if (!model->is_backward) return;
    own[RESULT] = t->arrays[TABLE], own[FEATURES] = t->arrays[OUT];
    own[OF_ROW_SCORES] = own[ROW_SCORES], own[OF_COLUMN_SCORES] = own[COLUMN_SCORES];
}

static void clear(sample_matrix *t, int array) {
    memset(t->numbers[array], 0, elements_of(&t->arrays[array]) * sizeof(double));
}

/* One head of one entry. Its row and its column count heads, and so index the scores. */
typedef struct {
    u64 row, column;
    double slope, score;
} entry_head;

static u64 heads_of(const sample_matrix *t) {
    return t->arrays[OWN(ROW_SCORES)].width;
}

static entry_head entry_head_at(const sample_matrix *t, u64 number) {
    const u64 heads = heads_of(t), position = number / heads;
    const u64 sides[2] = {sample_row_at(t, position) * heads + number % heads,
                          sample_column_at(position) * heads + number % heads};
    const bool is_transposed = attention_of(t->model)->is_backward;
    const u64 row = sides[is_transposed], column = sides[!is_transposed];
    const double both = t->numbers[OWN(ROW_SCORES)][row] + t->numbers[OWN(COLUMN_SCORES)][column];
    const double slope = both > 0 ? 1 : SLOPE;
    return (entry_head){row, column, slope, both * slope};
}

static double weight_of(const sample_matrix *t, entry_head e) {
    const double *pair = t->numbers[OWN(NORMALISERS)] + 2 * e.row;
    return exp(e.score - pair[0]) * pair[1];
}

static void work_out_normalisers(sample_matrix *t) {
    const u64 count = t->entries * heads_of(t);
    const bool is_double = t->arrays[OWN(ROW_SCORES)].type == LW_FLOAT64;
    for (u64 row = 0; row < SAMPLE_ROWS * heads_of(t); row++) {
        double top = is_double ? -DBL_MAX : -FLT_MAX, total = 0;
        for (u64 number = 0; number < count; number++) {
            const entry_head e = entry_head_at(t, number);
            if (e.row != row) continue;
            const double raised = fmax(top, e.score);
            total = total * exp(top - raised) + exp(e.score - raised), top = raised;
        }
        double *pair = t->numbers[OWN(NORMALISERS)] + 2 * row;
        pair[0] = top, pair[1] = total ? 1 / total : 0;
    }
}

static void work_out_forward(sample_matrix *t) {
    const u64 cells = t->arrays[TABLE].width / heads_of(t);
    const double *x = t->numbers[TABLE];
    double *out = t->numbers[OUT], *derivatives = t->numbers[OWN(DERIVATIVES)];
    work_out_normalisers(t);
    clear(t, OUT), clear(t, OWN(DERIVATIVES));
    for (int has_results = 0; has_results < 2; has_results++)
        for (u64 number = 0; number < t->entries * heads_of(t); number++) {
            const entry_head e = entry_head_at(t, number);
            const double weight = weight_of(t, e);
            for (u64 c = 0, to = e.row * cells, from = e.column * cells; c < cells; c++)
                if (has_results)
                    derivatives[to + c] += weight * e.slope * (x[from + c] - out[to + c]);
                else
                    out[to + c] += weight * x[from + c];
        }
}

static void work_out_backward(sample_matrix *t) {
    const u64 cells = t->arrays[TABLE].width / heads_of(t);
    double *const *own = &t->numbers[OWN(0)];
    const double *g = t->numbers[TABLE];
    clear(t, OUT), clear(t, OWN(OF_ROW_SCORES)), clear(t, OWN(OF_COLUMN_SCORES));
    for (u64 element = 0; element < elements_of(&t->arrays[TABLE]); element++)
        own[OF_ROW_SCORES][element / cells] += g[element] * own[DERIVATIVES][element];
    for (u64 number = 0; number < t->entries * heads_of(t); number++) {
        const entry_head e = entry_head_at(t, number);
        const double weight = weight_of(t, e);
        for (u64 c = 0, row = e.row * cells, column = e.column * cells; c < cells; c++) {
            t->numbers[OUT][column + c] += weight * g[row + c];
            own[OF_COLUMN_SCORES][e.column] +=
                weight * e.slope * g[row + c] * (own[FEATURES][column + c] - own[RESULT][row + c]);
        }
    }
}

static lw_status run_kernels(sample_matrix *t, bool is_backward) {
    const lw_array *own = &t->arrays[OWN(0)], table = t->arrays[TABLE], out = t->arrays[OUT];
    const lw_attention attention = {own[ROW_SCORES], own[COLUMN_SCORES], SLOPE,
                                    is_backward,     &own[NORMALISERS],  &own[DERIVATIVES]};
    const lw_attention_gradients gradients = {table, out, own[OF_ROW_SCORES],
                                              own[OF_COLUMN_SCORES]};
    const attention_arrays forward = {out, table, &attention},
                           backward = {own[RESULT], own[FEATURES], &attention, &gradients};
    return run_attention(t->matrix, is_backward ? &backward : &forward, &t->options,
                         &t->model->share);
}

static lw_status run_job(sample_matrix *t, bool *agrees) {
    const sample_slack slack = {0.01, 2}; /* a device's exp is not exact */
    const bool is_backward = attention_of(t->model)->is_backward;
    t->arrays[FIXED].type = t->model->layout->arrays.is_paired ? LW_FLOAT32 : 0;
    shape_job(t);
    TRY(sample_matrix_draw(t));
    /* The tops keep each weight at about 1 or less. */
    for (u64 top = 0; top < elements_of(&t->arrays[OWN(NORMALISERS)]); top += 2)
        t->numbers[OWN(NORMALISERS)][top] += HIGHEST_SCORE;
    TRY(sample_matrix_upload(t));
    TRY(run_kernels(t, is_backward));
    (is_backward ? work_out_backward : work_out_forward)(t);
    /* The inputs are compared too, which shows that they are unchanged. */
    for (int array = OWN(0); array <= OUT; array++)
        TRY(sample_matrix_compare(t, array, slack, agrees));
    return LW_OK;
}

lw_status check_attention_answers(const product_call *model) {
    sample_matrix t;
    bool agrees = true;
    sample_matrix_begin(model, &t);
    const lw_status status = run_job(&t, &agrees);
    return sample_matrix_finish(&t, status, agrees);
}
