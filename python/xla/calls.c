/* The library's calls, on XLA's buffers. _jax_rules.py and _jax_product_rules.py give the shapes.
 */
#include "xla.h"

#include <string.h>

/* A table's axes: those before the indexed ones as one, each indexed one, and its row. */
enum { MOST_COORDINATES = 6, TABLE_AXES = 2 + MOST_COORDINATES };

typedef struct {
    request request; /* first, so that a pointer to it is one to the whole */
    const xla_call *call;
    lw_axis axes[MOST_TABLES][TABLE_AXES];
} xla_request;

static const xla_call *call_of(const request *r) {
    return ((const xla_request *)r)->call;
}

static size_t product_of(const xla_buffer *buffer, size_t first, size_t end) {
    size_t product = 1;
    for (size_t axis = first; axis < end && axis < buffer->rank; axis++)
        product *= (size_t)buffer->shape[axis];
    return product;
}

/* The first `leading` axes count the rows. */
static lw_array rows_of(const xla_buffer *buffer, size_t leading) {
    return (lw_array){buffer->address, product_of(buffer, 0, leading), buffer->type,
                      product_of(buffer, leading, buffer->rank) * buffer->parts};
}

/* ---- Gathers and reductions. The indices come first. ---- */

enum { INDICES, FIRST_OPERAND };

static lw_array table_of(const xla_buffer *buffer, size_t axis, size_t coordinates,
                         lw_axis axes[TABLE_AXES]) {
    lw_array table = rows_of(buffer, axis + coordinates);
    if (axis == 0 && coordinates == 1) return table;
    if (axis) axes[table.axis_count++].length = product_of(buffer, 0, axis);
    for (size_t i = 0; i < coordinates; i++)
        axes[table.axis_count++].length = (size_t)buffer->shape[axis + i];
    axes[table.axis_count++].length = table.width;
    size_t stride = type_about(table.type)->bytes;
    for (size_t i = table.axis_count; i-- > 0; stride *= axes[i].length)
        axes[i].stride = (ptrdiff_t)stride;
    table.axes = axes;
    return table;
}

/* The tables are the operands of a gather, and the result of a reduction. */
static lw_status describe_indexing(xla_request *x, size_t first_table, size_t tables) {
    const xla_call *call = x->call;
    request *r = &x->request;
    r->arrays[INDICES] = rows_of(&call->buffers[INDICES], 1);
    const size_t axis = (size_t)call->axis.value,
                 coordinates = max_u64(r->arrays[INDICES].width, 1);
    if (coordinates > MOST_COORDINATES)
        return FAIL(LW_ERROR_INPUT, "at most %d axes can be indexed, with those of vmap",
                    MOST_COORDINATES);
    if (r->plan) r->arrays[INDICES] = (lw_array){.type = LW_INT32};
    for (size_t i = FIRST_OPERAND; i < call->operands + call->results; i++)
        r->arrays[i] =
            i >= first_table && i < first_table + tables
                ? table_of(&call->buffers[i], axis, coordinates, x->axes[i - first_table])
                : rows_of(&call->buffers[i], axis + 1);
    r->options.axis = axis > 0;
    r->options.skip = call->skip.is_given ? &call->skip.value : NULL;
    return LW_OK;
}

static lw_status describe_gather(xla_request *x) {
    return describe_indexing(x, FIRST_OPERAND, x->call->results);
}

static lw_status describe_reduce(xla_request *x) {
    return describe_indexing(x, x->call->operands, 1);
}

static lw_status gather(request *r) {
    const size_t count = call_of(r)->results;
    const lw_array *tables = &r->arrays[FIRST_OPERAND], *outs = tables + count;
    if (!r->plan && count == 1)
        return lw_gather(r->device, *outs, *tables, r->arrays[INDICES], &r->options);
    if (!r->plan)
        return lw_gather_each(r->device, count, outs, tables, r->arrays[INDICES], &r->options);
    for (size_t i = 0; i < count; i++)
        TRY(lw_plan_gather(r->plan, outs[i], tables[i], &r->options));
    return LW_OK;
}

