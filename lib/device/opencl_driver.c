#include "device/opencl_driver.h"

#include "device/library.h"

#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

opencl_functions cl;

static char absence[256];

static const char *error_name(cl_int result) {
#define NAME(code) \
    case code:     \
        return #code
    switch (result) {
        NAME(CL_DEVICE_NOT_AVAILABLE);
        NAME(CL_COMPILER_NOT_AVAILABLE);
        NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        NAME(CL_OUT_OF_RESOURCES);
        NAME(CL_OUT_OF_HOST_MEMORY);
        NAME(CL_IMAGE_FORMAT_NOT_SUPPORTED);
        NAME(CL_INVALID_VALUE);
        NAME(CL_INVALID_CONTEXT);
        NAME(CL_INVALID_COMMAND_QUEUE);
        NAME(CL_INVALID_MEM_OBJECT);
        NAME(CL_INVALID_IMAGE_SIZE);
        NAME(CL_INVALID_BINARY);
        NAME(CL_INVALID_KERNEL_NAME);
        NAME(CL_INVALID_KERNEL_ARGS);
        NAME(CL_INVALID_ARG_SIZE);
        NAME(CL_INVALID_WORK_GROUP_SIZE);
        NAME(CL_INVALID_WORK_ITEM_SIZE);
        NAME(CL_INVALID_OPERATION);
        NAME(CL_INVALID_BUFFER_SIZE);
    default:
        return "OpenCL error";
    }
#undef NAME
}

lw_status opencl_check(cl_int result, const char *call) {
    if (result == CL_SUCCESS) return LW_OK;
    bool shortage = result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY ||
                    result == CL_INVALID_BUFFER_SIZE;
    return FAIL(shortage ? LW_ERROR_MEMORY : LW_ERROR_DEVICE, "%s failed: %s (%d)", call,
                error_name(result), result);
}

static void load_once(void) {
    static const library_symbol symbols[] = {
#define LIST_SYMBOL(name) {"cl" #name, offsetof(opencl_functions, name)},
        OPENCL_FUNCTIONS(LIST_SYMBOL)
#undef LIST_SYMBOL
    };
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW);
    const char *missing = library ? library_bind(library, symbols, COUNT_OF(symbols), &cl) : NULL;
    if (!library) snprintf(absence, sizeof absence, "no loader (libOpenCL.so.1) is installed");
    if (missing) snprintf(absence, sizeof absence, "the loader lacks %s, of OpenCL 1.2", missing);
}

lw_status opencl_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
    return *absence ? FAIL(LW_ERROR_NO_DEVICE, "%s", absence) : LW_OK;
}

/* Under a lock: PoCL reports no device to a thread that asks while another starts it. */
static int list_devices(cl_device_id devices[MAX_DEVICES]) {
    static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;
    cl_platform_id platforms[16];
    cl_uint platform_count, found, count = 0;
    pthread_mutex_lock(&listing);
    if (cl.GetPlatformIDs(COUNT_OF(platforms), platforms, &platform_count)) platform_count = 0;
    for (size_t i = 0; i < min_u64(platform_count, COUNT_OF(platforms)) && count < MAX_DEVICES; i++)
        if (!cl.GetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_DEVICES - count, devices + count,
                             &found))
            count = (cl_uint)min_u64(count + found, MAX_DEVICES);
    pthread_mutex_unlock(&listing);
    return (int)count;
}

lw_status opencl_device_at(int ordinal, cl_device_id *device) {
    cl_device_id devices[MAX_DEVICES];
    if (ordinal >= list_devices(devices))
        return FAIL(LW_ERROR_NO_DEVICE, "opencl:%d has gone", ordinal);
    *device = devices[ordinal];
    return LW_OK;
}

/* Serves every integer width, since the host is little-endian. */
static i64 number(cl_device_id device, cl_device_info key) {
    i64 value = 0;
    return cl.GetDeviceInfo(device, key, sizeof value, &value, NULL) ? UNREPORTED : value;
}

static i64 positive(i64 value, i64 scale) {
    return value > 0 ? value * scale : UNREPORTED;
}

static void words(cl_device_id device, cl_device_info key, char *text, size_t size) {
    char whole[1 << 14] = "";
    cl.GetDeviceInfo(device, key, sizeof whole - 1, whole, NULL);
    snprintf(text, size, "%s", whole + strspn(whole, " "));
}

static bool has_extension(cl_device_id device, const char *name) {
    char extensions[1 << 14];
    words(device, CL_DEVICE_EXTENSIONS, extensions, sizeof extensions);
    return strstr(extensions, name);
}

