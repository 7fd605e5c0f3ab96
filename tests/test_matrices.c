/* A matrix's rules: errors, empty shapes, memory, determinism and the choice of layout. */
#include "base/hash.h"
#include "sparse/choice.h"
#include "sparse/planning/window_cuts.h"
#include "support/gpus.h"
#include "support/products.h"
#include "support/shortage.h"

static void *held[16];
static size_t held_count;

static lw_array array_of(const void *numbers, size_t length, lw_type type) {
    held[held_count] = upload(numbers, length * type_about(type)->bytes);
    return (lw_array){held[held_count++], length, type};
}

#define ARRAY_OF(c_type, type, ...) \
    array_of((c_type[]){__VA_ARGS__}, COUNT_OF(((c_type[]){__VA_ARGS__})), type)
#define INTEGERS(...) ARRAY_OF(i32, LW_INT32, __VA_ARGS__)
#define FLOATS(...) ARRAY_OF(float, LW_FLOAT32, __VA_ARGS__)

static void begin(void) {
    use_shape(OWN_SHAPE);
}

static void end(void) {
    while (held_count)
        lw_free(test_device(), held[--held_count]);
    use_shape(OWN_SHAPE);
}

static void assert_floats(lw_array array, float first, float second) {
    float got[2];
    assert_ok(lw_read(test_device(), array.memory, 0, got, sizeof got));
    ck_assert_msg(got[0] == first && got[1] == second, "%g and %g", got[0], got[1]);
}

START_TEST(every_layout_serves_with_the_devices_own_blocks) {
    check_product((product_case){(lw_layout)_i, .fixed = LW_FLOAT32, .rows = 120000,
                                 .columns = 140000, .entries = 200000});
}

