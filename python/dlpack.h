/* DLPack's types and devices, in the library's terms. Debian's header is older than DLPack 1.0, so
 * what came later is declared here. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "access/types.h"

#include <dlpack/dlpack.h>

enum { HOST = -1, OTHER_DEVICE = -2 }; /* in place of a CUDA device's number */

int dlpack_device(DLDevice device);

/* 0 for a type that the library lacks. A complex number has two parts. */
lw_type dlpack_type(DLDataType type, u32 *parts);

/* The tensor in a capsule, which keeps it alive. NULL sets a Python error. */
const DLTensor *dlpack_open(PyObject *capsule, bool *is_writable);

/* The start of the exchange API, which reads an array without making any object. */
typedef struct {
    uint32_t major, minor;
    void *older_api, *allocate, *export_owned, *import_owned;
    /* The tensor points into the object. It returns 0, or sets a Python error. */
    int (*describe)(void *object, DLTensor *tensor);
    int (*current_stream)(DLDeviceType kind, int32_t device, void **stream); /* likewise */
} dlpack_exchange;

/* NULL if the class has no such API that is known here. It leaves no Python error set. */
const dlpack_exchange *dlpack_exchange_of(PyObject *kind);
