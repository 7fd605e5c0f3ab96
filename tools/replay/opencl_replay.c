/* Replays an OpenCL launch from its source. */
#include "device/opencl_driver.h"
#include "opencl_source/arrays.h"
#include "opencl_source/rewrite.h"
#include "opencl_source/traits.h"
#include "replay/replay.h"

#include <stdlib.h>

struct built_kernel {
    built_kernel *next;
    cl_kernel kernel;
    bool changes_geometry;
    /* The check that stops spare threads costs time, so only a grid that has some gets it. This
     * form is compiled when it is first launched. It has no text if it cannot be made. */
    char *guarded_text;
    cl_kernel guarded;
    u64 local_bytes[]; /* of each argument that a padding has lengthened; else 0 */
};

typedef struct {
    arena *memory;
    source_outline outline;
    code_traits traits;
    const char *options;
    cl_mem *buffers; /* of each argument */
    bool *is_sub_buffer;
    pthread_mutex_t lock; /* guards the list */
    built_kernel *built;
} opencl_native;

static opencl_native *native_of(const replay *r) {
    return r->native;
}

static const void *value_of(const replay *r, size_t argument) {
    return (const char *)blob_at(r->kernel, r->kernel->launch->parameters) +
           r->kernel->arguments.items[argument].offset;
}

static u64 number_of(const replay *r, size_t argument) {
    u64 number = 0;
    memcpy(&number, value_of(r, argument),
           min_u64(r->kernel->arguments.items[argument].bytes, sizeof number));
    return number;
}

/* Regions may touch, so this cannot be region_holding, which also takes a region's end. */
static const captured_region *region_of(const replay *r, size_t argument) {
    if (r->kernel->arguments.items[argument].kind != ARGUMENT_BUFFER) return NULL;
    EACH(region, r->kernel->regions) {
        if (number_of(r, argument) - region->address < region->bytes) return region;
    }
    return NULL;
}

/* ---- Setting up ---- */

static lw_status open_device(const captured_launch *launch, lw_device **device) {
    device_list *list = calloc(1, sizeof *list);
    if (!list) return FAIL_NO_MEMORY();
    lw_status status = opencl_enumerate(list);
    const device_info *info = list->devices, *end = info + list->count;
    while (info < end && (strncmp(info->name, launch->device, sizeof launch->device) != 0 ||
                          strncmp(info->platform, launch->location, sizeof launch->location) != 0))
        info++;
    if (status == LW_OK)
        status = info < end
                     ? lw_open(info->id, device)
                     : FAIL(LW_ERROR_NO_DEVICE,
                            "it ran on %.128s, which OpenCL does not offer outside the program",
                            launch->device);
    free(list);
    return status;
}

static lw_status make_argument(replay *r, size_t argument) {
    opencl_native *n = native_of(r);
    const captured_region *region = region_of(r, argument);
    if (!region) return LW_OK;
    const u64 offset = number_of(r, argument) - region->address;
    cl_mem whole = r->places[region - r->kernel->regions.items].memory;
    cl_int result = CL_SUCCESS;
    n->buffers[argument] =
        offset ? cl.CreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){offset, region->bytes - offset}, &result)
               : whole;
    n->is_sub_buffer[argument] = offset && result == CL_SUCCESS;
    return opencl_check(result, "clCreateSubBuffer");
}

static lw_status open_replay(replay *r) {
    const captured_kernel *kernel = r->kernel;
    const char *options = blob_at(kernel, kernel->launch->options);
    arena *memory = arena_create();
    opencl_native *n = r->native = arena_allocate(memory, 1, sizeof *n);
    n->memory = memory;
    pthread_mutex_init(&n->lock, NULL);
    n->outline =
        outline_source(memory, blob_at(kernel, kernel->launch->whole_code), kernel->symbol);
    n->traits = source_traits(&n->outline, options);
    /* Under -Werror, a rewrite's warnings would refuse it. */
    n->options = arena_format(memory, "%s -w -cl-kernel-arg-info", options);
    n->buffers = (cl_mem *)arena_allocate(memory, kernel->arguments.count, sizeof(cl_mem));
    n->is_sub_buffer = arena_allocate(memory, kernel->arguments.count, sizeof(bool));
    for (size_t i = 0; i < kernel->regions.count; i++) {
        TRY(lw_allocate(r->device, kernel->regions.items[i].bytes, &r->places[i].memory));
        TRY(upload_chunks(r, i, kernel->regions.items[i].before, r->places[i]));
    }
    for (size_t i = 0; i < kernel->arguments.count; i++)
        TRY(make_argument(r, i));
    return LW_OK;
}

