/* Which candidates are timed, and in what order. */
#include "codegen/applicable.h"
#include "codegen/layout.h"
#include "pattern/analysis.h"
#include "tune/block_shapes.h"
#include "tune/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const u32 per_thread_counts[] = {1, 2, 4, 8};
static const u32 fetch_sizes[] = {32, 64, 128};

enum { MOST_UPCOMING = 64 };

typedef struct {
    runner runner;
    const workload *w;
    const device_info *device;
    const trial_options *options;
    trial *t;
    size_t capacity;
    double budget, deadline;
    bool reshapes;    /* blocks and counts a thread may change */
    bool looks_ahead; /* candidates are only listed as upcoming */
    candidate upcoming[MOST_UPCOMING];
    size_t upcoming_count;
} search;

static ranked_candidate *find(const search *s, const candidate *c) {
    for (size_t i = 0; i < s->t->count; i++)
        if (same_candidate(&s->t->candidates[i].candidate, c)) return &s->t->candidates[i];
    return NULL;
}

static double time_of(const search *s, const candidate *c) {
    const ranked_candidate *found = find(s, c);
    return found && found->measured.verified ? seconds_of(found) : INFINITY;
}

static void note_skip(search *s, const char *what, const char *reason) {
    if (s->t->skipped_count == MOST_SKIPPED) return;
    skipped_way *way = &s->t->skipped[s->t->skipped_count++];
    snprintf(way->what, sizeof way->what, "%s", what);
    snprintf(way->reason, sizeof way->reason, "%.*s", (int)strcspn(reason, "\n"), reason);
}

static lw_status measure(search *s, const candidate *c, double allowance, measurement *result) {
    double best = INFINITY;
    for (size_t i = 0; i < s->t->count; i++)
        best = fmin(best, time_of(s, &s->t->candidates[i].candidate));
    char step[80];
    snprintf(step, sizeof step, "Timing %s, %s, blocks of %ux%u, %u a thread", path_name(c->path),
             layout_name(c->layout), c->block[0], c->block[1], c->per_thread);
    if (s->options->progress) s->options->progress(step);
    harness *made;
    TRY(harness_create(s->w, s->device, c, &made));
    lw_status status = runner_measure(&s->runner, made,
                                      (timing_limits){allowance, fmax(1.5 * best, 1e-3)}, result);
    harness_destroy(made);
    TRY(status);
    result->is_too_fast =
        result->seconds.median < least_seconds(s->w, s->device, &s->t->traffic, c);
    result->verified &= !result->is_too_fast;
    return LW_OK;
}

static lw_status add(search *s, const candidate *c) {
    if (find(s, c)) return LW_OK;
    if (s->looks_ahead) {
        bool is_repeat =
            s->upcoming_count && same_candidate(c, &s->upcoming[s->upcoming_count - 1]);
        if (!is_repeat && s->upcoming_count < MOST_UPCOMING) s->upcoming[s->upcoming_count++] = *c;
        return LW_OK;
    }
    if (!s->t->candidates || s->t->count == s->capacity) {
        ranked_candidate *more = reallocarray(s->t->candidates, s->capacity + 128, sizeof *more);
        if (!more) return FAIL_NO_MEMORY();
        s->t->candidates = more;
        s->capacity += 128;
    }
    ranked_candidate *next = &s->t->candidates[s->t->count];
    *next = (ranked_candidate){.candidate = *c};
    TRY(measure(s, c, s->budget / 250, &next->measured));
    s->t->count++;
    return LW_OK;
}

/* A candidate that cannot run is passed over, and listed if it has a name. The search ends only if
 * the device has stopped working. */
static lw_status attempt(search *s, const candidate *c, const char *name) {
    if (add(s, c) == LW_OK) return LW_OK;
    if (name) note_skip(s, name, lw_error_message());
    return device_wait(s->runner.device, NULL);
}

static bool has_time(search *s) {
    s->t->ran_out_of_time |= s->options->search == SEARCH_STAGED && seconds_now() > s->deadline;
    return !s->t->ran_out_of_time;
}

/* Moves `best` to the candidate if that is faster. */
static lw_status improve(search *s, candidate c, candidate *best) {
    if (has_time(s)) TRY(attempt(s, &c, NULL));
    if (time_of(s, &c) < time_of(s, best)) *best = c;
    return LW_OK;
}

typedef lw_status search_stage(search *s, candidate *best);

/* Runs the stage twice: first only to learn what it will need compiled. */
static lw_status run_stage(search *s, search_stage *stage, candidate *best) {
    candidate unchanged = *best;
    s->looks_ahead = true, s->upcoming_count = 0;
    TRY(stage(s, &unchanged));
    s->looks_ahead = false;
    if (s->options->progress) s->options->progress("Compiling");
    runner_compile_ahead(&s->runner, s->upcoming, s->upcoming_count);
    return stage(s, best);
}

