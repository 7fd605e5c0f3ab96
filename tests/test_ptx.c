/* What the PTX reader finds in a kernel, and the edits that it refuses. */
#include "ptx/ptx.h"
#include "support/toolkit.h"

#define SETTINGS ".version 8.0 .target sm_80 .address_size 64\n"
#define USERS_FILE "/home/me/a//b;{caf\303\251}.cu"

static ptx_kernel *open_kernel(const char *ptx, const char *symbol) {
    ptx_kernel *kernel;
    assert_ok(ptx_kernel_open(ptx, symbol, &kernel));
    return kernel;
}

static ptx_kernel *by_hand(const char *symbol) {
    return open_kernel(kernel_file("by_hand.ptx").bytes, symbol);
}

static const ptx_access awkward_accesses[] = {
    {ACCESS_READ, 16, .line = 11},
    {ACCESS_ADD, 4, 4, true, .line = 11},
    {ACCESS_STORE, 32, .line = 12},
    {ACCESS_STORE, 2, .line = 12, .shared_symbol = "dynamic"},
    {ACCESS_READ, 16, .line = 12, .shared_symbol = "tile"},
    {ACCESS_STORE, 16, .line = 12, .shared_symbol = "tile"},
    {ACCESS_READ, 16, .line = 12},
    {ACCESS_STORE, 16, .line = 12, .shared_symbol = "tile"},
    {ACCESS_STORE, 1, .line = 12},
    {ACCESS_ADD, 4, 2, .line = 13},
    {ACCESS_ADD, 4, .line = 13},
    {ACCESS_READ, 4, 0, true, .file = "/home/me/helpers.h", .line = 5}};

START_TEST(accesses_are_found_however_they_are_written) {
    ptx_kernel *kernel = by_hand("awkward");
    const ptx_facts *facts = ptx_kernel_facts(kernel);
    ck_assert_uint_eq(facts->access_count, COUNT_OF(awkward_accesses));
    const ptx_access *found = &facts->accesses[_i], *expected = &awkward_accesses[_i];
    ck_assert_int_eq(found->kind, expected->kind);
    ck_assert_uint_eq(found->bytes, expected->bytes);
    ck_assert_uint_eq(found->float_bytes, expected->float_bytes);
    ck_assert_int_eq(found->is_dependent, expected->is_dependent);
    ck_assert_str_eq(found->file, expected->file ? expected->file : USERS_FILE);
    ck_assert_uint_eq(found->line, expected->line);
    ck_assert_pstr_eq(found->shared_symbol, expected->shared_symbol);
    ck_assert_uint_eq(facts->line, 10);
    ptx_kernel_close(kernel);
}

static const struct {
    const char *symbol, *unseen;
    bool has_barriers, has_warp_operations, has_unseen_writes, reads_textures;
} kinds[] = {{"unused"},
             {"awkward", NULL, true, true},
             {"textured", "texture reads", .reads_textures = true},
             {"bulky", "bulk copies (TMA)", true, .has_unseen_writes = true},
             {"indirect", "calls through pointers", .has_unseen_writes = true}};

START_TEST(traits_belong_to_one_kernel) {
    ptx_kernel *kernel = by_hand(kinds[_i].symbol);
    const ptx_facts *facts = ptx_kernel_facts(kernel);
    ck_assert_pstr_eq(facts->unseen, kinds[_i].unseen);
    ck_assert_int_eq(facts->traits.has_barriers, kinds[_i].has_barriers);
    ck_assert_int_eq(facts->traits.has_warp_operations, kinds[_i].has_warp_operations);
    ck_assert_int_eq(facts->traits.has_unseen_writes, kinds[_i].has_unseen_writes);
    ck_assert_int_eq(facts->reads_textures, kinds[_i].reads_textures);
    ptx_kernel_close(kernel);
}

static char *instrumented(const ptx_kernel *kernel) {
    char *ptx;
    assert_ok(ptx_instrument(
        kernel, compiled("-ptx -rdc=true -arch=sm_90 -lineinfo", "probe.cu").bytes, 1 << 20, &ptx));
    return ptx;
}

START_TEST(the_probe_fits_into_any_kernel) {
    SKIP_WITHOUT_TOOLKIT();
    ptx_kernel *kernel = by_hand(kinds[_i].symbol);
    char *ptx = instrumented(kernel);
    assert_assembles(ptx, "sm_100a");
    ck_assert_int_eq(strstr(ptx, "unused") != NULL, _i == 0);
    free(ptx);
    ptx_kernel_close(kernel);
}

/* It holds 100 values at once. */
static ptx_kernel *kernel_with_many_registers(const char *bounds) {
    char ptx[16384];
    char *end = ptx + sprintf(ptx, SETTINGS ".entry k(.param .u64 p) %s { .reg .b64 a;", bounds);
    end = stpcpy(end, ".reg .b32 v<100>; ld.param.u64 a, [p];");
    for (int i = 0; i < 100; i++)
        end += sprintf(end, "ld.volatile.global.u32 v%d, [a+%d];", i, 4 * i);
    for (int i = 0; i < 100; i++)
        end += sprintf(end, "st.volatile.global.u32 [a], v%d;", i);
    stpcpy(end, "}");
    return open_kernel(ptx, "k");
}

static const struct {
    const char *text;
    u32 most_registers;
} bounds[] = {{"", 64}, {".maxnreg 200", 64}, {".reqntid 32, 16 .minnctapersm 1", 128}};

