/* Fatbins and cubins from nvcc, and the source lines in them. */
#include "binary/cubin_lines.h"
#include "binary/demangle.h"
#include "binary/machine_code.h"
#include "ptx/ptx.h"
#include "support/toolkit.h"

#define FOR_TARGET(from, to) " -gencode arch=compute_" from ",code=" to
static const char SEVERAL_TARGETS[] = "-fatbin -t2" FOR_TARGET("75", "compute_75")
    FOR_TARGET("80", "sm_80") FOR_TARGET("86", "[sm_86,compute_86]")
        FOR_TARGET("90a", "[sm_90a,compute_90a]") FOR_TARGET("100f", "[sm_100f,compute_100f]");

static const char *const names[][2] = {
    {"_Z5atax1iiPfS_S_", "atax1"},
    {"_Z7reduce1IiLj256EEvPT_S1_j", "reduce1<int, 256u>"},
    {"_ZN2at6native12_GLOBAL__N_14fillEPf", "at::native::(anonymous namespace)::fill"},
    {"_ZZ2trPfS_iiE4tile", "tr(float*, float*, int, int)::tile"},
    {"triton_poi_fused_0", "triton_poi_fused_0"},
    {"f", "f"},
    {"_Z9cut", "_Z9cut"}};

START_TEST(names_lose_their_parameters) {
    char *name = demangle(names[_i][0]);
    ck_assert_str_eq(name, names[_i][1]);
    free(name);
}

/* The kernel `third` holds the value of __CUDA_ARCH__. */
static const struct {
    int architecture;
    bool has_cubin;
    const char *target, *constant;
} choices[] = {{70, false},
               {75, false, "sm_75\n", " 750;"},
               {80, true}, /* The PTX for sm_75 would run there, but is not the code that does. */
               {89, true, "sm_86\n", " 860;"},
               {90, true, "sm_90a\n", " 900;"},
               {103, true, "sm_100f\n", " 1000;"},
               {120, false, "sm_86\n", " 860;"}};

START_TEST(code_is_what_the_driver_would_pick) {
    SKIP_WITHOUT_TOOLKIT();
    const cuda_image image = compiled(SEVERAL_TARGETS, "module.cu");
    const int architecture = choices[_i].architecture;
    void *cubin = NULL;
    char *ptx;
    size_t length;
    ck_assert_int_eq(cuda_image_cubin(image, architecture, "third", &cubin, &length),
                     choices[_i].has_cubin ? LW_OK : LW_ERROR_INPUT);
    free(cubin);
    assert_fails(cuda_image_ptx(image, architecture, "thir", &ptx), LW_ERROR_INPUT,
                 "lacks the PTX");
    if (!choices[_i].target) {
        assert_fails(cuda_image_ptx(image, architecture, "third", &ptx), LW_ERROR_INPUT,
                     "-arch=sm_");
        return;
    }
    assert_ok(cuda_image_ptx(image, architecture, "third", &ptx));
    ck_assert_ptr_nonnull(strstr(ptx, choices[_i].target));
    ck_assert_ptr_nonnull(strstr(ptx, choices[_i].constant));
    free(ptx);
}

static const char *const packings[] = {
    "-fatbin -arch=sm_90 -Xfatbin -compress-all --compress-mode=speed",
    "-fatbin -arch=sm_90 -Xfatbin -compress-all --compress-mode=size",
    "-fatbin -gencode arch=compute_75,code=[sm_90,compute_75] --compress-mode=none",
    "-ptx -arch=sm_90 -lineinfo",
    "-cubin -arch=sm_90 -lineinfo",
    "-cubin -arch=sm_90 -G"};

static void add_bit_of_variable(const char *variable, void *bits) {
    static const char *const known[] = {"weights", "counter", "total"};
    size_t i = 0;
    while (i < COUNT_OF(known) && strcmp(variable, known[i]) != 0)
        i++;
    *(u32 *)bits += 1U << i;
}

