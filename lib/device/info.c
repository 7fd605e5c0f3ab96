/* Starts the description of a device, for each back end to fill. */
#include "device/backend.h"

#include <stdio.h>

void device_info_clear(device_info *info) {
    *info = (device_info){.can.lanes = 1};
#define CLEAR_LIMIT(key, unit, label) info->limits.key = UNREPORTED;
    DEVICE_LIMITS(CLEAR_LIMIT)
#undef CLEAR_LIMIT
}

void device_info_set_ptx_level(device_info *info, int ptx_level) {
    info->ptx_level = ptx_level;
    /* The warp steps rely on Volta's independent lanes and its match instruction. */
    info->can.lanes = ptx_level >= 70 ? 32 : 1;
    info->can.load_paths = ptx_level >= 35;
    info->can.prefetch_hints = ptx_level >= 80;
    info->can.cycle_clock = ptx_level > 0;
}

device_info *device_list_add(device_list *list, kernel_dialect dialect, int ordinal) {
    if (list->count == MAX_DEVICES) return NULL;
    device_info *info = &list->devices[list->count++];
    device_info_clear(info);
    snprintf(info->id, sizeof info->id, "%s:%d", dialect_prefix(dialect), ordinal);
    return info;
}
