#include "view.h"

#include "access/arrays.h"

PyObject *unusable_view_error;

/* ---- Reading an adapter's export ---- */

int to_pointer(PyObject *number, void *pointer) {
    *(void **)pointer = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

static bool read_tensor(const DLTensor *tensor, native_view *view) {
    if (!tensor) return false;
    view->address = (char *)tensor->data + tensor->byte_offset;
    view->device = dlpack_device(tensor->device);
    view->rank = (size_t)tensor->ndim;
    view->type = dlpack_type(tensor->dtype, &view->parts);
    int64_t dense = 1;
    for (size_t axis = min_u64(view->rank, MOST_RANK); axis-- > 0; dense *= tensor->shape[axis])
        view->axes[axis] =
            (lw_axis){(size_t)tensor->shape[axis],
                      (tensor->strides ? tensor->strides[axis] : dense) * (tensor->dtype.bits / 8)};
    return true;
}

/* NumPy's and CuPy's attributes, which also describe the arrays that DLPack refuses. */
static bool read_attributes(PyObject *tuple, native_view *view) {
    PyObject *shape, *strides;
    int is_writable;
    if (!PyArg_ParseTuple(tuple, "O&i(iI)O!O!p", to_pointer, &view->address, &view->device,
                          &view->type, &view->parts, &PyTuple_Type, &shape, &PyTuple_Type, &strides,
                          &is_writable))
        return false;
    view->is_writable = is_writable;
    view->rank = (size_t)PyTuple_Size(shape);
    for (Py_ssize_t axis = 0; axis < (Py_ssize_t)min_u64(view->rank, MOST_RANK); axis++)
        view->axes[axis] = (lw_axis){PyLong_AsSize_t(PyTuple_GetItem(shape, axis)),
                                     PyLong_AsSsize_t(PyTuple_GetItem(strides, axis))};
    return !PyErr_Occurred();
}

static void finish_view(native_view *view) {
    const u32 bytes = view->type ? type_about(view->type)->bytes : 1;
    view->axes[view->rank] = (lw_axis){view->parts, bytes};
    view->is_dense = (uintptr_t)view->address % bytes == 0;
    size_t dense = bytes;
    for (size_t axis = view->rank + 1; axis-- > 0; dense *= view->axes[axis].length)
        view->is_dense &=
            view->axes[axis].length == 1 || view->axes[axis].stride == (ptrdiff_t)dense;
    view->is_dense = (view->is_dense || dense == 0) && !view->is_lazy;
}

/* ---- Classes of array. Each is looked at once, and kept for as long as the process lasts. ---- */

static bool has_flag(PyObject *adapter, const char *name) {
    OWNED flag = adapter == Py_None ? NULL : PyObject_GetAttrString(adapter, name);
    return flag == Py_True;
}

static const array_class *class_of(PyObject *array) {
    static array_class *known;
    PyObject *type = (PyObject *)Py_TYPE(array);
    for (const array_class *found = known; found; found = found->next)
        if (found->type == type) return found;
    OWNED frameworks = PyImport_ImportModule("lanewise._frameworks");
    OWNED adapter =
        frameworks ? PyObject_CallMethod(frameworks, "framework_of", "(O)", type) : NULL;
    array_class *made = adapter ? PyMem_Malloc(sizeof *made) : NULL;
    if (!made) return adapter ? (void *)PyErr_NoMemory() : NULL;
    *made = (array_class){.type = Py_NewRef(type),
                          .adapter = Py_NewRef(adapter),
                          .is_mutable = has_flag(adapter, "is_mutable"),
                          .has_streams = has_flag(adapter, "has_streams"),
                          .has_lazy_views = has_flag(adapter, "has_lazy_views")};
    /* That API orders no streams, so it serves only where the call runs on the framework's. */
    if (made->has_streams) made->exchange = dlpack_exchange_of(type);
    made->next = known;
    return known = made;
}

/* ---- Views ---- */

static bool read_array(native_view *view) {
    DLTensor tensor;
    view->is_writable = true, view->device = OTHER_DEVICE;
    if (view->kind->exchange) {
        if (view->kind->exchange->describe(view->array, &tensor) == 0)
            return read_tensor(&tensor, view);
        PyErr_Clear(); /* the adapter words it better */
    }
    OWNED export = PyObject_CallMethodObjArgs(view->adapter, NAME("export"), view->array, NULL);
    if (!export || export == Py_None) return export;
    return PyTuple_Check(export) ? read_attributes(export, view)
                                 : read_tensor(dlpack_open(export, &view->is_writable), view);
}

static bool read_laziness(native_view *view) {
    view->is_lazy = false;
    /* Only a complex number, which has two parts, can be conjugated. */
    for (u32 part = 0; view->kind->has_lazy_views && part < view->parts; part++) {
        OWNED answer =
            PyObject_CallMethodObjArgs(view->array, part ? NAME("is_conj") : NAME("is_neg"), NULL);
        if (!answer) return false;
        view->is_lazy |= answer == Py_True;
    }
    return true;
}

static bool fail_for_class(const char *name, PyObject *array) {
    OWNED kind = PyObject_GetAttrString((PyObject *)Py_TYPE(array), "__name__");
    return kind && RAISE(PyExc_TypeError, "%s must be an array with DLPack, not a %S", name, kind);
}

bool view_check_device(const native_view *view, const char *other, int device) {
    char places[2][32];
    if (view->device == device) return true;
    for (int i = 0; i < 2; i++) {
        const int named = i ? device : view->device;
        snprintf(places[i], sizeof places[i], named == HOST ? "the CPU" : "cuda:%d", named);
    }
    return RAISE(PyExc_ValueError, "%s is on %s, but %s is on %s", view->name, places[0], other,
                 places[1]);
}

static bool check_together(const native_view *view, const native_view *first) {
    if (!view_check_device(view, first->name, first->device)) return false;
    if (view->adapter == first->adapter) return true;
    OWNED own = PyObject_GetAttrString((PyObject *)Py_TYPE(view->array), "__module__");
    OWNED other =
        own ? PyObject_GetAttrString((PyObject *)Py_TYPE(first->array), "__module__") : NULL;
    return other &&
           RAISE(PyExc_TypeError, "%s is from %S, but %s is %S's: convert it with from_dlpack",
                 view->name, own, first->name, other);
}

bool view_array(const char *name, PyObject *array, const native_view *first, native_view *view) {
    view->name = name, view->array = array;
    if (!(view->kind = class_of(array))) return false;
    view->adapter = view->kind->adapter;
    if (view->adapter == Py_None) return fail_for_class(name, array);
    if (!read_array(view)) return false;
    if (view->device == OTHER_DEVICE)
        return RAISE(PyExc_ValueError,
                     "%s must be on the CPU or an NVIDIA GPU: the Python package serves no "
                     "AMD GPU or other device",
                     name);
    if (view->rank > MOST_RANK) return RAISE(PyExc_ValueError, "%s has too many axes", name);
    if (!read_laziness(view)) return false;
    finish_view(view);
    return !first || check_together(view, first);
}

/* ---- A view as the library's array ---- */

/* The product of the lengths of the axes from `first` to before `end`. */
static size_t view_elements(const native_view *view, size_t first, size_t end) {
    size_t elements = 1;
    for (size_t axis = first; axis < end; axis++)
        elements *= view->axes[axis].length;
    return elements;
}

bool fail_for_type(PyObject *error, const native_view *view, const char *complaint) {
    OWNED dtype = PyObject_GetAttrString(view->array, "dtype");
    return dtype && RAISE(error, "%s has type %S%s", view->name, dtype, complaint);
}

bool view_as_rows(const native_view *view, size_t row_axis, lw_array *rows) {
    if (!view->type)
        return fail_for_type(PyExc_TypeError, view, ", which lanewise does not support");
    if (view->is_lazy)
        return RAISE(unusable_view_error, "%s is a view whose memory holds other numbers",
                     view->name);
    *rows = (lw_array){.memory = view->address,
                       .length = view_elements(view, 0, row_axis),
                       .type = view->type,
                       .width = view_elements(view, row_axis, view->rank + 1),
                       .axes = view->axes,
                       .axis_count = view->rank + 1};
    return true;
}

bool view_as_indices(const native_view *view, size_t coordinates, lw_array *indices) {
    /* An empty list has no type of its own, and frameworks make floats of it. */
    if (view_elements(view, 0, view->rank) == 0) {
        *indices = (lw_array){.type = LW_UINT8, .width = coordinates};
        return true;
    }
    if (!view_as_rows(view, view->rank - (coordinates > 1), indices)) return false;
    return (!type_is_float(type_about(view->type)) && view->type != LW_BOOL) ||
           fail_for_type(PyExc_TypeError, view, ": it must hold integers");
}

bool view_check_writable(const native_view *view) {
    if (!view->kind->is_mutable)
        return RAISE(PyExc_TypeError,
                     "%s is immutable, as JAX arrays are: use .at[idx] for updates", view->name);
    return view->is_writable || RAISE(PyExc_ValueError, "%s is read-only", view->name);
}

PyObject *shape_as_tuple(const lw_axis *axes, size_t rank) {
    PyObject *shape = PyTuple_New((Py_ssize_t)rank);
    for (size_t axis = 0; shape && axis < rank; axis++) {
        PyObject *length = PyLong_FromSize_t(axes[axis].length);
        if (!length || PyTuple_SetItem(shape, (Py_ssize_t)axis, length) < 0) Py_CLEAR(shape);
    }
    return shape;
}

/* ---- For the calls that are put together in Python. _core.pyi describes them. ---- */

static PyObject *describe(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *name, *first_name = NULL;
    PyObject *array, *first_array = NULL;
    native_view view, first;
    if (!PyArg_ParseTuple(arguments, "sO|sO", &name, &array, &first_name, &first_array) ||
        (first_array && !view_array(first_name, first_array, NULL, &first)) ||
        !view_array(name, array, first_array ? &first : NULL, &view))
        return NULL;
    const char *type = !view.type                ? "other"
                       : view.parts == 1         ? type_about(view.type)->name
                       : view.type == LW_FLOAT32 ? "complex64"
                                                 : "complex128";
    return Py_BuildValue("isN", view.device, type, PyBool_FromLong(view.is_dense));
}

static PyObject *check_integers(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *name;
    PyObject *array;
    native_view view;
    lw_array rows;
    if (!PyArg_ParseTuple(arguments, "sO", &name, &array) || !view_array(name, array, NULL, &view))
        return NULL;
    view.is_lazy = false; /* only the type matters */
    return view_as_indices(&view, 1, &rows) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *check_writable(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *name;
    PyObject *array;
    native_view view;
    if (!PyArg_ParseTuple(arguments, "sO", &name, &array) ||
        !view_array(name, array, NULL, &view) || !view_check_writable(&view))
        return NULL;
    if (view.type && axes_overlap(view.axes, view.rank + 1, type_about(view.type)->bytes))
        return RAISE(PyExc_ValueError, "%s is a view whose elements share memory: write to a copy",
                     name);
    Py_RETURN_NONE;
}

bool add_view_functions(PyObject *module) {
    static PyMethodDef functions[] = {{"describe", describe, METH_VARARGS},
                                      {"check_integers", check_integers, METH_VARARGS},
                                      {"check_writable", check_writable, METH_VARARGS},
                                      {NULL}};
    unusable_view_error = PyErr_NewException("lanewise._core.UnusableView", PyExc_ValueError, NULL);
    return unusable_view_error &&
           PyModule_AddObjectRef(module, "UnusableView", unusable_view_error) == 0 &&
           PyModule_AddFunctions(module, functions) == 0;
}
