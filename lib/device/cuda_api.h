/* The part of the CUDA driver's ABI that lanewise calls, so that the build needs no toolkit.
 * tests/test_cuda_abi.c holds it against cuda.h. */
#pragma once

#include "base/numbers.h"

typedef int cu_result;
typedef void *cu_handle; /* a context, stream, event, module, function, array, pool or pointer */

/* Each constant once: its name in cuda.h, less "CU_", and its value. */
#define CUDA_CONSTANTS(X)                                        \
    X(DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)                 \
    X(DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                        \
    X(DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 6)                        \
    X(DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8)           \
    X(DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 9)                 \
    X(DEVICE_ATTRIBUTE_WARP_SIZE, 10)                            \
    X(DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 12)              \
    X(DEVICE_ATTRIBUTE_CLOCK_RATE, 13)                           \
    X(DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 14)                    \
    X(DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                 \
    X(DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, 17)                  \
    X(DEVICE_ATTRIBUTE_INTEGRATED, 18)                           \
    X(DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH, 22)              \
    X(DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT, 23)             \
    X(DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH, 26)              \
    X(DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 36)                    \
    X(DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 37)              \
    X(DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                        \
    X(DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39)       \
    X(DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 41)                   \
    X(DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, 51)              \
    X(DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH, 69)       \
    X(DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH, 70)       \
    X(DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT, 71)      \
    X(DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)             \
    X(DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)             \
    X(DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81) \
    X(DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 82)     \
    X(DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)    \
    X(DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115)              \
    X(FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                   \
    X(FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                       \
    X(FUNC_ATTRIBUTE_NUM_REGS, 4)                                \
    X(FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)           \
    X(FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 9)        \
    X(LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6)     \
    X(LIMIT_MAX_L2_FETCH_GRANULARITY, 5)                         \
    X(MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)                         \
    X(MEM_ALLOCATION_TYPE_PINNED, 1)                             \
    X(MEM_LOCATION_TYPE_DEVICE, 1)                               \
    X(MEMORYTYPE_DEVICE, 2)                                      \
    X(MEMORYTYPE_ARRAY, 3)                                       \
    X(EVENT_DISABLE_TIMING, 2)                                   \
    X(STREAM_NON_BLOCKING, 1)                                    \
    X(STREAM_CAPTURE_MODE_RELAXED, 2)                            \
    X(STREAM_CAPTURE_STATUS_NONE, 0)                             \
    X(AD_FORMAT_UNSIGNED_INT8, 1)                                \
    X(AD_FORMAT_UNSIGNED_INT16, 2)                               \
    X(AD_FORMAT_UNSIGNED_INT32, 3)                               \
    X(RESOURCE_TYPE_ARRAY, 0)                                    \
    X(RESOURCE_TYPE_LINEAR, 2)                                   \
    X(RESOURCE_TYPE_PITCH2D, 3)                                  \
    X(TR_ADDRESS_MODE_CLAMP, 1)                                  \
    X(TRSF_READ_AS_INTEGER, 1)

enum {
#define DECLARE_CONSTANT(name, value) NV_##name = (value),
    CUDA_CONSTANTS(DECLARE_CONSTANT)
#undef DECLARE_CONSTANT
};

enum { NV_ERROR_OUT_OF_MEMORY = 2, NV_STREAM_LEGACY = 1, NV_STREAM_PER_THREAD = 2 };

typedef struct {
    int allocation_type, handle_types, location_type, location_id;
    u64 reserved[9];
} cu_pool_properties;

typedef struct {
    size_t width, height, depth;
    int format;
    unsigned channels, flags;
} cu_array_shape;

typedef struct {
    size_t x_bytes, y, z, level;
    int memory_type;
    const void *host;
    cu_handle memory, array, reserved;
    size_t pitch, height;
} cu_copy_side;

typedef struct {
    cu_copy_side from, to;
    size_t width_bytes, height, depth;
} cu_copy_3d;

/* The three kinds of resource begin alike, so one layout serves them. */
typedef struct {
    int type;
    cu_handle memory_or_array;
    int format;
    unsigned channels;
    size_t bytes_or_width, height, pitch_bytes;
    u64 reserved[12];
} cu_resource;

typedef struct {
    int address_mode[3], filter_mode;
    unsigned flags;
    int reserved[21];
} cu_sampling;

typedef struct {
    int id, padding;
    u32 value[16];
} cu_launch_attribute;

typedef struct {
    u32 grid[3], block[3], shared_bytes;
    cu_handle stream;
    cu_launch_attribute *attributes;
    u32 attribute_count;
} cu_launch_config;

/* Each function once: its name, the suffix that fixes its signature, and its parameters. */
#define CUDA_FUNCTIONS(X)                                                                          \
    X(Init, "", (unsigned))                                                                        \
    X(DriverGetVersion, "", (int *))                                                               \
    X(GetErrorString, "", (cu_result, const char **))                                              \
    X(DeviceGetCount, "", (int *))                                                                 \
    X(DeviceGet, "", (int *, int))                                                                 \
    X(DeviceGetName, "", (char *, int, int))                                                       \
    X(DeviceGetPCIBusId, "", (char *, int, int))                                                   \
    X(DeviceGetAttribute, "", (int *, int, int))                                                   \
    X(DeviceTotalMem, "_v2", (size_t *, int))                                                      \
    X(DevicePrimaryCtxRetain, "", (cu_handle *, int))                                              \
    X(DevicePrimaryCtxRelease, "_v2", (int))                                                       \
    X(CtxGetCurrent, "", (cu_handle *))                                                            \
    X(CtxPushCurrent, "_v2", (cu_handle))                                                          \
    X(CtxPopCurrent, "_v2", (cu_handle *))                                                         \
    X(CtxSynchronize, "", (void))                                                                  \
    X(CtxGetLimit, "", (size_t *, int))                                                            \
    X(CtxSetLimit, "", (int, size_t))                                                              \
    X(ThreadExchangeStreamCaptureMode, "", (int *))                                                \
    X(MemGetInfo, "_v2", (size_t *, size_t *))                                                     \
    X(MemAlloc, "_v2", (cu_handle *, size_t))                                                      \
    X(MemFree, "_v2", (cu_handle))                                                                 \
    X(MemAllocHost, "_v2", (void **, size_t))                                                      \
    X(MemFreeHost, "", (void *))                                                                   \
    X(MemPoolCreate, "", (cu_handle *, const cu_pool_properties *))                                \
    X(MemPoolDestroy, "", (cu_handle))                                                             \
    X(MemPoolSetAttribute, "", (cu_handle, int, void *))                                           \
    X(MemPoolTrimTo, "", (cu_handle, size_t))                                                      \
    X(MemAllocFromPoolAsync, "", (cu_handle *, size_t, cu_handle, cu_handle))                      \
    X(MemFreeAsync, "", (cu_handle, cu_handle))                                                    \
    X(MemcpyHtoDAsync, "_v2", (cu_handle, const void *, size_t, cu_handle))                        \
    X(MemcpyDtoHAsync, "_v2", (void *, cu_handle, size_t, cu_handle))                              \
    X(MemcpyDtoDAsync, "_v2", (cu_handle, cu_handle, size_t, cu_handle))                           \
    X(Memcpy3DAsync, "_v2", (const cu_copy_3d *, cu_handle))                                       \
    X(Array3DCreate, "_v2", (cu_handle *, const cu_array_shape *))                                 \
    X(ArrayDestroy, "", (cu_handle))                                                               \
    X(TexObjectCreate, "", (u64 *, const cu_resource *, const cu_sampling *, const void *))        \
    X(TexObjectDestroy, "", (u64))                                                                 \
    X(ModuleLoadData, "", (cu_handle *, const void *))                                             \
    X(ModuleUnload, "", (cu_handle))                                                               \
    X(ModuleGetFunction, "", (cu_handle *, cu_handle, const char *))                               \
    X(ModuleGetGlobal, "_v2", (cu_handle *, size_t *, cu_handle, const char *))                    \
    X(FuncGetAttribute, "", (int *, int, cu_handle))                                               \
    X(FuncSetAttribute, "", (cu_handle, int, int))                                                 \
    X(LaunchKernel, "",                                                                            \
      (cu_handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, cu_handle, \
       void **, void **))                                                                          \
    X(StreamCreate, "", (cu_handle *, unsigned))                                                   \
    X(StreamDestroy, "_v2", (cu_handle))                                                           \
    X(StreamSynchronize, "", (cu_handle))                                                          \
    X(StreamIsCapturing, "", (cu_handle, int *))                                                   \
    X(EventCreate, "", (cu_handle *, unsigned))                                                    \
    X(EventDestroy, "_v2", (cu_handle))                                                            \
    X(EventRecord, "", (cu_handle, cu_handle))                                                     \
    X(EventSynchronize, "", (cu_handle))                                                           \
    X(EventElapsedTime, "", (float *, cu_handle, cu_handle))

typedef struct {
#define DECLARE_FUNCTION(name, suffix, parameters) cu_result(*name) parameters;
    CUDA_FUNCTIONS(DECLARE_FUNCTION)
#undef DECLARE_FUNCTION
    cu_result (*StreamGetId)(cu_handle, u64 *); /* NULL before CUDA 12 */
    /* NULL before CUDA 11.8 */
    cu_result (*LaunchKernelEx)(const cu_launch_config *, cu_handle, void **, void **);
} cuda_functions;
