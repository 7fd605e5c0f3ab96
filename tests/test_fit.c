/* Fitting the library's costs, from made-up and recorded timings. */
#include "base/hash.h"
#include "fit/fit.h"
#include "fit/forced.h"
#include "fit/least_squares.h"
#include "fit/timing_file.h"
#include "support/gpus.h"
#include "support/testing.h"

static void find_valley_residuals(const double *at, double *residuals, void *context) {
    (void)context;
    residuals[0] = 10 * (at[1] - at[0] * at[0]), residuals[1] = 1 - at[0];
}

START_TEST(least_squares_follows_rosenbrocks_valley) {
    double at[] = {-1.2, 1};
    assert_ok(minimize_squares(&(squares_problem){2, 2, find_valley_residuals}, at));
    assert_near(at[0], 1, 1e-3);
    assert_near(at[1], 1, 1e-3);
}

#define TRUE_CACHE_BYTES 5e6

/* A card without warp operations, whose cache is a quarter of what is assumed, and whose other
 * costs are up to `furthest` times the built-in ones either way. */
static access_tuning made_up_card(const device_info *info, double furthest, u64 seed) {
    access_tuning tuning = tuning_for(info);
    access_costs costs = tuning.costs;
    for (size_t i = 0; i < FITTED_COSTS; i++)
        *cost_at(&costs, i) *= pow(furthest, 2 * random_fraction(&seed) - 1);
    costs.read_hit = tuning.costs.read_hit, costs.read_miss = tuning.costs.read_miss;
    costs.cache_bytes = TRUE_CACHE_BYTES;
    tuning_use_costs(&tuning, info, &costs);
    return tuning;
}

/* Each time is up to `noise` longer than the costs say. */
static timing_list made_up_timings(const access_tuning *truth, double noise, u64 seed) {
    timing_list list = {described_gpu(0), 16 * GIB};
    for (int i = 0; i < 240; i++) {
        const call_kind kind = {i % 3 > 0, LW_ADD, LW_FLOAT32, LW_INT32, i % 12 == 1 ? 16 : 1};
        call_timing timing =
            untimed((sized_call){kind, .count = (u64)exp2(12 + 15 * random_fraction(&seed)),
                                 .rows = (u64)exp2(8 + 18 * random_fraction(&seed))});
        for (int strategy = 0; strategy < STRATEGIES; strategy++) {
            operation op;
            schedule s;
            assert_ok(operation_of(&list.device, &timing.call, (lw_strategy)strategy, &op));
            if (!(EVERY_STRATEGY >> strategy & 1) ||
                choose_schedule(truth, &op, (choice_terms){list.workspace_bytes}, &s) != LW_OK)
                continue;
            for (int pass = 0; pass < 3; pass++)
                add_time(&timing.forced[strategy],
                         (5e-6 + 1e-12 * schedule_cost(&s)) * (1 + noise * random_fraction(&seed)));
        }
        assert_ok(timing_list_add(&list, &timing));
    }
    return list;
}

static double good_share(const timing_list *list, const access_costs *fitted) {
    access_tuning tuning = tuning_for(&list->device);
    if (fitted) tuning_use_costs(&tuning, &list->device, fitted);
    const choice_score score = score_choices(list, &tuning);
    ck_assert_uint_gt(score.calls, 100);
    return (double)score.good / (double)score.calls;
}

static const u64 seeds[] = {1000, 2000, 3000, 4000};

START_TEST(a_fit_finds_a_made_up_cards_choices_and_its_cache) {
    const device_info info = described_gpu(0);
    const access_tuning truth = made_up_card(&info, 4, seeds[_i]);
    timing_list timed = made_up_timings(&truth, 0.05, 0),
                fresh = made_up_timings(&truth, 0, 1 << 20);
    /* Some calls were interrupted in every pass. */
    for (size_t i = 0; i < timed.count; i += 20)
        timed.timings[i].forced[LW_DIRECT].least *= 5,
            timed.timings[i].forced[LW_DIRECT].second_least *= 5;
    cost_fit fit;
    assert_ok(fit_timings(&timed, &fit));
    assert_near(fit.solved.costs.cache_bytes, TRUE_CACHE_BYTES, 0.2);
    ck_assert_double_lt(fit.solved.median_error, 0.03);
    const double share = good_share(&fresh, &fit.solved.costs);
    /* Even the true costs miss where the automatic choice lacks workspace. */
    ck_assert_double_gt(share, good_share(&fresh, &truth.costs) - 0.02);
    /* Without a fit, such a card never bins. */
    ck_assert_double_gt(share, good_share(&fresh, NULL));
    timing_list_free(&timed), timing_list_free(&fresh);
}

