/* The CUDA back end. */
#include "device/cuda_driver.h"
#include "device/nvrtc.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Without a pool, a graph cannot allocate when it runs, so what a captured call borrows is kept. */
typedef struct graph_memory {
    struct graph_memory *next;
    void *memory;
} graph_memory;

typedef struct {
    int device, architecture;
    cu_handle context;
    cu_handle pool; /* NULL on the few devices that have no pools */
    graph_memory *_Atomic kept_for_graphs;
    cu_handle started, stopped;
    const nvrtc *compiler;
} cuda_state;

static cuda_state *state_of(const lw_device *device) {
    return device->native;
}

typedef struct {
    bool pushed, relaxed;
    int capture_mode;
} context_scope;

/* Leaves the thread's own context as it was. `relaxed` lets a first call allocate and load kernels
 * while its stream is being captured. */
static context_scope enter(const lw_device *device, bool relaxed) {
    cu_handle current = NULL;
    cu.CtxGetCurrent(&current);
    context_scope scope = {current != state_of(device)->context, relaxed,
                           NV_STREAM_CAPTURE_MODE_RELAXED};
    if (scope.pushed) cu.CtxPushCurrent(state_of(device)->context);
    if (relaxed) cu.ThreadExchangeStreamCaptureMode(&scope.capture_mode);
    return scope;
}

static void leave(context_scope *scope) {
    cu_handle context;
    if (scope->relaxed) cu.ThreadExchangeStreamCaptureMode(&scope->capture_mode);
    if (scope->pushed) cu.CtxPopCurrent(&context);
}

/* For the rest of the enclosing block. QUEUEING is for calls that a capture allows as they are. */
#define IN_CONTEXT(device) \
    __attribute__((cleanup(leave), unused)) context_scope scope_ = enter(device, true)
#define QUEUEING(device) \
    __attribute__((cleanup(leave), unused)) context_scope scope_ = enter(device, false)

