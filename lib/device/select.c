/* Lists devices, and opens the one that a name means. */
#include "device/backend.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const device_backend *const backends[] = {
#ifdef LANEWISE_CUDA
    [DIALECT_CUDA] = &cuda_backend,
#endif
#ifdef LANEWISE_OPENCL
    [DIALECT_OPENCL] = &opencl_backend,
#else
    [DIALECT_OPENCL] = NULL,
#endif
};

static void add_backend(device_list *list, kernel_dialect dialect) {
    const device_backend *backend = backends[dialect];
    if (backend && backend->enumerate(list) == LW_OK) return;
    snprintf(list->absent[dialect], sizeof list->absent[dialect], "%s",
             backend ? lw_error_message() : "it was left out of this build");
}

void device_enumerate(device_list *list) {
    memset(list, 0, sizeof *list);
    add_backend(list, DIALECT_CUDA);
    add_backend(list, DIALECT_OPENCL);
}

#define CPU_PACKAGES "the packages ocl-icd-libopencl1 and pocl-opencl-icd"

lw_status device_require_any(const device_list *list) {
    for (size_t i = 0; i < list->count; i++)
        if (!*list->devices[i].problem) return LW_OK;
    const char *reasons[2] = {list->absent[DIALECT_CUDA], list->absent[DIALECT_OPENCL]};
    for (size_t i = 0; i < list->count; i++)
        reasons[list->devices[i].dialect] = list->devices[i].problem;
    return FAIL(LW_ERROR_NO_DEVICE,
                "no device to run on.\n  CUDA: %s\n  OpenCL: %s\nInstall your GPU's driver or, to "
                "use the CPU, " CPU_PACKAGES ".",
                reasons[DIALECT_CUDA], reasons[DIALECT_OPENCL]);
}

static bool matches(const device_info *info, const char *name) {
    if (!name) return true;
    if (strcasecmp(name, "cpu") == 0) return !info->is_gpu;
    if (strcasecmp(name, "gpu") == 0) return info->is_gpu;
    return strcasecmp(name, info->id) == 0 ||
           strcasecmp(name, dialect_prefix(info->dialect)) == 0 || strcasestr(info->name, name);
}

/* Usable before not, then a GPU, CUDA, memory of its own and the most multiprocessors. */
static u64 merit(const device_info *info) {
    return (u64) !*info->problem << 35 | (u64)info->is_gpu << 34 |
           (u64)(info->dialect == DIALECT_CUDA) << 33 |
           (u64)(info->limits.shares_host_memory != 1) << 32 | (u32)info->limits.compute_units;
}

static device_info *best_match(device_list *list, const char *name) {
    device_info *best = NULL;
    for (device_info *info = list->devices; info < list->devices + list->count; info++)
        if (matches(info, name) && (!best || merit(info) > merit(best))) best = info;
    return best;
}

const device_info *device_default(device_list *list) {
    return best_match(list, NULL);
}

static lw_status no_such_device(device_list *list, const char *name) {
    device_enumerate(list);
    TRY(device_require_any(list));
    error_set("no device matches '%s'. The devices here are:", name);
    for (size_t i = 0; i < list->count; i++)
        error_set("%s\n  %s  %s", lw_error_message(), list->devices[i].id, list->devices[i].name);
    if (strncasecmp(name, "cuda", 4) == 0 && *list->absent[DIALECT_CUDA])
        error_set("%s\nCUDA offers none: %s", lw_error_message(), list->absent[DIALECT_CUDA]);
    if (strcasecmp(name, "cpu") == 0)
        error_set("%s\nTo use the CPU, install " CPU_PACKAGES ".", lw_error_message());
    return LW_ERROR_INPUT;
}

/* Starting a driver takes up to a second, so one that cannot hold the answer is left alone. */
static void list_candidates(device_list *list, const char *name) {
    bool only_opencl =
        name && (strcasecmp(name, "cpu") == 0 || strncasecmp(name, "opencl", 6) == 0);
    if (!only_opencl) add_backend(list, DIALECT_CUDA);
    const device_info *best = best_match(list, name);
    if (!best || *best->problem) add_backend(list, DIALECT_OPENCL);
}

static lw_status choose(device_list *list, const char *name, device_info **chosen) {
    *chosen = best_match(list, name);
    if (!name) TRY(device_require_any(list));
    if (!*chosen) return no_such_device(list, name ? name : "");
    if (*(*chosen)->problem)
        return FAIL(LW_ERROR_NO_DEVICE, "%s cannot be used: %s", (*chosen)->id, (*chosen)->problem);
    return LW_OK;
}

static lw_status open_chosen(const device_list *list, const device_info *chosen, const char *name,
                             lw_device **opened) {
    lw_device *device;
    TRY(device_create(backends[chosen->dialect], &device));
    device->info = *chosen;
    const device_info *first = &list->devices[0];
    if (*first->problem && matches(first, name))
        snprintf(device->advice, sizeof device->advice, "using %s, since %s cannot be used: %s",
                 chosen->id, first->id, first->problem);
    int ordinal = (int)strtol(strchr(chosen->id, ':') + 1, NULL, 10);
    lw_status status = device->backend->open(device, ordinal);
    if (status == LW_OK)
        *opened = device;
    else
        lw_close(device);
    return status;
}

/* Some faults of a driver show only once it is open. The next best device is then tried. */
static lw_status open_best(device_list *list, const char *name, lw_device **device) {
    list_candidates(list, name);
    for (;;) {
        device_info *chosen;
        TRY(choose(list, name, &chosen));
        lw_status status = open_chosen(list, chosen, name, device);
        if (status != LW_ERROR_NO_DEVICE) return status;
        snprintf(chosen->problem, sizeof chosen->problem, "%s", lw_error_message());
    }
}

lw_status lw_open(const char *name, lw_device **device) {
    if (!device) return FAIL(LW_ERROR_INPUT, "lw_open: device is NULL");
    *device = NULL;
    device_list *list = calloc(1, sizeof *list);
    if (!list) return FAIL_NO_MEMORY();
    lw_status status = open_best(list, name && *name ? name : NULL, device);
    free(list);
    return status;
}

#ifndef LANEWISE_OPENCL
lw_status lw_open_opencl(void *queue, lw_device **device) {
    (void)queue, (void)device;
    return FAIL(LW_ERROR_NO_DEVICE, "OpenCL was left out of this build");
}
#endif