START_TEST(registers_stay_within_their_bounds) {
    SKIP_WITHOUT_TOOLKIT();
    ptx_kernel *kernel = kernel_with_many_registers(bounds[_i].text);
    char *ptx = instrumented(kernel);
    ck_assert_uint_le(assert_assembles(ptx, "sm_90"), bounds[_i].most_registers);
    free(ptx);
    assert_ok(ptx_rewrite(kernel, &(rewrite_request){&(variant){.registers = 40}}, &ptx));
    ck_assert_uint_eq(assert_assembles(ptx, "sm_90"), 40);
    free(ptx);
    ptx_kernel_close(kernel);
}

START_TEST(a_debug_build_is_known) {
    SKIP_WITHOUT_TOOLKIT();
    ptx_kernel *kernel = open_kernel(compiled("-ptx -arch=sm_90 -G", "module.cu").bytes, "first");
    ck_assert(ptx_kernel_facts(kernel)->is_debug_build);
    char *ptx = instrumented(kernel);
    assert_assembles(ptx, "sm_90");
    free(ptx);
    ptx_kernel_close(kernel);
}

/* One array is reached by the listed access, which is a shared one if it has a name. */
static const struct {
    const char *symbol, *reason;
    variant v;
    u64 access;
    const char *name;
} edits[] = {
    {"awkward", NULL, {.swaps = 1, .arrays = {{LOAD_READ_ONLY}}}},
    {"awkward", NULL, {.arrays = {{LOAD_NO_ALLOCATE, {MAP_TRANSPOSED, 16, 7, 9}}}}},
    {"awkward", NULL, {.arrays = {{.map = {MAP_SWIZZLED, 16, 8, 8, 1}}}}, 4, "tile"},
    {"awkward", "wait for each other", {.block = {64, 1, 1}}},
    {"awkward", "writes to the array", {.arrays = {{LOAD_L2}}}, 2},
    {"awkward", "volatile", {.arrays = {{LOAD_READ_ONLY}}}, 11},
    {"awkward", "whole texel", {.arrays = {{LOAD_TEXTURE}}}},
    {"awkward", "several elements", {.arrays = {{.map = {MAP_PADDED, 4, 32, 1}}}}, 4, "tile"},
    {"awkward", "48 KiB", {.arrays = {{.map = {MAP_PADDED, 16, 1, 12}}}}, 4, "tile"},
    {"awkward", "at the launch", {.arrays = {{.map = {MAP_PADDED, 4, 32, 1}}}}, 3, "dynamic"},
    {"awkward", "not this kernel's", {{0}}, 12},
    {"bulky", "bulk copies", {.arrays = {{LOAD_READ_ONLY}}}},
    {"bulky", "new layout", {.arrays = {{.map = {MAP_PADDED, 4, 32, 1}}}}},
};

START_TEST(an_edit_is_made_or_refused_with_its_reason) {
    ptx_kernel *kernel = by_hand(edits[_i].symbol);
    const array_binding array = {edits[_i].name, edits[_i].name, 0, 1 << 20, 1, 4};
    const rewrite_request request = {
        &edits[_i].v, {{2, 2, 1}, {32, 4, 1}}, &array, &(site_binding){edits[_i].access}, 1, 1};
    char *ptx = NULL;
    if (edits[_i].reason) {
        assert_fails(ptx_rewrite(kernel, &request, &ptx), LW_ERROR_INPUT, edits[_i].reason);
    } else {
        assert_ok(ptx_rewrite(kernel, &request, &ptx));
        if (has_toolkit()) assert_assembles(ptx, "sm_100a");
    }
    free(ptx);
    ptx_kernel_close(kernel);
}

static const char *const bad_modules[][2] = {
    {SETTINGS ".func k() { ret; }", "no kernel called k"},
    {SETTINGS "/* .entry k() { ret; } */", "no kernel called k"},
    {SETTINGS ".entry k() { { ret; }", "cut short"},
    {".version 8.0 .target sm_80 .entry k() { ret; }", "64-bit addresses"},
    {SETTINGS ".entry k() { .reg .b32 r<4000000000>; }", "registers"},
    {SETTINGS ".extern .func far(); .entry k() { call far, (); }",
     "needs far from another module"}};

START_TEST(a_bad_module_is_refused) {
    ptx_kernel *kernel = NULL;
    char *ptx;
    lw_status status = ptx_kernel_open(bad_modules[_i][0], "k", &kernel);
    if (status == LW_OK) status = ptx_rewrite(kernel, &(rewrite_request){&(variant){{0}}}, &ptx);
    assert_fails(status, LW_ERROR_INPUT, bad_modules[_i][1]);
    ptx_kernel_close(kernel);
}

void ptx_suite(TCase *tests) {
    ADD_FOR_EACH(accesses_are_found_however_they_are_written, awkward_accesses);
    ADD_FOR_EACH(traits_belong_to_one_kernel, kinds);
    ADD_FOR_EACH(the_probe_fits_into_any_kernel, kinds);
    ADD_FOR_EACH(registers_stay_within_their_bounds, bounds);
    ADD(a_debug_build_is_known);
    ADD_FOR_EACH(an_edit_is_made_or_refused_with_its_reason, edits);
    ADD_FOR_EACH(a_bad_module_is_refused, bad_modules);
}
