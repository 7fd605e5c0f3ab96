/* The experiments that find sizes, lines and fetches from latency. */
#include "probe/experiments.h"

#include <math.h>

enum { PAIR_UNIT_WORDS = 128, NODE_BYTES = 64 };

/* On a CPU a small chain's latency depends on where it lies: physical pages fall unevenly into the
 * sets, and virtual ones can collide in the way predictor. So it is tried in several places, and
 * the least counts. */
static lw_status add_point(probe_context *probe, chase_request request, double x, series *s) {
    enum { PLACES = 4 };
    u64 unit_bytes =
        request.chain.unit_words * sizeof(u32) * (request.chain.far ? FAR_UNIT_WORDS : 1);
    bool moves = !probe->is_gpu && request.chain.units * unit_bytes <= 4 * MIB;
    summary best = {.median = INFINITY}, nanoseconds;
    for (u64 place = 1; place <= (moves ? PLACES : 1); place++) {
        if (moves) request.chain.origin = (u32)(place * 9 * MIB / unit_bytes);
        TRY(measure_chase(probe, &request, &nanoseconds));
        if (nanoseconds.median < best.median) best = nanoseconds;
    }
    series_add(s, x, best.median, best.spread);
    return LW_OK;
}

static void store(probe_context *probe, const char *kind, const char *subject, const char *x_label,
                  const series *s) {
    char name[64];
    snprintf(name, sizeof name, "%s.%s", kind, subject);
    series_store(probe->profile, name, x_label, "latency_ns", s);
}

/* Extends the series from `first` to `last` bytes, a share for each walker. */
static lw_status climb(probe_context *probe, chase_request request, double first, double last,
                       double per_octave, series *s) {
    for (int rung = 0; first * exp2(rung / per_octave) <= last; rung++) {
        u64 bytes = round_up((u64)(first * exp2(rung / per_octave)), 2 * (u64)NODE_BYTES);
        u32 walkers = request.chain.walkers;
        request.chain = dense_chain(probe, bytes);
        request.chain.walkers = walkers;
        if (s->count == 0 || (double)bytes > s->x[s->count - 1])
            TRY(add_point(probe, request, (double)bytes, s));
    }
    return LW_OK;
}

lw_status measure_ladder(probe_context *probe) {
    series s = {0};
    double fine = probe->options->quick ? 4 : 16,
           top = (double)probe->bytes / (probe->is_gpu ? 2 : 1);
    double fine_until = fmin(probe->is_gpu ? 160.0 * MIB : 4.0 * MIB, top);
    const chase_request plain = {PATH_GLOBAL};
    TRY(climb(probe, plain, 2.0 * KIB, 8.0 * KIB, 2, &s));
    TRY(climb(probe, plain, 8.0 * KIB, fine_until, probe->is_gpu ? fine : fine / 2, &s));
    TRY(climb(probe, plain, fine_until, top, probe->options->quick ? 1 : 3, &s));
    store(probe, "latency", "global", "footprint_bytes", &s);
    probe->caches = find_hierarchy(&s, probe->is_gpu);
    return LW_OK;
}

/* Far more pairs than the cache has lines, so that the first load of each always misses. */
static lw_status measure_fetch(probe_context *probe, access_path path, const char *subject,
                               double size) {
    series s = {0};
    u64 room = path == PATH_CONSTANT ? CONSTANT_WORDS : probe->bytes / sizeof(u32);
    u32 units = (u32)min_u64((u64)(4 * size / NODE_BYTES), room / PAIR_UNIT_WORDS);
    for (u32 words = 1; words < PAIR_UNIT_WORDS; words *= 2) {
        chain_shape chain = {units, PAIR_UNIT_WORDS, probe->is_gpu ? ORDER_ASCENDING : ORDER_LOCAL,
                             .jitter = true, .partner = words};
        TRY(add_point(probe, (chase_request){path, chain}, words * sizeof(u32), &s));
    }
    store(probe, "fetch", subject, "distance_bytes", &s);
    return LW_OK;
}

/* A footprint of 1.5 caches fits once the stride leaves out every other line. */
static lw_status measure_line(probe_context *probe, access_path path, const char *subject,
                              double size) {
    series s = {0};
    for (u32 words = 8; words <= 128 && 1.5 * size < (double)probe->bytes; words *= 2) {
        chain_shape chain = {(u32)(1.5 * size / sizeof(u32) / words), words,
                             probe->is_gpu ? ORDER_ASCENDING : ORDER_LOCAL, .jitter = true};
        if (chain.units > 1)
            TRY(add_point(probe, (chase_request){path, chain}, words * sizeof(u32), &s));
    }
    store(probe, "line", subject, "stride_bytes", &s);
    return LW_OK;
}

