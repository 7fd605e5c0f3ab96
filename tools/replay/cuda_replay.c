/* A replay's buffers lie at other addresses than the program's did. Every word of the parameters,
 * and of a buffer that holds pointers, is moved with them if it points at one. */
#include "replay/cuda_replay.h"

#include "base/units.h"
#include "binary/cubin_lines.h"
#include "device/library.h"
#include "replay/cuda_launch_api.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

/* The driver maps memory in such pages, so a kernel that reads a little past its array gets away
 * with it. */
#define PAGE_BYTES (2 * MIB)

typedef struct {
    cu_result (*MemsetD8Async)(void *, u8, size_t, cu_handle);
} newer_functions;

static newer_functions newer;

static lw_status open_device(const captured_launch *launch, lw_device **device) {
    static const library_symbol symbols[] = {
        {"cuMemsetD8Async", offsetof(newer_functions, MemsetD8Async)}};
    static device_list list;
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1",
           1); /* one queue serves, and the context starts sooner */
    if (list.count == 0) TRY(cuda_enumerate(&list));
    const char *missing =
        library_bind(dlopen("libcuda.so.1", RTLD_NOW), symbols, COUNT_OF(symbols), &newer);
    if (!cu.LaunchKernelEx) missing = "cuLaunchKernelEx";
    if (missing) return FAIL(LW_ERROR_NO_DEVICE, "the NVIDIA driver lacks %s", missing);
    const device_info *found = NULL;
    for (const device_info *info = list.devices; info < list.devices + list.count; info++)
        if (strcmp(info->name, launch->device) == 0 &&
            (!found || strcasecmp(info->pci_address, launch->location) == 0))
            found = info;
    if (!found)
        return FAIL(LW_ERROR_NO_DEVICE, "it ran on %.128s, which lanewise cannot see",
                    launch->device);
    if (*found->problem) return FAIL(LW_ERROR_NO_DEVICE, "%s", found->problem);
    return lw_open(found->id, device);
}

/* ---- Addresses ---- */

static bool is_variable(const captured_region *region) {
    return region->symbol.bytes;
}

