/* The table that each back end fills. Private to lib/device. */
#pragma once

#include "device/device.h"

#include <pthread.h>

typedef struct {
    void *bytes; /* from malloc */
    size_t length;
} kernel_binary;

/* Unless a comment says more, an entry does what device.h says of the function of that name. */
typedef struct {
    const char *prelude;

    /* Appends this back end's devices, or fails with the reason that it has none. */
    lw_status (*enumerate)(device_list *list);
    /* Fills `native` and `side_stream`. After a failure, `close` still runs. */
    lw_status (*open)(lw_device *device, int ordinal);
    void (*close)(lw_device *device);

    u64 (*free_bytes)(lw_device *device);
    lw_status (*allocate)(lw_device *device, u64 bytes, void **memory);
    lw_status (*wrap_host)(lw_device *device, void *host, u64 bytes, void **memory); /* or NULL */
    void (*release)(lw_device *device, void *memory);
    lw_status (*borrow)(lw_device *device, void *stream, u64 bytes, void **memory);
    void (*give_back)(lw_device *device, void *stream, void *memory);
    lw_status (*trim)(lw_device *device);
    lw_status (*write)(lw_device *device, void *stream, void *memory, u64 offset, const void *from,
                       u64 bytes);
    lw_status (*queue_read)(lw_device *device, void *stream, void *memory, u64 offset, void *to,
                            u64 bytes);
    lw_status (*copy)(lw_device *device, void *stream, void *to, void *from, u64 from_offset,
                      u64 bytes);
    lw_status (*locate)(lw_device *device, void *memory, memory_place *place);
    lw_status (*pin)(lw_device *device, u64 bytes, pinned_memory *pinned);
    void (*unpin)(lw_device *device, pinned_memory *pinned);

    lw_status (*texture_create)(lw_device *device, const texture_shape *shape,
                                device_texture *texture);
    lw_status (*texture_refill)(lw_device *device, const texture_shape *shape,
                                const device_texture *texture);
    void (*texture_destroy)(lw_device *device, device_texture *texture);

    /* Gives a loaded module, and the binary to cache: empty if there is none worth keeping. */
    lw_status (*compile)(lw_device *device, const char *source, void **module,
                         kernel_binary *binary);
    lw_status (*load)(lw_device *device, const kernel_binary *binary, void **module);
    void (*unload)(lw_device *device, void *module);
    /* Fills `native` and `limits`. */
    lw_status (*find_kernel)(device_kernel *kernel);
    void (*release_kernel)(device_kernel *kernel);
    lw_status (*set_carveout)(device_kernel *kernel, int percent);
    lw_status (*set_constant)(device_program *program, const char *name, void *memory, u64 bytes);
    lw_status (*launch)(device_kernel *kernel, const launch_shape *shape,
                        const kernel_argument *arguments, size_t count);

    lw_status (*wait)(lw_device *device, void *stream);
    lw_status (*wait_for_all)(lw_device *device);
    lw_status (*describe_stream)(lw_device *device, void *stream, stream_info *about);
    void *(*hold_stream)(lw_device *device, void *stream); /* or NULL, with the next */
    void (*drop_stream)(void *held);
    lw_status (*record_event)(lw_device *device, void *stream, void **event); /* likewise */
    void (*finish_event)(lw_device *device, void *event);
    lw_status (*timer_start)(lw_device *device);
    lw_status (*timer_stop)(lw_device *device, double *seconds);
    lw_status (*fetch_size)(lw_device *device, u32 bytes, u32 *previous);
} device_backend;

struct lw_device {
    const device_backend *backend;
    device_info info;
    char advice[384];
    void *native;
    void *side_stream;
    pthread_mutex_t lock; /* guards the two fields below */
    device_program *programs;
    device_attachment attachment;
};

struct device_program {
    device_program *next;
    lw_device *device;
    const char *files[MOST_FILES + 1], *macro_names[MOST_MACROS + 1];
    u32 macro_values[MOST_MACROS];
    char *defines, *text;
    void *module;
    device_kernel *kernels;
    _Atomic(program_verdict) verdict;
};

struct device_kernel {
    device_kernel *next;
    device_program *program;
    void *native;
    kernel_limits limits;
    char name[];
};

extern const device_backend cuda_backend, opencl_backend;

/* Of a device's id. */
static inline const char *dialect_prefix(kernel_dialect dialect) {
    return dialect == DIALECT_CUDA ? "cuda" : "opencl";
}

/* The next entry of the list, with every limit unreported; NULL if the list is full. */
device_info *device_list_add(device_list *list, kernel_dialect dialect, int ordinal);
void device_info_clear(device_info *info);

/* Sets `ptx_level`, and each capability that follows from it. */
void device_info_set_ptx_level(device_info *info, int ptx_level);

/* Fails with LW_ERROR_NO_DEVICE, and the reason, if the driver gets a known answer wrong. */
lw_status device_check_driver(lw_device *device);

/* A device that is not open yet, for lw_close to free. */
lw_status device_create(const device_backend *backend, lw_device **device);

/* The whole text that a compiler gets. The caller frees it. */
lw_status program_assemble(const char *prelude, const device_info *info,
                           const program_source *source, char **text);
void programs_destroy(lw_device *device);
