/* Sizes at which other libraries have broken. Data is made and checked on the device. */
#include "support/scenario.h"

static const char kernels[] =
    "DEVICE u32 mark(u64 cell) { return (u32)(hash64(cell) >> 40); }\n"
    "DEVICE u64 key(u64 i, u64 cells) { return permute(i % cells, cells, 7); }\n"
    "#define EACH(i, n) for (u64 i = get_global_id(0); i < n; i += get_global_size(0))\n"
    "#define ARGUMENTS GLOBAL u32 *table, GLOBAL i64 *indices, GLOBAL u32 *data, u64 count, u64 "
    "cells, GLOBAL u32 *wrong\n"
    "KERNEL fill(ARGUMENTS) {\n"
    "    EACH(i, cells) table[i] = mark(i);\n"
    "    EACH(i, count) indices[i] = key(i, cells) - (i % 3 ? 0 : cells);\n"
    "}\n"
    "KERNEL check_gather(ARGUMENTS) { EACH(i, count) if (data[i] != mark(key(i, cells))) "
    "atomic_or(wrong, 1U); }\n"
    "KERNEL check_addition(ARGUMENTS) {\n"
    "    EACH(i, cells) {\n"
    "        u64 cell = key(i, cells);\n"
    "        if (table[cell] != mark(cell) * (u32)(1 + count / cells + (i < count % cells))) "
    "atomic_or(wrong, 2U);\n"
    "    }\n"
    "}\n";

#define PAST(bits) (((u64)1 << (bits)) + 12345)

static const struct {
    u64 count, cells;
    lw_strategy strategy;
} sizes[] = {
    {PAST(24), 15000000, LW_AUTOMATIC}, {PAST(28), PAST(28), LW_AUTOMATIC},
    {PAST(32), PAST(27), LW_AUTOMATIC}, {PAST(32), PAST(27), LW_DIRECT},
    {PAST(32), 1000, LW_AUTOMATIC},     {PAST(28), PAST(32), LW_DIRECT},
    {PAST(28), PAST(32), LW_BINNED},    {PAST(28), (u64)1 << 31, LW_AUTOMATIC},
    {PAST(28), PAST(32), LW_GROUPED},   {(u64)1 << 31, PAST(27), LW_GROUPED},
};

START_TEST(every_element_is_right) {
    lw_device *device = test_device();
    u64 count = sizes[_i].count, cells = sizes[_i].cells;
    assert_ok(lw_trim(device));
    if (count > PAST(24) && !device_about(device)->is_gpu) SKIP("too slow without a GPU");
    if (12 * count + 4 * cells > device_free_bytes(device) * 9 / 10 ||
        max_u64(8 * count, 4 * cells) > (u64)device_about(device)->limits.max_allocation_bytes)
        SKIP("the device has too little memory");
    lw_array table = {.length = cells, .type = LW_UINT32},
             data = {.length = count, .type = LW_UINT32};
    lw_array indices = {.length = count, .type = LW_INT64};
    u32 faults = 0;
    void *wrong = upload(&faults, sizeof faults);
    assert_ok(lw_allocate(device, 4 * cells, &table.memory));
    assert_ok(lw_allocate(device, 8 * count, &indices.memory));
    assert_ok(lw_allocate(device, 4 * count, &data.memory));

    static const char *const files[] = {"base/hash.cl", NULL};
    static const char *const steps[] = {"fill", "check_gather", "check_addition"};
    const lw_options options = {.strategy = sizes[_i].strategy};
    device_program *program;
    assert_ok(
        device_program_get(device, &(program_source){.files = files, .text = kernels}, &program));
    for (size_t step = 0; step < COUNT_OF(steps); step++) {
        device_kernel *kernel;
        const lw_options *for_gather = options.strategy == LW_GROUPED ? NULL : &options;
        if (step == 1) assert_ok(lw_gather(device, data, table, indices, for_gather));
        if (step == 2) assert_ok(lw_scatter(device, LW_ADD, table, indices, data, &options));
        assert_ok(device_kernel_get(program, steps[step], &kernel));
        const launch_shape shape = {.blocks = {1 << 16}, .threads = {256}};
        assert_ok(LAUNCH(kernel, &shape, ARG(table.memory), ARG(indices.memory), ARG(data.memory),
                         ARG(count), ARG(cells), ARG(wrong)));
    }
    assert_ok(lw_synchronize(device, NULL));
    assert_ok(lw_read(device, wrong, 0, &faults, sizeof faults));
    lw_free(device, table.memory), lw_free(device, indices.memory), lw_free(device, data.memory),
        lw_free(device, wrong);
    ck_assert_uint_eq(faults, 0);
}

