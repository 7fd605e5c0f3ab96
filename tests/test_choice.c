/* The choice of strategy. Most of it needs no device of the kind that it is for. */
#include "access/binned/geometry.h"
#include "base/hash.h"
#include "fit/solve.h"
#include "fit/timing_file.h"
#include "support/gpus.h"
#include "support/scenario.h"

static operation operation_for(scenario s) {
    const lw_array table = {
        .length = s.table_length, .type = s.type ? s.type : LW_FLOAT32, .width = s.width};
    const lw_array indices = {.length = s.count, .type = LW_INT32};
    const lw_array data = {.length = s.count, .type = table.type, .width = s.width};
    const lw_options options = {.deterministic = s.deterministic,
                                .workspace_bytes = s.workspace_bytes,
                                .strategy = s.strategy};
    operation op;
    assert_ok(
        operation_describe(test_device(), s.call, s.op, &table, &indices, &data, &options, &op));
    return op;
}

static schedule schedule_for(const access_tuning *tuning, const operation *op) {
    schedule chosen;
    assert_ok(
        choose_schedule(tuning, op, (choice_terms){usual_workspace_limit(tuning, op)}, &chosen));
    return chosen;
}

#define SIZES(count_bits, cell_bits) \
    .count = (u64)1 << (count_bits), .table_length = (u64)1 << (cell_bits)

/* Each was the fastest of the forced strategies on an H100. */
static const struct {
    scenario call;
    lw_strategy best;
} measured[] = {
    {{GATHER, SIZES(28, 28)}, LW_SHARED_WINDOWS},
    {{GATHER, SIZES(20, 28)}, LW_DIRECT},
    {{GATHER, SIZES(28, 22)}, LW_DIRECT},
    {{GATHER, SIZES(26, 26), .width = 4}, LW_SHARED_WINDOWS},
    {{SCATTER(LW_ADD), SIZES(28, 28)}, LW_SHARED_WINDOWS},
    {{SCATTER(LW_ADD), .count = 60000000, .table_length = 5000000, .width = 3}, LW_SHARED_WINDOWS},
    {{SCATTER(LW_ADD), .count = 60000000, .table_length = 25000000, .width = 4}, LW_SHARED_WINDOWS},
    {{SCATTER(LW_ADD), SIZES(20, 28)}, LW_DIRECT},
    {{SCATTER(LW_ADD), SIZES(10, 10)}, LW_DIRECT},
    {{SCATTER(LW_ADD), SIZES(28, 8)}, LW_PRIVATE_COPIES},
    {{SCATTER(LW_ADD), SIZES(28, 28), .type = LW_FLOAT16}, LW_SHARED_WINDOWS},
    {{SCATTER(LW_ADD), SIZES(20, 20), .type = LW_FLOAT16}, LW_DIRECT},
    {{SCATTER(LW_ADD), SIZES(23, 20), .type = LW_BFLOAT16, .width = 64}, LW_GROUPED},
    {{SCATTER(LW_ADD), SIZES(26, 26), .deterministic = true}, LW_SHARED_WINDOWS},
    {{SCATTER(LW_ADD), SIZES(22, 23), .deterministic = true, .width = 128}, LW_GROUPED},
};

static void check_measured(const access_tuning *tuning, size_t number) {
    const operation op = operation_for(measured[number].call);
    const schedule s = schedule_for(tuning, &op);
    ck_assert_msg(s.strategy->id == measured[number].best, "call %zu takes %s", number,
                  strategy_name(s.strategy->id));
    ck_assert_uint_eq(schedule_parts(&s), 2);
    if (s.strategy->id == LW_DIRECT && schedule_is_in_place(&s))
        ck_assert_uint_eq(s.workspace_bytes, 0);
}

START_TEST(an_h100_gets_what_was_measured_to_be_fastest) {
    const device_info info = described_gpu(90);
    const access_tuning tuning = tuning_for(&info);
    check_measured(&tuning, (size_t)_i);
}