static timing_list recorded(const char *name, const char *ending) {
    char path[64];
    timing_list list;
    snprintf(path, sizeof path, "tests/data/timings/%s.%s", name, ending);
    assert_ok(timing_list_load(path, &list));
    return list;
}

/* As bench/choice.c saved them. */
static const char *const benchmarked[] = {"h200", "h100-opencl", "epyc"};

START_TEST(a_recorded_fit_chooses_well_on_calls_that_it_did_not_time) {
    timing_list timed = recorded(benchmarked[_i], "fit"),
                drawn = recorded(benchmarked[_i], "drawn");
    cost_fit fit;
    assert_ok(fit_timings(&timed, &fit));
    const double share = good_share(&drawn, &fit.solved.costs);
    printf("%s: %.1f%% of the drawn calls\n", benchmarked[_i], 100 * share);
    ck_assert_double_gt(share, 0.9);
    timing_list_free(&timed), timing_list_free(&drawn);
}

/* NVIDIA's OpenCL gives a block a fifth of the shared memory, so there are many more windows. */
START_TEST(built_in_costs_allow_for_several_blocks_on_a_unit) {
    timing_list drawn = recorded("h100-opencl", "drawn");
    ck_assert_double_gt(good_share(&drawn, NULL), 0.88);
    timing_list_free(&drawn);
}

/* Calls from the drawn file, whose best strategy leads the next by over a quarter. */
static const struct {
    sized_call call;
    lw_strategy fastest;
} clear_cases[] = {
    /* A lone block sorts them, so grouping takes fewer launches than any other strategy. */
    {{{LW_CALL_SCATTER, LW_SET, LW_FLOAT32, LW_INT32, 16}, .count = 2170, .rows = 2590},
     LW_GROUPED},
    /* Its atomics are slower than a sum's in global memory, and faster in shared memory. */
    {{{LW_CALL_SCATTER, LW_MAX, LW_FLOAT32, LW_INT32, 1}, .count = 13200000, .rows = 2380000},
     LW_SHARED_WINDOWS},
};

START_TEST(a_fit_through_opencl_takes_the_clearly_fastest_strategy) {
    timing_list timed = recorded("h100-opencl", "fit");
    solved_costs solved;
    operation op;
    schedule s;
    assert_ok(solve_costs(&timed, &solved));
    access_tuning tuning = tuning_for(&timed.device);
    tuning_use_costs(&tuning, &timed.device, &solved.costs);
    assert_ok(operation_of(&timed.device, &clear_cases[_i].call, LW_AUTOMATIC, &op));
    assert_ok(
        choose_schedule(&tuning, &op, (choice_terms){usual_workspace_limit(&tuning, &op)}, &s));
    ck_assert_int_eq(s.strategy->id, clear_cases[_i].fastest);
    timing_list_free(&timed);
}

/* The second ran kernels that were compiled without warp operations or PTX, as other vendors' are.
 */
static const char *const only_fitted[] = {"h200-opencl", "h200-no-warps"};

START_TEST(each_half_of_a_recorded_fit_chooses_well_on_the_other) {
    timing_list all = recorded(only_fitted[_i], "fit"), halves[2] = {all, all};
    halves[0].timings = halves[1].timings = NULL, halves[0].count = halves[1].count = 0;
    for (size_t i = 0; i < all.count; i++)
        assert_ok(timing_list_add(&halves[i % 2], &all.timings[i]));
    double share = 0;
    for (int half = 0; half < 2; half++) {
        solved_costs solved;
        assert_ok(solve_costs(&halves[half], &solved));
        share += good_share(&halves[!half], &solved.costs) / 2;
    }
    const double built_in = good_share(&all, NULL);
    printf("%s: %.1f%%, and %.1f%% with built-in costs\n", only_fitted[_i], 100 * share,
           100 * built_in);
    ck_assert_double_gt(share, 0.85);
    ck_assert_double_gt(share, built_in + 0.05);
    timing_list_free(&all), timing_list_free(&halves[0]), timing_list_free(&halves[1]);
}