static void free_built(built_kernel *built) {
    if (built->kernel) cl.ReleaseKernel(built->kernel);
    if (built->guarded) cl.ReleaseKernel(built->guarded);
    free(built->guarded_text), free(built);
}

static void close_replay(replay *r) {
    opencl_native *n = native_of(r);
    if (!n) return;
    for (built_kernel *built = n->built, *next; built; built = next)
        next = built->next, free_built(built);
    for (size_t i = 0; i < r->kernel->arguments.count; i++)
        if (n->is_sub_buffer[i]) cl.ReleaseMemObject(n->buffers[i]);
    for (size_t i = 0; i < r->kernel->regions.count; i++)
        if (r->places[i].memory) lw_free(r->device, r->places[i].memory);
    pthread_mutex_destroy(&n->lock);
    arena_release(n->memory);
}

static lw_status find_traits(replay *r, code_traits *traits) {
    *traits = native_of(r)->traits;
    return LW_OK;
}

/* ---- Building ---- */

/* A handle that the hook did not see being made looks like a number, and means nothing here. */
static lw_status check_arguments(const replay *r, cl_kernel kernel) {
    for (cl_uint i = 0; i < r->kernel->arguments.count; i++) {
        cl_kernel_arg_address_qualifier space = CL_KERNEL_ARG_ADDRESS_PRIVATE;
        cl.GetKernelArgInfo(kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL);
        if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE &&
            r->kernel->arguments.items[i].kind == ARGUMENT_VALUE && number_of(r, i))
            return FAIL(LW_ERROR_INPUT,
                        "its argument %u was made through an extension, and was not captured", i);
    }
    return LW_OK;
}

static lw_status compile(const replay *r, const char *text, cl_kernel *kernel) {
    if (opencl_build_kernel(r->device, text, native_of(r)->options, r->kernel->symbol, kernel) ==
        LW_OK)
        return check_arguments(r, *kernel);
    const char *log = lw_error_message(), *error = strstr(log, "error");
    if (error) log = error;
    if (strstr(log, "negative size"))
        log = "an access is wider than the elements that were to move";
    return FAIL(LW_ERROR_INPUT, "it does not compile: %.*s", (int)strcspn(log, "\n"), log);
}

/* The sampled groups may never have used an argument that others write through. */
static lw_status check_overlaps(const replay *r, const rewrite_request *request,
                                const array_binding *array) {
    for (size_t other = 0; array->argument >= 0 && other < r->kernel->arguments.count; other++) {
        bool is_cleared = region_of(r, other) != region_of(r, (size_t)array->argument);
        for (size_t i = 0; i < request->array_count; i++)
            is_cleared |= request->arrays[i].argument == (int)other;
        if (!is_cleared)
            return FAIL(LW_ERROR_INPUT, "%s overlaps argument %zu", array->name, other);
    }
    return LW_OK;
}

static void lengthen_local_argument(const replay *r, const array_binding *array,
                                    const element_map *map, built_kernel *built) {
    const int argument = position_of_parameter(&native_of(r)->outline, array->name);
    if (argument < 0 || (size_t)argument >= r->kernel->arguments.count) return;
    const u64 rows =
        divide_up(number_of(r, (size_t)argument), (u64)map->row_length * map->element_bytes);
    built->local_bytes[argument] =
        rows * (map->row_length + (map->kind == MAP_PADDED ? map->amount : 0)) * map->element_bytes;
}

