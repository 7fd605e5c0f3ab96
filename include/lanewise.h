/* lanewise: gather and scatter at random, faster than DRAM serves random requests.
 *
 * The comments in this header are the reference. The library never prints or exits: each call
 * returns a status, and lw_error_message() names the cause. Any call may be made from any thread.
 */
#ifndef LANEWISE_H
#define LANEWISE_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LW_API __attribute__((visibility("default")))

/* ---- Errors ---- */

typedef enum lw_status {
    LW_OK = 0,
    LW_ERROR_INPUT,     /* an argument is wrong; nothing was queued */
    LW_ERROR_INDEX,     /* an index was out of range; from lw_synchronize */
    LW_ERROR_NO_DEVICE, /* there is no usable device */
    LW_ERROR_MEMORY,    /* too little host or device memory */
    LW_ERROR_DEVICE,    /* the driver or the kernel compiler failed */
    LW_ERROR_SYSTEM     /* the operating system failed */
} lw_status;

/* Why this thread's last failed call failed. Valid until the thread's next call. */
LW_API const char *lw_error_message(void);

/* The library's version, as "major.minor.patch". */
LW_API const char *lw_version(void);

/* ---- Devices ---- */

typedef struct lw_device lw_device;

/* Opens "cuda:N", "opencl:N", "cpu", or the first device whose name contains `name`. NULL opens
 * the best GPU, or else the CPU. A CUDA device uses its primary context, as the CUDA runtime,
 * PyTorch and CuPy do, so their pointers and streams work as they are. */
LW_API lw_status lw_open(const char *name, lw_device **device);

/* Opens the device of a cl_command_queue, in that queue's context. The queue must run in order.
 * It is retained, and becomes the default stream. */
LW_API lw_status lw_open_opencl(void *queue, lw_device **device);

/* Frees all that the library holds on the device. Synchronize your streams first. Takes NULL. */
LW_API void lw_close(lw_device *device);

/* The device's product name. Valid until lw_close. */
LW_API const char *lw_device_name(const lw_device *device);

/* ---- Memory, for callers who have no CUDA or OpenCL code of their own ---- */

/* `memory` receives a CUDA device pointer or a cl_mem. */
LW_API lw_status lw_allocate(lw_device *device, size_t bytes, void **memory);
LW_API void lw_free(lw_device *device, void *memory);

/* Makes a cl_mem over `bytes` of the host's memory, for an OpenCL device; a CPU works on them in
 * place. `host` should be aligned to 128 bytes. lw_read to the same place shows what calls wrote.
 * Release it with lw_free. */
LW_API lw_status lw_wrap_host(lw_device *device, void *host, size_t bytes, void **memory);

/* Copy on the default stream and wait. `offset` is in bytes from the start of `memory`. */
LW_API lw_status lw_write(lw_device *device, void *memory, size_t offset, const void *from,
                          size_t bytes);
LW_API lw_status lw_read(lw_device *device, void *memory, size_t offset, void *to, size_t bytes);

/* ---- Gather and scatter ---- */

typedef enum lw_type {
    LW_INT8 = 1,
    LW_UINT8,
    LW_INT16,
    LW_UINT16,
    LW_INT32,
    LW_UINT32,
    LW_INT64,
    LW_UINT64,
    LW_FLOAT16,
    LW_BFLOAT16,
    LW_FLOAT32,
    LW_FLOAT64
} lw_type;

/* A dense array on the device. The caller owns it, and keeps it until the stream has run the call.
 * It must be aligned to its type, and needs no more than that. */
typedef struct lw_array {
    void *memory;  /* a CUDA device pointer or a cl_mem */
    size_t length; /* in rows */
    lw_type type;
    size_t width;  /* elements in a row; 0 means 1 */
    size_t offset; /* in bytes, from `memory` to the first element */
} lw_array;

typedef enum lw_op {
    LW_SET, /* any type. Of duplicates, one element or row arrives, whole */
    LW_ADD, /* 32- and 64-bit integers, which wrap, and floats, which keep subnormals */
    LW_MIN, /* as LW_ADD. NaN propagates, and -0.0 is below 0.0 */
    LW_MAX,
    LW_AND, /* 32- and 64-bit integers */
    LW_OR,
    LW_XOR
} lw_op;

/* The results do not depend on the strategy. Force one only to measure it. One that cannot serve
 * the call is LW_ERROR_INPUT, with the reason. */
