/* Runs a kernel: one block at a time, and each warp's lanes in step. */
#pragma once

#include "module.h"

#include <cuda.h>

typedef struct {
    function *kernel;
    u32 grid[3], block[3], dynamic_shared_bytes;
    bool starts_early;
    _Alignas(16) u8 parameters[KERNEL_PARAMETER_BYTES];
} launch;

/* Gives addresses to the shared variables that the kernel uses, and returns their size. */
u32 lay_out_shared_memory(const function *kernel);

/* Advances the clock. The result is the fault that stopped the kernel, if one did. */
CUresult launch_run(launch *l);