static lw_status time_as_written(search *s) {
    const candidate own = baseline_of(s->w);
    TRY(add(s, &own));
    if (s->looks_ahead || s->t->candidates[0].measured.verified) return LW_OK;
    if (!s->t->candidates[0].measured.is_too_fast)
        return FAIL(LW_ERROR_DEVICE,
                    "the pattern as written disagrees with its own 64-bit reference");
    return FAIL(LW_ERROR_INPUT,
                "the pattern ran faster than %s can make its accesses, so the compiler "
                "has dropped some: make the result depend on each",
                s->device->name);
}

/* Returns false if the layout changes nothing. */
static bool with_layout(const search *s, candidate *c, array_layout layout) {
    c->layout = layout;
    c->remedies = s->t->traffic.remedies;
    return layout_applies(s->w, c);
}

static bool has_any_use(const workload *w, access_path path) {
    for (int array = 0; path == PATH_TEXTURE_3D && array < w->pattern.array_count; array++)
        if (w->pattern.arrays[array].rank == 3) return true;
    return path != PATH_TEXTURE_3D;
}

static lw_status try_paths_and_layouts(search *s, candidate *start) {
    const candidate own = *start;
    TRY(time_as_written(s));
    if (s->options->search == SEARCH_NOTHING) return LW_OK;
    for (access_path path = PATH_GLOBAL;
         path < (s->options->search == SEARCH_LOADS ? PATH_VOLATILE : PATHS); path++) {
        candidate c = on_path(own, path);
        if (has_any_use(s->w, path)) TRY(attempt(s, &c, path_name(path)));
    }
    for (array_layout layout = LAYOUT_PADDED; layout < LAYOUT_HARDWARE; layout++) {
        candidate c = own;
        if (!with_layout(s, &c, layout)) continue;
        TRY(attempt(s, &c, layout_name(layout)));
        c.path = PATH_TEXTURE;
        if ((layout == LAYOUT_TILED || layout == LAYOUT_MORTON) && has_time(s))
            TRY(attempt(s, &c, NULL));
    }
    return LW_OK;
}

static size_t blocks_to_try(const search *s, const u32 (**blocks)[3]) {
    *blocks = repeated_axis(s->w) ? wide_blocks : flat_blocks;
    return repeated_axis(s->w) ? COUNT_OF(wide_blocks) : COUNT_OF(flat_blocks);
}

static lw_status tune_count(search *s, candidate *best) {
    for (size_t i = 0; i < COUNT_OF(per_thread_counts); i++) {
        candidate c = *best;
        c.per_thread = per_thread_counts[i];
        TRY(improve(s, c, best));
    }
    return LW_OK;
}

static lw_status tune_block(search *s, candidate *best) {
    const u32(*blocks)[3];
    for (size_t i = 0, count = blocks_to_try(s, &blocks); i < count; i++) {
        candidate c = *best;
        memcpy(c.block, blocks[i], sizeof c.block);
        TRY(improve(s, c, best));
    }
    return LW_OK;
}

/* The fastest candidate that has a kernel of its own to tune. */
static candidate fastest(const search *s) {
    candidate best = baseline_of(s->w);
    for (const ranked_candidate *c = s->t->candidates; c < s->t->candidates + s->t->count; c++)
        if (c->candidate.path != PATH_BINNED && c->measured.verified &&
            seconds_of(c) < time_of(s, &best))
            best = c->candidate;
    return best;
}

static lw_status tune_shape(search *s, candidate start) {
    TRY(run_stage(s, tune_count, &start));
    TRY(run_stage(s, tune_block, &start));
    return run_stage(s, tune_count, &start);
}

/* Paths and layouts that tied at one block may part at the best one. */
static lw_status revisit_paths(search *s, candidate *start) {
    candidate best = *start, own = baseline_of(s->w);
    for (array_layout layout = LAYOUT_ROWS; layout < LAYOUT_HARDWARE; layout++) {
        candidate c = on_path(best, PATH_GLOBAL);
        if (with_layout(s, &c, layout)) TRY(improve(s, c, &best));
    }
    for (access_path path = PATH_GLOBAL; path < PATH_BINNED; path++) {
        candidate first = on_path(own, path);
        if (time_of(s, &first) < 3 * time_of(s, &own)) TRY(improve(s, on_path(best, path), &best));
    }
    return LW_OK;
}

static lw_status tune_shapes(search *s) {
    const candidate own = baseline_of(s->w), staged = on_path(own, PATH_SHARED),
                    leader = fastest(s);
    if (time_of(s, &leader) < 0.95 * time_of(s, &own)) TRY(tune_shape(s, leader));
    TRY(tune_shape(s, own));
    /* Staging starts badly at one element a thread, and gains most from a larger tile. */
    if (time_of(s, &staged) < 3 * time_of(s, &leader)) TRY(tune_shape(s, staged));
    candidate best = fastest(s);
    TRY(run_stage(s, revisit_paths, &best));
    TRY(tune_shape(s, fastest(s)));
    best = fastest(s);
    return run_stage(s, revisit_paths, &best);
}

