/* Reads a DLPack capsule without consuming it, so that its owner's destructor still frees it. */
#pragma once

#include <Python.h>

/* Returns (address, type code, bits, whether it is dense in C order). */
PyObject *dlpack_layout(PyObject *module, PyObject *capsule);
