/* Turns samples into a profile's figures. */
#include "probe/analysis.h"

#include "base/text.h"
#include "common/cpu_load.h"
#include "probe/steps.h"

#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

typedef struct {
    profile *profile;
    const char *only;
    bool is_gpu;
    cache_hierarchy caches;
} analysis;

__attribute__((format(printf, 3, 4))) static bool load(const analysis *a, series *s,
                                                       const char *format, ...) {
    char name[64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    return series_load(a->profile, name, s);
}

static figure measured(double value, double spread) {
    figure f = figure_from(value, SOURCE_MEASURED);
    f.spread = round(spread * 1e4) / 1e4;
    f.has_spread = f.is_known;
    return f;
}

/* The sample at or below a footprint. */
static figure sample_at(const analysis *a, const char *kind, const char *subject, double x) {
    series s;
    if (!load(a, &s, "%s.%s", kind, subject) || isnan(x)) return (figure){0};
    size_t place = series_place(&s, x);
    bool is_near = s.x[place] <= x && (isinf(x) || s.x[place] > x / 2);
    return is_near ? measured(s.y[place], s.spread[place]) : (figure){0};
}

/* What `find` makes of a series, if the probe recorded it. */
static figure found_in(const analysis *a, const char *kind, const char *subject,
                       double (*find)(const series *)) {
    series s;
    return load(a, &s, "%s.%s", kind, subject) ? measured(find(&s), 0) : (figure){0};
}

static void warn(const analysis *a, const char *text) {
    *LIST_ADD(a->profile->arena, a->profile->warnings) = arena_text(a->profile->arena, text);
}

/* NULL if --only leaves it out. */
static memory_level *add_level(const analysis *a, const char *name) {
    return a->only && strcasecmp(a->only, name) != 0 ? NULL : level_to_change(a->profile, name);
}

static void put_latency(const analysis *a, double nanoseconds, double spread, figure *in_ns,
                        figure *in_cycles) {
    *in_ns = measured(nanoseconds, spread);
    *in_cycles = measured(round(nanoseconds * value_of(a->profile->clock_hz) / 1e8) / 10, spread);
}

/* A size's spread is half the width of its knee. */
static figure size_at(const latency_step *step) {
    return measured(round(step->size / 64) * 64, (step->end - step->start) / 2 / step->size);
}

static void put_knee(memory_level *level, const latency_step *step) {
    level->size_bytes = size_at(step);
    level->misses_start_bytes = measured(round(step->start), step->spread);
    level->misses_total_bytes = measured(round(step->end), step->spread);
}

static void put_rates(const analysis *a, memory_level *level, const char *path, double footprint) {
    level->read_bytes_per_s = sample_at(a, "read", path, footprint);
    level->write_bytes_per_s = sample_at(a, "write", path, footprint);
    level->random_reads_per_s = sample_at(a, "random", path, footprint);
    if (strcmp(path, "global") != 0) return;
    level->random_writes_per_s = sample_at(a, "random", "write", footprint);
    level->random_adds_per_s = sample_at(a, "random", "add", footprint);
}

/* What every cache has. Its rates are those of the path. */
static void put_cache(const analysis *a, memory_level *level, const latency_step *step,
                      const char *path) {
    put_knee(level, step);
    put_latency(a, step->below, step->spread, &level->latency_ns, &level->latency_cycles);
    level->fetch_bytes = found_in(a, "fetch", level->name, find_fetch);
    level->line_bytes = found_in(a, "line", level->name, find_line);
    put_rates(a, level, path, footprint_within(step));
}

/* If the series at that place is called `prefix` and a number, gives the number and the size at the
 * series' first step. */
static bool numbered_step(const analysis *a, size_t place, const char *prefix, double *number,
                          figure *size) {
    const char *name = a->profile->samples.keys[place];
    series s;
    latency_step steps[MOST_STEPS];
    if (strncmp(name, prefix, strlen(prefix)) != 0 || !load(a, &s, "%s", name)) return false;
    *number = strtod(name + strlen(prefix), NULL);
    *size = find_steps(&s, LEAST_GPU_RISE, steps) ? size_at(&steps[0]) : (figure){0};
    return true;
}

static void put_carveouts(const analysis *a, memory_level *level) {
    carveout_size found = {0};
    for (size_t i = 0; i < a->profile->samples.count; i++)
        if (numbered_step(a, i, "carveout.", &found.shared_percent, &found.size_bytes))
            *LIST_ADD(a->profile->arena, level->by_carveout) = found;
}

static void put_halves(const analysis *a, memory_level *level) {
    level->sector_bytes = found_in(a, "fetch", "L2_least", find_fetch);
    if (!a->caches.has_halves) return;
    put_knee(level, &a->caches.far);
    level->near_size_bytes = size_at(&a->caches.levels[1]);
    put_latency(a, a->caches.far.below, a->caches.far.spread, &level->far_latency_ns,
                &level->far_latency_cycles);
}

/* A driver names one cache, the last. Its figures stand beside that level's, never in their place.
 */
static void add_caches(const analysis *a) {
    static const char *const names[] = {"L1", "L2", "L3"};
    size_t last = !a->is_gpu || a->caches.count > 2 ? 2 : 1,
           count = a->only && strcasecmp(a->only, "L3") == 0 ? 3 : last + 1;
    for (size_t number = 0; number < count; number++) {
        memory_level *level = add_level(a, names[number]);
        if (level && number == last) {
            level->driver_size_bytes = a->profile->device.cache_bytes;
            level->driver_line_bytes = a->profile->device.cache_line_bytes;
        }
        if (!level || number >= a->caches.count) continue;
        put_cache(a, level, &a->caches.levels[number], "global");
        if (number == 0) put_carveouts(a, level);
        if (number == 1) put_halves(a, level);
    }
}

static void put_texture_extras(const analysis *a, memory_level *level) {
    level->tile_width_texels = found_in(a, "tile", "across", find_fetch);
    level->tile_height_texels = found_in(a, "tile", "down", find_fetch);
    texture_reuse found = {.warps = 1, .reuse_distance_bytes = level->size_bytes};
    *LIST_ADD(a->profile->arena, level->by_resident_warps) = found;
    for (size_t i = 0; i < a->profile->samples.count; i++)
        if (numbered_step(a, i, "reuse.", &found.warps, &found.reuse_distance_bytes))
            *LIST_ADD(a->profile->arena, level->by_resident_warps) = found;
}

static void add_side_cache(const analysis *a, const char *path) {
    series s;
    latency_step steps[MOST_STEPS];
    memory_level *level = load(a, &s, "latency.%s", path) ? add_level(a, path) : NULL;
    if (!level || find_steps(&s, LEAST_GPU_RISE, steps) == 0) return;
    put_cache(a, level, &steps[0], path);
    put_latency(a, steps[0].above, steps[0].spread, &level->miss_latency_ns,
                &level->miss_latency_cycles);
    if (load(a, &s, "flood.%s", path) && s.count == 2)
        level->same_as_l1 =
            figure_from(s.y[1] - s.y[0] > (steps[0].above - steps[0].below) / 4, SOURCE_MEASURED);
    if (strcmp(path, "texture") == 0) put_texture_extras(a, level);
}

static void add_shared(const analysis *a) {
    const device_profile *device = &a->profile->device;
    series s;
    memory_level *level = load(a, &s, "latency.shared") ? add_level(a, "shared") : NULL;
    if (!level) return;
    level->size_bytes = first_known(device->shared_bytes_per_unit, device->shared_bytes_per_block);
    put_latency(a, s.y[0], s.spread[0], &level->latency_ns, &level->latency_cycles);
    put_rates(a, level, "shared", INFINITY);
    double row = value_of(found_in(a, "banks", "stride", find_bank_row)),
           width = value_of(found_in(a, "banks", "offset", find_bank_width));
    level->banks = measured(row / width, 0);
    level->bank_bytes = measured(width, 0);
}

static void put_by_fetch_size(const analysis *a, memory_level *level) {
    series s;
    load(a, &s, "random_by_fetch.global");
    for (size_t i = 0; i < s.count; i++)
        *LIST_ADD(a->profile->arena, level->by_fetch_size) = (fetch_size_rates){
            .fetch_bytes = s.x[i],
            .random_reads_per_s = sample_at(a, "random_by_fetch", "global", s.x[i]),
            .random_writes_per_s = sample_at(a, "random_by_fetch", "write", s.x[i]),
            .random_adds_per_s = sample_at(a, "random_by_fetch", "add", s.x[i])};
}

/* Random accesses to a few times a cache's size still hit it often. */
static bool reached_past_caches(const analysis *a) {
    series s;
    double cache = fmax(a->caches.count ? a->caches.levels[a->caches.count - 1].size : 0,
                        value_of(a->profile->device.cache_bytes));
    return !load(a, &s, "random.global") || s.x[s.count - 1] >= 6 * cache;
}

static void drop_if_above_peak(const analysis *a, figure *bandwidth) {
    if (!(value_of(*bandwidth) > value_of(a->profile->device.bandwidth_bytes_per_s))) return;
    *bandwidth = (figure){0};
    warn(a, "A memory bandwidth came out above the bus's peak, so a cache or compression served "
            "it. It is left out.");
}

static void add_memory(const analysis *a) {
    memory_level *level = has_series(a->profile, "latency.global") ? add_level(a, "memory") : NULL;
    if (!level) return;
    level->size_bytes = a->profile->device.memory_bytes;
    if (a->is_gpu && !reached_past_caches(a)) {
        warn(a, "Too little memory was free to get well past the caches, so the memory's own "
                "figures are left out.");
        return;
    }
    put_latency(a, a->caches.memory_latency, a->caches.memory_spread, &level->latency_ns,
                &level->latency_cycles);
    put_rates(a, level, "global", INFINITY);
    put_by_fetch_size(a, level);
    drop_if_above_peak(a, &level->read_bytes_per_s);
    drop_if_above_peak(a, &level->write_bytes_per_s);
}

/* The latency that spreading the same lines adds is put on top of a base, so that the curve looks
 * like a cache's and the same code finds its steps. A GPU's steps are a few percent of its L2's
 * latency, so its base is a part of that. */
static tlb_profile *find_tlb(const analysis *a) {
    series spread, packed;
    latency_step steps[MOST_STEPS];
    if (!load(a, &spread, "tlb.spread") || !load(a, &packed, "tlb.packed") ||
        packed.count != spread.count)
        return NULL;
    for (size_t i = 0; i < spread.count; i++)
        spread.y[i] = packed.y[0] / (a->is_gpu ? 8 : 1) + fmax(spread.y[i] - packed.y[i], 0);
    tlb_profile *tlb = arena_allocate(a->profile->arena, 1, sizeof *tlb);
    tlb->span_bytes = figure_from(spread.x[spread.count - 1], SOURCE_UNSTATED);
    for (size_t i = 0, count = find_steps(&spread, a->is_gpu ? 1.12 : 1.4, steps); i < count; i++)
        *LIST_ADD(a->profile->arena, tlb->steps) =
            (tlb_step){.reach_bytes = measured(round(steps[i].start / 4096) * 4096,
                                               (steps[i].size - steps[i].start) / steps[i].start),
                       .added_ns = measured(steps[i].above - steps[i].below, steps[i].spread)};
    return tlb;
}

static transfer_rates *find_transfers(const analysis *a) {
    if (!has_series(a->profile, "to_device.pinned")) return NULL;
    transfer_rates *rates = arena_allocate(a->profile->arena, 1, sizeof *rates);
    rates->to_device_bytes_per_s = sample_at(a, "to_device", "pinned", INFINITY);
    rates->from_device_bytes_per_s = sample_at(a, "from_device", "pinned", INFINITY);
    rates->to_device_pageable_bytes_per_s = sample_at(a, "to_device", "pageable", INFINITY);
    rates->from_device_pageable_bytes_per_s = sample_at(a, "from_device", "pageable", INFINITY);
    return rates;
}

static void warn_of_load(const analysis *a) {
    series s;
    char text[200] = "";
    size_t paused = 0, scattered = 0;
    load(a, &s, "load.pauses");
    for (size_t i = 0; i < s.count; i++)
        paused += s.y[i] > 200e-6;
    if (paused > 1)
        snprintf(text, sizeof text, "Another process took turns on the GPU, in %zu of %zu checks.",
                 paused, s.count);
    if (load(a, &s, "load.others") && s.y[0] > MOST_OTHERS_SHARE)
        snprintf(text, sizeof text, "Other processes took %.0f%% of the cores.", 100 * s.y[0]);
    load(a, &s, "random.global");
    for (size_t i = 0; i < s.count; i++)
        scattered += s.spread[i] > 0.2;
    if (!*text && 3 * scattered > s.count)
        snprintf(text, sizeof text,
                 "Repeated runs differed by over 20%%, as they do under another process's load.");
    if (!*text) return;
    APPEND(text, " These figures are spoilt: probe again when it is idle.");
    warn(a, text);
}

void analyse_samples(profile *p, const char *only) {
    analysis a = {p, only, !device_is_cpu(&p->device)};
    series s;
    p->clock_hz = load(&a, &s, "clock") ? measured(s.y[0], s.spread[0]) : measured(NAN, 0);
    p->levels.count = p->warnings.count = 0;
    if (load(&a, &s, "latency.global")) {
        a.caches = find_hierarchy(&s, a.is_gpu);
        add_caches(&a);
    }
    add_side_cache(&a, "readonly");
    add_side_cache(&a, "texture");
    add_side_cache(&a, "constant");
    add_shared(&a);
    add_memory(&a);
    p->tlb = find_tlb(&a);
    p->transfers = find_transfers(&a);
    warn_of_load(&a);
}
