/* One interface to CUDA and OpenCL devices.
 *
 * Memory is a CUDA device pointer or a cl_mem. A stream is a CUstream or a cl_command_queue; NULL
 * is the device's default one. */
#pragma once

#include "base/error.h"
#include "device/info.h"

/* ---- Finding devices ---- */

enum { MAX_DEVICES = 64 };

typedef struct {
    device_info devices[MAX_DEVICES];
    size_t count;
    char absent[2][256]; /* for CUDA and OpenCL: why it offers no device; else empty */
} device_list;

void device_enumerate(device_list *list);

/* Fails, saying what to install, if the list has no device that can be used. */
lw_status device_require_any(const device_list *list);

/* The one that lw_open tries first if it is given no name; NULL if the list is empty. */
const device_info *device_default(device_list *list);

const device_info *device_about(const lw_device *device);

/* Advice for the user about how the device was chosen; empty if there is none. */
const char *device_advice(const lw_device *device);

/* ---- Memory ---- */

/* What can still be allocated; the driver's total where it does not tell. */
u64 device_free_bytes(lw_device *device);

/* Both wait for the stream. */
lw_status device_write(lw_device *device, void *stream, void *memory, u64 offset, const void *from,
                       u64 bytes);
lw_status device_read(lw_device *device, void *stream, void *memory, u64 offset, void *to,
                      u64 bytes);

/* Does not wait: `to` must last until the stream has finished. */
lw_status device_queue_read(lw_device *device, void *stream, void *memory, u64 offset, void *to,
                            u64 bytes);

/* Queues a copy to the start of `to`. */
lw_status device_copy(lw_device *device, void *stream, void *to, void *from, u64 from_offset,
                      u64 bytes);

/* Memory that lives from one place in a stream to a later one. */
lw_status device_borrow(lw_device *device, void *stream, u64 bytes, void **memory);
void device_give_back(lw_device *device, void *stream, void *memory);

/* Where memory lies, to tell overlap and alignment. */
typedef struct {
    void *allocation; /* addresses compare only within one */
    u64 address;
    u64 bytes; /* from the address to the end; UINT64_MAX if the driver does not tell */
} memory_place;

lw_status device_locate(lw_device *device, void *memory, memory_place *place);

/* Page-locked host memory, which the device copies at the link's full speed. */
typedef struct {
    void *host, *handle;
} pinned_memory;

lw_status device_pin(lw_device *device, u64 bytes, pinned_memory *pinned);
void device_unpin(lw_device *device, pinned_memory *pinned);

/* ---- Textures ---- */

typedef enum { TEXTURE_LINEAR, TEXTURE_ARRAY, TEXTURE_PITCHED } texture_kind;

/* Texels are unsigned integers. An array copies `memory`; the other kinds read it in place. */
typedef struct {
    texture_kind kind;
    void *memory;
    u64 width, height; /* in texels */
    u64 pitch_bytes;
    u32 channels, channel_bytes;
    u64 depth; /* of an array with three dimensions; else 0 */
} texture_shape;

typedef struct {
    u64 handle; /* the kernel's argument */
    void *storage;
} device_texture;

lw_status device_texture_create(lw_device *device, const texture_shape *shape,
                                device_texture *texture);
/* Queues the copy into an array once more. */
lw_status device_texture_refill(lw_device *device, const texture_shape *shape,
                                const device_texture *texture);
void device_texture_destroy(lw_device *device, device_texture *texture);

/* ---- Kernels ---- */

enum { MOST_MACROS = 56, MOST_FILES = 32 };

/* The defines and macros, the prelude, the embedded files, then the text. Any may be NULL. Both
 * lists end with NULL. Their strings are static: a program is found again by their addresses. */
typedef struct {
    const char *defines;
    const char *const *macro_names;
    const u32 *macro_values;
    const char *const *files;
    const char *text;
} program_source;

/* The whole text that the device's compiler gets. The caller frees it. */
lw_status device_program_text(const lw_device *device, const program_source *source, char **text);

typedef struct device_program device_program;
typedef struct device_kernel device_kernel;

