#include "device/cuda_driver.h"

#include "device/library.h"
#include "device/nvrtc.h"

#include <dlfcn.h>
#include <stdio.h>

cuda_functions cu;

static int driver_version;
static char absence[256];

lw_status cuda_check(cu_result result, const char *call) {
    if (result == 0) return LW_OK;
    const char *cause = NULL;
    cu.GetErrorString(result, &cause);
    return FAIL(result == NV_ERROR_OUT_OF_MEMORY ? LW_ERROR_MEMORY : LW_ERROR_DEVICE,
                "%s failed: %s (%d)", call, cause ? cause : "unknown error", result);
}

static lw_status load_driver(void) {
    static const library_symbol symbols[] = {
#define LIST_SYMBOL(name, suffix, parameters) {"cu" #name suffix, offsetof(cuda_functions, name)},
        CUDA_FUNCTIONS(LIST_SYMBOL)
#undef LIST_SYMBOL
    };
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library) return FAIL(LW_ERROR_NO_DEVICE, "no NVIDIA driver (libcuda.so.1) is installed");
    const char *missing = library_bind(library, symbols, COUNT_OF(symbols), &cu);
    if (missing)
        return FAIL(LW_ERROR_NO_DEVICE, "the NVIDIA driver lacks %s: CUDA 11.2 or later is needed",
                    missing);
    *(void **)&cu.StreamGetId = dlsym(library, "cuStreamGetId");
    *(void **)&cu.LaunchKernelEx = dlsym(library, "cuLaunchKernelEx");
    TRY(CU(Init, 0));
    return CU(DriverGetVersion, &driver_version);
}

static void load_once(void) {
    if (load_driver() != LW_OK) snprintf(absence, sizeof absence, "%s", lw_error_message());
}

int cuda_driver_major(void) {
    return driver_version / 1000;
}

i64 cuda_attribute(int device, int attribute) {
    int value;
    return cu.DeviceGetAttribute(&value, attribute, device) == 0 ? value : UNREPORTED;
}

int cuda_architecture(int device) {
    return (int)(cuda_attribute(device, NV_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
                 cuda_attribute(device, NV_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
}

static i64 from_kilohertz(i64 value) {
    return value > 0 ? value * 1000 : UNREPORTED;
}

static void read_limits(int device, device_limits *limits) {
#define ATTRIBUTE(name) cuda_attribute(device, NV_DEVICE_ATTRIBUTE_##name)
    limits->compute_units = ATTRIBUTE(MULTIPROCESSOR_COUNT);
    limits->clock_hz = from_kilohertz(ATTRIBUTE(CLOCK_RATE));
    limits->shares_host_memory = ATTRIBUTE(INTEGRATED);
    limits->memory_clock_hz = from_kilohertz(ATTRIBUTE(MEMORY_CLOCK_RATE));
    limits->memory_bus_bits = ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH);
    limits->cache_bytes = ATTRIBUTE(L2_CACHE_SIZE);
    limits->registers_per_unit = ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR);
    limits->registers_per_block = ATTRIBUTE(MAX_REGISTERS_PER_BLOCK);
    limits->shared_bytes_per_unit = ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
    limits->shared_bytes_per_block = ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    /* Only Volta and later have an amount to opt in to. */
    if (limits->shared_bytes_per_block < ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK))
        limits->shared_bytes_per_block = ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK);
    limits->constant_bytes = ATTRIBUTE(TOTAL_CONSTANT_MEMORY);
    limits->warp_lanes = ATTRIBUTE(WARP_SIZE);
    limits->threads_per_unit = ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR);
    limits->threads_per_block = ATTRIBUTE(MAX_THREADS_PER_BLOCK);
    limits->grid_x_blocks = ATTRIBUTE(MAX_GRID_DIM_X);
    limits->grid_yz_blocks = ATTRIBUTE(MAX_GRID_DIM_Y);
    limits->texture_linear_texels = ATTRIBUTE(MAXIMUM_TEXTURE1D_LINEAR_WIDTH);
    limits->texture_2d_width_texels = ATTRIBUTE(MAXIMUM_TEXTURE2D_WIDTH);
    limits->texture_2d_height_texels = ATTRIBUTE(MAXIMUM_TEXTURE2D_HEIGHT);
    limits->texture_pitched_width_texels = ATTRIBUTE(MAXIMUM_TEXTURE2D_LINEAR_WIDTH);
    limits->texture_pitched_height_texels = ATTRIBUTE(MAXIMUM_TEXTURE2D_LINEAR_HEIGHT);
    limits->texture_3d_side_texels = ATTRIBUTE(MAXIMUM_TEXTURE3D_DEPTH);
    limits->texture_alignment_bytes = ATTRIBUTE(TEXTURE_ALIGNMENT);
    limits->texture_pitch_alignment_bytes = ATTRIBUTE(TEXTURE_PITCH_ALIGNMENT);
    limits->has_watchdog = ATTRIBUTE(KERNEL_EXEC_TIMEOUT);
