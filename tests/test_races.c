/* Each kernel once, on inputs small enough for Oclgrind and for compute-sanitizer's racecheck.
 * Where a set has duplicates its stores race by design, so those sets get a permutation. */
#include "support/scenario.h"

static const scenario small[] = {
    {GATHER, .strategy = LW_DIRECT, .bad_at = 700},
    {GATHER, .strategy = LW_SHARED_WINDOWS, .law = HALF_SORTED, .misalign = 1, .bad_at = 3000},
    {GATHER, .strategy = LW_CACHE_WINDOWS, .law = ZIPF},
    {GATHER, .strategy = LW_ORDERED_TILES, .law = HALF_SORTED, .bad_at = 3000},
    {GATHER, .strategy = LW_SHARED_WINDOWS, .width = 3},
    {GATHER, .law = SORTED},
    {GATHER, .planned = true},
    {SCATTER(LW_ADD), .strategy = LW_DIRECT, .law = LATE_HOT},
    {SCATTER(LW_ADD), .strategy = LW_DIRECT, .count = 900},
    {SCATTER(LW_ADD), .strategy = LW_DIRECT, .count = 900, .bad_at = 700},
    {SCATTER(LW_ADD), .law = ZIPF},
    {SCATTER(LW_ADD), .strategy = LW_SHARED_WINDOWS, .width = 3, .law = PADDED},
    {SCATTER(LW_ADD), .bad_at = 3000},
    {SCATTER(LW_ADD), .strategy = LW_CACHE_WINDOWS, .planned = true},
    {SCATTER(LW_ADD), .strategy = LW_PRIVATE_COPIES, .law = FEW_KEYS},
    {SCATTER(LW_ADD), .strategy = LW_SHARED_WINDOWS, .deterministic = true, .law = ZIPF},
    {SCATTER(LW_ADD), .strategy = LW_SHARED_WINDOWS, .type = LW_FLOAT16, .law = PADDED},
    {SCATTER(LW_ADD), .strategy = LW_DIRECT, .type = LW_FLOAT16},
    {SCATTER(LW_ADD), .type = LW_FLOAT16, .law = SORTED, .count = 9500},
    {SCATTER(LW_ADD), .strategy = LW_GROUPED, .deterministic = true, .width = 2, .law = PADDED},
    {SCATTER(LW_ADD), .strategy = LW_GROUPED, .type = LW_BFLOAT16, .width = 8, .law = ZIPF},
    {SCATTER(LW_MIN), .strategy = LW_CACHE_WINDOWS, .type = LW_INT8},
    {SCATTER(LW_MAX), .strategy = LW_SHARED_WINDOWS, .type = LW_FLOAT64},
    {SCATTER(LW_SET), .strategy = LW_SHARED_WINDOWS, .law = PERMUTATION},
    {SCATTER(LW_SET), .strategy = LW_DIRECT, .width = 3, .law = ZIPF},
    {SCATTER(LW_SET), .strategy = LW_GROUPED, .width = 3, .law = ZIPF},
};

/* tests/under-oclgrind names the card whose limits it has given the simulator. */
static block_shape shape_to_use(void) {
    const char *card = getenv("LANEWISE_TEST_CARD");
    return !card || !*card ? SMALL_BLOCKS : strcmp(card, "pascal") == 0 ? PASCAL_SHAPE : AMD_SHAPE;
}

START_TEST(runs_clean) {
    const device_info *info = device_about(test_device());
    const char *wanted = getenv("LANEWISE_TEST_DEVICE");
    if (wanted && strcmp(wanted, "Oclgrind") == 0)
        ck_assert_ptr_nonnull(strstr(info->driver, "Oclgrind"));
    scenario s = small[_i];
    s.shape = shape_to_use();
    s.count = s.count ? s.count : s.shape == SMALL_BLOCKS || s.law == PERMUTATION ? 4500 : 15000;
    s.table_length = s.strategy == LW_PRIVATE_COPIES ? 50 : 9001;
    s.table_as = s.indices_as = s.data_as = EXACT_SIZE;
    s.skips_known_answers = true;
    check_scenario(s);
    if (info->can.lanes == 1) return;
    s.shape = OWN_SHAPE;
    s.count = small[_i].count ? 7000 : s.law == PERMUTATION ? s.count : 120000;
    check_scenario(s);
}

void races_suite(TCase *tests) {
    ADD_FOR_EACH(runs_clean, small);
}
