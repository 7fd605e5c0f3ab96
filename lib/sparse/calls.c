/* The public calls that compute with a matrix. */
#include "sparse/choice.h"
#include "sparse/product.h"

static bool is_sum(const product_call *call) {
    return call->request.reduce <= LW_REDUCE_MEAN;
}

/* Why the call cannot be served by windows; NULL if it can. */
static const char *needs_whole_rows(const product_call *call) {
    return call->is_dot                                     ? "it has no sampled dot product"
           : call->winners.type                             ? "it finds no winners"
           : call->op.options.deterministic && is_sum(call) ? "its sums are not deterministic"
                                                            : NULL;
}

static const layout_kind **remembered_choice(lw_matrix *matrix, layout_use use) {
    return &matrix->chosen[use.is_transposed][use.sum_bytes == sizeof(double)][use.width];
}

/* Windows would fetch the call's values at random, which costs more than they save. */
static const layout_kind *automatic_choice(lw_matrix *matrix, const product_call *call) {
    const layout_use use = product_use(call);
    if (needs_whole_rows(call) || call->values.type || slot_bytes(use) > WIDEST_SLOT)
        return &whole_rows_layout;
    pthread_mutex_lock(&matrix->lock);
    const layout_kind **chosen = remembered_choice(matrix, use);
    if (!*chosen) *chosen = fastest_layout(matrix, use);
    const layout_kind *kind = *chosen;
    pthread_mutex_unlock(&matrix->lock);
    return kind;
}

static lw_status prepare(lw_matrix *matrix, const layout_kind *kind, product_call *call) {
    const layout_use use = product_use(call);
    const char *obstacle = kind == &whole_rows_layout ? NULL : needs_whole_rows(call);
    if (!obstacle) obstacle = kind->obstacle(matrix, use);
    if (obstacle)
        return FAIL(LW_ERROR_INPUT, "the layout of %s cannot serve this call: %s", kind->name,
                    obstacle);
    call->has_popular_columns = has_popular_columns(matrix, use);
    for (bool fits = false; !fits;) {
        call->workspace_bytes = 0;
        TRY(matrix_layout_for(matrix, kind, use, &call->tuning, &call->op, &call->layout));
        TRY(product_load(call, &fits));
    }
    return product_verify(call);
}

/* Whole rows take over where windows lack memory or are miscompiled. */
static lw_status prepare_any(lw_matrix *matrix, product_call *call) {
    if (call->request.layout) return prepare(matrix, layout_kind_of(call->request.layout), call);
    const layout_kind *kind = automatic_choice(matrix, call);
    const lw_status status = prepare(matrix, kind, call);
    if (status == LW_OK || kind == &whole_rows_layout || call->op.stream.captures) return status;
    TRY(prepare(matrix, &whole_rows_layout, call));
    pthread_mutex_lock(&matrix->lock);
    *remembered_choice(matrix, product_use(call)) = &whole_rows_layout;
    pthread_mutex_unlock(&matrix->lock);
    return LW_OK;
}

lw_status product_serve(lw_matrix *matrix, product_call *call) {
    const operation *op = &call->op;
    last_use *use = NULL;
    workspace_loan workspace;
    TRY(prepare_any(matrix, call));
    if (!op->stream.captures) TRY(last_use_find(&matrix->lock, &matrix->uses, op->stream.id, &use));
    TRY(workspace_take(call->device, &op->options, call->workspace_bytes, &workspace));
    const lw_status status = product_queue(call, matrix->state->errors.of_checked_calls,
                                           call->layout->memory, workspace.memory);
    workspace_give_back(call->device, &op->options, workspace);
    if (use) TRY(last_use_record(call->device, &matrix->lock, use, op->options.stream));
    TRY(status);
    return op->options.wait ? device_wait(call->device, op->options.stream) : LW_OK;
}

static lw_status serve(lw_matrix *matrix, product_call *call) {
    call->fixed_type = matrix->value_type;
    TRY(product_check_memory(call));
    if (call->out.length) return product_serve(matrix, call);
    if (call->request.report) *call->request.report = (lw_product_report){LW_LAYOUT_WHOLE_ROWS};
    return LW_OK;
}

static lw_status check_length(const array_view *view, const lw_matrix *matrix, int side) {
    if (view->length == matrix->sides[side]) return LW_OK;
    return FAIL(LW_ERROR_INPUT, "%s has length %zu, but the matrix has %zu %s", view->name,
                (size_t)view->length, (size_t)matrix->sides[side],
                side == ROW_SIDE ? "rows" : "columns");
}

lw_status run_multiply(lw_matrix *matrix, const lw_array *out, const lw_array *x,
                       const lw_product *request, const lw_options *options,
                       const thread_share *twin) {
    if (!matrix) return FAIL(LW_ERROR_INPUT, "matrix is NULL");
    product_call call;
    TRY(product_begin(matrix->device, &matrix->tuning, "x", x, request, options, &call));
    const bool is_transposed = call.request.transposed;
    call.twin = twin;
    TRY(check_length(&call.op.table, matrix, is_transposed ? ROW_SIDE : COLUMN_SIDE));
    TRY(product_describe(&call, out, matrix_side(matrix, ROW_SIDE, is_transposed),
                         matrix->entries.count));
    return serve(matrix, &call);
}

lw_status run_sampled_dot(lw_matrix *matrix, const lw_array *out, const lw_array *u,
                          const lw_array *v, const lw_options *options, const thread_share *twin) {
    if (!matrix) return FAIL(LW_ERROR_INPUT, "matrix is NULL");
    product_call call;
    TRY(product_begin(matrix->device, &matrix->tuning, "v", v, NULL, options, &call));
    const array_view *table = &call.op.table;
    call.twin = twin, call.is_dot = true, call.entries = matrix->entries.count;
    TRY(describe_dense(call.device, "u", u, false, &call.u));
    TRY(describe_dense(call.device, "out", out, true, &call.out));
    TRY(check_length(&call.u, matrix, ROW_SIDE));
    TRY(check_length(table, matrix, COLUMN_SIDE));
    if (call.u.type != table->type || call.u.width != table->width)
        return FAIL(LW_ERROR_INPUT, "u has rows of %zu %s, but v has rows of %zu %s",
                    (size_t)call.u.width, call.u.type->name, (size_t)table->width,
                    table->type->name);
    if (out->length != call.entries ||
        (out->type != v->type && (out->type != LW_FLOAT32 || v->type == LW_FLOAT64)))
        return FAIL(LW_ERROR_INPUT, "out must have %zu elements of %s", (size_t)call.entries,
                    table->type->name);
    return serve(matrix, &call);
}

lw_status lw_matrix_multiply(lw_matrix *matrix, lw_array out, lw_array x, const lw_product *product,
                             const lw_options *options) {
    return run_multiply(matrix, &out, &x, product, options, NULL);
}

lw_status lw_matrix_sampled_dot(lw_matrix *matrix, lw_array out, lw_array u, lw_array v,
                                const lw_options *options) {
    return run_sampled_dot(matrix, &out, &u, &v, options, NULL);
}