static const moved_range *range_holding(const cuda_native *n, u64 old_address) {
    size_t low = 0, high = n->range_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (n->ranges[middle].old_start <= old_address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && old_address - n->ranges[low - 1].old_start <= n->ranges[low - 1].bytes
               ? &n->ranges[low - 1]
               : NULL;
}

static u64 new_address(const replay *r, u64 old) {
    const captured_region *region = region_holding(r->kernel, old);
    if (region) {
        const device_place *place = &r->places[region - r->kernel->regions.items];
        return (uintptr_t)place->memory + place->offset + (old - region->address);
    }
    const moved_range *range = range_holding(native_of(r), old);
    return range ? (uintptr_t)range->memory + (old - range->old_start) : old;
}

u64 cuda_old_address(const replay *r, u64 address) {
    const cuda_native *n = native_of(r);
    for (const moved_range *range = n->ranges; range < n->ranges + n->range_count; range++)
        if (address - (uintptr_t)range->memory < range->bytes)
            return range->old_start + (address - (uintptr_t)range->memory);
    for (size_t i = 0; i < r->kernel->regions.count; i++) {
        const captured_region *region = &r->kernel->regions.items[i];
        const u64 offset = address - (uintptr_t)r->places[i].memory;
        if (is_variable(region) && offset < region->bytes) return region->address + offset;
    }
    return address;
}

static void move_pointers(const replay *r, u64 *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        words[i] = new_address(r, words[i]);
}

/* ---- Memory ---- */

lw_status cuda_clear(void *memory, u64 bytes) {
    return cuda_check(newer.MemsetD8Async(memory, 0, bytes, NULL), "cuMemsetD8Async");
}

static size_t list_ranges(const replay *r, moved_range *ranges) {
    size_t count = 0;
    EACH(region, r->kernel->regions) {
        if (is_variable(region)) continue;
        const u64 start = round_down(region->address, PAGE_BYTES),
                  end = round_up(region->address + region->bytes, PAGE_BYTES);
        if (count == 0 || start > ranges[count - 1].old_start + ranges[count - 1].bytes)
            ranges[count++] = (moved_range){start};
        ranges[count - 1].bytes = end - ranges[count - 1].old_start;
    }
    return count;
}

lw_status cuda_make_room(replay *r) {
    const size_t count = r->kernel->regions.count;
    cuda_native *n = r->native = calloc(1, sizeof *n);
    if (!n || !(n->ranges = calloc(count + 1, sizeof *n->ranges))) return FAIL_NO_MEMORY();
    TRY(CU(DeviceGet, &n->ordinal,
           (int)strtol(strchr(device_about(r->device)->id, ':') + 1, NULL, 10)));
    n->architecture = cuda_architecture(n->ordinal);
    TRY(CU(DevicePrimaryCtxRetain, &n->context, n->ordinal));
    TRY(CU(CtxPushCurrent, n->context));
    n->range_count = list_ranges(r, n->ranges);
    for (moved_range *range = n->ranges; range < n->ranges + n->range_count; range++) {
        if (lw_allocate(r->device, range->bytes, (void **)&range->memory) != LW_OK)
            return FAIL(LW_ERROR_MEMORY, "a buffer of %s is too large for the device's free memory",
                        show_bytes(range->bytes).text);
        TRY(cuda_clear(range->memory, range->bytes));
    }
    for (size_t i = 0; i < count; i++) {
        const captured_region *region = &r->kernel->regions.items[i];
        const moved_range *range = is_variable(region) ? NULL : range_holding(n, region->address);
        if (range)
            r->places[i] = (device_place){range->memory + (region->address - range->old_start)};
    }
    return LW_OK;
}

static lw_status upload(replay *r, size_t number, blob chunks, device_place to) {
    static u64 words[CHUNK_BYTES / sizeof(u64)];
    const captured_region *region = &r->kernel->regions.items[number];
    if (!to.memory) return LW_OK;
    if (!region->holds_pointers) return upload_chunks(r, number, chunks, to);
    for (u64 at = 0; at < region->bytes; at += CHUNK_BYTES) {
        const size_t bytes = min_u64(CHUNK_BYTES, region->bytes - at);
        memcpy(words, chunk_at(r->kernel, chunks, at / CHUNK_BYTES), bytes);
        move_pointers(r, words, bytes / sizeof *words);
        TRY(lw_write(r->device, to.memory, to.offset + at, words, bytes));
    }
    return LW_OK;
}

/* A module that was built for one kernel may lack a variable that only the others use. That
 * variable then stays where it was, if it was anywhere. */
static lw_status select_kernel(replay *r, built_kernel *built) {
    for (size_t i = 0; i < r->kernel->regions.count; i++) {
        const captured_region *region = &r->kernel->regions.items[i];
        cu_handle memory;
        size_t bytes;
        if (is_variable(region) &&
            cu.ModuleGetGlobal(&memory, &bytes, built->module,
                               blob_at(r->kernel, region->symbol)) == 0 &&
            bytes >= region->bytes)
            r->places[i] = (device_place){memory};
    }
    return LW_OK;
}

lw_status cuda_fill_regions(replay *r, built_kernel *built) {
    TRY(select_kernel(r, built));
    for (size_t i = 0; i < r->kernel->regions.count; i++)
        TRY(upload(r, i, r->kernel->regions.items[i].before, r->places[i]));
    return LW_OK;
}

/* ---- Code ---- */

static lw_status load_into(const replay *r, const void *image, built_kernel *made) {
    const u32 dynamic_bytes = r->kernel->launch->dynamic_shared_bytes;
    TRY(CU(ModuleLoadData, &made->module, image));
    TRY(CU(ModuleGetFunction, &made->function, made->module, r->kernel->symbol));
    return dynamic_bytes ? CU(FuncSetAttribute, made->function,
                              NV_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)dynamic_bytes)
                         : LW_OK;
}

lw_status cuda_load_kernel(replay *r, const void *image, built_kernel **built) {
    cuda_native *n = native_of(r);
    cu_handle context;
    if (!(*built = calloc(1, sizeof **built))) return FAIL_NO_MEMORY();
    (*built)->next = atomic_exchange(&n->built, *built);
    TRY(CU(CtxPushCurrent, n->context)); /* this may be another thread */
    const lw_status status = load_into(r, image, *built);
    cu.CtxPopCurrent(&context);
    return status;
}

lw_status cuda_find_ptx(replay *r) {
    cuda_native *n = native_of(r);
    const blob code = r->kernel->launch->code;
    char *text;
    if (n->ptx) return LW_OK;
    TRY(cuda_image_ptx_with_lines((cuda_image){blob_at(r->kernel, code), code.bytes},
                                  n->architecture, r->kernel->symbol, &text));
    const lw_status status = ptx_kernel_open(text, r->kernel->symbol, &n->ptx);
    free(text);
    return status;
}

