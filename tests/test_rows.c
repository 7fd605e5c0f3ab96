/* Rows of several cells, against a host loop. */
#include "support/scenario.h"

static const scenario rows[] = {
    {GATHER, .type = LW_FLOAT32, .width = 3},
    {GATHER, .type = LW_FLOAT32, .width = 1100},
    {GATHER, .type = LW_UINT8, .width = 7},
    {GATHER, .width = 8, .table_as = PADDED_ROWS, .data_as = REVERSED},
    {SCATTER(LW_SET), .type = LW_FLOAT32, .width = 3},
    {SCATTER(LW_SET), .type = LW_FLOAT32, .width = 64, .deterministic = true},
    {SCATTER(LW_SET), .type = LW_FLOAT32, .width = 5, .one_value = true},
    {SCATTER(LW_ADD), .type = LW_FLOAT32, .width = 33},
    {SCATTER(LW_ADD), .type = LW_BFLOAT16, .width = 16, .table_as = PADDED_ROWS},
    {SCATTER(LW_ADD), .type = LW_FLOAT16, .width = 5, .table_as = TRANSPOSED},
    {SCATTER(LW_ADD), .type = LW_FLOAT32, .width = 12, .deterministic = true},
    {SCATTER(LW_MAX), .type = LW_INT64, .value_type = LW_INT16, .width = 2},
};

START_TEST(rows_match_the_host) {
    static const index_law laws[] = {UNIFORM, SORTED, ZIPF, ONE_KEY, PADDED};
    scenario s = rows[_i];
    s.count = 3001;
    for (size_t turn = 0; turn < 2 * COUNT_OF(laws); turn++) {
        s.strategy = turn % 2 && s.call != LW_CALL_GATHER ? LW_GROUPED : LW_DIRECT;
        s.table_length = turn % 3 ? 801 : 8811;
        s.law = laws[turn / 2], s.seed = turn;
        s.bad_at = 0;
        check_scenario(s);
        s.bad_at = 1500;
        if (turn < 2) check_scenario(s);
    }
}

START_TEST(rows_need_neither_alignment_nor_much_workspace) {
    scenario s = rows[_i];
    s.count = 3001, s.table_length = 401, s.law = ZIPF, s.workspace_bytes = 4096;
    check_scenario(s);
    s.misalign = 1, s.workspace_bytes = 0;
    check_scenario(s);
}

static const scenario tiled[] = {
    {SCATTER(LW_ADD), .width = 2, .strategy = LW_CACHE_WINDOWS, .shape = SMALL_BLOCKS},
    {SCATTER(LW_MAX), .type = LW_INT64, .value_type = LW_INT16, .width = 3, .planned = true,
     .strategy = LW_SHARED_WINDOWS},
    {GATHER, .width = 4, .skips = true, .strategy = LW_SHARED_WINDOWS, .shape = SMALL_BLOCKS},
    /* Only in a thorough run. */
    {GATHER, .width = 4, .planned = true, .strategy = LW_SHARED_WINDOWS},
    {GATHER, .width = 4, .layers = 3, .strategy = LW_AUTOMATIC, .shape = SMALL_BLOCKS},
    {GATHER, .width = 3, .strategy = LW_SHARED_WINDOWS},
    {GATHER, .width = 3, .strategy = LW_SHARED_WINDOWS, .shape = ONE_WARP},
    {GATHER, .width = 3, .strategy = LW_AUTOMATIC, .shape = SMALL_BLOCKS},
    {GATHER, .width = 3, .planned = true, .strategy = LW_CACHE_WINDOWS, .shape = SMALL_BLOCKS},
    {GATHER, .type = LW_UINT8, .width = 3, .skips = true, .strategy = LW_SHARED_WINDOWS},
    {GATHER, .type = LW_FLOAT64, .width = 3, .table_as = PADDED_ROWS,
     .strategy = LW_SHARED_WINDOWS},
    {GATHER, .width = 3, .layers = 3, .strategy = LW_CACHE_WINDOWS},
    {SCATTER(LW_ADD), .width = 3, .strategy = LW_SHARED_WINDOWS, .shape = ONE_WARP},
    {SCATTER(LW_ADD), .width = 3, .strategy = LW_CACHE_WINDOWS, .shape = ONE_WARP},
    {SCATTER(LW_ADD), .width = 3, .strategy = LW_AUTOMATIC, .shape = SMALL_BLOCKS},
    {SCATTER(LW_ADD), .width = 4, .skips = true, .strategy = LW_SHARED_WINDOWS,
     .shape = SMALL_BLOCKS},
    {SCATTER(LW_ADD), .type = LW_FLOAT64, .width = 4, .strategy = LW_SHARED_WINDOWS},
    {SCATTER(LW_ADD), .width = 3, .one_value = true, .strategy = LW_SHARED_WINDOWS},
    {SCATTER(LW_ADD), .width = 2, .table_as = TRANSPOSED, .data_as = REVERSED,
     .strategy = LW_SHARED_WINDOWS},
    {SCATTER(LW_SET), .width = 3, .one_value = true, .strategy = LW_SHARED_WINDOWS},
    {SCATTER(LW_XOR), .type = LW_INT32, .width = 3, .inner_length = 5,
     .strategy = LW_CACHE_WINDOWS},
    {GATHER, .strategy = LW_ORDERED_TILES},
    {GATHER, .strategy = LW_ORDERED_TILES, .shape = ONE_WARP},
    {GATHER, .type = LW_UINT8, .index_type = LW_INT64, .skips = true, .strategy = LW_ORDERED_TILES,
     .shape = SMALL_BLOCKS},
    {GATHER, .type = LW_FLOAT16, .layers = 3, .indices_as = REVERSED, .strategy = LW_ORDERED_TILES},
    {GATHER, .table_as = EVERY_OTHER, .planned = true, .strategy = LW_ORDERED_TILES},
};

START_TEST(tiles_serve_narrow_rows) {
    scenario s = tiled[_i];
    for (u64 law = 0; law < INDEX_LAWS; law++) {
        s.count = (s.shape == OWN_SHAPE ? 150000 : 9000) + 15 * law;
        s.table_length = law % 3 ? 75000 : 45;
        s.law = law, s.seed = law, s.misalign = law % 4 == 3;
        s.bad_at = law % 5 == 4 && !s.planned ? 2000 : 0;
        check_scenario(s);
    }
}

void rows_suite(TCase *tests) {
    const bool is_thorough = getenv("LANEWISE_TEST_THOROUGH");
    add_for_each(tests, tiles_serve_narrow_rows, is_thorough ? COUNT_OF(tiled) : 3);
    ADD_FOR_EACH(rows_match_the_host, rows);
    ADD_FOR_EACH(rows_need_neither_alignment_nor_much_workspace, rows);
}
