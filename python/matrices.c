#include "matrices.h"

#include "array_call.h"

#include "access/run.h"

/* The places of each call's arrays. */
enum { ROWS, COLUMNS, ENTRY_VALUES };
enum { OUT, WINNERS, X, VALUES, INDICES, OFFSETS };
enum { DOTS, U, V };
enum { MOST_OPERANDS = ATTENTION_PLACES };

static const lw_array *if_given(const request *r, int array) {
    return r->arrays[array].type ? &r->arrays[array] : NULL;
}

static const lw_product *product_of(request *r) {
    r->product.values = if_given(r, VALUES), r->product.winners = if_given(r, WINNERS);
    return &r->product;
}

static lw_status create(request *r) {
    return lw_matrix_create(r->device, r->sides[0], r->sides[1], r->arrays[ROWS],
                            r->arrays[COLUMNS], if_given(r, ENTRY_VALUES), &r->options, &r->matrix);
}

static lw_status create_csr(request *r) {
    return lw_matrix_create_csr(r->device, r->sides[0], r->sides[1], r->arrays[ROWS],
                                r->arrays[COLUMNS], if_given(r, ENTRY_VALUES), &r->options,
                                &r->matrix);
}

static lw_status multiply(request *r) {
    return lw_matrix_multiply(r->matrix, r->arrays[OUT], r->arrays[X], product_of(r), &r->options);
}

static lw_status bags(request *r) {
    return lw_embedding_bag(r->device, r->arrays[OUT], r->arrays[X], r->arrays[INDICES],
                            r->arrays[OFFSETS], product_of(r), &r->options);
}

static lw_status sampled_dot(request *r) {
    return lw_matrix_sampled_dot(r->matrix, r->arrays[DOTS], r->arrays[U], r->arrays[V],
                                 &r->options);
}

static lw_status entries(request *r) {
    return lw_matrix_entries(r->matrix, if_given(r, ROWS), if_given(r, COLUMNS),
                             if_given(r, ENTRY_VALUES), &r->options);
}

typedef enum { FLOATS, REALS, INTEGERS } operand_kind;

typedef struct {
    const char *name;
    lw_status (*queue)(request *r);
    int first; /* the array that sets the framework, the device and the stream */
    u32 written;
    struct {
        const char *name;
        operand_kind kind;
    } operands[MOST_OPERANDS];
} sparse_call;

#define ATTENTION_OPERANDS                                                \
    {"x"}, {"row_scores"}, {"column_scores"}, {"out"}, {"normalisers"}, { \
        "derivatives"                                                     \
    }

static const sparse_call calls[] = {
    {"multiply",
     multiply,
     X,
     1U << OUT | 1U << WINNERS,
     {{"out"}, {"winners", REALS}, {"x"}, {"values", REALS}}},
    {"bags",
     bags,
     X,
     1U << OUT | 1U << WINNERS,
     {{"out"},
      {"winners", REALS},
      {"table"},
      {"weights", REALS},
      {"idx", INTEGERS},
      {"offsets", INTEGERS}}},
    {"sampled_dot", sampled_dot, U, 1U << DOTS, {{"dots"}, {"u"}, {"v"}}},
    {"attend", queue_attention, ATTENTION_X, 7U << ATTENTION_OUT, {ATTENTION_OPERANDS}},
    {"attend_backward",
     queue_attention,
     ATTENTION_X,
     7U << ATTENTION_OF_X,
     {ATTENTION_OPERANDS, {"of_out"}, {"of_x"}, {"of_row_scores"}, {"of_column_scores"}}},
    {"entries",
     entries,
     ROWS,
     1U << ROWS | 1U << COLUMNS | 1U << ENTRY_VALUES,
     {{"rows", REALS}, {"columns", REALS}, {"values", REALS}}},
    {"create", create, COLUMNS, 0, {{"rows", INTEGERS}, {"columns", INTEGERS}, {"values", REALS}}},
    {"create_csr",
     create_csr,
     COLUMNS,
     0,
     {{"starts", INTEGERS}, {"columns", INTEGERS}, {"values", REALS}}},
};

static bool read_operand(const native_view *view, operand_kind kind, lw_array *array) {
    if (kind == INTEGERS) return view_as_indices(view, 1, array);
    const bool is_real = view->type && view->parts == 1;
    if (kind == FLOATS && !(is_real && type_is_float(type_about(view->type))))
        return fail_for_type(PyExc_TypeError, view, ": it must hold real floats");
    if (view->parts > 1) return fail_for_type(PyExc_TypeError, view, ": it must hold real numbers");
    return view_as_rows(view, view->rank > 0, array);
}

