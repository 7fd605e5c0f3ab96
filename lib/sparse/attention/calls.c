/* Checks the arguments of attention's public calls. */
#include "sparse/attention/attention.h"

#include <math.h>

static lw_status describe_arrays(const u64 sides[2], const attention_arrays *given,
                                 attention_call *call) {
    static const lw_attention_gradients none;
    product_call *product = &call->product;
    const lw_attention *how = given->attention;
    const lw_attention_gradients *of = given->gradients ? given->gradients : &none;
    const bool is_back = call->is_backward;
    const type_info *cell = product->op.table.type;
    const type_info *sum = type_about(given->x.type == LW_FLOAT64 ? LW_FLOAT64 : LW_FLOAT32);
    const u64 rows = sides[ROW_SIDE ^ how->transposed],
              columns = sides[COLUMN_SIDE ^ how->transposed];
    const u64 width = product->op.table.width, heads = max_u64(how->row_scores.width, 1);
    array_view *views = call->arrays, *table = &product->op.table;
    const struct {
        const char *name;
        const lw_array *array;
        const type_info *type;
        u64 rows, width;
        array_view *view;
    } wanted[] = {
        {"x", &given->x, cell, columns, width, is_back ? &views[FEATURES] : table},
        {"out", &given->out, cell, rows, width, is_back ? &views[RESULT] : &product->out},
        {"row_scores", &how->row_scores, sum, rows, heads, &views[ROW_SCORES]},
        {"column_scores", &how->column_scores, sum, columns, heads, &views[COLUMN_SCORES]},
        {"normalisers", how->normalisers, sum, rows, 2 * heads, &views[NORMALISERS]},
        {"derivatives", how->derivatives, cell, rows, width, &views[DERIVATIVES]},
        {"of_out", &of->of_out, cell, rows, width, table},
        {"of_x", &of->of_x, cell, columns, width, &product->out},
        {"of_row_scores", &of->of_row_scores, sum, rows, heads, &views[OF_ROW_SCORES]},
        {"of_column_scores", &of->of_column_scores, sum, columns, heads, &views[OF_COLUMN_SCORES]},
    };
    if (width % heads)
        return FAIL(LW_ERROR_INPUT, "x has rows of %zu, which %zu heads cannot share equally",
                    (size_t)width, (size_t)heads);
    const size_t gradients = sizeof *of / sizeof(lw_array);
    for (size_t i = 0; i < COUNT_OF(wanted) - (is_back ? 0 : gradients); i++)
        if (wanted[i].array)
            TRY(product_describe_like(product, wanted[i].name, wanted[i].array, wanted[i].type,
                                      wanted[i].rows, wanted[i].width, wanted[i].view));
    return LW_OK;
}

lw_status attention_describe(lw_device *device, const access_tuning *tuning, const u64 sides[2],
                             const attention_arrays *given, const lw_options *options,
                             attention_call *call) {
    const lw_attention *how = given->attention;
    if (!how) return FAIL(LW_ERROR_INPUT, "attention is NULL");
    if (!isfinite((float)how->slope)) return FAIL(LW_ERROR_INPUT, "slope is %g", how->slope);
    if (!how->normalisers != !how->derivatives || (given->gradients && !how->normalisers))
        return FAIL(LW_ERROR_INPUT, "the gradients need both normalisers and derivatives");
    call->slope = how->slope, call->is_backward = given->gradients;
    __builtin_memset(call->arrays, 0, sizeof call->arrays);
    const lw_product request = {.transposed = how->transposed != call->is_backward,
                                .layout = LW_LAYOUT_WHOLE_ROWS};
    product_call *product = &call->product;
    TRY(product_begin(device, tuning, "x", &given->x, &request, options, product));
    TRY(describe_arrays(sides, given, call));
    product->kernels = &attention_kernels, product->further_count = ATTENTION_ARRAYS;
    for (int i = 0; i < ATTENTION_ARRAYS; i++)
        product->further[i] = call->arrays[i].memory;
    return LW_OK;
}

static lw_status check_memory(attention_call *call) {
    product_call *product = &call->product;
    const array_view *arrays[] = {[ATTENTION_ARRAYS] = &product->out, &product->op.table};
    for (int i = 0; i < ATTENTION_ARRAYS; i++)
        arrays[i] = &call->arrays[i];
    const u32 written = call->is_backward ? 1U << OF_ROW_SCORES | 1U << OF_COLUMN_SCORES
                                          : 1U << NORMALISERS | 1U << DERIVATIVES;
    return operation_check_arrays(product->device, &product->op, arrays, COUNT_OF(arrays),
                                  written | 1U << ATTENTION_ARRAYS);
}

lw_status run_attention(lw_matrix *matrix, const attention_arrays *given, const lw_options *options,
                        const thread_share *twin) {
    if (!matrix) return FAIL(LW_ERROR_INPUT, "matrix is NULL");
    attention_call call;
    TRY(attention_describe(matrix->device, &matrix->tuning, matrix->sides, given, options, &call));
    TRY(check_memory(&call));
    call.product.twin = twin;
    return product_serve(matrix, &call.product);
}

lw_status lw_matrix_attend(lw_matrix *matrix, lw_array out, lw_array x,
                           const lw_attention *attention, const lw_options *options) {
    return run_attention(matrix, &(attention_arrays){out, x, attention}, options, NULL);
}

lw_status lw_matrix_attend_backward(lw_matrix *matrix, const lw_attention_gradients *gradients,
                                    lw_array out, lw_array x, const lw_attention *attention,
                                    const lw_options *options) {
    if (!gradients) return FAIL(LW_ERROR_INPUT, "gradients is NULL");
    return run_attention(matrix, &(attention_arrays){out, x, attention, gradients}, options, NULL);
}
