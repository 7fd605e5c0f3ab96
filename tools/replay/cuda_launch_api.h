/* What a user's launch may have that the library's own do not. The hook reads it, and the replay
 * writes it. tests/test_cuda_abi.c holds it against cuda.h. */
#pragma once

#include "device/cuda_api.h"

enum {
    NV_LAUNCH_ATTRIBUTE_COOPERATIVE = 2,
    NV_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION = 4,
    NV_LAUNCH_PARAM_BUFFER_POINTER = 1,
    NV_ERROR_NOT_READY = 600,
    MOST_PARAMETER_BYTES = 32768
};
