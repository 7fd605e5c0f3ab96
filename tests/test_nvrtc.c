/* Every kind of program compiles for three generations of NVIDIA GPU. No GPU is needed. */
#include "access/launch.h"
#include "base/text.h"
#include "device/nvrtc.h"
#include "probe/lab.h"
#include "support/gpus.h"
#include "support/testing.h"
#include "support/workloads.h"
#include "trial/print_support.h"
#include "trial/script.h"

#include <limits.h>

static const int architectures[] = {75, 90, 120};

static const struct {
    lw_call call;
    lw_op op;
    lw_type type, index_type;
    size_t table_length, width;
    lw_options options;
} calls[] = {
    {LW_CALL_GATHER, LW_SET, LW_FLOAT32, LW_INT32, 1 << 26, 1, {.strategy = LW_SHARED_WINDOWS}},
    {LW_CALL_GATHER,
     LW_SET,
     LW_UINT8,
     LW_INT64,
     (size_t)1 << 32,
     1,
     {.strategy = LW_CACHE_WINDOWS}},
    {LW_CALL_SCATTER, LW_ADD, LW_FLOAT32, LW_INT32, 1 << 26, 1, {.strategy = LW_SHARED_WINDOWS}},
    {LW_CALL_SCATTER,
     LW_ADD,
     LW_FLOAT64,
     LW_UINT32,
     1 << 22,
     1,
     {.deterministic = true, .strategy = LW_BINNED}},
    {LW_CALL_SCATTER, LW_ADD, LW_BFLOAT16, LW_INT32, 1 << 20, 3, {.strategy = LW_DIRECT}},
    {LW_CALL_SCATTER, LW_ADD, LW_FLOAT16, LW_INT32, 1 << 20, 3, {.deterministic = true}},
    {LW_CALL_SCATTER, LW_SET, LW_FLOAT32, LW_INT32, 1 << 20, 12, {0}},
    {LW_CALL_SCATTER, LW_MAX, LW_INT64, LW_INT32, 256, 1, {.strategy = LW_PRIVATE_COPIES}},
};

static void assert_compiles(const nvrtc *compiler, int architecture, const program_source *source) {
    char *text;
    kernel_binary binary = {0};
    assert_ok(program_assemble(cuda_backend.prelude, architecture, source, &text));
    assert_ok(nvrtc_compile(compiler, architecture, text, &binary));
    ck_assert_mem_eq(binary.bytes, "\177ELF", 4);
    free(binary.bytes);
    free(text);
}

START_TEST(access_kernels_compile) {
    const nvrtc *compiler;
    if (nvrtc_find(architectures[_i], INT_MAX, &compiler) != LW_OK) SKIP("NVRTC is not installed");
    device_info info = described_gpu(architectures[_i]);
    access_hardware hardware = hardware_describe(&info);
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        lw_array table = {
            .length = calls[i].table_length, .type = calls[i].type, .width = calls[i].width};
        lw_array indices = {.length = 1 << 26, .type = calls[i].index_type}, data = table;
        data.length = indices.length;
        access_request request;
        access_route route;
        u32 values[MOST_MACROS];
        assert_ok(request_make(test_device(), calls[i].call, calls[i].op, table, indices, data,
                               &calls[i].options, &request));
        assert_ok(
            route_choose(&hardware, &request, route_limit(&hardware, &request), false, &route));
        program_source source = launch_source(&hardware, &request, &route, values);
        assert_compiles(compiler, architectures[_i], &source);
    }
}

START_TEST(probe_kernels_compile) {
    const nvrtc *compiler;
    u32 values[MOST_MACROS];
    if (nvrtc_find(architectures[_i], INT_MAX, &compiler) != LW_OK) SKIP("NVRTC is not installed");
    program_source source = lab_source(true, true, values);
    assert_compiles(compiler, architectures[_i], &source);
}

static void assert_script_compiles(const nvrtc *compiler, const workload *w,
                                   const device_info *info, const char *kernels) {
    text_builder text;
    assert_ok(text_begin(&text));
    printer p = printer_for(text.out, w, info);
    print_preamble(&p);
    fputs(kernels, text.out);
    assert_ok(text_finish(&text));
    if (*kernels)
        assert_compiles(compiler, 90,
                        &(program_source){.files = support_files(w), .text = text.chars});
    free(text.chars);
}

START_TEST(patterns_compile_on_every_path) {
    const nvrtc *compiler;
    if (nvrtc_find(90, INT_MAX, &compiler) != LW_OK) SKIP("NVRTC is not installed");
    device_info info = described_gpu(90);
    workload *w = workload_of(varied_patterns[_i]);
    for (size_t number = 0; number < PATHS; number++) {
        candidate c = varied_candidate(w, number, (size_t)_i);
        script *s;
        if (script_create(w, &info, &c, &s) != LW_OK) continue;
        assert_script_compiles(compiler, w, &info, s->source);
        if (number == 0) assert_script_compiles(compiler, w, &info, s->support);
        script_destroy(s);
    }
    workload_destroy(w);
}

void nvrtc_suite(TCase *tests) {
    ADD_FOR_EACH(probe_kernels_compile, architectures);
    ADD_FOR_EACH(patterns_compile_on_every_path, varied_patterns);
    ADD_FOR_EACH(access_kernels_compile, architectures);
}