/* Half of the path's cache is filled, plain loads flood L1, and the half is read again. */
static lw_status measure_sharing(probe_context *probe, access_path path, double size) {
    series s = {0};
    if (!probe->info->can.cycle_clock || probe->caches.count == 0) return LW_OK;
    chase_request request = {path, dense_chain(probe, (u64)size / 2)};
    const u32 floods[] = {8, (u32)(3 * probe->caches.levels[0].size / sizeof(u32))};
    for (size_t i = 0; i < COUNT_OF(floods); i++) {
        request.flood_words = floods[i];
        TRY(add_point(probe, request, (double)floods[i] * sizeof(u32), &s));
    }
    store(probe, "flood", path_name(path), "flood_bytes", &s);
    return LW_OK;
}

/* `size` is 0 if the ladder shows no step. */
static lw_status measure_side_cache(probe_context *probe, access_path path, double first,
                                    double last, double *size) {
    series s = {0};
    latency_step steps[MOST_STEPS];
    *size = 0;
    if (!has_path(probe, path)) return LW_OK;
    TRY(climb(probe, (chase_request){path}, first, last, 16, &s));
    store(probe, "latency", path_name(path), "footprint_bytes", &s);
    if (find_steps(&s, LEAST_GPU_RISE, steps) == 0) return LW_OK;
    *size = steps[0].size;
    TRY(measure_fetch(probe, path, path_name(path), *size));
    TRY(measure_line(probe, path, path_name(path), *size));
    return measure_sharing(probe, path, *size);
}

static lw_status measure_carveouts(probe_context *probe, double largest) {
    static const int percents[] = {0, 7, 14, 25, 40, 55, 70, 85, 100};
    device_kernel *kernel;
    TRY(find_kernel(probe, "chase", path_name(PATH_GLOBAL), &kernel));
    for (size_t i = 0; i < COUNT_OF(percents); i++) {
        series s = {0};
        char percent[8];
        double least = largest * (100 - percents[i]) / 200;
        TRY(device_kernel_set_carveout(kernel, percents[i]));
        TRY(climb(probe, (chase_request){PATH_GLOBAL, .in_large_block = true},
                  fmax(least, largest / 32), fmin(5 * least + largest / 4, 2 * largest), 16, &s));
        snprintf(percent, sizeof percent, "%d", percents[i]);
        store(probe, "carveout", percent, "footprint_bytes", &s);
    }
    return device_kernel_set_carveout(kernel, -1);
}

lw_status measure_l1(probe_context *probe) {
    if (probe->caches.count < 1) return LW_OK;
    double size = probe->caches.levels[0].size;
    TRY(measure_fetch(probe, PATH_GLOBAL, "L1", size));
    TRY(measure_line(probe, PATH_GLOBAL, "L1", size));
    TRY(measure_side_cache(probe, PATH_READONLY, size / 8, 4 * size, &(double){0}));
    return probe->info->can.carveout ? measure_carveouts(probe, size) : LW_OK;
}

/* A load through L1 would show L1's sector, not what L2 fetches. */
lw_status measure_l2(probe_context *probe) {
    if (probe->caches.count < 2) return LW_OK;
    access_path path = has_path(probe, PATH_L2) ? PATH_L2 : PATH_GLOBAL;
    double whole = probe->caches.has_halves ? probe->caches.far.size : probe->caches.levels[1].size;
    TRY(measure_line(probe, path, "L2", probe->caches.levels[1].size));
    TRY(measure_fetch(probe, path, "L2", whole));
    u32 usual;
    if (!probe->info->can.fetch_size) return LW_OK;
    TRY(device_fetch_size(probe->device, 32, &usual));
    lw_status status = measure_fetch(probe, path, "L2_least", whole),
              restored = device_fetch_size(probe->device, usual, NULL);
    return status == LW_OK ? restored : status;
}