typedef enum lw_strategy {
    LW_AUTOMATIC = 0,  /* chosen from the device, the sizes and a look at the indices */
    LW_DIRECT,         /* one memory request for each index */
    LW_BINNED,         /* whichever of the next two suits the sizes */
    LW_SHARED_WINDOWS, /* indices ordered by table window; each window held in shared memory */
    LW_CACHE_WINDOWS,  /* the same, with larger windows left to the cache */
    LW_PRIVATE_COPIES  /* scatter into a small table: a copy of it in each block */
} lw_strategy;

/* All zero, or a NULL pointer, gives the defaults. */
typedef struct lw_options {
    void *stream; /* a CUstream, a cudaStream_t or an in-order cl_command_queue */
    /* LW_SET keeps the last duplicate, and float sums have the same bits on every run. */
    bool deterministic;
    /* Device memory for the call's own use, 16-byte aligned. If NULL, the library takes it from a
     * pool of its own. */
    void *workspace;
    /* The size of `workspace`, or a limit on what the library takes (0: no limit). With less than
     * lw_workspace_bytes asks for, the call works in pieces or goes direct. */
    size_t workspace_bytes;
    lw_strategy strategy;
} lw_options;

/* These calls queue work on the stream and return; a CUDA graph can capture them. Indices are
 * LW_INT32, LW_UINT32 or LW_INT64, and a negative one counts from the end of the table. An index
 * out of range is reported by lw_synchronize: a scatter has then changed nothing, and a gather's
 * `out` holds unspecified values. An output that overlaps an input is LW_ERROR_INPUT. */

/* out[i] = table[indices[i]] */
LW_API lw_status lw_gather(lw_device *device, lw_array out, lw_array table, lw_array indices,
                           const lw_options *options);

/* table[indices[i]] = op(table[indices[i]], values[i]). A `values` of length 1 serves all. */
LW_API lw_status lw_scatter(lw_device *device, lw_op op, lw_array table, lw_array indices,
                            lw_array values, const lw_options *options);

/* counts[k] = how many indices equal k or, with `weights`, the sum of their weights. Counts are 32-
 * or 64-bit integers, or of the weights' type. A negative index is out of range. */
LW_API lw_status lw_bincount(lw_device *device, lw_array counts, lw_array indices,
                             const lw_array *weights, const lw_options *options);

/* Waits for the stream. Returns LW_ERROR_INDEX, once, if a call on it (or in a CUDA graph) met an
 * index out of range; the message gives the first such index and its position. */
LW_API lw_status lw_synchronize(lw_device *device, void *stream);

typedef enum lw_call { LW_CALL_GATHER, LW_CALL_SCATTER, LW_CALL_BINCOUNT } lw_call;

/* The workspace with which a call runs at full speed. Only the arrays' shapes, types and alignment
 * are read. `data` is `out`, `values` or the weights (all zero for none). Only a scatter reads
 * `op`. */
LW_API lw_status lw_workspace_bytes(lw_device *device, lw_call call, lw_op op, lw_array table,
                                    lw_array indices, lw_array data, const lw_options *options,
                                    size_t *bytes);

/* The pool keeps workspace between calls, since mapping it anew costs more than a call. This gives
 * back what no queued call is using. */
LW_API lw_status lw_trim(lw_device *device);

/* ---- Plans, for indices that are used again and again ---- */

typedef struct lw_plan lw_plan;

/* Copies and checks the indices, and waits for the stream: one out of range is LW_ERROR_INDEX. The
 * first gather and the first scatter of each element size then order them by table window, once,
 * and wait too; later calls only queue work. A plan holds the copy, and about 4 bytes an index for
 * each such order. Of `options`, only the stream is read. */
LW_API lw_status lw_plan_create(lw_device *device, lw_array indices, size_t table_length,
                                const lw_options *options, lw_plan **plan);

/* As lw_gather and lw_scatter. The table has the plan's length. */
LW_API lw_status lw_plan_gather(lw_plan *plan, lw_array out, lw_array table,
                                const lw_options *options);
LW_API lw_status lw_plan_scatter(lw_plan *plan, lw_op op, lw_array table, lw_array values,
                                 const lw_options *options);

/* Call it once the streams have run the plan's calls, and before lw_close. Takes NULL. */
LW_API void lw_plan_destroy(lw_plan *plan);

#ifdef __cplusplus
}
#endif
#endif