static lw_status try_every_shape(search *s) {
    const u32(*blocks)[3];
    size_t count = blocks_to_try(s, &blocks);
    for (size_t family = 0; family < (size_t)PATH_BINNED * LAYOUT_HARDWARE; family++) {
        candidate c = baseline_of(s->w);
        if (!with_layout(s, &c, (array_layout)(family / PATH_BINNED))) continue;
        c = on_path(c, (access_path)(family % PATH_BINNED));
        for (size_t shape = 0; shape < count * COUNT_OF(per_thread_counts); shape++) {
            memcpy(c.block, blocks[shape % count], sizeof c.block);
            c.per_thread = per_thread_counts[shape / count];
            TRY(attempt(s, &c, NULL));
        }
    }
    return LW_OK;
}

static lw_status tune_settings(search *s) {
    candidate best = fastest(s);
    const candidate start = best;
    u32 usual_fetch = 0;
    if (!s->device->can.carveout)
        note_skip(s, "carve-out", "this device or its OpenCL has no such setting");
    if (!s->device->can.fetch_size)
        note_skip(s, "fetch size", "this device or its OpenCL has no such setting");
    else
        TRY(device_fetch_size(s->runner.device, 0, &usual_fetch));
    for (size_t i = 0; s->device->can.fetch_size && i < COUNT_OF(fetch_sizes); i++) {
        candidate c = start;
        c.fetch_bytes = fetch_sizes[i];
        if (c.fetch_bytes != usual_fetch) TRY(improve(s, c, &best));
    }
    for (size_t i = 0; s->device->can.carveout && i < COUNT_OF(carveouts); i++) {
        candidate c = start;
        c.carveout = carveouts[i];
        TRY(improve(s, c, &best));
    }
    return LW_OK;
}

/* The fastest of many noisy times is partly luck, so the candidates that matter are timed again,
 * for longer. */
static lw_status confirm_finalists(search *s) {
    enum { FINALISTS = 4 };
    trial_rank(s->w, s->t);
    for (size_t i = 0; i < s->t->count; i++) {
        ranked_candidate *c = &s->t->candidates[i];
        bool matters = i < FINALISTS || i == s->t->baseline || i == s->t->winner;
        if (matters && c->measured.verified && seconds_of(c) < s->budget / 100)
            TRY(measure(s, &c->candidate, s->budget / 100, &c->measured));
    }
    return LW_OK;
}

/* Without its accesses a pattern has no indices, which may be what its loops and divisors need. */
static bool can_go_without_accesses(const workload *w) {
    EACH_ACCESS(access, &w->pattern) {
        const pattern_statement *s = &w->pattern.statements[access->statement];
        if (w->pattern.arrays[access->array].holds_indices &&
            (w->may_fault || !loops_are_regular(w) || s->kind == STATEMENT_IF))
            return false;
    }
    return true;
}

static lw_status measure_yardsticks(search *s) {
    const candidate own = baseline_of(s->w);
    harness *bare;
    measurement result;
    if (!can_go_without_accesses(s->w)) return LW_OK;
    TRY(harness_create_bare(s->w, s->device, &own, &bare));
    if (runner_measure(&s->runner, bare, (timing_limits){s->budget / 250, INFINITY}, &result) ==
        LW_OK)
        s->t->bare_seconds = result.seconds.median;
    harness_destroy(bare);
    return measure_arithmetic(s->runner.device, &s->t->multiply_adds_per_s);
}

static lw_status run_search(search *s) {
    candidate own = baseline_of(s->w);
    TRY(run_stage(s, try_paths_and_layouts, &own));
    if (s->options->search == SEARCH_LOADS) return LW_OK;
    if (s->options->search == SEARCH_NOTHING) return confirm_finalists(s);
    TRY(measure_yardsticks(s));
    if (!s->reshapes)
        note_skip(s, "other blocks",
                  "the pattern names threadIdx, the block or its shared memory, so they would "
                  "change its meaning");
    else
        TRY(s->options->search == SEARCH_EXHAUSTIVE ? try_every_shape(s) : tune_shapes(s));
    /* These are few, and each answers a question of its own. */
    bool was_late = s->t->ran_out_of_time;
    s->t->ran_out_of_time = false;
    s->deadline += s->budget / 8;
    TRY(tune_settings(s));
    s->t->ran_out_of_time |= was_late;
    return confirm_finalists(s);
}

lw_status trial_run(lw_device *device, const workload *w, const trial_options *options,
                    trial *result) {
    search s = {.w = w,
                .device = device_about(device),
                .options = options,
                .t = result,
                .reshapes = !pattern_depends_on_block(&w->pattern)};
    *result = (trial){.cold = options->cold, .bare_seconds = NAN, .multiply_adds_per_s = NAN};
    s.budget = options->budget_seconds ? options->budget_seconds : s.device->is_gpu ? 7 : 20;
    s.deadline = seconds_now() + s.budget * 7 / 8;
    TRY(check_workload(w, s.device));
    TRY(count_traffic(w, s.device, &result->traffic));
    lw_status status = runner_open(device, w, options->cold, &s.runner);
    if (status == LW_OK) status = run_search(&s);
    result->accesses_skipped = s.runner.skipped;
    runner_close(&s.runner);
    if (status == LW_OK)
        trial_rank(w, result);
    else
        trial_free(result);
    return status;
}
