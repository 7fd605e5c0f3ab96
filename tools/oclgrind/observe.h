#pragma once

#include "replay/replay.h"

/* Records the accesses of an OpenCL launch. It needs no device. */
lw_status observe_in_oclgrind(const captured_kernel *kernel, observe_options options,
                              observation *o);
