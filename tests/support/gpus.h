/* NVIDIA GPUs as their drivers describe them, for tests that need none. */
#pragma once

#include "device/backend.h"

static inline device_info described_gpu(int architecture) {
    bool hopper = architecture == 90, turing = architecture == 75;
    device_info info;
    device_info_clear(&info);
    info.limits.compute_units = hopper ? 132 : turing ? 40 : 170;
    info.limits.threads_per_block = 1024;
    info.limits.shared_bytes_per_block = info.limits.shared_bytes_per_unit = (i64)(hopper   ? 227
                                                                                   : turing ? 64
                                                                                            : 99)
                                                                             << 10;
    info.limits.cache_bytes = (i64)(hopper ? 50 : turing ? 4 : 96) << 20;
    info.limits.max_allocation_bytes = (i64)64 << 30;
    info.is_gpu = true;
    info.limits.constant_bytes = 1 << 16;
    info.limits.texture_linear_texels = 1 << 28;
    info.limits.texture_2d_width_texels = info.limits.texture_2d_height_texels = 1 << 16;
    info.limits.texture_pitched_width_texels = info.limits.texture_pitched_height_texels = 65000;
    info.can = (device_capabilities){.lanes = 32,
                                     .load_paths = true,
                                     .prefetch_hints = !turing,
                                     .trusted_cache = true,
                                     .atomics64 = true,
                                     .float64 = true};
    return info;
}
