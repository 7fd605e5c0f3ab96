/* The simulated driver: streams, events, launches and graphs. */
#include "driver.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_GRAPH_NODES = 64 };

struct CUgraph_st {
    launch nodes[MOST_GRAPH_NODES];
    size_t count;
};

struct CUevent_st {
    u64 time; /* 0 until it is recorded */
};

/* One stream at a time may capture. */
static struct {
    CUstream stream;
    CUgraph graph;
    bool is_spoilt;
} capture;

static bool is_capturing(CUstream stream) {
    return capture.graph && stream == capture.stream;
}

CUresult require_uncaptured(CUstream stream) {
    if (!is_capturing(stream)) return CUDA_SUCCESS;
    capture.is_spoilt = true;
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

static CUresult create(void *made, size_t bytes) {
    *(void **)made = calloc(1, bytes);
    return *(void **)made ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult destroy(void *object) {
    free(object);
    return CUDA_SUCCESS;
}

/* CUPTI's names outlast their modules. */
static const char *lasting_copy(const char *name) {
    static void *names;
    int (*compare)(const void *, const void *) = (int (*)(const void *, const void *))strcmp;
    const char **known = tfind(name, &names, compare);
    return known ? *known : *(const char **)tsearch(strdup(name), &names, compare);
}

/* As on a GPU, a kernel's fault is reported by the calls after its launch. */
static void run(launch *l, bool is_in_graph) {
    const u64 start = device_clock;
    sticky_error = launch_run(l);
    if (!simulated_gpu_listener.kernel_ran || sticky_error) return;
    simulated_gpu_listener.kernel_ran(
        &(CUpti_ActivityKernel10){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                  .name = lasting_copy(l->kernel->name),
                                  .start = start,
                                  .end = device_clock,
                                  .correlationId = current_correlation,
                                  .graphId = is_in_graph,
                                  .registersPerThread = (u16)min_u64(l->kernel->most_registers, 32),
                                  .gridX = (i32)l->grid[0],
                                  .gridY = (i32)l->grid[1],
                                  .gridZ = (i32)l->grid[2],
                                  .blockX = (i32)l->block[0],
                                  .blockY = (i32)l->block[1],
                                  .blockZ = (i32)l->block[2],
                                  .staticSharedMemory = (i32)lay_out_shared_memory(l->kernel),
                                  .dynamicSharedMemory = (i32)l->dynamic_shared_bytes});
}

static bool fits_device(const launch *l) {
    const u64 threads = (u64)l->block[0] * l->block[1] * l->block[2];
    return threads && threads <= l->kernel->most_threads && l->block[2] <= 64 && l->grid[0] &&
           l->grid[1] && l->grid[2] && l->grid[0] <= INT32_MAX && l->grid[1] <= 65535 &&
           l->grid[2] <= 65535 && l->dynamic_shared_bytes <= l->kernel->most_dynamic_bytes;
}

static bool copy_parameters(launch *l, void **each, void **extra) {
    const function *f = l->kernel;
    if (each) {
        for (u32 i = 0; i < f->parameter_count; i++)
            memcpy(l->parameters + f->parameters[i]->address, each[i], f->parameters[i]->bytes);
        return !extra;
    }
    const void *packed = NULL;
    size_t bytes = 0;
    for (; extra && *extra; extra += 2) {
        if ((uintptr_t)*extra == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) packed = extra[1];
        if ((uintptr_t)*extra == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT) bytes = *(size_t *)extra[1];
    }
    if (!packed || bytes < f->parameter_bytes) return !f->parameter_bytes;
    memcpy(l->parameters, packed, f->parameter_bytes);
    return true;
}

static CUresult queue(const CUlaunchConfig *c, CUfunction f, void **parameters, void **extra) {
    launch l = {function_launched(f),
                {c->gridDimX, c->gridDimY, c->gridDimZ},
                {c->blockDimX, c->blockDimY, c->blockDimZ},
                c->sharedMemBytes};
    if (!l.kernel) return CUDA_ERROR_INVALID_HANDLE;
    for (unsigned i = 0; i < c->numAttrs; i++)
        l.starts_early |= c->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    if (!fits_device(&l) || !copy_parameters(&l, parameters, extra))
        return CUDA_ERROR_INVALID_VALUE;
    if (!is_capturing(c->hStream))
        run(&l, false);
    else if (capture.graph->count < MOST_GRAPH_NODES)
        capture.graph->nodes[capture.graph->count++] = l;
    else
        return CUDA_ERROR_NOT_SUPPORTED;
    return CUDA_SUCCESS;
}

static CUresult elapsed(float *milliseconds, CUevent start, CUevent end) {
    if (!start->time || !end->time) return CUDA_ERROR_INVALID_HANDLE;
    *milliseconds = (float)((double)(i64)(end->time - start->time) * 1e-6);
    return CUDA_SUCCESS;
}

/* cuda.h gives this name to a later version, and CUPTI has no struct for a call without
 * parameters. */
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);
typedef struct {
} cuCtxSynchronize_params;

#define SHAPE_PARAMETERS                                                                           \
    unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared, \
        CUstream stream
#define SHAPE gx, gy, gz, bx, by, bz, shared, stream

/* clang-format off */
API_GIVING(queue(&(CUlaunchConfig){SHAPE}, f, parameters, extra), cuLaunchKernel, HEALTHY_CONTEXT,
           (CUfunction f, SHAPE_PARAMETERS, void **parameters, void **extra),
           f, SHAPE, parameters, extra)
API_GIVING(queue(&(CUlaunchConfig){SHAPE}, f, parameters, NULL), cuLaunchCooperativeKernel,
           HEALTHY_CONTEXT, (CUfunction f, SHAPE_PARAMETERS, void **parameters),
           f, SHAPE, parameters)
API_GIVING(queue(config, f, parameters, extra), cuLaunchKernelEx, HEALTHY_CONTEXT,
           (const CUlaunchConfig *config, CUfunction f, void **parameters, void **extra),
           config, f, parameters, extra)

API_GIVING(create(made, 1), cuStreamCreate, CONTEXT, (CUstream *made, unsigned flags), made, flags)
API_GIVING(destroy(stream), cuStreamDestroy_v2, CONTEXT, (CUstream stream), stream)
API_GIVING(require_uncaptured(stream), cuStreamQuery, HEALTHY_CONTEXT, (CUstream stream), stream)
API_GIVING(require_uncaptured(stream), cuStreamSynchronize, HEALTHY_CONTEXT, (CUstream stream),
           stream)
API_GIVING(require_uncaptured(capture.stream), cuCtxSynchronize, HEALTHY_CONTEXT, (void), )
API_GIVING(CUDA_SUCCESS, cuThreadExchangeStreamCaptureMode, INITIALISED,
           (CUstreamCaptureMode *mode), mode)

API_GIVING(create(made, sizeof **made), cuEventCreate, CONTEXT, (CUevent *made, unsigned flags),
           made, flags)
API_GIVING(destroy(event), cuEventDestroy_v2, CONTEXT, (CUevent event), event)
API_GIVING(CUDA_SUCCESS, cuEventQuery, HEALTHY_CONTEXT, (CUevent event), event)
API_GIVING(CUDA_SUCCESS, cuEventSynchronize, HEALTHY_CONTEXT, (CUevent event), event)
API_GIVING(elapsed(milliseconds, start, end), cuEventElapsedTime, HEALTHY_CONTEXT,
           (float *milliseconds, CUevent start, CUevent end), milliseconds, start, end)
API_GIVING(elapsed(milliseconds, start, end), cuEventElapsedTime_v2, HEALTHY_CONTEXT,
           (float *milliseconds, CUevent start, CUevent end), milliseconds, start, end)

API_GIVING(destroy(graph), cuGraphDestroy, INITIALISED, (CUgraph graph), graph)
API_GIVING(destroy(graph), cuGraphExecDestroy, INITIALISED, (CUgraphExec graph), graph)
/* clang-format on */

API(cuEventRecord, HEALTHY_CONTEXT, (CUevent event, CUstream stream), event, stream) {
    event->time = device_clock;
    return require_uncaptured(stream);
}

API(cuStreamIsCapturing, CONTEXT, (CUstream stream, CUstreamCaptureStatus *status), stream,
    status) {
    *status =
        is_capturing(stream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

API(cuStreamBeginCapture_v2, CONTEXT, (CUstream stream, CUstreamCaptureMode mode), stream, mode) {
    if (capture.graph || !stream) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    capture.stream = stream;
    capture.is_spoilt = false;
    return create(&capture.graph, sizeof *capture.graph);
}

API(cuStreamEndCapture, CONTEXT, (CUstream stream, CUgraph *made), stream, made) {
    if (!is_capturing(stream)) return CUDA_ERROR_ILLEGAL_STATE;
    *made = capture.is_spoilt ? NULL : capture.graph;
    if (capture.is_spoilt) free(capture.graph);
    capture.graph = NULL;
    return *made ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

API(cuGraphInstantiateWithFlags, CONTEXT,
    (CUgraphExec * made, CUgraph graph, unsigned long long flags), made, graph, flags) {
    const CUresult result = create(made, sizeof *graph);
    if (!result) memcpy(*made, graph, sizeof *graph);
    return result;
}

API(cuGraphLaunch, HEALTHY_CONTEXT, (CUgraphExec instance, CUstream stream), instance, stream) {
    CUgraph graph = (CUgraph)instance;
    for (size_t i = 0; i < graph->count && !sticky_error; i++)
        run(&graph->nodes[i], true);
    return CUDA_SUCCESS;
}
