#include "request.h"

#include "access/run.h"

PyObject *raise_error(lw_status status) {
    PyErr_SetString(status == LW_ERROR_INPUT    ? PyExc_ValueError
                    : status == LW_ERROR_INDEX  ? PyExc_IndexError
                    : status == LW_ERROR_MEMORY ? PyExc_MemoryError
                                                : PyExc_RuntimeError,
                    lw_error_message());
    return NULL;
}

int to_shards(PyObject *capsule, void *shards) {
    *(void **)shards = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, SHARDS_CAPSULE);
    return !PyErr_Occurred();
}

lw_status queue_attention(request *r) {
    const lw_array *arrays = r->arrays, x = arrays[ATTENTION_X], out = arrays[ATTENTION_OUT];
    const bool keeps = arrays[ATTENTION_NORMALISERS].type;
    const lw_attention attention = {arrays[ATTENTION_ROW_SCORES],
                                    arrays[ATTENTION_COLUMN_SCORES],
                                    r->slope,
                                    r->product.transposed,
                                    keeps ? &arrays[ATTENTION_NORMALISERS] : NULL,
                                    keeps ? &arrays[ATTENTION_DERIVATIVES] : NULL};
    const lw_attention_gradients gradients = {arrays[ATTENTION_OF_OUT], arrays[ATTENTION_OF_X],
                                              arrays[ATTENTION_OF_ROW_SCORES],
                                              arrays[ATTENTION_OF_COLUMN_SCORES]};
    return gradients.of_out.type
               ? lw_matrix_attend_backward(r->matrix, &gradients, out, x, &attention, &r->options)
               : lw_matrix_attend(r->matrix, out, x, &attention, &r->options);
}

static lw_status run_on_host(request *r) {
    host_memory wrapped;
    lw_status status = host_memory_wrap(r->device, r->arrays, MOST_HOST_ARRAYS, &wrapped);
    if (status == LW_OK) status = r->queue(r);
    /* One wait serves for the result and for a bad index: each costs more than a small call. Even a
     * call that failed may have queued kernels, which must not outlive the arrays. */
    for (size_t i = 0; status == LW_OK && i < MOST_HOST_ARRAYS; i++)
        if (r->written >> i & 1) status = host_memory_read_back(&wrapped, &r->arrays[i]);
    const lw_status waited = lw_synchronize(r->device, NULL);
    host_memory_release(&wrapped);
    return status == LW_OK ? waited : status;
}

/* A deferred call's error is raised before this call starts, so that raising means no change. */
static lw_status run_on_stream(request *r, bool waits, bool *is_captured) {
    access_state *state;
    stream_info stream;
    TRY(device_describe_stream(r->device, r->options.stream, &stream));
    *is_captured = stream.captures;
    if (stream.captures) return r->queue(r);
    TRY(access_state_of(r->device, &state));
    lw_status status = errors_are_due(&state->errors, stream.id, waits)
                           ? lw_synchronize(r->device, r->options.stream)
                           : LW_OK;
    if (status == LW_ERROR_INDEX)
        error_set("an earlier, deferred call failed, so this one did nothing: %s",
                  lw_error_message());
    TRY(status);
    r->options.wait = waits;
    return r->queue(r);
}

lw_status run_request_without_gil(request *r, bool on_host, bool waits, bool *is_captured) {
    *is_captured = false;
    return on_host ? run_on_host(r) : run_on_stream(r, waits, is_captured);
}

lw_status run_request(request *r, bool on_host, bool waits, bool *is_captured) {
    PyThreadState *thread = PyEval_SaveThread();
    const lw_status status = run_request_without_gil(r, on_host, waits, is_captured);
    PyEval_RestoreThread(thread);
    return status;
}
