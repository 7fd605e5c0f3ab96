/* Each sparse kernel with a GPU's barriers and atomics, on matrices small enough for Oclgrind, the
 * simulated GPU and compute-sanitizer. With $LANEWISE_TEST_THOROUGH, also many drawn cases,
 * which take minutes. */
#include "base/hash.h"
#include "support/products.h"

#define ROWS LW_LAYOUT_WHOLE_ROWS
#define ONE_PASS LW_LAYOUT_ONE_PASS
#define TWO_PASSES LW_LAYOUT_TWO_PASSES

/* The first half is enough to reach every kernel. */
static const product_case cases[] = {
    {ONE_PASS, .fixed = LW_FLOAT32, .has_nan = true},
    {TWO_PASSES, .fixed = LW_FLOAT64, .type = LW_FLOAT64, .reduce = LW_REDUCE_MEAN, .misalign = 1,
     .has_nan = true},
    {ROWS, .fixed = LW_FLOAT32, .width = 20, .is_csr = true, .has_nan = true},
    {ROWS, BAGS, LW_REDUCE_MAX, LW_FLOAT16, .given = LW_FLOAT32, .width = 2, .has_winners = true},
    {ROWS, SAMPLED_DOT, .type = LW_BFLOAT16, .fixed = LW_FLOAT32, .width = 24},
    {ROWS, ATTENTION, .fixed = LW_FLOAT32, .width = 24, .heads = 2, .has_masks = true},

    {ONE_PASS, .type = LW_BFLOAT16, .given = LW_INT8, .width = 3, .reduce = LW_REDUCE_MIN},
    {TWO_PASSES, .type = LW_FLOAT16, .reduce = LW_REDUCE_MAX, .misalign = 3},
    {ROWS, .type = LW_FLOAT64, .fixed = LW_FLOAT16, .reduce = LW_REDUCE_MIN, .has_winners = true,
     .has_nan = true},
    {ONE_PASS, .width = 4, .reduce = LW_REDUCE_MEAN},
    {ROWS, SAMPLED_DOT, .type = LW_FLOAT64},
    {ROWS, ATTENTION, .type = LW_BFLOAT16, .width = 5, .misalign = 1},
};

static bool is_thorough(void) {
    return getenv("LANEWISE_TEST_THOROUGH");
}

START_TEST(agrees_with_the_host) {
    use_matrix_shape(SMALL_BLOCKS);
    check_product(cases[_i]);
}

START_TEST(odd_matrices_agree) {
    static const product_case odd[] = {
        {.rows = 1, .columns = 700, .entries = 900},
        {.rows = 5000, .columns = 3, .entries = 40, .law = SCATTERED},
        {.rows = 9, .columns = 9, .entries = 500, .law = ONE_PLACE},
        {.rows = 256, .columns = 256, .entries = 1024, .law = BANDED},
    };
    use_matrix_shape(SMALL_BLOCKS);
    for (size_t i = 0; i < COUNT_OF(odd); i++) {
        product_case c = cases[_i];
        c.rows = odd[i].rows, c.columns = odd[i].columns, c.entries = odd[i].entries;
        c.law = odd[i].law;
        check_product(c);
    }
}

START_TEST(threads_share_the_wide_rows_of_a_small_matrix) {
    static const product_case wide[] = {
        {ROWS, .fixed = LW_FLOAT32, .width = 44, .has_nan = true},
        {ROWS, .type = LW_FLOAT16, .width = 21, .reduce = LW_REDUCE_MAX, .has_winners = true,
         .misalign = 1},
    };
    use_matrix_shape(SMALL_BLOCKS)->matrix.filling_threads = 1 << 17;
    for (size_t i = 0; i < COUNT_OF(wide); i++)
        check_product(wide[i]);
}

/* Every fourth case has the device's own blocks, and several of its largest windows each way. */
START_TEST(drawn_cases_agree) {
    static const size_t widths[] = {1, 1, 1, 2, 3, 4, 8, 16, 17, 64, 100, 260};
    u64 seed = hash64((u64)_i);
    const bool is_large = _i % 4 == 0;
    product_case c = {.layout = (lw_layout)(_i / 4 % 4),
                      .reduce = (lw_reduction)random_below(&seed, 4),
                      .type = (lw_type)(LW_FLOAT16 + random_below(&seed, 4)),
                      .index_type = random_below(&seed, 2) ? LW_INT32 : LW_INT64,
                      .rows = 1 + random_below(&seed, is_large ? 200000 : 500),
                      .columns = 1 + random_below(&seed, is_large ? 200000 : 500),
                      .entries = 2 + random_below(&seed, is_large ? 400000 : 8000),
                      .misalign = random_below(&seed, 3) == 0,
                      .law = (matrix_law)random_below(&seed, ONE_PLACE),
                      .is_csr = random_below(&seed, 2),
                      .has_nan = random_below(&seed, 2)};
    c.width = widths[random_below(&seed, c.layout == TWO_PASSES             ? 1
                                         : c.layout == ONE_PASS || is_large ? 7
                                                                            : COUNT_OF(widths))];
    if (random_below(&seed, 3)) c.fixed = (lw_type)(LW_FLOAT16 + random_below(&seed, 4));
    if (!random_below(&seed, 3)) c.given = c.type;
    if (c.layout <= ROWS) c.kind = (product_kind)(random_below(&seed, 5) % 4);
    if (c.kind == ATTENTION) c.heads = 1 + random_below(&seed, 3), c.width *= c.heads;
    c.has_masks = c.has_nan;
    if (c.kind == BAGS) c.fixed = 0;
    c.has_winners = c.layout == ROWS && c.reduce >= LW_REDUCE_MIN;
    use_matrix_shape(_i % 2 ? SMALL_BLOCKS : OWN_SHAPE);
    check_product(c);
}

void products_suite(TCase *tests) {
    ADD_FOR_EACH(agrees_with_the_host, cases);
    ADD(threads_share_the_wide_rows_of_a_small_matrix);
    if (!getenv("LANEWISE_TEST_PART"))
        tcase_add_loop_test(tests, odd_matrices_agree, 0, COUNT_OF(cases) / 2);
    if (is_thorough()) add_for_each(tests, drawn_cases_agree, 160);
}
