/* Element types, operations, index types and rows, against a host loop. */
#include "support/scenario.h"

#define GATHER .call = LW_CALL_GATHER
#define SCATTER(operation) .call = LW_CALL_SCATTER, .op = (operation)
#define BINCOUNT .call = LW_CALL_BINCOUNT

static const scenario kinds[] = {
    {GATHER, .type = LW_UINT8, .index_type = LW_INT64},
    {GATHER, .type = LW_FLOAT16, .index_type = LW_UINT32},
    {GATHER, .type = LW_FLOAT64},
    {GATHER, .type = LW_FLOAT32, .width = 4},
    {SCATTER(LW_SET), .type = LW_INT8},
    {SCATTER(LW_SET), .type = LW_FLOAT32, .index_type = LW_INT64},
    {SCATTER(LW_SET), .type = LW_INT64, .width = 2},
    {SCATTER(LW_SET), .type = LW_INT16, .one_value = true},
    {SCATTER(LW_ADD), .type = LW_INT32, .index_type = LW_UINT32},
    {SCATTER(LW_ADD), .type = LW_UINT64, .one_value = true},
    {SCATTER(LW_ADD), .type = LW_FLOAT64, .index_type = LW_INT64},
    {SCATTER(LW_ADD), .type = LW_FLOAT16},
    {SCATTER(LW_ADD), .type = LW_BFLOAT16},
    {SCATTER(LW_MIN), .type = LW_INT32},
    {SCATTER(LW_MIN), .type = LW_FLOAT64},
    {SCATTER(LW_MIN), .type = LW_BFLOAT16},
    {SCATTER(LW_MAX), .type = LW_FLOAT32},
    {SCATTER(LW_MAX), .type = LW_INT64},
    {SCATTER(LW_MAX), .type = LW_UINT32},
    {SCATTER(LW_AND), .type = LW_UINT64},
    {SCATTER(LW_OR), .type = LW_INT32},
    {SCATTER(LW_XOR), .type = LW_INT64},
    {BINCOUNT, .type = LW_INT64},
    {BINCOUNT, .type = LW_FLOAT32, .weighted = true},
};

static void check_laws(scenario s) {
    /* A 16-bit float's sums are exact only while they are small. */
    bool sums_stay_small = s.op == LW_ADD && type_bytes(s.type) == 2;
    static const index_law laws[] = {UNIFORM, SORTED, ZIPF, FEW_KEYS};
    for (size_t i = 0; i < (sums_stay_small ? 2 : COUNT_OF(laws)); i++) {
        s.law = laws[i];
        s.seed = i;
        s.misalign = s.width > 1 ? 0 : i;
        check_scenario(s);
    }
}

/* A CPU takes seconds to compile each program, so there each kind gets one strategy besides the
 * direct one, in turn. A GPU gets them all. */
START_TEST(every_kind_matches_the_host) {
    static const lw_strategy strategies[] = {LW_SHARED_WINDOWS, LW_PRIVATE_COPIES,
                                             LW_CACHE_WINDOWS};
    bool is_gpu = device_about(test_device())->is_gpu;
    scenario s = kinds[_i];
    s.count = 70001, s.table_length = 20011, s.strategy = LW_DIRECT;
    check_laws(s);
    for (size_t i = 0; i < COUNT_OF(strategies); i++) {
        if (!is_gpu && i != (size_t)_i % COUNT_OF(strategies)) continue;
        s.strategy = s.call == LW_CALL_GATHER && strategies[i] == LW_PRIVATE_COPIES
                         ? LW_SHARED_WINDOWS
                         : strategies[i];
        s.shape = is_gpu ? OWN_SHAPE : SMALL_BLOCKS;
        s.table_length = s.strategy == LW_PRIVATE_COPIES ? 701 : 20011;
        check_laws(s);
    }
}

static const scenario rows[] = {
    {GATHER, .type = LW_FLOAT32, .width = 3},
    {GATHER, .type = LW_FLOAT32, .width = 1100},
    {GATHER, .type = LW_UINT8, .width = 7},
    {SCATTER(LW_SET), .type = LW_FLOAT32, .width = 3},
    {SCATTER(LW_SET), .type = LW_FLOAT32, .width = 64, .deterministic = true},
    {SCATTER(LW_SET), .type = LW_FLOAT32, .width = 5, .one_value = true},
    {SCATTER(LW_SET), .type = LW_FLOAT32, .deterministic = true},
    {SCATTER(LW_ADD), .type = LW_FLOAT32, .width = 33},
    {SCATTER(LW_ADD), .type = LW_FLOAT16, .width = 5},
    {SCATTER(LW_ADD), .type = LW_FLOAT32, .width = 3, .deterministic = true},
    {SCATTER(LW_MAX), .type = LW_INT64, .width = 2},
};

START_TEST(rows_match_the_host) {
    scenario s = rows[_i];
    s.count = 3001;
    /* The long table has more rows than an election has slots. */
    for (s.table_length = 801; s.table_length < 20000; s.table_length *= 11) {
        check_laws(s);
        scenario bad = s, pieces = s, misaligned = s;
        bad.bad_at = 1500;
        pieces.workspace_bytes = 4096;
        misaligned.misalign = 1;
        check_scenario(bad);
        check_scenario(pieces);
        check_scenario(misaligned);
    }
}

void types_suite(TCase *tests) {
    ADD_FOR_EACH(every_kind_matches_the_host, kinds);
    ADD_FOR_EACH(rows_match_the_host, rows);
}