static lw_status reduce(request *r) {
    const lw_array indices = r->arrays[INDICES], values = r->arrays[FIRST_OPERAND],
                   out = r->arrays[FIRST_OPERAND + 1];
    if (!r->plan) return lw_reduce(r->device, r->product.reduce, out, indices, values, &r->options);
    /* A plan only sums. With one, `indices` is empty, and a reduction of nothing clears `out`. */
    const lw_array nothing = {.type = values.type, .width = values.width};
    TRY(lw_reduce(r->device, LW_REDUCE_ADD, out, indices, nothing, &r->options));
    return lw_plan_scatter(r->plan, LW_ADD, out, values, &r->options);
}

/* ---- Sparse products. The matrix is lent, or else it is the bags in STARTS and COLUMNS. ---- */

enum { X, VALUES, STARTS, COLUMNS, OUT, WINNERS };
enum { U = X, V = VALUES };

static lw_status describe_rows(xla_request *x) {
    for (size_t i = 0; i < x->call->operands + x->call->results; i++)
        x->request.arrays[i] = rows_of(&x->call->buffers[i], 1);
    return LW_OK;
}

static const lw_array *unless_empty(const lw_array *array) {
    return array->length ? array : NULL;
}

static lw_status multiply(request *r) {
    r->product.values = unless_empty(&r->arrays[VALUES]);
    r->product.winners = unless_empty(&r->arrays[WINNERS]);
    if (r->matrix)
        return lw_matrix_multiply(r->matrix, r->arrays[OUT], r->arrays[X], &r->product,
                                  &r->options);
    lw_array offsets = r->arrays[STARTS];
    offsets.length--;
    return lw_embedding_bag(r->device, r->arrays[OUT], r->arrays[X], r->arrays[COLUMNS], offsets,
                            &r->product, &r->options);
}

/* Bags are planned as a matrix for this one call, which waits for the stream. */
static lw_status sampled_dot(request *r) {
    const lw_array *arrays = r->arrays;
    lw_matrix *bags = NULL;
    if (!r->matrix)
        TRY(lw_matrix_create_csr(r->device, arrays[STARTS].length - 1, arrays[V].length,
                                 arrays[STARTS], arrays[COLUMNS], NULL, &r->options, &bags));
    const lw_status status = lw_matrix_sampled_dot(bags ? bags : r->matrix, arrays[OUT], arrays[U],
                                                   arrays[V], &r->options);
    lw_matrix_destroy(bags);
    return status;
}

/* The one operand is not read. The results are the rows, the columns and any values. */
static lw_status entries(request *r) {
    const lw_array *results = &r->arrays[1];
    return lw_matrix_entries(r->matrix, &results[0], &results[1], unless_empty(&results[2]),
                             &r->options);
}

/* ---- Running ---- */

static const struct {
    const char *name;
    lw_status (*describe)(xla_request *x);
    lw_status (*queue)(request *r);
} calls[] = {
    {"gather", describe_gather, gather},
    {"reduce", describe_reduce, reduce},
    {"multiply", describe_rows, multiply},
    {"sampled_dot", describe_rows, sampled_dot},
    {"entries", describe_rows, entries},
    {"attend", describe_rows, queue_attention},
    {"attend_backward", describe_rows, queue_attention},
};

static lw_status describe(xla_request *x) {
    const xla_call *call = x->call;
    request *r = &x->request;
    r->written = ((1U << call->results) - 1) << call->operands;
    r->options = call->options;
    r->options.deterministic = call->deterministic.value;
    r->product = (lw_product){.reduce = (lw_reduction)call->reduction.value,
                              .transposed = call->transposed.value,
                              .layout = (lw_layout)call->layout.value};
    memcpy(&r->slope, &call->slope_bits.value, sizeof r->slope);
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (strlen(calls[i].name) != call->name_length ||
            memcmp(calls[i].name, call->name, call->name_length) != 0)
            continue;
        r->queue = calls[i].queue;
        return calls[i].describe(x);
    }
    return FAIL(LW_ERROR_INPUT, "there is no call named '%.*s'", (int)call->name_length,
                call->name);
}

lw_status xla_run(const xla_call *call) {
    xla_request x = {.call = call};
    xla_loan *loan = NULL;
    bool is_captured;
    TRY(xla_find_device(call->device, &x.request.device));
    if (call->loan.is_given) {
        TRY(xla_start_using(call->loan.value, call->device, &loan));
        x.request.matrix = loan->matrix, x.request.plan = loan->plan;
    }
    lw_status status = describe(&x);
    if (status == LW_OK)
        status = run_request_without_gil(&x.request, call->device == HOST, call->waits.value,
                                         &is_captured);
    xla_stop_using(loan);
    return status;
}