/* `views` has room for each operand. One that is None stays all zero in the request. */
static bool begin_sparse(array_call *call, const char *name, PyObject *arrays, PyObject *check,
                         native_view *views) {
    const sparse_call *known = calls;
    while (strcmp(known->name, name) != 0)
        if (++known == calls + COUNT_OF(calls))
            return RAISE(PyExc_ValueError, "there is no call named %s", name);
    native_view *first = &views[known->first];
    PyObject *first_array = PyTuple_GetItem(arrays, known->first);
    if (!first_array || !view_array(known->operands[known->first].name, first_array, NULL, first) ||
        !call_begin(call, first, check) ||
        !read_operand(first, known->operands[known->first].kind,
                      &call->request.arrays[known->first]))
        return false;
    call->request.queue = known->queue, call->request.written = known->written;
    for (int i = 0; i < PyTuple_Size(arrays) && i < MOST_OPERANDS && known->operands[i].name; i++) {
        PyObject *array = PyTuple_GetItem(arrays, i);
        if (i == known->first || array == Py_None) continue;
        if (!view_array(known->operands[i].name, array, first, &views[i]) ||
            !read_operand(&views[i], known->operands[i].kind, &call->request.arrays[i]))
            return false;
        call->has_views |= !views[i].is_dense;
    }
    return true;
}

static void destroy_matrix(PyObject *capsule) {
    lw_matrix_destroy(PyCapsule_GetPointer(capsule, MATRIX_CAPSULE));
}

PyObject *create_matrix(PyObject *module, PyObject *arguments) {
    (void)module;
    array_call call;
    native_view views[MOST_OPERANDS];
    const char *name;
    PyObject *arrays;
    size_t rows, columns;
    if (!PyArg_ParseTuple(arguments, "sO!(nn)", &name, &PyTuple_Type, &arrays, &rows, &columns) ||
        !begin_sparse(&call, name, arrays, NAME("now"), views))
        return NULL;
    call.request.sides[0] = rows, call.request.sides[1] = columns;
    PyObject *capsule =
        call_run(&call) ? PyCapsule_New(call.request.matrix, MATRIX_CAPSULE, destroy_matrix) : NULL;
    if (!capsule) lw_matrix_destroy(call.request.matrix);
    return capsule;
}

static bool read_matrix(array_call *call, PyObject *matrix, int device) {
    if (matrix == Py_None) return true;
    call->plan = matrix;
    call->request.matrix = PyCapsule_GetPointer(matrix, MATRIX_CAPSULE);
    return call->request.matrix && view_check_device(call->first, "the matrix", device);
}

PyObject *run_sparse(PyObject *module, PyObject *arguments) {
    (void)module;
    array_call call;
    native_view views[MOST_OPERANDS];
    lw_product_report report = {0};
    lw_product product = {.report = &report};
    PyObject *matrix, *arrays, *deterministic = Py_False, *check = NAME("deferred");
    const char *name;
    double slope = 0;
    int device, transposed = false;
    if (!PyArg_ParseTuple(arguments, "sOiO!|ipiOOd", &name, &matrix, &device, &PyTuple_Type,
                          &arrays, &product.reduce, &transposed, &product.layout, &deterministic,
                          &check, &slope) ||
        !begin_sparse(&call, name, arrays, check, views) || !read_matrix(&call, matrix, device) ||
        !call_set_deterministic(&call, deterministic))
        return NULL;
    product.transposed = transposed;
    call.request.product = product, call.request.slope = slope;
    /* The library takes a width of 0 for 1. */
    const bool has_empty_rows = call.request.arrays[call.first - views].width == 0;
    return has_empty_rows || call_run(&call) ? PyLong_FromLong(report.layout) : NULL;
}

PyObject *matrix_bytes(PyObject *module, PyObject *capsule) {
    (void)module;
    lw_matrix *matrix = PyCapsule_GetPointer(capsule, MATRIX_CAPSULE);
    return matrix ? PyLong_FromSize_t(lw_matrix_bytes(matrix)) : NULL;
}

PyObject *tune_matrices(PyObject *module, PyObject *arguments) {
    (void)module;
    lw_device *device;
    access_state *state;
    const char *name;
    u32 value;
    if (!PyArg_ParseTuple(arguments, "O&sI", to_pointer, &device, &name, &value)) return NULL;
    const lw_status status = access_state_of(device, &state);
    if (status != LW_OK) return raise_error(status);
    u32 *shape = matrix_shape_named(&state->tuning, name);
    if (!shape) return PyErr_Format(PyExc_ValueError, "matrix_tuning has no field %s", name);
    const u32 old = *shape;
    *shape = value;
    return PyLong_FromUnsignedLong(old);
}
