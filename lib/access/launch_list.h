/* A part of a call as data: the kernels to launch, in order, with their grids and arguments. A list
 * can be loaded, queued, or printed into a program. */
#pragma once

#include "access/types.h"
#include "device/device.h"

/* In the order in which kernels take them. */
typedef enum {
    LAUNCH_TABLE,
    LAUNCH_INDICES,
    LAUNCH_DATA,
    LAUNCH_WORKSPACE,
    LAUNCH_ORDER, /* what follows from the indices alone: a plan's memory, or else the workspace */
    LAUNCH_OUT,   /* a sparse product's result */
    LAUNCH_WINNERS,
    LAUNCH_BUFFERS
} launch_buffer;

enum {
    USES_TABLE = 1 << LAUNCH_TABLE,
    USES_INDICES = 1 << LAUNCH_INDICES,
    USES_DATA = 1 << LAUNCH_DATA,
    USES_WORKSPACE = 1 << LAUNCH_WORKSPACE,
    USES_ORDER = 1 << LAUNCH_ORDER,
    USES_OUT = 1 << LAUNCH_OUT,
    USES_WINNERS = 1 << LAUNCH_WINNERS,
    USES_FURTHER = 1 << LAUNCH_BUFFERS /* all of the target's further buffers, after the others */
};

typedef struct {
    const char *name;
    launch_shape shape;
    u32 buffers;
    u32 argument_bytes; /* of the strategy's own struct; 0 if the kernel takes none */
    u64 arguments[48];
    device_kernel *kernel; /* once the list is loaded */
} kernel_launch;

/* Lets the launch start before the one ahead of it in the list has ended, and returns it. */
static inline kernel_launch *early(kernel_launch *launch) {
    launch->shape.starts_early = true;
    return launch;
}

enum { MOST_LAUNCHES = 32 };

typedef struct {
    call_arguments call;
    size_t count;
    kernel_launch launches[MOST_LAUNCHES];
} launch_list;

/* Finds each kernel in the program. That takes device memory, so it is done before any is queued.
 */
lw_status launch_list_load(launch_list *list, device_program *program);

typedef struct {
    void *stream;
    void *errors;
    void *buffers[LAUNCH_BUFFERS];
    void *const *further;
    size_t further_count;
} launch_target;

lw_status launch_list_queue(const launch_list *list, const launch_target *target);
