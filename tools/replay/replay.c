#include "replay/replay.h"

#include <stdlib.h>

static const replay_backend *backend_for(const captured_launch *launch) {
    static const replay_backend *const backends[API_OPENCL + 1] = {
#ifdef LANEWISE_CUDA
        [API_CUDA] = &cuda_replay,
#endif
#ifdef LANEWISE_OPENCL
        [API_OPENCL] = &opencl_replay,
#endif
    };
    return backends[launch->api];
}

static bool is_same_device(const captured_launch *a, const captured_launch *b) {
    return a->api == b->api && memcmp(a->device, b->device, sizeof a->device) == 0 &&
           memcmp(a->location, b->location, sizeof a->location) == 0;
}

/* Opening a device takes longer than most replays, so it stays open for the next kernel. */
lw_status replay_begin(const captured_kernel *kernel, replay *r) {
    static const captured_launch *opened_for;
    static lw_device *device;
    *r = (replay){backend_for(kernel->launch), kernel};
    if (!opened_for || !is_same_device(opened_for, kernel->launch))
        TRY(r->backend->open_device(kernel->launch, &device));
    opened_for = kernel->launch;
    r->device = device;
    r->places = calloc(kernel->regions.count + 1, sizeof *r->places);
    return r->places ? LW_OK : FAIL_NO_MEMORY();
}

void replay_end(replay *r) {
    if (r->places) r->backend->close(r);
    free(r->places);
    r->places = NULL;
}
