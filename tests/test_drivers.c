/* Drivers that miscompile, or that allow a kernel less than their device's limits. */
#include "device/backend.h"
#include "support/scenario.h"

#include <limits.h>

static char *usual_cache;

/* These tests leave verdicts that no other test should find. */
static void use_own_cache(void) {
    char folder[PATH_MAX];
    const char *usual = getenv("LANEWISE_CACHE");
    usual_cache = strdup(usual ? usual : "");
    snprintf(folder, sizeof folder, "%s/verdicts", scratch_folder());
    setenv("LANEWISE_CACHE", folder, 1);
}

static void use_usual_cache(void) {
    setenv("LANEWISE_CACHE", usual_cache, 1);
    free(usual_cache);
}

/* ---- The linker sends the library's calls of these two functions here. ---- */

static kernel_limits imposed = {UINT32_MAX};
static u32 most_threads, most_shared;
static size_t launches;
static const char *broken_kernel;

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's names
__typeof__(device_kernel_limits) __real_device_kernel_limits, __wrap_device_kernel_limits;
__typeof__(device_launch) __real_device_launch, __wrap_device_launch;

kernel_limits __wrap_device_kernel_limits(const device_kernel *kernel) {
    kernel_limits limits = __real_device_kernel_limits(kernel);
    limits.max_threads = (u32)min_u64(limits.max_threads, imposed.max_threads);
    limits.fixed_shared_bytes += imposed.fixed_shared_bytes;
    return limits;
}