static lw_status build_variant(const replay *r, const rewrite_request *request,
                               built_kernel *built) {
    const opencl_native *n = native_of(r);
    const captured_launch *launch = r->kernel->launch;
    const variant *v = request->variant;
    for (size_t i = 0; i < request->array_count; i++) {
        const array_binding *array = &request->arrays[i];
        if (v->arrays[i].load) TRY(check_overlaps(r, request, array));
        if (v->arrays[i].map.kind && array->is_shared)
            lengthen_local_argument(r, array, &v->arrays[i].map, built);
    }
    work_item_change change = {request->launched, launch->dimensions, .swaps = v->swaps,
                               .keeps_blocks = n->traits.has_barriers};
    memcpy(change.first_thread, launch->first_thread, sizeof change.first_thread);
    built->changes_geometry = changes_geometry(v);
    char *text;
    TRY(rewrite_source(&n->outline, request, built->changes_geometry ? &change : NULL, &text));
    const lw_status status = compile(r, text, &built->kernel);
    free(text);
    change.overshoots = true;
    if (status == LW_OK && built->changes_geometry)
        (void)rewrite_source(&n->outline, request, &change, &built->guarded_text);
    return status;
}

static lw_status build(replay *r, const rewrite_request *request, built_kernel **made) {
    opencl_native *n = native_of(r);
    built_kernel *built = calloc(1, sizeof *built + r->kernel->arguments.count * sizeof(u64));
    if (!built) return FAIL_NO_MEMORY();
    pthread_mutex_lock(&n->lock);
    built->next = n->built, n->built = built;
    pthread_mutex_unlock(&n->lock);
    TRY(request ? build_variant(r, request, built) : compile(r, n->outline.source, &built->kernel));
    *made = built;
    return LW_OK;
}

/* ---- Launching ---- */

static lw_status set_arguments(const replay *r, const built_kernel *built, cl_kernel kernel,
                               const moved_array *moved, size_t moved_count) {
    for (cl_uint i = 0; i < r->kernel->arguments.count; i++) {
        const captured_argument *argument = &r->kernel->arguments.items[i];
        if (argument->kind == ARGUMENT_LOCAL)
            TRY(CL(SetKernelArg, kernel, i, max_u64(number_of(r, i), built->local_bytes[i]), NULL));
        else if (argument->kind == ARGUMENT_BUFFER)
            TRY(CL(SetKernelArg, kernel, i, sizeof(cl_mem),
                   (const void *)&native_of(r)->buffers[i]));
        else
            TRY(CL(SetKernelArg, kernel, i, argument->bytes, value_of(r, i)));
    }
    for (size_t i = 0; i < moved_count; i++)
        TRY(CL(SetKernelArg, kernel, (cl_uint)moved[i].argument, sizeof(cl_mem),
               (const void *)&moved[i].memory));
    return LW_OK;
}

static lw_status guarded_kernel(const replay *r, built_kernel *built, cl_kernel *kernel) {
    if (!built->guarded_text)
        return FAIL(LW_ERROR_INPUT,
                    "a macro makes the kernel, so only blocks that divide its grid can be tried");
    if (!built->guarded) TRY(compile(r, built->guarded_text, &built->guarded));
    *kernel = built->guarded;
    return LW_OK;
}

static lw_status launch(replay *r, built_kernel *built, const variant *v, const moved_array *moved,
                        size_t moved_count) {
    const captured_launch *captured = r->kernel->launch;
    const geometry old = geometry_launched(captured), made = geometry_of(v, &old);
    size_t offset[3], global[3], local[3];
    bool overshoots = false;
    for (u32 axis = 0; axis < 3; axis++) {
        const u32 from = axis < 2 ? axis ^ v->swaps : axis;
        offset[axis] = built->changes_geometry ? 0 : captured->first_thread[axis];
        local[axis] = made.block[axis], global[axis] = made.grid[axis] * made.block[axis];
        overshoots |= global[axis] > old.grid[from] * old.block[from];
    }
    cl_kernel kernel = built->kernel;
    if (overshoots) TRY(guarded_kernel(r, built, &kernel));
    TRY(set_arguments(r, built, kernel, moved, moved_count));
    if (built->changes_geometry)
        return opencl_queue_kernel(r->device, kernel, 3, NULL, global, local);
    return opencl_queue_kernel(r->device, kernel, captured->dimensions, offset, global,
                               captured->driver_chose_block ? NULL : local);
}

const replay_backend opencl_replay = {.open_device = open_device,
                                      .open = open_replay,
                                      .close = close_replay,
                                      .upload = upload_chunks,
                                      .traits = find_traits,
                                      .build = build,
                                      .launch = launch};
