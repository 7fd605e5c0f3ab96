/* From instructions and addresses to lines and offsets. */
#include "recording/recording.h"

#include <stdlib.h>

enum { ARRAY_ALIGNMENT = 256, UNCAPTURED_BYTES = 1 << 23 };

/* Warps reuse local memory as others finish, so about this many have some at once. */
enum { LOCAL_WARPS = 8192 };

typedef struct {
    arena *memory;
    const observed_launch *launch;
    recording *made;
    u32 *merged_site; /* of each observed one */
    u64 block_warps;
    u64 *array_bytes;
    u64 *packed_starts; /* of each region if they lay end to end, and then of what is in none */
} builder;

/* ---- Arrays and sites ---- */

static u64 origin_of(const launch_array *array) {
    return array->space == SPACE_GLOBAL   ? round_down(array->lowest, ARRAY_ALIGNMENT)
           : array->space == SPACE_SHARED ? round_down(array->lowest, 4)
                                          : 0;
}

static u64 local_warp_bytes(const launch_array *array) {
    return round_up(array->end, 16) * RECORDED_LANES;
}

/* An instruction that reaches several buffers is given one array, in which they lie end to end.
 * Each keeps its alignment. Memory that was not captured, such as the device's heap, is folded into
 * a last part. */
static bool is_packed(const launch_array *array) {
    return array->space == SPACE_GLOBAL && !array->region;
}

static void pack_regions(builder *b) {
    const captured_kernel *kernel = b->launch->kernel;
    b->packed_starts = arena_allocate(b->memory, kernel->regions.count + 1, sizeof(u64));
    for (size_t i = 0; i < kernel->regions.count; i++)
        b->packed_starts[i + 1] =
            b->packed_starts[i] + round_up(kernel->regions.items[i].address % ARRAY_ALIGNMENT +
                                               kernel->regions.items[i].bytes + 1,
                                           ARRAY_ALIGNMENT);
}

static u64 packed_offset(const builder *b, u64 address) {
    const captured_kernel *kernel = b->launch->kernel;
    const captured_region *region = region_holding(kernel, address);
    if (!region) return b->packed_starts[kernel->regions.count] + address % UNCAPTURED_BYTES;
    return b->packed_starts[region - kernel->regions.items] + address -
           round_down(region->address, ARRAY_ALIGNMENT);
}

static u64 packed_bytes(const builder *b, u32 array) {
    const observation *o = &b->launch->seen;
    u64 end = 1;
    for (const observed_request *request = o->classes; request < o->classes + o->class_count;
         request++)
        for (u32 lane = 0;
             b->launch->array_of_site[request->site] == array && lane < RECORDED_LANES; lane++)
            if (request->active >> lane & 1)
                end = max_u64(end, packed_offset(b, request->address[lane]) + 1);
    return max_u64(end, b->packed_starts[b->launch->kernel->regions.count]);
}

static u64 bytes_of(const builder *b, const launch_array *array, u64 warps) {
    if (is_packed(array)) return packed_bytes(b, (u32)(array - b->launch->arrays.items));
    return array->space == SPACE_LOCAL ? warps * local_warp_bytes(array)
                                       : array->end - origin_of(array);
}

static void add_arrays(builder *b) {
    const u64 *grid = b->launch->kernel->launch->grid,
              warps = min_u64(grid[0] * grid[1] * grid[2] * b->block_warps, LOCAL_WARPS);
    b->array_bytes = arena_allocate(b->memory, b->launch->arrays.count, sizeof(u64));
    EACH(array, b->launch->arrays) {
        const u64 bytes = b->array_bytes[array - b->launch->arrays.items] =
            bytes_of(b, array, warps);
        *LIST_ADD(b->memory, b->made->arrays) = (recorded_array){
            array->name, array->space,
            optional_u32(b->memory, array->argument >= 0, (u32)array->argument), bytes};
    }
}

static bool are_one_site(const observed_launch *launch, size_t i, size_t j) {
    const observed_site *a = &launch->seen.sites[i], *b = &launch->seen.sites[j];
    return a->line == b->line && (!a->line || a->file == b->file) &&
           launch->array_of_site[i] == launch->array_of_site[j] && a->kind == b->kind &&
           a->bytes == b->bytes && a->is_increment == b->is_increment;
}

/* By file and line; on one line, loads come before the store that needs them. */
static int in_source_order(const void *left, const void *right, void *context) {
    const observed_site *sites = context, *a = &sites[*(const u32 *)left],
                        *b = &sites[*(const u32 *)right];
    const i64 differences[] = {(i64)a->file - b->file, (i64)a->line - b->line,
                               (a->kind != ACCESS_READ) - (b->kind != ACCESS_READ), a - b};
    for (size_t i = 0; i < COUNT_OF(differences); i++)
        if (differences[i]) return differences[i] > 0 ? 1 : -1;
    return 0;
}