static lw_status find_traits(replay *r, code_traits *traits) {
    const captured_launch *launch = r->kernel->launch;
    const device_capabilities *can = &device_about(r->device)->can;
    TRY(cuda_find_ptx(r));
    if (ptx_kernel_facts(native_of(r)->ptx)->is_debug_build)
        return FAIL(LW_ERROR_INPUT, "it was compiled with -G, which makes it far slower than any "
                                    "edit would show. Compile it with -lineinfo instead");
    *traits = ptx_kernel_facts(native_of(r)->ptx)->traits;
    traits->has_warp_operations |= launch->is_cooperative || launch->cluster[0];
    traits->sets_carveout = can->carveout;
    if (!can->prefetch_hints)
        traits->load_styles &= ~(1U << LOAD_PREFETCH_128 | 1U << LOAD_PREFETCH_256);
    return LW_OK;
}

static lw_status build(replay *r, const rewrite_request *request, built_kernel **built) {
    char *ptx;
    if (!request) return cuda_load_kernel(r, blob_at(r->kernel, r->kernel->launch->code), built);
    TRY(ptx_rewrite(native_of(r)->ptx, request, &ptx));
    const lw_status status = cuda_load_kernel(r, ptx, built);
    free(ptx);
    return status;
}

/* ---- Launching ---- */

static cu_launch_config config_of(const captured_launch *launch, const geometry *shape,
                                  cu_launch_attribute attributes[2]) {
    cu_launch_config config = {.shared_bytes = launch->dynamic_shared_bytes,
                               .attributes = attributes};
    for (int axis = 0; axis < 3; axis++)
        config.grid[axis] = (u32)min_u64(shape->grid[axis], UINT32_MAX),
        config.block[axis] = shape->block[axis];
    if (launch->is_cooperative)
        attributes[config.attribute_count++] =
            (cu_launch_attribute){NV_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {1}};
    if (launch->cluster[0])
        attributes[config.attribute_count++] = (cu_launch_attribute){
            NV_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
            .value = {launch->cluster[0], launch->cluster[1], launch->cluster[2]}};
    return config;
}

static lw_status launch_kernel(replay *r, built_kernel *built, const variant *v,
                               const moved_array *moved, size_t moved_count) {
    static u64 parameters[MOST_PARAMETER_BYTES / sizeof(u64)];
    static void *values[MOST_PARAMETER_BYTES];
    const captured_launch *launch = r->kernel->launch;
    const geometry launched = geometry_launched(launch), shape = geometry_of(v, &launched);
    cu_launch_attribute attributes[2];
    const cu_launch_config config = config_of(launch, &shape, attributes);
    memcpy(parameters, blob_at(r->kernel, launch->parameters),
           min_u64(launch->parameters.bytes, sizeof parameters));
    move_pointers(r, parameters, launch->parameters.bytes / sizeof(u64));
    for (size_t i = 0; i < r->kernel->arguments.count; i++)
        values[i] = (char *)parameters + r->kernel->arguments.items[i].offset;
    for (size_t i = 0; i < moved_count; i++)
        memcpy(values[moved[i].argument], (const void *)&moved[i].memory, sizeof moved[i].memory);
    const int carveout = v->carveout ? (int)v->carveout - 1 : launch->carveout;
    if (device_about(r->device)->can.carveout)
        TRY(CU(FuncSetAttribute, built->function,
               NV_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, carveout));
    return cuda_check(cu.LaunchKernelEx(&config, built->function, values, NULL), "the launch");
}

static lw_status open_replay(replay *r) {
    built_kernel *own;
    TRY(cuda_make_room(r));
    TRY(build(r, NULL, &own));
    return cuda_fill_regions(r, own);
}

static void close_replay(replay *r) {
    cuda_native *n = native_of(r);
    cu_handle context;
    if (!n) return;
    for (built_kernel *built = n->built, *next; built; built = next) {
        if (built->module) cu.ModuleUnload(built->module);
        next = built->next;
        free(built);
    }
    for (size_t i = 0; i < n->range_count; i++)
        if (n->ranges[i].memory) lw_free(r->device, n->ranges[i].memory);
    if (n->context) cu.CtxPopCurrent(&context), cu.DevicePrimaryCtxRelease(n->ordinal);
    if (n->ptx) ptx_kernel_close(n->ptx);
    free(n->ranges), free(n);
    r->native = NULL;
}

const replay_backend cuda_replay = {.open_device = open_device,
                                    .open = open_replay,
                                    .close = close_replay,
                                    .upload = upload,
                                    .traits = find_traits,
                                    .build = build,
                                    .select = select_kernel,
                                    .launch = launch_kernel};
