#include "dlpack.h"

#ifndef DLPACK_MAJOR_VERSION
#define DLPACK_FLAG_BITMASK_READ_ONLY 1
struct DLManagedTensorVersioned {
    struct {
        uint32_t major, minor;
    } version;
    void *manager_ctx, *deleter;
    uint64_t flags;
    DLTensor dl_tensor;
};
#endif
enum { DLPACK_BOOL = 6 };

int dlpack_device(DLDevice device) {
    const DLDeviceType kind = device.device_type;
    return kind == kDLCPU || kind == kDLCUDAHost       ? HOST
           : kind == kDLCUDA || kind == kDLCUDAManaged ? device.device_id
                                                       : OTHER_DEVICE;
}

lw_type dlpack_type(DLDataType type, u32 *parts) {
    /* By the logarithm of a part's bytes. */
    static const lw_type known[][4] = {[kDLInt] = {LW_INT8, LW_INT16, LW_INT32, LW_INT64},
                                       [kDLUInt] = {LW_UINT8, LW_UINT16, LW_UINT32, LW_UINT64},
                                       [kDLFloat] = {0, LW_FLOAT16, LW_FLOAT32, LW_FLOAT64},
                                       [kDLBfloat] = {0, LW_BFLOAT16},
                                       [kDLComplex] = {0, 0, LW_FLOAT32, LW_FLOAT64},
                                       [DLPACK_BOOL] = {LW_BOOL}};
    *parts = type.code == kDLComplex ? 2 : 1;
    for (u32 size = 0; type.code < COUNT_OF(known) && type.lanes == 1 && size < 4; size++)
        if (type.bits == (8U << size) * *parts) return known[type.code][size];
    return 0;
}

const DLTensor *dlpack_open(PyObject *capsule, bool *is_writable) {
    *is_writable = true;
    if (!PyCapsule_IsValid(capsule, "dltensor_versioned"))
        return PyCapsule_GetPointer(capsule, "dltensor");
    const struct DLManagedTensorVersioned *held =
        PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (held->version.major != 1)
        return PyErr_Format(PyExc_BufferError, "DLPack %u is not known", held->version.major), NULL;
    *is_writable = !(held->flags & DLPACK_FLAG_BITMASK_READ_ONLY);
    return &held->dl_tensor;
}

const dlpack_exchange *dlpack_exchange_of(PyObject *kind) {
    PyObject *capsule = PyObject_GetAttrString(kind, "__dlpack_c_exchange_api__");
    const dlpack_exchange *api =
        capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;
    Py_XDECREF(capsule);
    PyErr_Clear();
    return api && api->major == 1 && api->describe && api->current_stream ? api : NULL;
}