/* Builds on first use, through the disk cache. The device keeps programs and kernels. */
lw_status device_program_get(lw_device *device, const program_source *source,
                             device_program **program);
lw_status device_kernel_get(device_program *program, const char *name, device_kernel **kernel);

/* Whether the program has given known answers on this device and driver. The disk cache keeps the
 * verdict beside the program. */
typedef enum { VERDICT_NONE, VERDICT_RIGHT, VERDICT_WRONG } program_verdict;

program_verdict device_program_verdict(const device_program *program);
void device_program_set_verdict(device_program *program, program_verdict verdict);

typedef struct {
    u32 max_threads;
    i32 registers;          /* or UNREPORTED */
    u32 fixed_shared_bytes; /* what the kernel and the driver take before a launch asks for any */
} kernel_limits;

kernel_limits device_kernel_limits(const device_kernel *kernel);

/* The share of L1 to use as shared memory, or -1 for the driver's choice. Needs can.carveout. */
lw_status device_kernel_set_carveout(device_kernel *kernel, int percent);

/* Queues a copy into the program's CONSTANT_TABLE `name`. Pass `memory` to its kernels too. */
lw_status device_program_set_constant(device_program *program, const char *name, void *memory,
                                      u64 bytes);

typedef struct {
    const void *value;
    size_t size;
} kernel_argument;

#define ARG(variable) ((kernel_argument){&(variable), sizeof(__typeof__(variable))})

enum { MAX_KERNEL_ARGUMENTS = 48 };

typedef struct {
    void *stream;
    u64 blocks[3];     /* 0 means 1 */
    u32 threads[3];    /* likewise */
    u32 scratch_bytes; /* for a kernel with SCRATCH_PARAMETER */
    bool starts_early; /* only for a kernel whose every thread calls await_last_kernel */
} launch_shape;

lw_status device_launch(device_kernel *kernel, const launch_shape *shape,
                        const kernel_argument *arguments, size_t count);

#define LAUNCH(kernel, shape, ...)                                       \
    device_launch(kernel, shape, (const kernel_argument[]){__VA_ARGS__}, \
                  COUNT_OF(((const kernel_argument[]){__VA_ARGS__})))

/* ---- Streams and time ---- */

lw_status device_wait(lw_device *device, void *stream);

/* Waits for every stream of a CUDA context. OpenCL has no such call, so there it waits for the
 * default queue alone. */
lw_status device_wait_for_all(lw_device *device);

/* A stream for set-up work, which neither waits for the caller's streams nor disturbs a capture. */
void *device_side_stream(const lw_device *device);

typedef struct {
    bool captures; /* a CUDA graph is recording it, and it has no id */
    u64 id;        /* the same for all handles of one stream, such as NULL and the default queue */
} stream_info;

/* Fails for a stream that does not run its work in order. */
lw_status device_describe_stream(lw_device *device, void *stream, stream_info *about);

/* Keeps any later stream from getting this one's id, until it is dropped. Returns a handle of the
 * stream that is valid until then, or NULL where ids are never used twice. */
void *device_hold_stream(lw_device *device, void *stream);
void device_drop_stream(lw_device *device, void *held);

/* For memory that queued work still reads: record an event after that work, and finish the event
 * before freeing the memory. `event` starts as NULL, and may be recorded again. It stays NULL where
 * the driver itself delays the freeing. */
lw_status device_record_event(lw_device *device, void *stream, void **event);
void device_finish_event(lw_device *device, void *event);

/* The device's time for what is queued on the default stream between the two. One thread only. */
lw_status device_timer_start(lw_device *device);
lw_status device_timer_stop(lw_device *device, double *seconds);

/* Sets what L2 fetches on a miss, for this process, unless `bytes` is 0. Needs can.fetch_size. */
lw_status device_fetch_size(lw_device *device, u32 bytes, u32 *previous);

/* ---- A place for the layer above ---- */

typedef struct {
    void *state;
    void (*destroy)(lw_device *device, void *state); /* called by lw_close */
} device_attachment;

/* Returns the attached state, calling `create` once, under a lock, if there is none. */
lw_status device_attached(lw_device *device, lw_status (*create)(lw_device *, device_attachment *),
                          void **state);
