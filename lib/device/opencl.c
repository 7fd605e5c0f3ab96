/* The OpenCL back end. */
#include "device/opencl_driver.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

/* OpenCL has no pool ordered by queue, so each queue keeps the buffer that it last borrowed. */
typedef struct spare_buffer {
    struct spare_buffer *next;
    cl_command_queue queue; /* retained, so that no new queue can take its address */
    cl_mem memory;
} spare_buffer;

typedef struct {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    atomic_uint_fast64_t allocated_bytes;
    pthread_mutex_t lock; /* guards kernel arguments and the fields below */
    spare_buffer *spares;
    bool timing;
    cl_event first_timed, last_timed;
} opencl_state;

static opencl_state *state_of(const lw_device *device) {
    return device->native;
}

static cl_command_queue queue_of(const lw_device *device, void *stream) {
    return stream ? stream : state_of(device)->queue;
}

static lw_status create_state(lw_device *device, cl_device_id id) {
    opencl_state *state = device->native = calloc(1, sizeof *state);
    if (!state) return FAIL_NO_MEMORY();
    state->device = id;
    pthread_mutex_init(&state->lock, NULL);
    return LW_OK;
}

/* The last step of opening, once there is a context and a default queue. */
static lw_status start(lw_device *device) {
    opencl_state *state = state_of(device);
    cl_int result;
    device->side_stream = cl.CreateCommandQueue(state->context, state->device, 0, &result);
    TRY(opencl_check(result, "clCreateCommandQueue"));
    return device_check_driver(device);
}

static lw_status opencl_open(lw_device *device, int ordinal) {
    cl_device_id id;
    cl_int result;
    TRY(opencl_device_at(ordinal, &id));
    TRY(create_state(device, id));
    opencl_state *state = state_of(device);
    state->context = cl.CreateContext(NULL, 1, &id, NULL, NULL, &result);
    TRY(opencl_check(result, "clCreateContext"));
    state->queue = cl.CreateCommandQueue(state->context, id, CL_QUEUE_PROFILING_ENABLE, &result);
    TRY(opencl_check(result, "clCreateCommandQueue"));
    return start(device);
}

static void *opencl_hold_stream(lw_device *device, void *stream) {
    cl.RetainCommandQueue(queue_of(device, stream));
    return queue_of(device, stream);
}

static void opencl_drop_stream(void *held) {
    cl.ReleaseCommandQueue(held);
}

static lw_status opencl_describe_stream(lw_device *device, void *stream, stream_info *about) {
    cl_command_queue_properties properties;
    TRY(CL(GetCommandQueueInfo, queue_of(device, stream), CL_QUEUE_PROPERTIES, sizeof properties,
           &properties, NULL));
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return FAIL(LW_ERROR_INPUT, "the queue runs out of order: lanewise needs an in-order one");
    about->id = (uintptr_t)queue_of(device, stream);
    return LW_OK;
}

static lw_status adopt_queue(lw_device *device, cl_command_queue queue) {
    cl_device_id id;
    cl_context context;
    TRY(opencl_describe_stream(device, queue, &(stream_info){0}));
    TRY(CL(GetCommandQueueInfo, queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, NULL));
    TRY(CL(GetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL));
    device_info_clear(&device->info);
    snprintf(device->info.id, sizeof device->info.id, "opencl");
    opencl_describe(id, &device->info);
    if (*device->info.problem) return FAIL(LW_ERROR_NO_DEVICE, "%s", device->info.problem);
    TRY(create_state(device, id));
    cl.RetainContext(state_of(device)->context = context);
    cl.RetainCommandQueue(state_of(device)->queue = queue);
    return start(device);
}

lw_status lw_open_opencl(void *queue, lw_device **device) {
    if (!queue || !device) return FAIL(LW_ERROR_INPUT, "lw_open_opencl: an argument is NULL");
    *device = NULL;
    TRY(opencl_load());
    lw_device *opened;
    TRY(device_create(&opencl_backend, &opened));
    lw_status status = adopt_queue(opened, queue);
    if (status == LW_ERROR_NO_DEVICE)
        error_set("%s cannot be used: %s", opened->info.name, lw_error_message());
    if (status == LW_OK)
        *device = opened;
    else
        lw_close(opened);
    return status;
}

