#include "array_call.h"

/* ---- The device ---- */

static PyObject *devices_module(void) {
    static PyObject *module;
    if (!module) module = PyImport_ImportModule("lanewise._devices");
    return module;
}

/* Calls a method that takes a device's number and gives an address. */
static bool ask_address(PyObject *of, PyObject *method, int device, void *address) {
    OWNED number = of ? PyLong_FromLong(device) : NULL;
    OWNED answer = number ? PyObject_CallMethodObjArgs(of, method, number, NULL) : NULL;
    return answer && to_pointer(answer, address);
}

static bool is_word(PyObject *given, PyObject *word) {
    return given == word || (PyUnicode_Check(given) && PyUnicode_Compare(given, word) == 0);
}

bool call_begin(array_call *call, const native_view *first, PyObject *check) {
    call->request = (request){0};
    call->first = first, call->has_views = !first->is_dense;
    call->plan = call->workspaces = NULL;
    call->waits = is_word(check, NAME("now"));
    if (!call->waits && !is_word(check, NAME("deferred"))) {
        call->request.options.asserts = is_word(check, NAME("device-side assert"));
        if (!call->request.options.asserts)
            return RAISE(PyExc_ValueError, "check is %R, not 'now' or 'deferred'", check);
    }
    if (first->device == HOST || !first->kind->has_streams) return call->waits = true;
    void **stream = &call->request.options.stream;
    const dlpack_exchange *exchange = first->kind->exchange;
    return exchange ? exchange->current_stream(kDLCUDA, first->device, stream) == 0
                    : ask_address(first->adapter, NAME("stream"), first->device, stream);
}

/* ---- The arguments ---- */

/* A number that the indices' type cannot hold skips nothing. */
static bool read_skip(array_call *call, PyObject *skip) {
    if (skip == Py_None) return true;
    OWNED number = PyNumber_Index(skip);
    if (!number) return RAISE(PyExc_TypeError, "skip is %R, which is no integer", skip);
    call->skip = call->request.arrays[CALL_INDICES].type == LW_UINT64
                     ? (int64_t)PyLong_AsUnsignedLongLong(number)
                     : PyLong_AsLongLong(number);
    if (PyErr_Occurred())
        PyErr_Clear();
    else
        call->request.options.skip = &call->skip;
    return true;
}

bool call_read_indices(array_call *call, PyObject *idx, Py_ssize_t coordinates, PyObject *skip) {
    call->coordinates = (size_t)coordinates;
    if (PyCapsule_IsValid(idx, PLAN_CAPSULE)) {
        const planned_indices *planned = PyCapsule_GetPointer(idx, PLAN_CAPSULE);
        call->plan = idx;
        call->request.plan = planned->plan, call->request.shards_plan = planned->shards_plan;
        call->index_rank = planned->rank, call->index_axes = planned->axes;
        return planned->device == call->first->device ||
               RAISE(PyExc_ValueError, "%s is not on the device of the plan's indices",
                     call->first->name);
    }
    native_view *view = &call->indices;
    if (!view_array("idx", idx, call->first, view)) return false;
    if (coordinates < 1 || (coordinates > 1 && (!view->rank || view->axes[view->rank - 1].length !=
                                                                   call->coordinates)))
        return RAISE(PyExc_ValueError, "idx does not hold %zd coordinates", coordinates);
    call->has_views |= !view->is_dense;
    call->index_rank = view->rank - (coordinates > 1), call->index_axes = view->axes;
    return view_as_indices(view, call->coordinates, &call->request.arrays[CALL_INDICES]) &&
           read_skip(call, skip);
}

bool call_read_table(array_call *call, const native_view *table, Py_ssize_t axis, size_t place) {
    const Py_ssize_t rank = (Py_ssize_t)table->rank;
    if (rank == 0) return RAISE(PyExc_ValueError, "%s must have at least one axis", table->name);
    if (axis < -rank || axis >= rank)
        return RAISE(PyExc_IndexError, "axis is %zd, but %s has %zd axes", axis, table->name, rank);
    const size_t first = (size_t)(axis < 0 ? axis + rank : axis);
    if (first + call->coordinates > table->rank)
        return RAISE(PyExc_IndexError, "idx has %zu arrays, but %s has %zu axes from axis %zu on",
                     call->coordinates, table->name, table->rank - first, first);
    call->request.options.axis = first;
    call->has_views |= !table->is_dense;
    return view_as_rows(table, first + call->coordinates, &call->request.arrays[place]);
}

