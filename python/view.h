/* One view of any framework's array. lanewise/_frameworks.py has each framework's adapter. */
#pragma once

#include "dlpack.h"

enum { MOST_RANK = 64 /* NumPy's limit */, MOST_GIVEN_AXES = MOST_RANK + 1 };

/* What a class of array's adapter says of it. */
typedef struct array_class {
    struct array_class *next;
    PyObject *type, *adapter;
    const dlpack_exchange *exchange; /* may be NULL */
    bool is_mutable, has_streams, has_lazy_views;
} array_class;

typedef struct {
    const array_class *kind;
    const char *name;          /* the argument's, for messages */
    PyObject *array, *adapter; /* borrowed */
    char *address;
    int device;
    lw_type type; /* 0 for one that the library lacks */
    u32 parts;    /* elements of that type in each of the array's: 2 for a complex number */
    bool is_writable;
    bool is_dense; /* in C order, aligned, and not lazy */
    bool is_lazy;  /* each number changes as it is read, so the memory holds other numbers */
    size_t rank;
    lw_axis axes[MOST_GIVEN_AXES]; /* and after them, one for the parts */
} native_view;

/* For a view that the library cannot use where it lies. A dense copy will do. */
extern PyObject *unusable_view_error;

/* Adds that exception, and the functions of this file, to the module. */
bool add_view_functions(PyObject *module);

/* Each call below that returns false has set a Python error. */

/* If `first` is not NULL, the array must be of its framework and on its device. */
bool view_array(const char *name, PyObject *array, const native_view *first, native_view *view);

/* The array as the library takes it, with its axes before `row_axis` counting its rows. */
bool view_as_rows(const native_view *view, size_t row_axis, lw_array *rows);

/* With several coordinates, the last axis holds them. */
bool view_as_indices(const native_view *view, size_t coordinates, lw_array *indices);

bool view_check_writable(const native_view *view);

/* `other` names what lies on that device. */
bool view_check_device(const native_view *view, const char *other, int device);

/* Sets the error to "NAME has type DTYPE", followed by the complaint. */
bool fail_for_type(PyObject *error, const native_view *view, const char *complaint);

/* A converter for PyArg_ParseTuple. */
int to_pointer(PyObject *number, void *pointer);

PyObject *shape_as_tuple(const lw_axis *axes, size_t rank);

/* As PyErr_Format, but an analyser can see that it gives NULL. */
#define RAISE(...) (PyErr_Format(__VA_ARGS__), NULL)

/* A name for PyObject_GetAttr and its kin, which is made only once. */
#define NAME(text)                                                    \
    __extension__({                                                   \
        static PyObject *interned_;                                   \
        if (!interned_) interned_ = PyUnicode_InternFromString(text); \
        interned_;                                                    \
    })

/* Releases the object at the end of the enclosing block. */
#define OWNED __attribute__((cleanup(release_owned))) PyObject *
static inline void release_owned(PyObject **object) {
    Py_XDECREF(*object);
}
