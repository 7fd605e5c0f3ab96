#include "dlpack.h"

#include <stdbool.h>
#include <stdint.h>

/* DLTensor, which starts a "dltensor" capsule. */
typedef struct {
    char *data;
    int32_t device_type, device_number, axes;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} dlpack_tensor;

PyObject *dlpack_layout(PyObject *module, PyObject *capsule) {
    (void)module;
    const dlpack_tensor *tensor = PyCapsule_GetPointer(capsule, "dltensor");
    if (!tensor) return NULL;
    bool dense = true;
    int64_t stride = 1;
    for (int axis = tensor->axes; tensor->strides && axis-- > 0; stride *= tensor->shape[axis])
        dense &= tensor->shape[axis] == 1 || tensor->strides[axis] == stride;
    return Py_BuildValue("KiiN", (unsigned long long)(uintptr_t)tensor->data + tensor->byte_offset,
                         tensor->code, tensor->bits * tensor->lanes,
                         PyBool_FromLong(dense || stride == 0));
}