START_TEST(bad_coordinates_are_named) {
    lw_device *device = test_device();
    lw_matrix *m;
    const lw_array good = INTEGERS(0, 1, 1);
    assert_fails(lw_matrix_create(device, 2, 3, INTEGERS(0, 2, 5), good, NULL, NULL, &m),
                 LW_ERROR_INDEX, "rows: index 2 at position 1 is out of range");
    assert_fails(lw_matrix_create(device, 2, 3, good, INTEGERS(0, 1, -1), NULL, NULL, &m),
                 LW_ERROR_INDEX, "columns: index -1 at position 2 is out of range");
    assert_fails(lw_matrix_create(device, 0, 3, good, good, NULL, NULL, &m), LW_ERROR_INDEX,
                 "rows");
    const i32 starts[][3] = {{1, 2, 3}, {0, 4, 3}, {0, -1, 3}, {0, 1, 2}};
    const char *const words[] = {"starts: index 1 at position 0", "4 at position 1",
                                 "-1 at position 1", "2 at position 2 cannot be where a row"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        assert_fails(lw_matrix_create_csr(device, 2, 3, array_of(starts[i], 3, LW_INT32), good,
                                          NULL, NULL, &m),
                     LW_ERROR_INDEX, words[i]);
    ck_assert_ptr_null(m);
    assert_ok(lw_synchronize(device, NULL));
}

START_TEST(wrong_arguments_are_named) {
    lw_device *device = test_device();
    lw_matrix *m;
    const lw_array places = INTEGERS(0, 1, 1), x = FLOATS(1, 2, 3), out = FLOATS(7, 7);
    const lw_axis backwards = {3, -4};
#define REFUSED(call, words) assert_fails(call, LW_ERROR_INPUT, words)
    REFUSED(lw_matrix_create(device, 2, 3, x, places, NULL, NULL, &m), "must hold integers");
    REFUSED(lw_matrix_create(device, 2, 3, INTEGERS(0), places, NULL, NULL, &m),
            "rows has length 1");
    REFUSED(lw_matrix_create(device, 2, 3, places, places, &out, NULL, &m), "there are 3 entries");
    REFUSED(lw_matrix_create(device, 2, SIZE_MAX, places, places, NULL, NULL, &m), "at most 2^31");
    REFUSED(lw_matrix_create_csr(device, 3, 3, places, places, NULL, NULL, &m), "one more");
    assert_ok(lw_matrix_create(device, 2, 3, places, places, NULL, NULL, &m));
    REFUSED(lw_matrix_multiply(NULL, out, x, NULL, NULL), "NULL");
    REFUSED(lw_matrix_multiply(m, out, out, NULL, NULL), "has 3 columns");
    REFUSED(lw_matrix_multiply(m, x, x, NULL, NULL), "must have 2 rows");
    REFUSED(lw_matrix_multiply(m, out, places, NULL, NULL), "must hold floats");
    REFUSED(lw_matrix_multiply(m, (lw_array){x.memory, 2, x.type}, x, NULL, NULL), "overlap");
    REFUSED(lw_matrix_multiply(m, out, (lw_array){x.memory, 3, x.type, 1, 8, &backwards, 1}, NULL,
                               NULL),
            "must be dense");
    REFUSED(lw_matrix_multiply(m, out, x, &(lw_product){.winners = &out}, NULL), "has winners");
    REFUSED(lw_matrix_multiply(m, out, x, &(lw_product){.layout = LW_LAYOUT_ONE_PASS},
                               &(lw_options){.deterministic = true}),
            "not deterministic");
    REFUSED(lw_matrix_sampled_dot(m, out, out, x, NULL), "must have 3 elements");
    REFUSED(lw_matrix_entries(m, NULL, NULL, &x, NULL), "no values");
    assert_floats(out, 7, 7);
    lw_matrix_destroy(m);
}

START_TEST(a_matrix_without_entries_gives_zeros) {
    const lw_array none = {.type = LW_INT32}, no_floats = {.type = LW_FLOAT32}, out = FLOATS(7, 7);
    lw_matrix *m;
    assert_ok(lw_matrix_create(test_device(), 2, 0, none, none, &no_floats, NULL, &m));
    assert_ok(lw_matrix_multiply(m, out, no_floats, NULL, NULL));
    assert_floats(out, 0, 0);
    assert_ok(lw_matrix_multiply(m, no_floats, out, &(lw_product){.transposed = true}, NULL));
    assert_ok(lw_matrix_sampled_dot(m, no_floats, out, no_floats, NULL));
    lw_matrix_destroy(m);
}

START_TEST(bags_report_what_is_bad_and_stay_in_bounds) {
    lw_device *device = test_device();
    const lw_array table = FLOATS(1, 10, 100), out = FLOATS(7, 7), good = INTEGERS(2, 2, 1);
    assert_ok(lw_embedding_bag(device, out, table, INTEGERS(2, -1, 1), INTEGERS(0, 2), NULL, NULL));
    assert_fails(lw_synchronize(device, NULL), LW_ERROR_INDEX, "index -1 at position 1 is out of");
    assert_floats(out, 100, 10);
    assert_ok(lw_embedding_bag(device, out, table, good, INTEGERS(0, 4), NULL, NULL));
    assert_fails(lw_synchronize(device, NULL), LW_ERROR_INDEX, "4 at position 1 cannot be where");
    assert_floats(out, 0, 0);
    assert_ok(lw_embedding_bag(device, out, table, good, INTEGERS(0, 3), NULL,
                               &(lw_options){.wait = true}));
    assert_floats(out, 210, 0);
}

START_TEST(transposed_bags_report_what_is_bad_and_stay_in_bounds) {
    lw_device *device = test_device();
    const lw_array of_bags = FLOATS(1, 10), out = FLOATS(7, 7), good = INTEGERS(1, 0, 1);
    const lw_array none = {.type = LW_INT32}, no_floats = {.type = LW_FLOAT32};
    const lw_product back = {.transposed = true};
    assert_ok(
        lw_embedding_bag(device, out, of_bags, INTEGERS(1, 2, 1), INTEGERS(0, 2), &back, NULL));
    assert_fails(lw_synchronize(device, NULL), LW_ERROR_INDEX, "index 2 at position 1 is out of");
    assert_floats(out, 0, 11);
    assert_ok(lw_embedding_bag(device, out, of_bags, good, INTEGERS(0, 4), &back, NULL));
    assert_fails(lw_synchronize(device, NULL), LW_ERROR_INDEX, "4 at position 1 cannot be where");
    assert_floats(out, 0, 0);
    assert_ok(lw_embedding_bag(device, out, of_bags, good, INTEGERS(0, 2), &back, NULL));
    assert_floats(out, 1, 11);
    assert_ok(lw_embedding_bag(device, out, no_floats, good, none, &back, NULL));
    assert_floats(out, 0, 0);
    assert_ok(lw_embedding_bag(device, out, of_bags, none, INTEGERS(0, 0), &back, NULL));
    assert_ok(lw_synchronize(device, NULL));
    assert_fails(lw_embedding_bag(device, out, of_bags, good, INTEGERS(0), &back, NULL),
                 LW_ERROR_INPUT, "there are 1 bags");
}

START_TEST(only_skewed_columns_are_popular) {
    enum { LENGTH = 4096, COUNT = 16 * LENGTH, HUBS_APART = 64 };
    static i32 places[2][COUNT];
    for (u64 i = 0, seed = 1; i < COUNT; i++) {
        places[ROW_SIDE][i] = (i32)random_below(&seed, LENGTH);
        places[COLUMN_SIDE][i] =
            (i32)round_down(random_below(&seed, LENGTH), i % 4 ? HUBS_APART : 1);
    }
    lw_matrix *m;
    matrix_tuning *shapes = &use_shape(OWN_SHAPE)->matrix;
    shapes->packing_entries = COUNT, shapes->packing_percent = 0;
    assert_ok(lw_matrix_create(test_device(), LENGTH, LENGTH, array_of(places[0], COUNT, LW_INT32),
                               array_of(places[1], COUNT, LW_INT32), NULL, NULL, &m));
    ck_assert_uint_lt(m->popular[ROW_SIDE].percent, 15);
    assert_near(m->popular[COLUMN_SIDE].percent, 75, 0.1);
    assert_near(m->popular[COLUMN_SIDE].columns, 1.4 * LENGTH / HUBS_APART, 0.3);
    lw_matrix_destroy(m);
}

/* ---- On a larger matrix, whose first row is a hub ---- */

enum { SIDE = 4000, ENTRIES = 60000 };

typedef struct {
    lw_array rows, columns, values, x, out, spare;
} operands;

static operands draw_operands(void) {
    static i32 places[2][ENTRIES];
    static float numbers[ENTRIES];
    for (u64 i = 0, seed = 1; i < ENTRIES; i++) {
        places[0][i] = i % 8 ? (i32)random_below(&seed, SIDE) : 0;
        places[1][i] = (i32)random_below(&seed, SIDE);
        numbers[i] = (float)random_fraction(&seed);
    }
    return (operands){
        array_of(places[0], ENTRIES, LW_INT32), array_of(places[1], ENTRIES, LW_INT32),
        array_of(numbers, ENTRIES, LW_FLOAT32), array_of(numbers, SIDE, LW_FLOAT32),
        array_of(numbers, SIDE, LW_FLOAT32),    array_of(numbers, ENTRIES, LW_FLOAT32)};
}

static lw_status multiply_both_ways(const operands *o, lw_layout layout, bool deterministic,
                                    float *result, size_t *bytes) {
    const lw_options options = {.deterministic = deterministic};
    lw_matrix *m;
    TRY(lw_matrix_create(test_device(), SIDE, SIDE, o->rows, o->columns, &o->values, NULL, &m));
    lw_status status = lw_matrix_multiply(
        m, o->out, o->x, &(lw_product){.transposed = true, .layout = layout}, &options);
    if (status == LW_OK)
        status = lw_matrix_multiply(m, o->out, o->x, &(lw_product){.layout = layout}, &options);
    *bytes = lw_matrix_bytes(m);
    lw_matrix_destroy(m);
    TRY(status);
    return lw_read(test_device(), o->out.memory, 0, result, SIDE * sizeof *result);
}

START_TEST(a_direction_takes_at_most_half_as_much_again_as_csr) {
    static float result[SIDE];
    const operands o = draw_operands();
    size_t bytes;
    use_shape(OWN_SHAPE)->units = 2;
    assert_ok(multiply_both_ways(&o, (lw_layout)_i, false, result, &bytes));
    ck_assert_double_lt((double)bytes / 2 / (8 * ENTRIES + 4 * SIDE), 1.5);
}

/* The first row has an eighth of the entries. No other row or column has more than 40. */
START_TEST(a_small_matrix_has_short_parts_or_none) {
    const operands o = draw_operands();
    matrix_tuning *shapes = &use_shape(OWN_SHAPE)->matrix;
    shapes->fewest_segments = shapes->fewest_slots = ENTRIES;
    shapes->shortest_segment = shapes->shortest_slot = 20;
    lw_matrix *m;
    assert_ok(lw_matrix_create(test_device(), SIDE, SIDE, o.rows, o.columns, NULL, NULL, &m));
    for (int turn = 0; turn < 2; turn++) {
        const lw_product request = {.transposed = turn, .layout = (lw_layout)_i};
        assert_ok(lw_matrix_multiply(m, o.out, o.x, &request, NULL));
    }
    ck_assert(m->layouts && m->layouts->next);
    for (const matrix_layout *made = m->layouts; made; made = made->next)
        if (made->use.is_transposed)
            ck_assert_uint_eq(made->census.parts, 0);
        else
            ck_assert_uint_ge(made->census.parts, ENTRIES / 8 / 20);
    lw_matrix_destroy(m);
}

START_TEST(deterministic_sums_repeat) {
    static u32 first[SIDE], again[SIDE];
    const operands o = draw_operands();
    size_t bytes;
    use_shape(OWN_SHAPE)->matrix.fewest_entries = 1;
    for (int run = 0; run < 3; run++) {
        assert_ok(multiply_both_ways(&o, 0, true, (float *)(run ? again : first), &bytes));
        ck_assert(!run || memcmp(first, again, sizeof first) == 0);
    }
}

/* The bags' indices are the columns. The result is the gradient of their table. */
static lw_status run_attention_both_ways(lw_matrix *m, const operands *o) {
    lw_array parts[4], normalisers = o->spare;
    normalisers.length = SIDE, normalisers.width = 2;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = (lw_array){o->spare.memory, SIDE, LW_FLOAT32, 1, (2 + i) * SIDE * sizeof(float)};
    const lw_attention attention = {o->x, o->x, 0.2, false, &normalisers, &parts[0]};
    const lw_attention_gradients gradients = {o->x, parts[1], parts[2], parts[3]};
    TRY(lw_matrix_attend(m, o->out, o->x, &attention, NULL));
    return lw_matrix_attend_backward(m, &gradients, o->out, o->x, &attention, NULL);
}

static lw_status run_other_calls(const operands *o, lw_array offsets, lw_array dots,
                                 float *result) {
    lw_device *device = test_device();
    lw_matrix *m;
    TRY(lw_matrix_create(device, SIDE, SIDE, o->rows, o->columns, NULL, NULL, &m));
    lw_status status = lw_matrix_sampled_dot(m, dots, o->x, o->x, NULL);
    if (status == LW_OK) status = run_attention_both_ways(m, o);
    lw_matrix_destroy(m);
    TRY(status);
    lw_array bags = o->values;
    bags.length = offsets.length;
    TRY(lw_embedding_bag(device, bags, o->x, o->columns, offsets, &(lw_product){.values = &dots},
                         NULL));
    TRY(lw_embedding_bag(device, o->out, bags, o->columns, offsets,
                         &(lw_product){.transposed = true}, NULL));
    return lw_read(device, o->out.memory, 0, result, SIDE * sizeof *result);
}

enum { OTHER_CALLS = LW_LAYOUT_TWO_PASSES + 1 }; /* a case after those of the layouts */

START_TEST(each_shortage_is_an_error_that_leaks_nothing) {
    static float right[SIDE], got[SIDE];
    operands o = draw_operands();
    o.rows.length = o.columns.length = o.values.length = ENTRIES / 20;
    const lw_array offsets = INTEGERS(0, 700, 701);
    const lw_array dots = array_of(right, o.rows.length, LW_FLOAT32);
    size_t bytes, errors = 0, number = 0;
#define RUN(result)                                                 \
    (_i == OTHER_CALLS ? run_other_calls(&o, offsets, dots, result) \
                       : multiply_both_ways(&o, (lw_layout)_i, false, result, &bytes))
    assert_ok(RUN(right));
    for (shortage_report report = {0}; report.allocations >= number++;) {
        lw_status status = LW_OK;
        /* What makes up for a shortage may need another program, which the device then keeps. */
        for (int attempt = 0; attempt == 0 || (attempt == 1 && report.leaks); attempt++) {
            assert_ok(lw_trim(test_device()));
            shortage_begin(number);
            status = RUN(got);
            lw_trim(test_device());
            report = shortage_end();
        }
        ck_assert_msg(status == LW_OK || status == LW_ERROR_MEMORY, "%s", lw_error_message());
        ck_assert_msg(report.leaks == 0, "allocation %zu leaks", number);
        for (size_t row = 0; status == LW_OK && row < SIDE; row++)
            ck_assert_float_eq_tol(got[row], right[row], 1e-4F * (1 + right[row]));
        errors += status != LW_OK;
    }
    ck_assert_uint_gt(errors, 10);
}

/* ---- Without a device ---- */

/* The first five are matrices on which prototypes of both layouts were timed on an H100. */
static const struct {
    u32 side_bits, entries, width;
    bool is_banded;
    lw_layout layout;
} choices[] = {
    {18, 1 << 23, 1, false, LW_LAYOUT_ONE_PASS},   {22, 1 << 26, 1, false, LW_LAYOUT_ONE_PASS},
    {24, 1 << 28, 1, false, LW_LAYOUT_ONE_PASS},   {26, 1 << 28, 1, false, LW_LAYOUT_TWO_PASSES},
    {24, 7 << 24, 1, true, LW_LAYOUT_ONE_PASS},    {26, 7 << 26, 1, true, LW_LAYOUT_ONE_PASS},
    {12, 1 << 14, 1, false, LW_LAYOUT_WHOLE_ROWS}, {31, 1 << 21, 1, false, LW_LAYOUT_WHOLE_ROWS},
    {21, 1 << 26, 4, false, LW_LAYOUT_ONE_PASS},   {21, 1 << 26, 16, false, LW_LAYOUT_WHOLE_ROWS},
    {17, 1 << 20, 1, false, LW_LAYOUT_WHOLE_ROWS}, {18, 3 << 20, 1, false, LW_LAYOUT_ONE_PASS},
    {14, 1 << 22, 1, false, LW_LAYOUT_WHOLE_ROWS}, {16, 1 << 24, 1, false, LW_LAYOUT_ONE_PASS},
};

START_TEST(an_h100_gets_the_layout_that_suits) {
    const device_info info = described_gpu(90);
    const u64 side = (u64)1 << choices[_i].side_bits;
    lw_matrix m = {.tuning = tuning_for(&info), .sides = {side, side}};
    m.entries.count = choices[_i].entries;
    for (u64 i = 0, seed = 1; i < SAMPLED_ENTRIES; i++) {
        const u64 row = random_below(&seed, SAMPLE_GRID);
        m.sample[row][choices[_i].is_banded ? row : random_below(&seed, SAMPLE_GRID)]++;
    }
    ck_assert_int_eq(fastest_layout(&m, (layout_use){false, sizeof(float), choices[_i].width})->id,
                     choices[_i].layout);
}

/* The last tenth of the granules are hubs' parts, with eight times the work. */
START_TEST(windows_fill_whole_waves_evenly) {
    enum { GRANULES = 80000, BLOCKS = 132, MOST = 256 };
    static u64 before[GRANULES + 1];
    static u32 firsts[GRANULES + 1];
    for (u64 i = 0; i < GRANULES; i++)
        before[i + 1] = before[i] + (i < GRANULES - GRANULES / 10 ? 1000 : 8000) + hash64(i) % 100;
    const u64 windows = cut_windows(&(window_problem){before, GRANULES, MOST, BLOCKS}, firsts);
    const double even = (double)before[GRANULES] / (double)round_up(windows, BLOCKS);
    ck_assert(firsts[0] == 0 && firsts[windows] == GRANULES);
    for (u64 i = 0; i < windows; i++) {
        ck_assert_uint_le(firsts[i + 1] - firsts[i], MOST);
        ck_assert_double_le((double)(before[firsts[i + 1]] - before[firsts[i]]), 1.2 * even);
    }
}

#define ADD_FOR_EACH_LAYOUT(test) \
    tcase_add_loop_test(tests, test, LW_LAYOUT_WHOLE_ROWS, LW_LAYOUT_TWO_PASSES + 1)

void matrices_suite(TCase *tests) {
    tcase_add_checked_fixture(tests, begin, end);
    ADD_FOR_EACH_LAYOUT(every_layout_serves_with_the_devices_own_blocks);
    ADD(bad_coordinates_are_named);
    ADD(wrong_arguments_are_named);
    ADD(a_matrix_without_entries_gives_zeros);
    ADD(bags_report_what_is_bad_and_stay_in_bounds);
    ADD(transposed_bags_report_what_is_bad_and_stay_in_bounds);
    ADD(only_skewed_columns_are_popular);
    ADD_FOR_EACH_LAYOUT(a_direction_takes_at_most_half_as_much_again_as_csr);
    ADD_FOR_EACH_LAYOUT(a_small_matrix_has_short_parts_or_none);
    ADD(deterministic_sums_repeat);
    tcase_add_loop_test(tests, each_shortage_is_an_error_that_leaks_nothing, LW_LAYOUT_WHOLE_ROWS,
                        OTHER_CALLS + 1);
    ADD_FOR_EACH(an_h100_gets_the_layout_that_suits, choices);
    ADD(windows_fill_whole_waves_evenly);
}