#undef ATTRIBUTE
    /* CUDA reports half the data rate as the clock, for every type of memory. */
    if (limits->memory_clock_hz > 0 && limits->memory_bus_bits > 0)
        limits->bandwidth_bytes_per_s = 2 * limits->memory_clock_hz * limits->memory_bus_bits / 8;
}

static lw_status describe(int ordinal, device_info *info) {
    int device;
    size_t memory;
    TRY(CU(DeviceGet, &device, ordinal));
    TRY(CU(DeviceGetName, info->name, sizeof info->name, device));
    if (cu.DeviceGetPCIBusId(info->pci_address, sizeof info->pci_address, device) != 0)
        *info->pci_address = '\0';
    TRY(CU(DeviceTotalMem, &memory, device));
    info->limits.memory_bytes = info->limits.max_allocation_bytes = (i64)memory;
    read_limits(device, &info->limits);

    int architecture = cuda_architecture(device);
    snprintf(info->architecture, sizeof info->architecture, "sm_%d", architecture);
    info->can = (device_capabilities){
        .lanes = 1,
        .carveout = architecture >= 70,
        .reaches_pinned = cuda_attribute(device, NV_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING) == 1,
        .fetch_size = architecture >= 80,
        .trusted_cache = true,
        .atomics64 = true,
        .float64 = true};

    snprintf(info->platform, sizeof info->platform, "CUDA");
    int written = snprintf(info->driver, sizeof info->driver, "CUDA %d.%d", cuda_driver_major(),
                           driver_version % 1000 / 10);
    const nvrtc *compiler;
    TRY(nvrtc_find(architecture, cuda_driver_major(), &compiler));
    nvrtc_describe(compiler, architecture, info);
    /* Before CUDA 12.3, a graph could not capture such a launch. */
    info->can.early_starts = info->ptx_level >= 90 && driver_version >= 12030 && cu.LaunchKernelEx;
    snprintf(info->driver + written, sizeof info->driver - (size_t)written, ", NVRTC %s",
             nvrtc_version(compiler));
    return LW_OK;
}

lw_status cuda_enumerate(device_list *list) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
    if (*absence) return FAIL(LW_ERROR_NO_DEVICE, "%s", absence);
    int count;
    TRY(CU(DeviceGetCount, &count));
    device_info *info;
    for (int ordinal = 0; ordinal < count && (info = device_list_add(list, DIALECT_CUDA, ordinal));
         ordinal++) {
        info->is_gpu = true;
        info->dialect = DIALECT_CUDA;
        if (describe(ordinal, info) != LW_OK)
            snprintf(info->problem, sizeof info->problem, "%s", lw_error_message());
    }
    return count ? LW_OK : FAIL(LW_ERROR_NO_DEVICE, "the NVIDIA driver sees no GPU");
}