/* A CPU's L3 is shared with whatever else runs, and its prefetchers fetch lines in pairs. */
lw_status measure_l3(probe_context *probe) {
    if (probe->caches.count < 3 || !probe->is_gpu) return LW_OK;
    TRY(measure_line(probe, PATH_GLOBAL, "L3", probe->caches.levels[2].size));
    return measure_fetch(probe, PATH_GLOBAL, "L3", probe->caches.levels[2].size);
}

static lw_status measure_tile(probe_context *probe, const char *direction, u32 unit) {
    series s = {0};
    chain_shape chain = {TEXTURE_SIDE / SQUARE_SIDE * (TEXTURE_SIDE / SQUARE_SIDE),
                         SQUARE_SIDE * SQUARE_SIDE, .jitter = true, .squares = true};
    for (u32 texels = 1; texels < SQUARE_SIDE; texels *= 2) {
        chain.partner = texels * unit;
        TRY(add_point(probe, (chase_request){PATH_TEXTURE_2D, chain}, texels, &s));
    }
    store(probe, "tile", direction, "distance_texels", &s);
    return LW_OK;
}

lw_status measure_texture(probe_context *probe) {
    double size;
    TRY(measure_side_cache(probe, PATH_TEXTURE, 2.0 * KIB, 1.0 * MIB, &size));
    if (size == 0) return LW_OK;
    TRY(measure_tile(probe, "across", 1));
    TRY(measure_tile(probe, "down", TEXTURE_SIDE));
    for (u32 warps = 2;
         probe->info->limits.warp_lanes > 0 &&
         warps * probe->info->limits.warp_lanes <= probe->info->limits.threads_per_block;
         warps *= 2) {
        series s = {0};
        char count[8];
        TRY(climb(probe, (chase_request){PATH_TEXTURE, .chain.walkers = warps}, size / warps / 3,
                  fmin(size / warps * 3, size * 1.5), 8, &s));
        snprintf(count, sizeof count, "%u", warps);
        store(probe, "reuse", count, "reuse_distance_bytes", &s);
    }
    return LW_OK;
}

lw_status measure_constant(probe_context *probe) {
    return measure_side_cache(probe, PATH_CONSTANT, 512, CONSTANT_WORDS * sizeof(u32) / 2.0,
                              &(double){0});
}

/* Few enough lines to stay cached, spread ever wider. The same lines packed close show what of the
 * latency is not the TLB's. */
static lw_status measure_reach(probe_context *probe, u64 bytes) {
    enum { PAGE_BYTES = 4096, FAR_UNIT_BYTES = FAR_UNIT_WORDS * sizeof(u32) };
    series spread = {0}, packed = {0};
    u64 most_lines = probe->is_gpu ? clamp_u64(bytes / MIB, 2048, 1 << 15) : 8192;
    for (int rung = probe->is_gpu ? 20 : 0; 64 * KIB * exp2(rung / 4.0) < 1.18 * (double)bytes;
         rung++) {
        u64 span = min_u64((u64)(64 * KIB * exp2(rung / 4.0)), bytes),
            lines = min_u64(span / PAGE_BYTES,
                            probe->is_gpu ? clamp_u64(span / MIB, 2048, most_lines) : most_lines);
        chain_shape chain = {(u32)lines, (u32)(span / lines / FAR_UNIT_BYTES), ORDER_RANDOM,
                             .jitter = true, .far = true};
        TRY(add_point(probe, (chase_request){PATH_GLOBAL, chain}, (double)span, &spread));
        chain.unit_words = probe->is_gpu ? 2 : 1;
        TRY(add_point(probe, (chase_request){PATH_GLOBAL, chain}, (double)span, &packed));
    }
    store(probe, "tlb", "spread", "span_bytes", &spread);
    store(probe, "tlb", "packed", "span_bytes", &packed);
    return LW_OK;
}

lw_status measure_tlb(probe_context *probe) {
    if (!probe->options->full) return measure_reach(probe, probe->bytes);
    /* The probe's buffer makes way for one of nearly all the memory. This experiment runs last. */
    lw_free(probe->device, probe->words);
    probe->words = NULL;
    u64 bytes = min_u64(device_free_bytes(probe->device) / 20 *
                            (probe->info->limits.shares_host_memory == 1 ? 10 : 19),
                        (u64)probe->info->limits.max_allocation_bytes);
    probe->bytes = round_down(min_u64(bytes, 255 * GIB), 2 * MIB);
    TRY(lw_allocate(probe->device, probe->bytes, &probe->words));
    return measure_reach(probe, probe->bytes);
}