Py_ssize_t call_data_shape(const array_call *call, const native_view *table,
                           lw_axis shape[MOST_GIVEN_AXES]) {
    const size_t before = call->request.options.axis, after = before + call->coordinates;
    const size_t rank = table->rank - call->coordinates + call->index_rank;
    if (rank > MOST_RANK)
        return PyErr_SetString(PyExc_ValueError, "the result has too many axes"), -1;
    memcpy(shape, table->axes, before * sizeof *shape);
    memcpy(shape + before, call->index_axes, call->index_rank * sizeof *shape);
    memcpy(shape + before + call->index_rank, table->axes + after,
           (table->rank - after) * sizeof *shape);
    return (Py_ssize_t)rank;
}

bool call_read_data(array_call *call, const native_view *data, size_t place) {
    call->has_views |= !data->is_dense;
    return view_as_rows(data, call->request.options.axis + call->index_rank,
                        &call->request.arrays[place]);
}

bool call_set_deterministic(array_call *call, PyObject *is_asked) {
    OWNED is_set = PyObject_CallMethodObjArgs(call->first->adapter, NAME("is_deterministic"), NULL);
    const int asked = is_set ? PyObject_IsTrue(is_asked) : -1;
    call->request.options.deterministic = asked > 0 || is_set == Py_True;
    return asked >= 0;
}

/* ---- Running ---- */

/* The adapter gives an address and its owner, or None. */
static void *allocate_holding_lock(array_call *call, size_t bytes) {
    void *address = NULL;
    PyObject *owner;
    if (PyErr_Occurred() || (!call->workspaces && !(call->workspaces = PyList_New(0)))) return NULL;
    OWNED given = PyObject_CallMethod(call->first->adapter, "allocate", "in", call->first->device,
                                      (Py_ssize_t)bytes);
    const bool is_kept = given && given != Py_None &&
                         PyArg_ParseTuple(given, "O&O", to_pointer, &address, &owner) &&
                         PyList_Append(call->workspaces, owner) == 0;
    return is_kept ? address : NULL;
}

static void *allocate(void *call, size_t bytes) {
    const PyGILState_STATE state = PyGILState_Ensure();
    void *address = allocate_holding_lock(call, bytes);
    PyGILState_Release(state);
    return address;
}

static bool note_pending(const array_call *call, bool is_captured) {
    if (call->plan && !is_captured) return true;
    OWNED device = PyLong_FromLong(call->first->device);
    OWNED done = device ? PyObject_CallMethodObjArgs(devices_module(), NAME("note_pending"), device,
                                                     call->plan ? call->plan : Py_None, NULL)
                        : NULL;
    return done;
}

bool call_run(array_call *call) {
    request *r = &call->request;
    const bool on_host = call->first->device == HOST;
    bool is_captured;
    if (!ask_address(devices_module(), NAME("handle_of"), call->first->device, &r->device))
        return false;
    if (!on_host) r->options.allocate = allocate, r->options.allocator = call;
    const lw_status status = run_request(r, on_host, call->waits, &is_captured);
    Py_CLEAR(call->workspaces);
    if (PyErr_Occurred()) return false; /* in the framework's allocator */
    /* Whether to try again on dense copies. That is safe after a refusal or a lack of memory, since
     * nothing has changed, and a copy of a view with many gaps may need less memory. A rank of a
     * table in shards cannot try again alone. */
    if (call->has_views && !r->shards && (status == LW_ERROR_INPUT || status == LW_ERROR_MEMORY))
        return RAISE(unusable_view_error, "%s", lw_error_message());
    if (status != LW_OK) return raise_error(status);
    if (r->options.asserts) return true; /* the framework reports that */
    return (call->waits && !is_captured) || note_pending(call, is_captured);
}

/* ---- Plans ---- */

static void destroy_plan(PyObject *capsule) {
    planned_indices *planned = PyCapsule_GetPointer(capsule, PLAN_CAPSULE);
    lw_plan_destroy(planned->plan);
    lw_shards_plan_destroy(planned->shards_plan);
    Py_XDECREF(planned->shards);
    PyMem_Free(planned);
}

PyObject *call_make_plan(array_call *call, PyObject *shards) {
    const request *r = &call->request;
    planned_indices *planned = call_run(call) ? PyMem_Malloc(sizeof *planned) : NULL;
    PyObject *capsule = planned ? PyCapsule_New(planned, PLAN_CAPSULE, destroy_plan) : NULL;
    if (!capsule) {
        lw_plan_destroy(r->plan);
        lw_shards_plan_destroy(r->shards_plan);
        PyMem_Free(planned);
        return PyErr_Occurred() ? NULL : PyErr_NoMemory();
    }
    *planned = (planned_indices){r->plan, r->shards_plan, Py_XNewRef(shards), call->first->device,
                                 call->index_rank};
    memcpy(planned->axes, call->index_axes, call->index_rank * sizeof(lw_axis));
    return capsule;
}