static u64 size_of(cl_mem memory) {
    size_t bytes = 0;
    cl.GetMemObjectInfo(memory, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    return bytes;
}

static u64 opencl_free_bytes(lw_device *device) {
    u64 total = (u64)device->info.limits.memory_bytes;
    return total - min_u64(total, state_of(device)->allocated_bytes);
}

static void opencl_release(lw_device *device, void *memory) {
    state_of(device)->allocated_bytes -= size_of(memory);
    cl.ReleaseMemObject(memory);
}

/* A driver may report a shortage either way. */
static lw_status check_allocation(cl_int result, const char *call) {
    return opencl_check(result == CL_OUT_OF_RESOURCES ? CL_MEM_OBJECT_ALLOCATION_FAILURE : result,
                        call);
}

/* Drivers allocate on first use. Touching the buffer makes a shortage show here, not halfway
 * through a call. */
static lw_status allocate_on(lw_device *device, void *stream, u64 bytes, void **memory) {
    if (bytes > opencl_free_bytes(device)) return FAIL(LW_ERROR_MEMORY, "out of device memory");
    cl_int result;
    cl_mem buffer =
        cl.CreateBuffer(state_of(device)->context, CL_MEM_READ_WRITE, bytes, NULL, &result);
    TRY(check_allocation(result, "clCreateBuffer"));
    state_of(device)->allocated_bytes += bytes;
    const u8 zero = 0;
    lw_status status = check_allocation(
        cl.EnqueueFillBuffer(queue_of(device, stream), buffer, &zero, 1, 0, 1, 0, NULL, NULL),
        "clEnqueueFillBuffer");
    if (status == LW_OK)
        *memory = buffer;
    else
        opencl_release(device, buffer);
    return status;
}

static lw_status opencl_wait(lw_device *device, void *stream) {
    return CL(Finish, queue_of(device, stream));
}

static lw_status opencl_wait_for_all(lw_device *device) {
    return opencl_wait(device, NULL);
}

static lw_status opencl_allocate(lw_device *device, u64 bytes, void **memory) {
    TRY(allocate_on(device, device->side_stream, bytes, memory));
    lw_status status = opencl_wait(device, device->side_stream);
    if (status != LW_OK) opencl_release(device, *memory);
    return status;
}

static lw_status opencl_wrap_host(lw_device *device, void *host, u64 bytes, void **memory) {
    cl_int result;
    *memory = cl.CreateBuffer(state_of(device)->context, CL_MEM_USE_HOST_PTR, bytes, host, &result);
    if (result == CL_INVALID_BUFFER_SIZE)
        return FAIL(LW_ERROR_MEMORY, "the array is larger than this device's largest buffer");
    TRY(opencl_check(result, "clCreateBuffer"));
    state_of(device)->allocated_bytes += bytes;
    return LW_OK;
}

/* Takes the spare of `queue`, or any spare if it is NULL. */
static cl_mem take_spare(lw_device *device, cl_command_queue queue) {
    opencl_state *state = state_of(device);
    pthread_mutex_lock(&state->lock);
    spare_buffer **link = &state->spares;
    while (*link && queue && (*link)->queue != queue)
        link = &(*link)->next;
    spare_buffer *spare = *link;
    if (spare) *link = spare->next;
    pthread_mutex_unlock(&state->lock);
    if (!spare) return NULL;
    cl_mem memory = spare->memory;
    cl.ReleaseCommandQueue(spare->queue);
    free(spare);
    return memory;
}

static lw_status opencl_borrow(lw_device *device, void *stream, u64 bytes, void **memory) {
    cl_mem spare = take_spare(device, queue_of(device, stream));
    if (spare && size_of(spare) >= bytes) {
        *memory = spare;
        return LW_OK;
    }
    if (spare) opencl_release(device, spare);
    return allocate_on(device, stream, bytes, memory);
}

static void opencl_give_back(lw_device *device, void *stream, void *memory) {
    opencl_state *state = state_of(device);
    spare_buffer *spare = malloc(sizeof *spare);
    if (!spare) {
        opencl_release(device, memory);
        return;
    }
    cl.RetainCommandQueue(queue_of(device, stream));
    pthread_mutex_lock(&state->lock);
    *spare = (spare_buffer){state->spares, queue_of(device, stream), memory};
    state->spares = spare;
    pthread_mutex_unlock(&state->lock);
}

static lw_status opencl_trim(lw_device *device) {
    for (cl_mem spare; (spare = take_spare(device, NULL));)
        opencl_release(device, spare);
    return LW_OK;
}

static void forget_timed_events(opencl_state *state) {
    if (state->first_timed) cl.ReleaseEvent(state->first_timed);
    if (state->last_timed) cl.ReleaseEvent(state->last_timed);
    state->first_timed = state->last_timed = NULL;
}

static void opencl_close(lw_device *device) {
    opencl_state *state = state_of(device);
    if (state->queue) cl.Finish(state->queue);
    opencl_trim(device);
    forget_timed_events(state);
    if (device->side_stream) cl.ReleaseCommandQueue(device->side_stream);
    if (state->queue) cl.ReleaseCommandQueue(state->queue);
    if (state->context) cl.ReleaseContext(state->context);
    pthread_mutex_destroy(&state->lock);
    free(state);
}

/* Where a command leaves its event while the timer runs: it spans the first and the last. */
static cl_event *timed_event(opencl_state *state) {
    if (!state->timing) return NULL;
    if (!state->first_timed) return &state->first_timed;
    if (state->last_timed) cl.ReleaseEvent(state->last_timed);
    state->last_timed = NULL;
    return &state->last_timed;
}

static lw_status opencl_timer_start(lw_device *device) {
    forget_timed_events(state_of(device));
    state_of(device)->timing = true;
    return LW_OK;
}

static lw_status opencl_timer_stop(lw_device *device, double *seconds) {
    opencl_state *state = state_of(device);
    cl_ulong start = 0, end = 0;
    state->timing = false;
    TRY(opencl_wait(device, NULL));
    if (state->first_timed) {
        cl_event last = state->last_timed ? state->last_timed : state->first_timed;
        /* PoCL's clFinish can return just before the last event counts as complete. */
        TRY(CL(WaitForEvents, 2, ((const cl_event[]){state->first_timed, last})));
        TRY(CL(GetEventProfilingInfo, state->first_timed, CL_PROFILING_COMMAND_START, sizeof start,
               &start, NULL));
        TRY(CL(GetEventProfilingInfo, last, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    }
    *seconds = (double)(end - start) * 1e-9;
    return LW_OK;
}

static lw_status opencl_write(lw_device *device, void *stream, void *memory, u64 offset,
                              const void *from, u64 bytes) {
    TRY(CL(EnqueueWriteBuffer, queue_of(device, stream), memory, CL_TRUE, offset, bytes, from, 0,
           NULL, NULL));
    /* A blocking write may return as soon as it has copied `from` aside. */
    return opencl_wait(device, stream);
}

static lw_status opencl_queue_read(lw_device *device, void *stream, void *memory, u64 offset,
                                   void *to, u64 bytes) {
    return CL(EnqueueReadBuffer, queue_of(device, stream), memory, CL_FALSE, offset, bytes, to, 0,
              NULL, NULL);
}

static lw_status opencl_copy(lw_device *device, void *stream, void *to, void *from, u64 from_offset,
                             u64 bytes) {
    return CL(EnqueueCopyBuffer, queue_of(device, stream), from, to, from_offset, 0, bytes, 0, NULL,
              NULL);
}

/* A buffer over the caller's host memory is placed by that address, since two may share it. */
static lw_status opencl_locate(lw_device *device, void *memory, memory_place *place) {
    (void)device;
    cl_mem parent;
    size_t offset;
    void *host;
    TRY(CL(GetMemObjectInfo, memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL));
    TRY(CL(GetMemObjectInfo, memory, CL_MEM_OFFSET, sizeof offset, &offset, NULL));
    TRY(CL(GetMemObjectInfo, memory, CL_MEM_HOST_PTR, sizeof host, &host, NULL));
    *place = host ? (memory_place){NULL, (uintptr_t)host, size_of(memory)}
                  : (memory_place){parent ? parent : memory, offset, size_of(memory)};
    return LW_OK;
}

static lw_status opencl_pin(lw_device *device, u64 bytes, pinned_memory *pinned) {
    opencl_state *state = state_of(device);
    cl_int result;
    pinned->handle = cl.CreateBuffer(state->context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &result);
    TRY(opencl_check(result, "clCreateBuffer"));
    pinned->host =
        cl.EnqueueMapBuffer(state->queue, pinned->handle, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                            bytes, 0, NULL, NULL, &result);
    if (result != CL_SUCCESS) cl.ReleaseMemObject(pinned->handle);
    return opencl_check(result, "clEnqueueMapBuffer");
}

static void opencl_unpin(lw_device *device, pinned_memory *pinned) {
    cl.EnqueueUnmapMemObject(state_of(device)->queue, pinned->handle, pinned->host, 0, NULL, NULL);
    cl.ReleaseMemObject(pinned->handle);
}

static lw_status opencl_texture_create(lw_device *device, const texture_shape *shape,
                                       device_texture *texture) {
    cl_image_format format = {shape->channels == 1   ? CL_R
                              : shape->channels == 2 ? CL_RG
                                                     : CL_RGBA,
                              shape->channel_bytes == 1   ? CL_UNSIGNED_INT8
                              : shape->channel_bytes == 2 ? CL_UNSIGNED_INT16
                                                          : CL_UNSIGNED_INT32};
    bool linear = shape->kind == TEXTURE_LINEAR;
    cl_image_desc image = {.image_type = linear         ? CL_MEM_OBJECT_IMAGE1D_BUFFER
                                         : shape->depth ? CL_MEM_OBJECT_IMAGE3D
                                                        : CL_MEM_OBJECT_IMAGE2D,
                           .image_width = shape->width,
                           .image_height = linear ? 0 : shape->height,
                           .image_depth = shape->depth,
                           .image_row_pitch =
                               shape->kind == TEXTURE_PITCHED ? shape->pitch_bytes : 0};
    image.buffer = shape->kind == TEXTURE_ARRAY ? NULL : shape->memory;
    cl_int result;
    texture->storage =
        cl.CreateImage(state_of(device)->context, CL_MEM_READ_ONLY, &format, &image, NULL, &result);
    texture->handle = (uintptr_t)texture->storage;
    if (result == CL_IMAGE_FORMAT_NOT_SUPPORTED || result == CL_INVALID_OPERATION ||
        result == CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)
        return FAIL(LW_ERROR_INPUT, "this driver has no such texture of %u-byte texels",
                    shape->channels * shape->channel_bytes);
    return opencl_check(result, "clCreateImage");
}

static lw_status opencl_texture_refill(lw_device *device, const texture_shape *shape,
                                       const device_texture *texture) {
    const size_t origin[3] = {0},
                 region[3] = {shape->width, shape->height, max_u64(shape->depth, 1)};
    return CL(EnqueueCopyBufferToImage, state_of(device)->queue, shape->memory, texture->storage, 0,
              origin, region, 0, NULL, timed_event(state_of(device)));
}

static void opencl_texture_destroy(lw_device *device, device_texture *texture) {
    (void)device;
    if (texture->storage) cl.ReleaseMemObject(texture->storage);
}

static lw_status explain_build_failure(opencl_state *state, cl_program program, cl_int result) {
    size_t bytes = 0;
    if (result != CL_BUILD_PROGRAM_FAILURE) return opencl_check(result, "clBuildProgram");
    TRY(CL(GetProgramBuildInfo, program, state->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes));
    char *log = calloc(bytes + 1, 1);
    if (!log) return FAIL_NO_MEMORY();
    cl.GetProgramBuildInfo(program, state->device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    error_set("the OpenCL driver could not compile a kernel:\n%s", log);
    free(log);
    return LW_ERROR_DEVICE;
}

/* Warnings are off, since some drivers print them. */
static const char own_options[] = "-cl-std=CL1.2 -w";

/* Takes the program over. */
static lw_status build(opencl_state *state, cl_program program, const char *options,
                       void **module) {
    cl_int result = cl.BuildProgram(program, 1, &state->device, options, NULL, NULL);
    if (result == CL_SUCCESS) {
        *module = program;
        return LW_OK;
    }
    lw_status status = explain_build_failure(state, program, result);
    cl.ReleaseProgram(program);
    return status;
}

/* In a context of several devices the first query fails, and nothing is cached. */
static void extract_binary(cl_program program, kernel_binary *binary) {
    size_t length;
    if (cl.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof length, &length, NULL) ||
        !length)
        return;
    binary->bytes = malloc(length);
    if (binary->bytes &&
        !cl.GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(void *), &binary->bytes, NULL))
        binary->length = length;
}

static lw_status build_source(lw_device *device, const char *source, const char *options,
                              void **module) {
    cl_int result;
    cl_program program =
        cl.CreateProgramWithSource(state_of(device)->context, 1, &source, NULL, &result);
    TRY(opencl_check(result, "clCreateProgramWithSource"));
    return build(state_of(device), program, options, module);
}

static lw_status opencl_compile(lw_device *device, const char *source, void **module,
                                kernel_binary *binary) {
    TRY(build_source(device, source, own_options, module));
    extract_binary(*module, binary);
    return LW_OK;
}

lw_status opencl_build_kernel(lw_device *device, const char *source, const char *options,
                              const char *name, cl_kernel *kernel) {
    void *program = NULL;
    cl_int result;
    TRY(build_source(device, source, options, &program));
    *kernel = cl.CreateKernel(program, name, &result);
    cl.ReleaseProgram(program);
    return opencl_check(result, "clCreateKernel");
}

lw_status opencl_queue_kernel(lw_device *device, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local) {
    return CL(EnqueueNDRangeKernel, state_of(device)->queue, kernel, dimensions, offset, global,
              local, 0, NULL, timed_event(state_of(device)));
}

static lw_status opencl_load_binary(lw_device *device, const kernel_binary *binary, void **module) {
    opencl_state *state = state_of(device);
    const unsigned char *bytes = binary->bytes;
    cl_int result;
    cl_program program = cl.CreateProgramWithBinary(state->context, 1, &state->device,
                                                    &binary->length, &bytes, NULL, &result);
    TRY(opencl_check(result, "clCreateProgramWithBinary"));
    return build(state, program, own_options, module);
}

static void opencl_unload(lw_device *device, void *module) {
    (void)device;
    cl.ReleaseProgram(module);
}

/* NVIDIA's driver answers 256 for every kernel, and launches larger blocks all the same. */
static lw_status opencl_find_kernel(device_kernel *kernel) {
    lw_device *device = kernel->program->device;
    cl_int result;
    size_t threads = (size_t)device->info.limits.threads_per_block;
    kernel->native = cl.CreateKernel(kernel->program->module, kernel->name, &result);
    TRY(opencl_check(result, "clCreateKernel"));
    if (!device->info.ptx_level)
        cl.GetKernelWorkGroupInfo(kernel->native, state_of(device)->device,
                                  CL_KERNEL_WORK_GROUP_SIZE, sizeof threads, &threads, NULL);
    cl_ulong fixed_shared = 0;
    cl.GetKernelWorkGroupInfo(kernel->native, state_of(device)->device, CL_KERNEL_LOCAL_MEM_SIZE,
                              sizeof fixed_shared, &fixed_shared, NULL);
    kernel->limits = (kernel_limits){(u32)threads, UNREPORTED, (u32)fixed_shared};
    return LW_OK;
}

static void opencl_release_kernel(device_kernel *kernel) {
    cl.ReleaseKernel(kernel->native);
}

static lw_status set_and_enqueue(device_kernel *kernel, const launch_shape *shape,
                                 const kernel_argument *arguments, size_t count) {
    lw_device *device = kernel->program->device;
    for (cl_uint i = 0; i < count; i++)
        TRY(CL(SetKernelArg, kernel->native, i, arguments[i].size, arguments[i].value));
    if (shape->scratch_bytes)
        TRY(CL(SetKernelArg, kernel->native, (cl_uint)count, shape->scratch_bytes, NULL));
    size_t local[3], global[3];
    for (int axis = 0; axis < 3; axis++) {
        local[axis] = shape->threads[axis];
        global[axis] = local[axis] * shape->blocks[axis];
    }
    return CL(EnqueueNDRangeKernel, queue_of(device, shape->stream), kernel->native, 3, NULL,
              global, local, 0, NULL, timed_event(state_of(device)));
}

static lw_status opencl_launch(device_kernel *kernel, const launch_shape *shape,
                               const kernel_argument *arguments, size_t count) {
    opencl_state *state = state_of(kernel->program->device);
    pthread_mutex_lock(&state->lock);
    lw_status status = set_and_enqueue(kernel, shape, arguments, count);
    pthread_mutex_unlock(&state->lock);
    return status;
}

const device_backend opencl_backend = {
    .prelude = "device/prelude_opencl.cl",
    .enumerate = opencl_enumerate,
    .open = opencl_open,
    .close = opencl_close,
    .free_bytes = opencl_free_bytes,
    .allocate = opencl_allocate,
    .wrap_host = opencl_wrap_host,
    .release = opencl_release,
    .borrow = opencl_borrow,
    .give_back = opencl_give_back,
    .trim = opencl_trim,
    .write = opencl_write,
    .queue_read = opencl_queue_read,
    .copy = opencl_copy,
    .locate = opencl_locate,
    .pin = opencl_pin,
    .unpin = opencl_unpin,
    .texture_create = opencl_texture_create,
    .texture_refill = opencl_texture_refill,
    .texture_destroy = opencl_texture_destroy,
    .compile = opencl_compile,
    .load = opencl_load_binary,
    .unload = opencl_unload,
    .find_kernel = opencl_find_kernel,
    .release_kernel = opencl_release_kernel,
    .launch = opencl_launch,
    .wait = opencl_wait,
    .wait_for_all = opencl_wait_for_all,
    .describe_stream = opencl_describe_stream,
    .hold_stream = opencl_hold_stream,
    .drop_stream = opencl_drop_stream,
    .timer_start = opencl_timer_start,
    .timer_stop = opencl_timer_stop,
};