START_TEST(every_packing_gives_its_length_variables_and_ptx) {
    SKIP_WITHOUT_TOOLKIT();
    const cuda_image file = compiled(packings[_i], "module.cu");
    bool is_static;
    const cuda_image image = cuda_image_at(file.bytes, &is_static);
    ck_assert(!is_static);
    ck_assert_uint_eq(image.length, file.length + (strstr(packings[_i], "-ptx") != NULL));
    u32 variables = 0;
    assert_ok(cuda_image_variables(image, 90, "first", add_bit_of_variable, &variables));
    ck_assert_uint_eq(variables, 7);
    char *ptx;
    assert_ok(cuda_image_ptx(image, 90, "first", &ptx));
    assert_assembles(ptx, "sm_90");
    free(ptx);
}

START_TEST(a_wrapper_is_followed_and_damage_is_named) {
    SKIP_WITHOUT_TOOLKIT();
    const cuda_image fatbin = compiled(packings[1], "module.cu");
    const struct {
        u32 magic, version;
        const void *fatbin, *unused;
    } wrapper = {0x466243b1, 1, fatbin.bytes};
    bool is_static;
    const cuda_image image = cuda_image_at(&wrapper, &is_static);
    ck_assert(is_static && image.bytes == fatbin.bytes && image.length == fatbin.length);
    char *ptx, *damaged = malloc(fatbin.length);
    assert_fails(cuda_image_ptx((cuda_image){fatbin.bytes, fatbin.length - 1}, 90, "first", &ptx),
                 LW_ERROR_INPUT, "cut short");
    memcpy(damaged, fatbin.bytes, fatbin.length);
    memset(memmem(damaged, fatbin.length, "\x28\xb5\x2f\xfd", 4), 0, 4); /* zstd's first frame */
    assert_fails(cuda_image_ptx((cuda_image){damaged, fatbin.length}, 90, "first", &ptx),
                 LW_ERROR_INPUT, "cannot be decompressed");
    free(damaged);
}

/* A bit for each line that some instruction has. */
static u32 lines_of(const cubin_lines *lines, const char *kernel) {
    u32 bits = 0;
    for (u64 offset = 0; offset < 1024; offset += 16) {
        const source_line place = cubin_line_at(lines, kernel, offset);
        if (!place.file) continue;
        ck_assert_ptr_nonnull(strstr(place.file, "/kernels/module.cu"));
        bits |= 1U << place.line;
    }
    return bits;
}

static const char *const with_lines[] = {"-cubin -arch=sm_75 -lineinfo",
                                         "-cubin -arch=sm_90 -lineinfo",
                                         "-cubin -arch=sm_120 -lineinfo"};

START_TEST(instructions_have_the_users_lines) {
    SKIP_WITHOUT_TOOLKIT();
    cubin_lines *lines;
    assert_ok(cubin_lines_open(compiled(with_lines[_i], "module.cu"), &lines));
    ck_assert_uint_eq(lines_of(lines, "first"), 1 << 7 | 0xf << 10);
    ck_assert_uint_eq(lines_of(lines, "second"), 0xf << 15);
    ck_assert_uint_eq(lines_of(lines, "third"), 7 << 20);
    ck_assert_uint_eq(lines_of(lines, "absent"), 0);
    cubin_lines_close(lines);
}

START_TEST(a_cubin_without_lines_knows_none) {
    SKIP_WITHOUT_TOOLKIT();
    cuda_image cubin;
    cubin_lines *lines;
    char *ptx;
    assert_ok(cuda_image_cubin(compiled(packings[0], "module.cu"), 90, "first",
                               (void **)&cubin.bytes, &cubin.length));
    assert_ok(cubin_lines_open(cubin, &lines));
    ck_assert_uint_eq(lines_of(lines, "first"), 0);
    assert_fails(cuda_image_ptx(cubin, 90, "first", &ptx), LW_ERROR_INPUT, "-lineinfo");
    cubin_lines_close(lines);
    free((void *)cubin.bytes);
}