static lw_status create_pool(cuda_state *state) {
    if (cuda_attribute(state->device, NV_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 1)
        return LW_OK;
    cu_pool_properties properties = {.allocation_type = NV_MEM_ALLOCATION_TYPE_PINNED,
                                     .location_type = NV_MEM_LOCATION_TYPE_DEVICE,
                                     .location_id = state->device};
    u64 keep_everything = UINT64_MAX;
    TRY(CU(MemPoolCreate, &state->pool, &properties));
    return CU(MemPoolSetAttribute, state->pool, NV_MEMPOOL_ATTR_RELEASE_THRESHOLD,
              &keep_everything);
}

static lw_status cuda_open(lw_device *device, int ordinal) {
    cuda_state *state = device->native = calloc(1, sizeof *state);
    if (!state) return FAIL_NO_MEMORY();
    TRY(CU(DeviceGet, &state->device, ordinal));
    state->architecture = cuda_architecture(state->device);
    TRY(nvrtc_find(state->architecture, cuda_driver_major(), &state->compiler));
    cu_handle context;
    lw_status status = CU(DevicePrimaryCtxRetain, &context, state->device);
    if (status == LW_ERROR_MEMORY)
        return FAIL(status, "%s has too little free memory to start on: other processes hold it",
                    device->info.name);
    TRY(status);
    state->context = context;
    IN_CONTEXT(device);
    TRY(CU(StreamCreate, &device->side_stream, NV_STREAM_NON_BLOCKING));
    TRY(CU(EventCreate, &state->started, 0));
    TRY(CU(EventCreate, &state->stopped, 0));
    return create_pool(state);
}

static void destroy_handles(lw_device *device) {
    cuda_state *state = state_of(device);
    IN_CONTEXT(device);
    for (graph_memory *kept = state->kept_for_graphs, *next; kept; kept = next) {
        next = kept->next;
        cu.MemFree(kept->memory);
        free(kept);
    }
    if (state->pool) cu.MemPoolDestroy(state->pool);
    if (state->started) cu.EventDestroy(state->started);
    if (state->stopped) cu.EventDestroy(state->stopped);
    if (device->side_stream) cu.StreamDestroy(device->side_stream);
}

static void cuda_close(lw_device *device) {
    cuda_state *state = state_of(device);
    if (state->context) {
        destroy_handles(device);
        cu.DevicePrimaryCtxRelease(state->device);
    }
    free(state);
}

static u64 cuda_free_bytes(lw_device *device) {
    IN_CONTEXT(device);
    size_t left, total;
    return cu.MemGetInfo(&left, &total) == 0 ? left : 0;
}

static lw_status cuda_allocate(lw_device *device, u64 bytes, void **memory) {
    IN_CONTEXT(device);
    return CU(MemAlloc, memory, bytes);
}

static void cuda_release(lw_device *device, void *memory) {
    IN_CONTEXT(device);
    cu.MemFree(memory);
}

static bool is_capturing(void *stream) {
    int capture;
    return cu.StreamIsCapturing(stream, &capture) == 0 && capture != NV_STREAM_CAPTURE_STATUS_NONE;
}

static lw_status keep_for_graph(cuda_state *state, void *memory) {
    graph_memory *kept = malloc(sizeof *kept);
    if (!kept) {
        cu.MemFree(memory);
        return FAIL_NO_MEMORY();
    }
    kept->memory = memory;
    kept->next = atomic_exchange(&state->kept_for_graphs, kept);
    return LW_OK;
}

static lw_status cuda_borrow(lw_device *device, void *stream, u64 bytes, void **memory) {
    IN_CONTEXT(device);
    cuda_state *state = state_of(device);
    if (state->pool) return CU(MemAllocFromPoolAsync, memory, bytes, state->pool, stream);
    TRY(CU(MemAlloc, memory, bytes));
    return is_capturing(stream) ? keep_for_graph(state, *memory) : LW_OK;
}

static void cuda_give_back(lw_device *device, void *stream, void *memory) {
    IN_CONTEXT(device);
    if (state_of(device)->pool) {
        cu.MemFreeAsync(memory, stream);
    } else if (!is_capturing(stream)) {
        cu.StreamSynchronize(stream);
        cu.MemFree(memory);
    }
}

static lw_status cuda_trim(lw_device *device) {
    IN_CONTEXT(device);
    return state_of(device)->pool ? CU(MemPoolTrimTo, state_of(device)->pool, 0) : LW_OK;
}

static lw_status cuda_write(lw_device *device, void *stream, void *memory, u64 offset,
                            const void *from, u64 bytes) {
    IN_CONTEXT(device);
    TRY(CU(MemcpyHtoDAsync, (char *)memory + offset, from, bytes, stream));
    return CU(StreamSynchronize, stream);
}

static lw_status cuda_queue_read(lw_device *device, void *stream, void *memory, u64 offset,
                                 void *to, u64 bytes) {
    IN_CONTEXT(device);
    return CU(MemcpyDtoHAsync, to, (char *)memory + offset, bytes, stream);
}

static lw_status cuda_copy(lw_device *device, void *stream, void *to, void *from, u64 from_offset,
                           u64 bytes) {
    IN_CONTEXT(device);
    return CU(MemcpyDtoDAsync, to, (char *)from + from_offset, bytes, stream);
}

static lw_status cuda_locate(lw_device *device, void *memory, memory_place *place) {
    (void)device;
    *place = (memory_place){NULL, (uintptr_t)memory, UINT64_MAX};
    return LW_OK;
}

static lw_status cuda_pin(lw_device *device, u64 bytes, pinned_memory *pinned) {
    IN_CONTEXT(device);
    return CU(MemAllocHost, &pinned->host, bytes);
}

static void cuda_unpin(lw_device *device, pinned_memory *pinned) {
    IN_CONTEXT(device);
    cu.MemFreeHost(pinned->host);
}

static lw_status cuda_texture_create(lw_device *device, const texture_shape *shape,
                                     device_texture *texture) {
    IN_CONTEXT(device);
    int format = shape->channel_bytes == 1   ? NV_AD_FORMAT_UNSIGNED_INT8
                 : shape->channel_bytes == 2 ? NV_AD_FORMAT_UNSIGNED_INT16
                                             : NV_AD_FORMAT_UNSIGNED_INT32;
    cu_resource resource = {
        .memory_or_array = shape->memory, .format = format, .channels = shape->channels};
    if (shape->kind == TEXTURE_LINEAR) {
        resource.type = NV_RESOURCE_TYPE_LINEAR;
        resource.bytes_or_width = shape->width * shape->channels * shape->channel_bytes;
    } else if (shape->kind == TEXTURE_PITCHED) {
        resource.type = NV_RESOURCE_TYPE_PITCH2D;
        resource.bytes_or_width = shape->width;
        resource.height = shape->height;
        resource.pitch_bytes = shape->pitch_bytes;
    } else {
        cu_array_shape array = {shape->width, shape->height, shape->depth, format, shape->channels};
        TRY(CU(Array3DCreate, &texture->storage, &array));
        resource =
            (cu_resource){.type = NV_RESOURCE_TYPE_ARRAY, .memory_or_array = texture->storage};
    }
    cu_sampling sampling = {.flags = NV_TRSF_READ_AS_INTEGER};
    for (int axis = 0; axis < 3; axis++)
        sampling.address_mode[axis] = NV_TR_ADDRESS_MODE_CLAMP;
    return CU(TexObjectCreate, &texture->handle, &resource, &sampling, NULL);
}

static lw_status cuda_texture_refill(lw_device *device, const texture_shape *shape,
                                     const device_texture *texture) {
    IN_CONTEXT(device);
    cu_copy_3d copy = {.from = {.memory_type = NV_MEMORYTYPE_DEVICE,
                                .memory = shape->memory,
                                .pitch = shape->pitch_bytes,
                                .height = shape->height},
                       .to = {.memory_type = NV_MEMORYTYPE_ARRAY, .array = texture->storage},
                       .width_bytes = shape->width * shape->channels * shape->channel_bytes,
                       .height = shape->height,
                       .depth = max_u64(shape->depth, 1)};
    return CU(Memcpy3DAsync, &copy, NULL);
}

static void cuda_texture_destroy(lw_device *device, device_texture *texture) {
    IN_CONTEXT(device);
    if (texture->handle) cu.TexObjectDestroy(texture->handle);
    if (texture->storage) cu.ArrayDestroy(texture->storage);
}

static lw_status cuda_load(lw_device *device, const kernel_binary *binary, void **module) {
    IN_CONTEXT(device);
    return CU(ModuleLoadData, module, binary->bytes);
}

static lw_status cuda_compile(lw_device *device, const char *source, void **module,
                              kernel_binary *binary) {
    TRY(nvrtc_compile(state_of(device)->compiler, state_of(device)->architecture, source, binary));
    return cuda_load(device, binary, module);
}

static void cuda_unload(lw_device *device, void *module) {
    IN_CONTEXT(device);
    cu.ModuleUnload(module);
}

static lw_status cuda_find_kernel(device_kernel *kernel) {
    lw_device *device = kernel->program->device;
    IN_CONTEXT(device);
    int threads, fixed_shared;
    TRY(CU(ModuleGetFunction, &kernel->native, kernel->program->module, kernel->name));
    TRY(CU(FuncGetAttribute, &threads, NV_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel->native));
    TRY(CU(FuncGetAttribute, &kernel->limits.registers, NV_FUNC_ATTRIBUTE_NUM_REGS,
           kernel->native));
    TRY(CU(FuncGetAttribute, &fixed_shared, NV_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel->native));
    kernel->limits.max_threads = (u32)threads;
    kernel->limits.fixed_shared_bytes = (u32)fixed_shared;
    return CU(FuncSetAttribute, kernel->native, NV_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
              (int)device->info.limits.shared_bytes_per_block - fixed_shared);
}

static lw_status cuda_set_carveout(device_kernel *kernel, int percent) {
    IN_CONTEXT(kernel->program->device);
    return CU(FuncSetAttribute, kernel->native, NV_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
              percent);
}

static lw_status cuda_set_constant(device_program *program, const char *name, void *memory,
                                   u64 bytes) {
    IN_CONTEXT(program->device);
    cu_handle table;
    size_t capacity;
    TRY(CU(ModuleGetGlobal, &table, &capacity, program->module, name));
    return CU(MemcpyDtoDAsync, table, memory, min_u64(bytes, capacity), NULL);
}

/* NVIDIA calls this a programmatic dependent launch. */
static lw_status launch_early(device_kernel *kernel, const launch_shape *shape, void **values) {
    cu_launch_attribute early = {NV_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                 .value = {1}};
    const cu_launch_config config = {
        {(u32)shape->blocks[0], (u32)shape->blocks[1], (u32)shape->blocks[2]},
        {shape->threads[0], shape->threads[1], shape->threads[2]},
        shape->scratch_bytes,
        shape->stream,
        &early,
        1};
    return CU(LaunchKernelEx, &config, kernel->native, values, NULL);
}

static lw_status cuda_launch(device_kernel *kernel, const launch_shape *shape,
                             const kernel_argument *arguments, size_t count) {
    void *values[MAX_KERNEL_ARGUMENTS];
    for (size_t i = 0; i < count; i++)
        values[i] = (void *)arguments[i].value;
    QUEUEING(kernel->program->device);
    if (shape->starts_early && kernel->program->device->info.can.early_starts)
        return launch_early(kernel, shape, values);
    return CU(LaunchKernel, kernel->native, (unsigned)shape->blocks[0], (unsigned)shape->blocks[1],
              (unsigned)shape->blocks[2], shape->threads[0], shape->threads[1], shape->threads[2],
              shape->scratch_bytes, shape->stream, values, NULL);
}

static lw_status cuda_wait(lw_device *device, void *stream) {
    IN_CONTEXT(device);
    return CU(StreamSynchronize, stream);
}

static lw_status cuda_wait_for_all(lw_device *device) {
    IN_CONTEXT(device);
    return cuda_check(cu.CtxSynchronize(), "cuCtxSynchronize");
}

/* Older drivers have no ids, so the handle must do. Two handles are special: the legacy default
 * stream, and the calling thread's own. */
static u64 id_from_handle(uintptr_t stream) {
    static _Thread_local char this_thread;
    return stream == NV_STREAM_LEGACY       ? 0
           : stream == NV_STREAM_PER_THREAD ? (uintptr_t)&this_thread
                                            : stream;
}

static lw_status cuda_describe_stream(lw_device *device, void *stream, stream_info *about) {
    QUEUEING(device);
    int capture;
    TRY(CU(StreamIsCapturing, stream, &capture));
    about->captures = capture != NV_STREAM_CAPTURE_STATUS_NONE;
    if (about->captures) return LW_OK;
    if (cu.StreamGetId) return CU(StreamGetId, stream, &about->id);
    about->id = id_from_handle((uintptr_t)stream);
    return LW_OK;
}

static lw_status cuda_record_event(lw_device *device, void *stream, void **event) {
    IN_CONTEXT(device);
    if (!*event) TRY(CU(EventCreate, event, NV_EVENT_DISABLE_TIMING));
    return CU(EventRecord, *event, stream);
}

static void cuda_finish_event(lw_device *device, void *event) {
    IN_CONTEXT(device);
    cu.EventSynchronize(event);
    cu.EventDestroy(event);
}

static lw_status cuda_timer_start(lw_device *device) {
    IN_CONTEXT(device);
    return CU(EventRecord, state_of(device)->started, NULL);
}

static lw_status cuda_timer_stop(lw_device *device, double *seconds) {
    IN_CONTEXT(device);
    cuda_state *state = state_of(device);
    float milliseconds;
    TRY(CU(EventRecord, state->stopped, NULL));
    TRY(CU(EventSynchronize, state->stopped));
    TRY(CU(EventElapsedTime, &milliseconds, state->started, state->stopped));
    *seconds = milliseconds * 1e-3;
    return LW_OK;
}

static lw_status cuda_fetch_size(lw_device *device, u32 bytes, u32 *previous) {
    IN_CONTEXT(device);
    size_t before;
    TRY(CU(CtxGetLimit, &before, NV_LIMIT_MAX_L2_FETCH_GRANULARITY));
    if (previous) *previous = (u32)before;
    return bytes && bytes != before ? CU(CtxSetLimit, NV_LIMIT_MAX_L2_FETCH_GRANULARITY, bytes)
                                    : LW_OK;
}

const device_backend cuda_backend = {
    .prelude = "device/prelude_cuda.cl",
    .enumerate = cuda_enumerate,
    .open = cuda_open,
    .close = cuda_close,
    .free_bytes = cuda_free_bytes,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .borrow = cuda_borrow,
    .give_back = cuda_give_back,
    .trim = cuda_trim,
    .write = cuda_write,
    .queue_read = cuda_queue_read,
    .copy = cuda_copy,
    .locate = cuda_locate,
    .pin = cuda_pin,
    .unpin = cuda_unpin,
    .texture_create = cuda_texture_create,
    .texture_refill = cuda_texture_refill,
    .texture_destroy = cuda_texture_destroy,
    .compile = cuda_compile,
    .load = cuda_load,
    .unload = cuda_unload,
    .find_kernel = cuda_find_kernel,
    .set_carveout = cuda_set_carveout,
    .set_constant = cuda_set_constant,
    .launch = cuda_launch,
    .wait = cuda_wait,
    .wait_for_all = cuda_wait_for_all,
    .describe_stream = cuda_describe_stream,
    .record_event = cuda_record_event,
    .finish_event = cuda_finish_event,
    .timer_start = cuda_timer_start,
    .timer_stop = cuda_timer_stop,
    .fetch_size = cuda_fetch_size,
};
