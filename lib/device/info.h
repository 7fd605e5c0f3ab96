/* What a driver says about a device. */
#pragma once

#include "base/numbers.h"

enum { UNREPORTED = -1 };

typedef enum { LIMIT_COUNT, LIMIT_BYTES, LIMIT_HERTZ, LIMIT_BYTES_PER_S, LIMIT_FLAG } limit_unit;

/* Each limit once: its key, its unit and its label. */
#define DEVICE_LIMITS(X)                                                        \
    X(compute_units, LIMIT_COUNT, "multiprocessors or cores")                   \
    X(clock_hz, LIMIT_HERTZ, "clock")                                           \
    X(memory_bytes, LIMIT_BYTES, "memory")                                      \
    X(max_allocation_bytes, LIMIT_BYTES, "largest allocation")                  \
    X(shares_host_memory, LIMIT_FLAG, "memory is the host's")                   \
    X(memory_clock_hz, LIMIT_HERTZ, "memory clock")                             \
    X(memory_bus_bits, LIMIT_COUNT, "memory bus, bits")                         \
    X(bandwidth_bytes_per_s, LIMIT_BYTES_PER_S, "peak bandwidth")               \
    X(cache_bytes, LIMIT_BYTES, "last cache, as reported")                      \
    X(cache_line_bytes, LIMIT_BYTES, "its line, as reported")                   \
    X(registers_per_unit, LIMIT_COUNT, "registers a multiprocessor")            \
    X(registers_per_block, LIMIT_COUNT, "registers a block")                    \
    X(shared_bytes_per_unit, LIMIT_BYTES, "shared memory a multiprocessor")     \
    X(shared_bytes_per_block, LIMIT_BYTES, "shared or local memory a block")    \
    X(constant_bytes, LIMIT_BYTES, "constant memory")                           \
    X(warp_lanes, LIMIT_COUNT, "lanes a warp")                                  \
    X(threads_per_unit, LIMIT_COUNT, "threads a multiprocessor")                \
    X(threads_per_block, LIMIT_COUNT, "threads a block")                        \
    X(grid_x_blocks, LIMIT_COUNT, "blocks a grid, x")                           \
    X(grid_yz_blocks, LIMIT_COUNT, "blocks a grid, y and z")                    \
    X(texture_linear_texels, LIMIT_COUNT, "1D linear texture, texels")          \
    X(texture_2d_width_texels, LIMIT_COUNT, "2D texture, width")                \
    X(texture_2d_height_texels, LIMIT_COUNT, "2D texture, height")              \
    X(texture_pitched_width_texels, LIMIT_COUNT, "2D pitched texture, width")   \
    X(texture_pitched_height_texels, LIMIT_COUNT, "2D pitched texture, height") \
    X(texture_3d_side_texels, LIMIT_COUNT, "3D texture, each side")             \
    X(texture_alignment_bytes, LIMIT_BYTES, "texture alignment")                \
    X(texture_pitch_alignment_bytes, LIMIT_BYTES, "texture pitch alignment")    \
    X(has_watchdog, LIMIT_FLAG, "a watchdog ends long kernels")

typedef struct {
#define DECLARE_LIMIT(key, unit, label) i64 key;
    DEVICE_LIMITS(DECLARE_LIMIT)
#undef DECLARE_LIMIT
} device_limits;

/* What code outside the device layer asks, in place of the vendor's name. */
typedef struct {
    u32 lanes;          /* threads that the lane_ primitives span: 1 where there are none */
    bool serial_blocks; /* a block's threads take turns on one core, as on a CPU */
    bool load_paths;    /* the read-only, L2-only and no-allocate loads are distinct instructions */
    bool prefetch_hints; /* a load can ask L2 for 128 or 256 bytes */
    bool cycle_clock;    /* kernels can read a cycle counter */
    bool carveout;       /* L1 and shared memory can be rebalanced for a kernel */
    bool reaches_pinned; /* kernels can use the address of pinned host memory */
    bool fetch_size;     /* what L2 fetches on a miss can be set */
    bool early_starts;   /* a kernel can start before the one ahead of it has ended */
    bool trusted_cache;  /* cache_bytes is the size of the last cache */
    bool atomics64, float64;
} device_capabilities;

typedef enum { DIALECT_CUDA, DIALECT_OPENCL } kernel_dialect;

typedef struct {
    char id[24]; /* cuda:0 */
    char name[128];
    char pci_address[16];  /* empty if the driver does not say */
    char driver[160];      /* with the compiler's version: it is part of the kernel cache's key */
    char platform[64];     /* CUDA, or the OpenCL platform's name; without any version */
    char architecture[32]; /* sm_90; empty if the driver does not say */
    char problem[256];     /* why it cannot be used; empty if it can */
    bool is_gpu;
    kernel_dialect dialect;
    int ptx_level; /* what kernels are compiled for: 90 for sm_90; 0 if they cannot hold PTX */
    device_limits limits;
    device_capabilities can;
} device_info;