/* 90 for an NVIDIA sm_90, whose OpenCL compiler takes inline PTX; 0 for other vendors. */
static int opencl_ptx_level(cl_device_id device) {
    if (!has_extension(device, "cl_nv_device_attribute_query")) return 0;
    return (int)(number(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) * 10 +
                 number(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
}

static void read_texture_limits(cl_device_id device, device_limits *limits) {
    if (number(device, CL_DEVICE_IMAGE_SUPPORT) != 1) return;
    limits->texture_linear_texels = positive(number(device, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE), 1);
    limits->texture_2d_width_texels = positive(number(device, CL_DEVICE_IMAGE2D_MAX_WIDTH), 1);
    limits->texture_2d_height_texels = positive(number(device, CL_DEVICE_IMAGE2D_MAX_HEIGHT), 1);
    limits->texture_3d_side_texels = positive(number(device, CL_DEVICE_IMAGE3D_MAX_DEPTH), 1);
    if (!has_extension(device, "cl_khr_image2d_from_buffer")) return;
    /* OpenCL counts alignments in texels; these are for the widest texel. */
    enum { WIDEST_TEXEL = 16 };
    limits->texture_pitched_width_texels = limits->texture_2d_width_texels;
    limits->texture_pitched_height_texels = limits->texture_2d_height_texels;
    limits->texture_alignment_bytes =
        positive(number(device, CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT_KHR), WIDEST_TEXEL);
    limits->texture_pitch_alignment_bytes =
        positive(number(device, CL_DEVICE_IMAGE_PITCH_ALIGNMENT_KHR), WIDEST_TEXEL);
}

static void read_limits(cl_device_id device, device_limits *limits) {
    limits->compute_units = number(device, CL_DEVICE_MAX_COMPUTE_UNITS);
    limits->clock_hz = positive(number(device, CL_DEVICE_MAX_CLOCK_FREQUENCY), 1000000);
    limits->memory_bytes = number(device, CL_DEVICE_GLOBAL_MEM_SIZE);
    limits->max_allocation_bytes = number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    limits->shares_host_memory = number(device, CL_DEVICE_HOST_UNIFIED_MEMORY);
    limits->cache_bytes = positive(number(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE), 1);
    limits->cache_line_bytes = positive(number(device, CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE), 1);
    limits->shared_bytes_per_block = number(device, CL_DEVICE_LOCAL_MEM_SIZE);
    limits->constant_bytes = number(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
    /* Blocks are one-dimensional wherever they are large, and that axis has a limit of its own. */
    size_t along[16] = {SIZE_MAX};
    cl.GetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof along, along, NULL);
    limits->threads_per_block =
        (i64)min_u64((u64)number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), along[0]);
    read_texture_limits(device, limits);
    if (opencl_ptx_level(device)) {
        limits->registers_per_block = number(device, CL_DEVICE_REGISTERS_PER_BLOCK_NV);
        limits->warp_lanes = number(device, CL_DEVICE_WARP_SIZE_NV);
        limits->has_watchdog = number(device, CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV);
    } else if (has_extension(device, "cl_amd_device_attribute_query")) {
        limits->warp_lanes = positive(number(device, CL_DEVICE_WAVEFRONT_WIDTH_AMD), 1);
        limits->shared_bytes_per_unit =
            positive(number(device, CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD), 1);
    }
}

void opencl_describe(cl_device_id device, device_info *info) {
    char version[64], profile[32], driver[48], platform_name[256] = "";
    cl_platform_id platform = NULL;
    words(device, CL_DEVICE_NAME, info->name, sizeof info->name);
    words(device, CL_DEVICE_VERSION, version, sizeof version);
    words(device, CL_DEVICE_PROFILE, profile, sizeof profile);
    words(device, CL_DRIVER_VERSION, driver, sizeof driver);
    cl.GetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    cl.GetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name - 1, platform_name, NULL);
    snprintf(info->driver, sizeof info->driver, "%.10s, %.64s %s", version, platform_name, driver);
    snprintf(info->platform, sizeof info->platform, "%s", platform_name);

    int ptx_level = opencl_ptx_level(device);
    if (ptx_level) snprintf(info->architecture, sizeof info->architecture, "sm_%d", ptx_level);
    info->dialect = DIALECT_OPENCL;
    info->is_gpu = !(number(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU);
    read_limits(device, &info->limits);
    info->can =
        (device_capabilities){.serial_blocks = !info->is_gpu,
                              .trusted_cache = !info->is_gpu && info->limits.cache_bytes > 0,
                              .atomics64 = has_extension(device, "cl_khr_int64_base_atomics") &&
                                           has_extension(device, "cl_khr_int64_extended_atomics"),
                              .float64 = has_extension(device, "cl_khr_fp64")};
    device_info_set_ptx_level(info, ptx_level);

    if (strncmp(version, "OpenCL 1.0", 10) == 0 || strncmp(version, "OpenCL 1.1", 10) == 0)
        snprintf(info->problem, sizeof info->problem, "it has %.10s, and 1.2 is needed", version);
    else if (number(device, CL_DEVICE_ENDIAN_LITTLE) != 1)
        snprintf(info->problem, sizeof info->problem, "it is big-endian");
    else if (*profile == 'E' && !has_extension(device, "cles_khr_int64"))
        snprintf(info->problem, sizeof info->problem,
                 "its embedded profile has no 64-bit integers");
    else if (number(device, CL_DEVICE_AVAILABLE) != 1 ||
             number(device, CL_DEVICE_COMPILER_AVAILABLE) != 1)
        snprintf(info->problem, sizeof info->problem,
                 "its driver says that it or its compiler is unavailable");
}

lw_status opencl_enumerate(device_list *list) {
    TRY(opencl_load());
    cl_device_id devices[MAX_DEVICES];
    int count = list_devices(devices);
    device_info *info;
    for (int ordinal = 0;
         ordinal < count && (info = device_list_add(list, DIALECT_OPENCL, ordinal)); ordinal++)
        opencl_describe(devices[ordinal], info);
    return count ? LW_OK : FAIL(LW_ERROR_NO_DEVICE, "no installed driver offers a device");
}
