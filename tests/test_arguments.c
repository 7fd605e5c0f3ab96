/* What the library refuses, and what it says. */
#include "support/scenario.h"

static void *memory;
static lw_array table, indices, data;

static void set_up(void) {
    const i64 zeros[96] = {0};
    memory = upload(zeros, sizeof zeros);
    table = (lw_array){memory, 16, LW_FLOAT32};
    indices = (lw_array){memory, 8, LW_INT32, .offset = 256};
    data = (lw_array){memory, 8, LW_FLOAT32, .offset = 512};
}

static void tear_down(void) {
    lw_free(test_device(), memory);
}

static lw_status scatter(lw_op op) {
    return lw_scatter(test_device(), op, table, indices, data, NULL);
}

START_TEST(names_the_argument_that_does_not_fit) {
    data.length = 7;
    assert_fails(scatter(LW_ADD), LW_ERROR_INPUT, "values has length 7, but there are 8 indices");
    data.length = 1;
    assert_fails(lw_gather(test_device(), data, table, indices, NULL), LW_ERROR_INPUT,
                 "out has length 1");
    data.width = 2;
    assert_fails(scatter(LW_ADD), LW_ERROR_INPUT, "values has rows of 2");
    data.type = LW_INT32;
    assert_fails(scatter(LW_ADD), LW_ERROR_INPUT, "values is int32, but the table is float32");
    indices.type = LW_INT16;
    assert_fails(scatter(LW_ADD), LW_ERROR_INPUT, "indices are int16");
    table.type = 0;
    assert_fails(scatter(LW_ADD), LW_ERROR_INPUT, "table: 0 is not an lw_type");
}

START_TEST(refuses_operations_that_the_type_lacks) {
    assert_fails(scatter(LW_XOR), LW_ERROR_INPUT, "xor is not defined for a table of float32");
    assert_fails(scatter((lw_op)9), LW_ERROR_INPUT, "not an lw_op");
    assert_fails(lw_bincount(test_device(), table, indices, NULL, NULL), LW_ERROR_INPUT,
                 "integers");
}

START_TEST(refuses_bad_memory) {
    data.offset = 32;
    assert_fails(scatter(LW_ADD), LW_ERROR_INPUT, "table and values overlap");
    data.offset = 260;
    assert_fails(lw_gather(test_device(), data, table, indices, NULL), LW_ERROR_INPUT,
                 "indices and out overlap");
    assert_ok(scatter(LW_ADD));
    data.offset = 514;
    assert_fails(scatter(LW_ADD), LW_ERROR_INPUT, "values is not aligned");
    data = (lw_array){NULL, 8, LW_FLOAT32};
    assert_fails(scatter(LW_ADD), LW_ERROR_INPUT, "values: its memory is NULL");
    table.length = SIZE_MAX / 2;
    assert_fails(scatter(LW_ADD), LW_ERROR_INPUT, "more than a device holds");
    assert_fails(lw_gather(NULL, data, table, indices, NULL), LW_ERROR_INPUT, "device is NULL");
}

static void write_index(size_t position, i64 index) {
    assert_ok(lw_write(test_device(), memory, indices.offset + position * sizeof index, &index,
                       sizeof index));
}

START_TEST(reports_a_bad_index_once_and_in_full) {
    indices.type = LW_INT64;
    write_index(5, INT64_MIN + 3);
    assert_ok(scatter(LW_ADD));
    write_index(2, 16);
    assert_ok(scatter(LW_ADD));
    assert_fails(
        lw_synchronize(test_device(), NULL), LW_ERROR_INDEX,
        "index -9223372036854775805 at position 5 is out of range for a table of length 16");
    assert_ok(lw_synchronize(test_device(), NULL));
}

START_TEST(an_index_counts_from_the_end_once) {
    const i32 too_low[] = {-17, INT32_MIN};
    for (size_t i = 0; i < COUNT_OF(too_low); i++) {
        assert_ok(lw_write(test_device(), memory, indices.offset, &too_low[i], sizeof(i32)));
        assert_ok(lw_gather(test_device(), data, table, indices, NULL));
        assert_fails(lw_synchronize(test_device(), NULL), LW_ERROR_INDEX, "at position 0");
    }
    table.type = LW_INT64;
    assert_ok(lw_write(test_device(), memory, indices.offset, &(i32){-1}, sizeof(i32)));
    assert_ok(lw_bincount(test_device(), table, indices, NULL, NULL));
    assert_fails(lw_synchronize(test_device(), NULL), LW_ERROR_INDEX,
                 "index -1 at position 0 is negative");
}

START_TEST(an_empty_table_has_no_good_index) {
    table = (lw_array){NULL, 0, LW_FLOAT32};
    assert_ok(scatter(LW_ADD));
    assert_fails(lw_synchronize(test_device(), NULL), LW_ERROR_INDEX, "a table of length 0");
    indices = (lw_array){NULL, 0, LW_INT32};
    data = table;
    assert_ok(scatter(LW_ADD));
    assert_ok(lw_synchronize(test_device(), NULL));
}

START_TEST(too_much_memory_is_an_error_with_sizes) {
    void *huge;
    assert_fails(lw_allocate(test_device(), (size_t)1 << 46, &huge), LW_ERROR_MEMORY,
                 "64 TiB is needed");
    assert_ok(scatter(LW_ADD));
    assert_ok(lw_synchronize(test_device(), NULL));
}

START_TEST(an_unknown_device_lists_the_known_ones) {
    lw_device *device;
    assert_fails(lw_open("voodoo", &device), LW_ERROR_INPUT, lw_device_name(test_device()));
    ck_assert_ptr_null(device);
}

void arguments_suite(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    ADD(names_the_argument_that_does_not_fit);
    ADD(refuses_operations_that_the_type_lacks);
    ADD(refuses_bad_memory);
    ADD(reports_a_bad_index_once_and_in_full);
    ADD(an_index_counts_from_the_end_once);
    ADD(an_empty_table_has_no_good_index);
    ADD(too_much_memory_is_an_error_with_sizes);
    ADD(an_unknown_device_lists_the_known_ones);
}