/* On an H100 they gain from 320 KB to 4 MB, and lose at 240 KB and at 9 MB. */
START_TEST(ordered_tiles_serve_only_tables_between_the_caches) {
    const device_info info = described_gpu(90);
    const access_tuning tuning = tuning_for(&info);
    for (int bits = 10; bits <= 24; bits++) {
        const operation op = operation_for((scenario){GATHER, SIZES(27, bits)});
        const operation few = operation_for((scenario){GATHER, SIZES(20, bits)});
        ck_assert_int_eq(schedule_for(&tuning, &op).strategy->id == LW_ORDERED_TILES,
                         bits >= 17 && bits <= 20);
        ck_assert_int_eq(schedule_for(&tuning, &few).strategy->id, LW_DIRECT);
    }
    const operation in_l1 =
        operation_for((scenario){GATHER, .count = 1 << 30, .table_length = 60000});
    ck_assert_int_eq(schedule_for(&tuning, &in_l1).strategy->id, LW_DIRECT);
}

START_TEST(it_still_does_with_costs_fitted_on_the_same_chip) {
    const device_info info = described_gpu(90);
    access_tuning tuning = tuning_for(&info);
    timing_list list;
    solved_costs solved;
    assert_ok(timing_list_load("tests/data/timings/h200.fit", &list));
    assert_ok(solve_costs(&list, &solved));
    timing_list_free(&list);
    tuning_use_costs(&tuning, &info, &solved.costs);
    for (size_t i = 0; i < COUNT_OF(measured); i++)
        check_measured(&tuning, i);
}

/* As code_of in tiles.cl computes it. */
static u64 window_of(const binned_arguments *binned, u64 key) {
    return ((key >> binned->window_shift) * binned->window_reciprocal) >> 32;
}

static void check_windows(const schedule *s) {
    const binned_arguments *binned = &s->binned;
    const u64 end = (u64)binned->windows * binned->window_length;
    ck_assert_uint_ge(end, s->op->table.length);
    if (!windows_are_shared(s)) return;
    ck_assert_uint_eq(window_of(binned, end), binned->windows);
    ck_assert_uint_eq(window_of(binned, end - 1), binned->windows - 1);
}

static void check_launches(const device_info *info, const schedule *s) {
    launch_list list;
    schedule_list_part(s, schedule_parts(s) - 1, &list);
    ck_assert_uint_gt(list.count, 0);
    for (size_t i = 0; i < list.count; i++) {
        ck_assert_int_le(list.launches[i].shape.scratch_bytes, info->limits.shared_bytes_per_block);
        ck_assert_int_le(list.launches[i].shape.threads[0], info->limits.threads_per_block);
    }
}

START_TEST(any_size_gets_a_schedule_within_its_limit) {
    static const int architectures[] = {0, 61, 75, 90, 120};
    static const lw_type types[] = {LW_FLOAT16, LW_FLOAT32, LW_FLOAT64};
    for (u64 turn = 0, seed = 0; turn < 6000; turn++) {
        const device_info info =
            described_gpu(architectures[random_below(&seed, COUNT_OF(architectures))]);
        const access_tuning tuning = tuning_for(&info);
        scenario call = {.call = turn % 2,
                         .op = turn % 11 ? LW_ADD : LW_SET,
                         .type = types[random_below(&seed, COUNT_OF(types))],
                         .count = 1 + (hash64(seed + 1) >> (31 + turn % 23)),
                         .table_length = 1 + (hash64(seed + 2) >> (31 + turn % 29)),
                         .width = turn % 13 ? 1 : 6,
                         .deterministic = turn % 5 == 0};
        if (turn % 7 == 0) call.workspace_bytes = call.count + 4096;
        const operation op = operation_for(call);
        const schedule s = schedule_for(&tuning, &op);
        const u64 twice = 2 * (4 + call.width * type_bytes(call.type));
        const u64 each =
            schedule_is_in_place(&s) ? twice : max_u64(twice, op.has_wide_keys ? 34 : 18);
        ck_assert_uint_le(s.workspace_bytes, call.workspace_bytes
                                                 ? call.workspace_bytes
                                                 : max_u64(call.count * each, 64 * KIB));
        /* With the library's own limit, no call reads its indices again and again. */
        if (!call.workspace_bytes && call.count <= tuning.largest_piece)
            ck_assert_uint_le(s.passes, 8);
        if (s.strategy->went_direct) check_windows(&s);
        check_launches(&info, &s);
    }
}

