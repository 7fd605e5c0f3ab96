/* The declarations here are those of the Sanitizer API's headers, so that the build needs no
 * toolkit. */
#include "device/library.h"
#include "replay/cuda_replay.h"

#include <stdlib.h>

enum { DOMAIN_RESOURCE = 3, DOMAIN_LAUNCH = 5, MODULE_LOADED = 9, LAUNCH_BEGIN = 1 };

typedef struct {
    cu_handle context, module;
    size_t cubin_bytes;
    const char *cubin;
} module_event;

typedef struct {
    cu_handle context, stream, own_stream, module, function;
} launch_event;

#define SANITIZER_FUNCTIONS(X)                                                    \
    X(Subscribe, (cu_handle *, void (*)(void *, int, u32, const void *), void *)) \
    X(EnableDomain, (u32, cu_handle, int))                                        \
    X(GetResultString, (int, const char **))                                      \
    X(AddPatches, (const void *, cu_handle))                                      \
    X(PatchInstructions, (int, cu_handle, const char *))                          \
    X(PatchModule, (cu_handle))                                                   \
    X(SetCallbackData, (cu_handle, const void *))                                 \
    X(GetFunctionPcAndSize, (cu_handle, const char *, u64 *, u64 *))

typedef struct {
#define DECLARE_FUNCTION(name, parameters) int(*name) parameters;
    SANITIZER_FUNCTIONS(DECLARE_FUNCTION)
#undef DECLARE_FUNCTION
} sanitizer_functions;

/* Each kind of instruction, and its function in observer.cl. An older library or card lacks the
 * later kinds. */
static const struct {
    const char *function;
    int instruction;
    bool is_needed;
} patch_points[] = {
    {"lanewise_global", 3, true},  {"lanewise_shared", 4, true}, {"lanewise_local", 5, true},
    {"lanewise_barrier", 6, true}, {"lanewise_copy", 14},        {"lanewise_matrix", 19},
    {"lanewise_unseen", 17}, /* an access to another block's shared memory */
    {"lanewise_unseen", 26}, /* an asynchronous store there */
    {"lanewise_unseen", 27}, /* or a reduction */
    {"lanewise_unseen", 23}, /* a warp group's matrix product */
    {"lanewise_unseen", 30}, /* a bulk copy to shared memory */
    {"lanewise_unseen", 35}, /* from it */
    {"lanewise_unseen", 36}, /* or within it */
    {"lanewise_unseen", 37}, /* a bulk reduction from shared memory */
    {"lanewise_unseen", 38}, /* or within it */
};

static sanitizer_functions sanitizer;

/* The library's callbacks come from inside the driver's calls, on the same thread. */
static struct {
    const void *patches; /* while the module to patch is loading */
    cu_handle patched_context;
    void *state, *cubin;
    size_t cubin_bytes;
    lw_status status;
} pending;

static lw_status check(int result, const char *call) {
    const char *cause = "unknown error";
    if (result == 0) return LW_OK;
    sanitizer.GetResultString(result, &cause);
    return FAIL(LW_ERROR_DEVICE, "%s failed: %s", call, cause);
}

#define SANITIZER(name, ...) check(sanitizer.name(__VA_ARGS__), "sanitizer" #name)

static lw_status patch_module(const module_event *event, const void *patches) {
    if (!(pending.cubin = calloc(1, event->cubin_bytes + 1))) return FAIL_NO_MEMORY();
    if (event->cubin) memcpy(pending.cubin, event->cubin, pending.cubin_bytes = event->cubin_bytes);
    if (pending.patched_context != event->context)
        TRY(SANITIZER(AddPatches, patches, event->context));
    pending.patched_context = event->context;
    for (size_t i = 0; i < COUNT_OF(patch_points); i++) {
        const lw_status status = SANITIZER(PatchInstructions, patch_points[i].instruction,
                                           event->module, patch_points[i].function);
        if (patch_points[i].is_needed) TRY(status);
    }
    return SANITIZER(PatchModule, event->module);
}

static void on_event(void *unused, int domain, u32 id, const void *event) {
    const void *patches = pending.patches;
    (void)unused;
    if (domain == DOMAIN_RESOURCE && id == MODULE_LOADED && patches) {
        pending.patches = NULL; /* the patches load as a module too */
        pending.status = patch_module(event, patches);
    } else if (domain == DOMAIN_LAUNCH && id == LAUNCH_BEGIN && pending.state) {
        sanitizer.SetCallbackData(((const launch_event *)event)->function, pending.state);
    }
}

lw_status sanitizer_start(void) {
    static const char *const folders[] = {"compute-sanitizer", "lib64"};
    static const library_symbol symbols[] = {
#define LIST_SYMBOL(name, parameters) {"sanitizer" #name, offsetof(sanitizer_functions, name)},
        SANITIZER_FUNCTIONS(LIST_SYMBOL)
#undef LIST_SYMBOL
    };
    static cu_handle subscriber;
    if (subscriber) return LW_OK;
    const bool is_chosen = getenv("LANEWISE_SANITIZER");
    void *library = library_open_chosen("LANEWISE_SANITIZER");
    for (size_t i = 0; !library && !is_chosen && i < COUNT_OF(folders); i++)
        library = library_open_from_toolkit(folders[i], "libsanitizer-public.so");
    if (!library || library_bind(library, symbols, COUNT_OF(symbols), &sanitizer))
        return FAIL(
            LW_ERROR_INPUT,
            "NVIDIA's Sanitizer library was not found. Install the CUDA toolkit or its "
            "cuda-sanitizer package, or set LANEWISE_SANITIZER to a libsanitizer-public.so");
    TRY(SANITIZER(Subscribe, &subscriber, on_event, NULL));
    TRY(SANITIZER(EnableDomain, 1, subscriber, DOMAIN_RESOURCE));
    return SANITIZER(EnableDomain, 1, subscriber, DOMAIN_LAUNCH);
}

lw_status sanitizer_load(replay *r, const void *patches, void *state, built_kernel **built,
                         void **cubin, size_t *cubin_bytes) {
    pending.patches = patches, pending.state = state, pending.cubin = NULL, pending.cubin_bytes = 0;
    pending.status = FAIL(LW_ERROR_DEVICE, "the Sanitizer library did not see the module load");
    const lw_status status =
        cuda_load_kernel(r, blob_at(r->kernel, r->kernel->launch->code), built);
    pending.patches = NULL;
    *cubin = pending.cubin, *cubin_bytes = pending.cubin_bytes;
    return status == LW_OK ? pending.status : status;
}

lw_status sanitizer_code_start(const replay *r, const built_kernel *built, u64 *start) {
    u64 bytes;
    return SANITIZER(GetFunctionPcAndSize, built->module, r->kernel->symbol, start, &bytes);
}