START_TEST(a_cubins_ptx_gets_its_lines_back) {
    SKIP_WITHOUT_TOOLKIT();
    static const u32 expected[] = {7, 12, 12};
    char *ptx;
    ptx_kernel *kernel;
    assert_ok(cuda_image_ptx_with_lines(compiled(with_lines[_i], "module.cu"), 120, "first", &ptx));
    assert_assembles(ptx, "sm_120");
    assert_ok(ptx_kernel_open(ptx, "first", &kernel));
    const ptx_facts *facts = ptx_kernel_facts(kernel);
    ck_assert_uint_eq(facts->line, 10);
    ck_assert_uint_eq(facts->access_count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        ck_assert_ptr_nonnull(strstr(facts->accesses[i].file, "/kernels/module.cu"));
        ck_assert_uint_eq(facts->accesses[i].line, expected[i]);
    }
    ptx_kernel_close(kernel);
    free(ptx);
}

static const struct {
    const char *options;
    int architecture;
} incrementing[] = {{"-fatbin -arch=sm_75", 75},
                    {"-fatbin -arch=sm_80", 80},
                    {"-fatbin -arch=sm_90", 90},
                    {"-fatbin -arch=sm_120", 120}};

START_TEST(increments_are_the_same_in_machine_code_and_ptx) {
    static const char *const kernels[] = {"add_one",  "add_one_in_block", "increment",
                                          "wrap",     "add_two",          "take_ticket",
                                          "add_wide", "add_float",        "raise_to_one"};
    SKIP_WITHOUT_TOOLKIT();
    const cuda_image image = compiled(incrementing[_i].options, "increments.cu");
    const int architecture = incrementing[_i].architecture;
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        void *cubin;
        char *ptx;
        ptx_kernel *kernel;
        size_t length, in_code = 0, in_ptx = 0;
        assert_ok(cuda_image_cubin(image, architecture, kernels[i], &cubin, &length));
        assert_ok(cuda_image_ptx(image, architecture, kernels[i], &ptx));
        assert_ok(ptx_kernel_open(ptx, kernels[i], &kernel));
        const ptx_facts *facts = ptx_kernel_facts(kernel);
        for (u64 offset = 0; offset < length; offset += 16)
            in_code += cubin_increments_at((cuda_image){cubin, length}, kernels[i], offset);
        for (size_t access = 0; access < facts->access_count; access++)
            in_ptx += facts->accesses[access].is_increment;
        ck_assert_uint_eq(in_ptx, i < 3);
        ck_assert_uint_eq(in_code, i < 3 && architecture >= 80);
        ptx_kernel_close(kernel);
        free(cubin), free(ptx);
    }
}

static const char *const with_tensors[] = {"-cubin -arch=sm_90", "-cubin -arch=sm_100"};

START_TEST(copies_of_tensors_are_found_in_machine_code) {
    static const char *const kernels[] = {"load",   "load_image", "store",
                                          "reduce", "prefetch",   "absent"};
    SKIP_WITHOUT_TOOLKIT();
    const cuda_image cubin = compiled(with_tensors[_i], "tensors.cu");
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        ck_assert_int_eq(cubin_copies_tensors(cubin, kernels[i]), i < 4);
}

void cuda_images_suite(TCase *tests) {
    ADD_FOR_EACH(names_lose_their_parameters, names);
    ADD_FOR_EACH(code_is_what_the_driver_would_pick, choices);
    ADD_FOR_EACH(every_packing_gives_its_length_variables_and_ptx, packings);
    ADD(a_wrapper_is_followed_and_damage_is_named);
    ADD_FOR_EACH(instructions_have_the_users_lines, with_lines);
    ADD(a_cubin_without_lines_knows_none);
    ADD_FOR_EACH(increments_are_the_same_in_machine_code_and_ptx, incrementing);
    ADD_FOR_EACH(copies_of_tensors_are_found_in_machine_code, with_tensors);
    ADD_FOR_EACH(a_cubins_ptx_gets_its_lines_back, with_lines);
}