START_TEST(the_stated_workspace_is_enough) {
    scenario s = {SCATTER(LW_ADD), .count = 300000, .table_length = 300000,
                  .strategy = LW_SHARED_WINDOWS};
    const lw_array table = {.length = s.table_length, .type = LW_FLOAT32};
    const lw_array indices = {.length = s.count, .type = LW_INT32};
    assert_ok(lw_workspace_bytes(test_device(), s.call, s.op, table, indices, table,
                                 &(lw_options){.strategy = s.strategy}, &s.workspace_bytes));
    ck_assert_uint_gt(s.workspace_bytes, 6 * s.count);
    s.own_workspace = true;
    const lw_report report = check_scenario(s);
    ck_assert_uint_eq(report.pieces, 1);
    ck_assert_uint_eq(report.workspace_bytes, s.workspace_bytes);
}

static const struct {
    index_law law;
    bool gathers_directly, scatters_directly;
} votes[] = {{UNIFORM, false, false},     {PERMUTATION, false, false}, {SORTED, true, true},
             {HALF_SORTED, false, false}, {FEW_KEYS, true, false},     {LATE_HOT, true, false}};

START_TEST(a_sparse_gather_takes_one_element_in_each_thread) {
    scenario s = {GATHER, .table_length = 75000, .strategy = LW_DIRECT, .shape = SMALL_BLOCKS};
    for (s.count = 9001; s.count < 20000; s.count *= 2) {
        const operation op = operation_for(s);
        ck_assert_int_eq(schedule_for(use_shape(s.shape), &op).is_thin, s.count == 9001);
        for (s.bad_at = 0; s.bad_at < 9000; s.bad_at += 5000)
            check_scenario(s);
    }
}

START_TEST(the_locality_sample_votes_for_the_better_way) {
    scenario s = {.op = LW_ADD, .count = 100000, .table_length = 150000, .shape = SMALL_BLOCKS};
    s.law = votes[_i].law;
    for (s.call = LW_CALL_GATHER; s.call <= LW_CALL_SCATTER; s.call++) {
        const lw_report report = check_scenario(s);
        ck_assert_msg(report.launches >= 6, "binning was not queued, so there was no vote");
        ck_assert_int_eq(report.strategy == LW_DIRECT, s.call == LW_CALL_GATHER
                                                           ? votes[_i].gathers_directly
                                                           : votes[_i].scatters_directly);
    }
}

/* Their cells have no atomics, so the direct way collects a partial sum for each. */
static const scenario narrow_cells[] = {
    {SCATTER(LW_ADD), .type = LW_FLOAT16},
    {SCATTER(LW_ADD), .type = LW_FLOAT16, .planned = true},
    {SCATTER(LW_ADD), .type = LW_BFLOAT16, .one_value = true, .table_as = EVERY_OTHER},
    {SCATTER(LW_MAX), .type = LW_INT8},
    {SCATTER(LW_ADD), .type = LW_INT16, .workspace_bytes = 200000},
};

START_TEST(sorted_indices_go_direct_to_narrow_cells_too) {
    scenario s = narrow_cells[_i];
    s.count = 100000, s.table_length = 12000, s.shape = SMALL_BLOCKS, s.law = SORTED;
    ck_assert_int_eq(check_scenario(s).strategy, LW_DIRECT);
    s.bad_at = 90001;
    check_scenario(s);
    s.bad_at = 0, s.law = UNIFORM;
    ck_assert_int_ne(check_scenario(s).strategy, LW_DIRECT);
}

/* On an H100, 2e8 sorted halves took 7 times as long in windows where 31 met in each cell. With
 * one for each cell, the two ways are about level. */