static void add_sites(builder *b) {
    const observation *o = &b->launch->seen;
    u32 *order = arena_allocate(b->memory, o->site_count, sizeof *order);
    b->made->sites.items = arena_allocate(b->memory, o->site_count, sizeof *b->made->sites.items);
    for (u32 i = 0; i < o->site_count; i++)
        order[i] = i;
    qsort_r(order, o->site_count, sizeof *order, in_source_order, o->sites);
    for (size_t i = 0, earlier; i < o->site_count; i++) {
        const observed_site *site = &o->sites[order[i]];
        const source_place place = place_in(b->launch->sources, site->file, site->line);
        for (earlier = 0; !are_one_site(b->launch, order[earlier], order[i]);)
            earlier++;
        b->merged_site[order[i]] =
            earlier < i ? b->merged_site[order[earlier]] : (u32)b->made->sites.count++;
        recorded_site *merged = &b->made->sites.items[b->merged_site[order[i]]];
        *merged = (recorded_site){place.file,
                                  optional_u32(b->memory, place.file, place.line),
                                  b->launch->array_of_site[order[i]],
                                  site->kind,
                                  site->bytes,
                                  .is_dependent = merged->is_dependent || site->is_dependent,
                                  .is_increment = site->is_increment};
    }
}

/* ---- Requests ---- */

/* The hardware interleaves the lanes' local memory, so that the same variable of each is in one
 * line. */
static u64 offset_of(const builder *b, const observed_request *request, u32 lane) {
    const launch_array *array = &b->launch->arrays.items[b->launch->array_of_site[request->site]];
    const u64 address = request->address[lane],
              word =
                  clamp_u64(power_of_two_below(b->launch->seen.sites[request->site].bytes), 4, 16);
    if (is_packed(array)) return packed_offset(b, address);
    if (array->space != SPACE_LOCAL) return address - origin_of(array);
    return (request->block * b->block_warps + request->warp) % LOCAL_WARPS *
               local_warp_bytes(array) +
           (address / word * RECORDED_LANES + lane) * word + address % word;
}

/* A stretch can reach a little past what a sample of the blocks touched. Such lanes are left out.
 */
static request_list translate(const builder *b, const observed_request *requests, size_t count) {
    request_list made = {arena_allocate(b->memory, count, sizeof *requests), count};
    for (size_t i = 0; i < count; i++) {
        observed_request *request = &made.items[i];
        *request = (observed_request){OBSERVED_BARRIER, requests[i].warp, requests[i].block,
                                      requests[i].count};
        if (requests[i].site == OBSERVED_BARRIER) continue;
        request->site = b->merged_site[requests[i].site];
        const u64 bytes = b->array_bytes[b->launch->array_of_site[requests[i].site]];
        for (u32 lane = 0; lane < RECORDED_LANES; lane++) {
            const u64 offset =
                requests[i].active >> lane & 1 ? offset_of(b, &requests[i], lane) : UINT64_MAX;
            if (offset < bytes) request->active |= 1U << lane, request->address[lane] = offset;
        }
    }
    return made;
}

/* ---- What the addresses tell of the source ---- */

static bool is_that_site(u32 site, const void *wanted) {
    return site == *(const u32 *)wanted;
}

/* Most of its requests reach the very place that the warp's last one did. */
static bool repeats_itself(const recording *r, u32 site) {
    const observed_request *last = NULL;
    size_t all = 0, repeats = 0;
    EACH(request, r->stretch) {
        if (request->site != site) continue;
        all++;
        repeats += last && last->block == request->block && last->warp == request->warp &&
                   memcmp(last->address, request->address, sizeof last->address) == 0;
        last = request;
    }
    return 3 * repeats > 2 * all;
}

/* Lanes that are a few words apart are most likely at the same member of neighbouring structs. */
static void judge_sites(recording *r) {
    bool has_loaded = false;
    for (u32 number = 0; number < r->sites.count; number++) {
        recorded_site *site = &r->sites.items[number];
        recorded_array *array = &r->arrays.items[site->array];
        const lane_spacing spacing =
            spacing_of(r->classes.items, r->classes.count, is_that_site, &number);
        const bool is_member = array->space == SPACE_GLOBAL && spacing.step_share > 0.9 &&
                               spacing.step > site->bytes && spacing.step <= LARGEST_STRUCT;
        array->element_bytes =
            (u32)max_u64(array->element_bytes, is_member ? (u64)spacing.step : site->bytes);
        site->is_scattered = array->space == SPACE_GLOBAL && is_scattered(spacing);
        site->is_dependent |= r->method == BY_MACHINE_CODE && site->is_scattered && has_loaded;
        site->is_repeated = array->space == SPACE_GLOBAL && repeats_itself(r, number);
        has_loaded |= site->kind == ACCESS_READ;
    }
}

recording record_launch(arena *memory, const observed_launch *launch) {
    const observation *o = &launch->seen;
    const u32 *block = launch->kernel->launch->block;
    recording made = {summarize_kernel(memory, launch->kernel, launch, NULL, 0), o->method,
                      *o->caveat ? arena_text(memory, o->caveat) : NULL, o->blocks_seen,
                      o->is_scaled};
    builder b = {memory, launch, &made, arena_allocate(memory, o->site_count, sizeof(u32)),
                 divide_up((u64)block[0] * block[1] * block[2], RECORDED_LANES)};
    pack_regions(&b);
    add_arrays(&b);
    add_sites(&b);
    made.classes = translate(&b, o->classes, o->class_count);
    made.stretch = translate(&b, o->stretch, o->stretch_count);
    judge_sites(&made);
    return made;
}