START_TEST(scattered_timings_are_refused) {
    const device_info info = described_gpu(0);
    const access_tuning truth = made_up_card(&info, 1, 0);
    timing_list list = made_up_timings(&truth, 3, 0);
    cost_fit fit;
    assert_fails(fit_timings(&list, &fit), LW_ERROR_DEVICE, "repeated timings differed");
    timing_list_free(&list);
    assert_fails(fit_timings(&list, &fit), LW_ERROR_INPUT, "no timings");
}

/* No costs give these times, in which just the built-in choice is fast and all others are alike. */
START_TEST(costs_that_choose_worse_than_the_built_in_ones_are_refused) {
    const device_info info = described_gpu(0);
    const access_tuning truth = made_up_card(&info, 1, 0);
    timing_list list = made_up_timings(&truth, 0, 0);
    list.device = described_gpu(90);
    const access_tuning built_in = tuning_for(&list.device);
    for (size_t i = 0; i < list.count; i++) {
        call_timing *timing = &list.timings[i];
        operation op;
        schedule s;
        assert_ok(operation_of(&list.device, &timing->call, LW_AUTOMATIC, &op));
        assert_ok(choose_schedule(&built_in, &op,
                                  (choice_terms){usual_workspace_limit(&built_in, &op)}, &s));
        for (int strategy = 0; strategy < STRATEGIES; strategy++) {
            const double seconds = strategy == (int)s.strategy->id ? 1e-3 : 1.2e-3;
            if (isfinite(timing->forced[strategy].least))
                timing->forced[strategy] = (best_times){seconds, seconds};
        }
    }
    cost_fit fit;
    assert_fails(fit_timings(&list, &fit), LW_ERROR_DEVICE, "the built-in costs chose better");
    timing_list_free(&list);
}

START_TEST(timings_come_back_from_their_file) {
    const device_info info = described_gpu(0);
    const access_tuning truth = made_up_card(&info, 1, 0);
    timing_list list = made_up_timings(&truth, 0.1, 0), loaded;
    const char *path = scratch_file("timings", "", 0);
    assert_ok(timing_list_save(&list, path));
    assert_ok(timing_list_load(path, &loaded));
    ck_assert_uint_eq(loaded.count, list.count);
    ck_assert_uint_eq(tuning_for(&loaded.device).cache_bytes, tuning_for(&info).cache_bytes);
    for (size_t i = 0; i < list.count; i++) {
        ck_assert_uint_eq(loaded.timings[i].call.rows, list.timings[i].call.rows);
        assert_near(fastest_seconds(&loaded.timings[i]), fastest_seconds(&list.timings[i]), 1e-3);
    }
    timing_list_free(&list), timing_list_free(&loaded);
    assert_fails(timing_list_load(scratch_file("timings", "1\n2 3\n", 6), &loaded), LW_ERROR_INPUT,
                 "line 2");
}

void fit_suite(TCase *tests) {
    ADD(least_squares_follows_rosenbrocks_valley);
    ADD_FOR_EACH(a_fit_finds_a_made_up_cards_choices_and_its_cache, seeds);
    ADD_FOR_EACH(a_recorded_fit_chooses_well_on_calls_that_it_did_not_time, benchmarked);
    ADD(built_in_costs_allow_for_several_blocks_on_a_unit);
    ADD_FOR_EACH(a_fit_through_opencl_takes_the_clearly_fastest_strategy, clear_cases);
    ADD_FOR_EACH(each_half_of_a_recorded_fit_chooses_well_on_the_other, only_fitted);
    ADD(scattered_timings_are_refused);
    ADD(costs_that_choose_worse_than_the_built_in_ones_are_refused);
    ADD(timings_come_back_from_their_file);
}