START_TEST(narrow_cells_are_sampled_only_with_an_index_for_each) {
    const device_info info = described_gpu(90);
    const access_tuning tuning = tuning_for(&info);
    for (int bits = 23; bits <= 28; bits++) {
        const operation op =
            operation_for((scenario){SCATTER(LW_ADD), .type = LW_FLOAT16, SIZES(27, bits)});
        const schedule s = schedule_for(&tuning, &op);
        ck_assert_int_eq(s.strategy->id, LW_SHARED_WINDOWS);
        ck_assert_int_eq(s.binned.is_sampled, bits <= 27);
    }
}

START_TEST(ordered_tiles_leave_skewed_or_sorted_indices_to_the_direct_kernel) {
    /* Only the direct kernel's reads are dear, and binning has too many launches. */
    access_costs costs = use_shape(SMALL_BLOCKS)->costs;
    costs.inner_cache_bytes = costs.cache_bytes = costs.read_near = costs.launch = 1e9;
    costs.read_hit = costs.read_miss = costs.ordering_step = costs.sample_launches = 0;
    static const index_law laws[] = {UNIFORM, HALF_SORTED, SORTED, ZIPF};
    for (size_t i = 0; i < COUNT_OF(laws); i++) {
        const lw_report report =
            check_scenario((scenario){GATHER, .count = 100000, .table_length = 150000,
                                      .law = laws[i], .shape = SMALL_BLOCKS, .costs = &costs});
        ck_assert_uint_eq(report.launches, 3);
        ck_assert_int_eq(report.strategy,
                         laws[i] == SORTED || laws[i] == ZIPF ? LW_DIRECT : LW_ORDERED_TILES);
    }
}

/* On two EPYC cores, sorted rows of 3 floats took 7 times as long with atomics as in windows. */
START_TEST(a_cpu_bins_float_sums_however_close_their_indices) {
    device_info info = described_gpu(0);
    info.is_gpu = false, info.can.serial_blocks = true, info.limits.compute_units = 2;
    const access_tuning tuning = tuning_for(&info);
    const operation op = operation_for((scenario){SCATTER(LW_ADD), .width = 3, SIZES(24, 21)});
    for (int may_plan = 0; may_plan < 2; may_plan++) {
        const choice_terms terms = {usual_workspace_limit(&tuning, &op), .may_plan = may_plan};
        schedule s;
        assert_ok(choose_schedule(&tuning, &op, terms, &s));
        ck_assert_ptr_nonnull(s.strategy->went_direct);
        ck_assert(!s.binned.is_sampled);
    }
}

START_TEST(binning_takes_no_sample_that_could_not_repay_itself) {
    const device_info info = described_gpu(90);
    access_tuning tuning = tuning_for(&info);
    const operation op = operation_for((scenario){SCATTER(LW_ADD), SIZES(26, 26)});
    ck_assert(schedule_for(&tuning, &op).binned.is_sampled);
    tuning.costs.sample_launches *= 100;
    const schedule s = schedule_for(&tuning, &op);
    ck_assert_int_eq(s.strategy->id, LW_SHARED_WINDOWS);
    ck_assert(!s.binned.is_sampled);
}

void choice_suite(TCase *tests) {
    ADD(a_sparse_gather_takes_one_element_in_each_thread);
    ADD(ordered_tiles_leave_skewed_or_sorted_indices_to_the_direct_kernel);
    ADD(ordered_tiles_serve_only_tables_between_the_caches);
    ADD_FOR_EACH(an_h100_gets_what_was_measured_to_be_fastest, measured);
    ADD(it_still_does_with_costs_fitted_on_the_same_chip);
    ADD(any_size_gets_a_schedule_within_its_limit);
    ADD(binning_takes_no_sample_that_could_not_repay_itself);
    ADD(a_cpu_bins_float_sums_however_close_their_indices);
    ADD(the_stated_workspace_is_enough);
    ADD_FOR_EACH(the_locality_sample_votes_for_the_better_way, votes);
    ADD_FOR_EACH(sorted_indices_go_direct_to_narrow_cells_too, narrow_cells);
    ADD(narrow_cells_are_sampled_only_with_an_index_for_each);
}
