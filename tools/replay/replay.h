/* A captured launch, set up again on a device. A kernel that faults or hangs takes its process with
 * it, so all of this runs in a child process. */
#pragma once

#include "capture/capture.h"
#include "device/device.h"
#include "recording/observation.h"
#include "replay/variant.h"

/* Where a captured region lies now: at an offset in a CUDA pointer or a cl_mem. */
typedef struct {
    void *memory;
    u64 offset;
} device_place;

typedef struct replay_backend replay_backend;

typedef struct {
    const replay_backend *backend;
    const captured_kernel *kernel;
    lw_device *device;
    device_place *places; /* of each region */
    void *native;         /* the back end's own */
} replay;

/* An array that a variant has moved: the argument that pointed at it points at `memory` instead. */
typedef struct {
    int argument;
    void *memory;
} moved_array;

typedef struct {
    bool is_exact;   /* every block is counted, however long that takes */
    bool needs_code; /* instructions are numbered as `build` knows them, and every block is seen if
                      * that can be afforded */
    bool avoids_sanitizer; /* it has failed here */
} observe_options;

typedef struct built_kernel built_kernel;

struct replay_backend {
    /* Opens the device that the launch ran on. */
    lw_status (*open_device)(const captured_launch *launch, lw_device **device);

    /* Finds the kernel, makes room for the regions and fills them as they were before the launch.
     * `close` is called even after a failure. */
    lw_status (*open)(replay *r);
    void (*close)(replay *r);

    /* Writes a region's `before` or `after` to any place, with its pointers as they are here. */
    lw_status (*upload)(replay *r, size_t region, blob chunks, device_place to);

    /* Fails, saying why, if there is no code that can be rewritten. */
    lw_status (*traits)(replay *r, code_traits *traits);

    /* Rewrites and compiles the kernel; with no request, it gives the program's own. Several
     * threads may call it at once. What it builds lasts until `close`. */
    lw_status (*build)(replay *r, const rewrite_request *request, built_kernel **built);

    /* Each CUDA module has variables of its own. This makes `places` those that a kernel will use,
     * after which regions that are variables or hold pointers must be uploaded again. It may be
     * NULL. */
    lw_status (*select)(replay *r, built_kernel *built);

    /* Queues one launch on the device's default stream. `v` is what it was built for, or differs
     * from that only in its block and its carve-out. */
    lw_status (*launch)(replay *r, built_kernel *built, const variant *v, const moved_array *moved,
                        size_t moved_count);
};

extern const replay_backend cuda_replay, opencl_replay;

/* Opens the device and makes `places`, for the back end's `open` to follow. The caller ends the
 * replay, even after a failure. */
lw_status replay_begin(const captured_kernel *kernel, replay *r);
void replay_end(replay *r);

static inline geometry geometry_launched(const captured_launch *launch) {
    return (geometry){{launch->grid[0], launch->grid[1], launch->grid[2]},
                      {launch->block[0], launch->block[1], launch->block[2]}};
}

/* The usual `upload`, for memory that holds no pointers. */
lw_status upload_chunks(replay *r, size_t region, blob chunks, device_place to);

/* Tells the parent that this process is still at work, and expects to be heard from again within
 * that time. A process that stays silent for longer is ended, as one that hangs. */
void report_progress(double seconds);