START_TEST(counts_many_bins) {
    check_scenario((scenario){.call = LW_CALL_BINCOUNT,
                              .type = LW_INT64,
                              .count = 65536,
                              .table_length = 65536,
                              .law = PERMUTATION});
    check_scenario((scenario){
        .call = LW_CALL_BINCOUNT, .type = LW_INT64, .count = 4000000, .table_length = 15000000});
}

START_TEST(adds_into_tiny_tables_and_one_cell) {
    scenario s = {.call = LW_CALL_SCATTER, .op = LW_ADD, .count = 1 << 20};
    for (s.table_length = 1; s.table_length <= 1024; s.table_length *= 4)
        check_scenario(s);
    s.table_length = 1 << 20, s.law = ONE_KEY;
    check_scenario(s);
}

START_TEST(goes_on_when_memory_is_nearly_full) {
    lw_device *device = test_device();
    if (device_about(device)->dialect != DIALECT_CUDA)
        SKIP("OpenCL does not tell how much memory is free");
    scenario s = {.call = LW_CALL_SCATTER, .op = LW_ADD, .count = 1 << 25, .table_length = 1 << 24};
    void *ballast;
    assert_ok(lw_trim(device));
    assert_ok(lw_allocate(
        device, device_free_bytes(device) - 8 * s.count - 4 * s.table_length - 96 * MIB, &ballast));
    check_scenario(s);
    lw_free(device, ballast);
}

/* Entry i lies in row i % SIDE, so the rows come in no order, and every row is a hub. */
START_TEST(a_matrix_has_more_than_2_31_entries) {
    enum { SIDE = 1 << 15 };
    static i16 numbers[SIDE];
    static float ones[SIDE], sums[SIDE];
    lw_device *device = test_device();
    if (!device_about(device)->is_gpu) SKIP("too slow without a GPU");
    const u64 repeats = (1 << 16) + 3, count = repeats * SIDE;
    assert_ok(lw_trim(device));
    const u64 planning_bytes = _i == LW_LAYOUT_WHOLE_ROWS ? 34 : 42; /* for each entry */
    if (planning_bytes * count > device_free_bytes(device))
        SKIP("the device has too little memory");
    for (size_t i = 0; i < SIDE; i++)
        numbers[i] = (i16)i, ones[i] = (float)(1 + i % 3);
    const lw_axis axes[] = {{repeats, 0}, {SIDE, sizeof(i16)}};
    const lw_array places = {upload(numbers, sizeof numbers), count, LW_INT16, 1, 0, axes, 2};
    const lw_array x = {upload(ones, sizeof ones), SIDE, LW_FLOAT32};
    const lw_array out = {upload(ones, sizeof ones), SIDE, LW_FLOAT32};
    lw_matrix *matrix;
    assert_ok(lw_matrix_create(device, SIDE, SIDE, places, places, NULL, NULL, &matrix));
    assert_ok(lw_matrix_multiply(matrix, out, x, &(lw_product){.layout = (lw_layout)_i}, NULL));
    assert_ok(lw_read(device, out.memory, 0, sums, sizeof sums));
    for (size_t i = 0; i < SIDE; i++)
        ck_assert_float_eq(sums[i], ones[i] * (float)repeats);
    lw_matrix_destroy(matrix);
    lw_free(device, places.memory), lw_free(device, x.memory), lw_free(device, out.memory);
}

void large_suite(TCase *tests) {
    tcase_add_loop_test(tests, a_matrix_has_more_than_2_31_entries, LW_LAYOUT_WHOLE_ROWS,
                        LW_LAYOUT_TWO_PASSES + 1);
    ADD_FOR_EACH(every_element_is_right, sizes);
    ADD(counts_many_bins);
    ADD(adds_into_tiny_tables_and_one_cell);
    ADD(goes_on_when_memory_is_nearly_full);
}