lw_status __wrap_device_launch(device_kernel *kernel, const launch_shape *shape,
                               const kernel_argument *arguments, size_t count) {
    __atomic_fetch_add(&launches, 1, __ATOMIC_RELAXED);
    if (broken_kernel && strcmp(kernel->name, broken_kernel) == 0) return LW_OK;
    if (imposed.max_threads != UINT32_MAX) {
        most_threads = (u32)max_u64(most_threads, shape->threads[0]);
        most_shared = (u32)max_u64(most_shared, shape->scratch_bytes);
    }
    return __real_device_launch(kernel, shape, arguments, count);
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

enum { COUNT = 200000, CELLS = 40 };

/* Counts on a device of its own, on which one kernel of the private copies does nothing. */
static lw_status count_with_broken_copies(lw_strategy strategy, lw_report *report) {
    static i32 keys[COUNT];
    u32 counts[CELLS] = {0};
    lw_device *device;
    access_state *state;
    lw_array table = {.length = CELLS, .type = LW_UINT32},
             indices = {.length = COUNT, .type = LW_INT32};
    for (i32 i = 0; i < COUNT; i++)
        keys[i] = i % CELLS;
    assert_ok(lw_open(getenv("LANEWISE_TEST_DEVICE"), &device));
    assert_ok(access_state_of(device, &state));
    state->tuning.defines = "/* So that this is another program than the working one. */";
    access_costs *costs = &state->tuning.costs;
    costs->sort_step = costs->scatter_step = costs->cached_scatter = 1e9;
    assert_ok(lw_allocate(device, sizeof counts, &table.memory));
    assert_ok(lw_allocate(device, sizeof keys, &indices.memory));
    assert_ok(lw_write(device, table.memory, 0, counts, sizeof counts));
    assert_ok(lw_write(device, indices.memory, 0, keys, sizeof keys));
    launches = 0, broken_kernel = "sum_privately";
    lw_status status = lw_bincount(device, table, indices, NULL,
                                   &(lw_options){.strategy = strategy, .report = report});
    broken_kernel = NULL;
    assert_ok(lw_read(device, table.memory, 0, counts, sizeof counts));
    for (int cell = 0; cell < CELLS; cell++)
        ck_assert_uint_eq(counts[cell], status == LW_OK ? COUNT / CELLS : 0);
    lw_free(device, table.memory), lw_free(device, indices.memory);
    lw_close(device);
    return status;
}

START_TEST(wrong_kernels_are_found_once_and_another_strategy_serves) {
    lw_report report;
    ck_assert_int_eq(check_scenario((scenario){BINCOUNT, .type = LW_UINT32, .count = COUNT,
                                               .table_length = CELLS})
                         .strategy,
                     LW_PRIVATE_COPIES);
    assert_ok(count_with_broken_copies(LW_AUTOMATIC, &report));
    ck_assert_int_eq(report.strategy, LW_DIRECT);
    ck_assert_uint_gt(launches, report.launches);
    /* The verdicts are on disk now. */
    assert_ok(count_with_broken_copies(LW_AUTOMATIC, &report));
    ck_assert_int_eq(report.strategy, LW_DIRECT);
    ck_assert_uint_eq(launches, report.launches);
    assert_fails(count_with_broken_copies(LW_PRIVATE_COPIES, &report), LW_ERROR_DEVICE,
                 "wrong answers with the kernels of the private copies strategy");
}

START_TEST(a_driver_that_cut_a_loop_short_is_not_used) {
    static const char *const files[] = {"base/hash.cl", "device/driver_check.cl", NULL};
    const device_info *info = device_about(test_device());
    if (info->dialect != DIALECT_OPENCL) SKIP("only OpenCL drivers are checked for that");
    lw_device *device;
    device_program *program;
    assert_ok(lw_open(info->id, &device));
    assert_ok(device_program_get(device, &(program_source){.files = files}, &program));
    ck_assert_int_eq(device_program_verdict(program), VERDICT_RIGHT);
    device_program_set_verdict(program, VERDICT_WRONG);
    lw_device *refused;
    assert_fails(lw_open(info->id, &refused), LW_ERROR_NO_DEVICE, "a wrong result for a loop");
    device_program_set_verdict(program, VERDICT_RIGHT);
    lw_close(device);
}

START_TEST(blocks_shrink_to_what_the_driver_allows) {
    const device_info *info = device_about(test_device());
    scenario s = {GATHER, .count = 90000, .table_length = 70000, .strategy = LW_SHARED_WINDOWS};
    const u32 threads = info->is_gpu ? 128 : 4;
    if (!info->is_gpu) s.shape = SMALL_BLOCKS;
    imposed = (kernel_limits){threads, .fixed_shared_bytes = 0};
    check_scenario(s);
    ck_assert_uint_eq(most_threads, threads);

    /* The driver keeps all but a little less than the largest kernel took. */
    const u32 room = most_shared - 32;
    imposed.fixed_shared_bytes = (u32)info->limits.shared_bytes_per_block - room;
    most_shared = 0;
    check_scenario(s);
    imposed = (kernel_limits){UINT32_MAX};
    ck_assert_uint_le(most_shared, room);
}

START_TEST(a_device_without_64_bit_atomics_is_served_and_reports_a_bad_index) {
    const i32 keys[] = {1, 7};
    u32 cells[] = {10, 20, 30, 40};
    lw_array table = {upload(cells, sizeof cells), 2, LW_UINT32}, out = table;
    const lw_array indices = {upload(keys, sizeof keys), 2, LW_INT32};
    out.offset = 2 * sizeof(u32);
    use_shape(OWN_SHAPE)->atomics64 = false;
    assert_fails(lw_gather(test_device(), out, table, indices, &(lw_options){.wait = true}),
                 LW_ERROR_INDEX, "index 7 at position 1");
    use_shape(OWN_SHAPE);
    assert_ok(lw_read(test_device(), table.memory, 0, cells, sizeof cells));
    ck_assert(cells[2] == 20 && cells[3] == 0);
    lw_free(test_device(), table.memory), lw_free(test_device(), indices.memory);
}

/* The driver's one pass does nothing. */
START_TEST(a_miscompiled_layout_is_replaced_or_named) {
    enum { ENTRIES = 5000 };
    static i32 zeros[ENTRIES];
    const float x = 2;
    float sum;
    lw_matrix *matrix;
    lw_product_report report;
    access_tuning *tuning = use_shape(OWN_SHAPE);
    tuning->matrix.fewest_entries = 1, tuning->matrix.one_pass_quads = 3; /* a program of its own */
    tuning->matrix.long_rows_entries = 0, tuning->units = tuning->resident = 1;
    const lw_array places = {upload(zeros, sizeof zeros), ENTRIES, LW_INT32};
    const lw_array in = {upload(&x, sizeof x), 1, LW_FLOAT32};
    const lw_array out = {upload(&x, sizeof x), 1, LW_FLOAT32};
    assert_ok(lw_matrix_create(test_device(), 1, 1, places, places, NULL, NULL, &matrix));
    broken_kernel = "sweep_columns";
    assert_ok(lw_matrix_multiply(matrix, out, in, &(lw_product){.report = &report}, NULL));
    broken_kernel = NULL;
    assert_ok(lw_read(test_device(), out.memory, 0, &sum, sizeof sum));
    ck_assert(sum == x * ENTRIES && report.layout == LW_LAYOUT_WHOLE_ROWS);
    assert_fails(
        lw_matrix_multiply(matrix, out, in, &(lw_product){.layout = LW_LAYOUT_ONE_PASS}, NULL),
        LW_ERROR_DEVICE, "wrong answers with the sparse kernels of one pass");
    lw_matrix_destroy(matrix);
    lw_free(test_device(), places.memory), lw_free(test_device(), in.memory);
    lw_free(test_device(), out.memory);
    use_shape(OWN_SHAPE);
}

void drivers_suite(TCase *tests) {
    tcase_add_checked_fixture(tests, use_own_cache, use_usual_cache);
    ADD(wrong_kernels_are_found_once_and_another_strategy_serves);
    ADD(a_driver_that_cut_a_loop_short_is_not_used);
    ADD(a_device_without_64_bit_atomics_is_served_and_reports_a_bad_index);
    ADD(blocks_shrink_to_what_the_driver_allows);
    ADD(a_miscompiled_layout_is_replaced_or_named);
}
