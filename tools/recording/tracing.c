/* A recording as the model's trace, for a card whose warps have any width. */
#include "recording/recording.h"

#include <stdlib.h>

enum { WIDEST_PIECE = 16 };

typedef struct {
    const trace *trace;
    const recording *r;
    u32 lanes;
    trace_visitor *visit;
    void *context;
} walker;

/* `any` is a whole request, or either half of a warp of 64. `upper` is NULL, or its second half. */
static void visit_request(const walker *w, const observed_request *any,
                          const observed_request *upper, double weight) {
    const observed_request *lower = any == upper ? NULL : any;
    const u64 *grid = w->trace->grid;
    const bool is_barrier = any->site == OBSERVED_BARRIER;
    const recorded_site *site =
        is_barrier ? &(recorded_site){.bytes = 1} : &w->r->sites.items[any->site];
    const u32 piece = (u32)min_u64(site->bytes & -site->bytes, WIDEST_PIECE);
    for (u32 first = 0; first < RECORDED_LANES; first += w->lanes) {
        trace_event event = {
            is_barrier ? BARRIER_SITE : (int)any->site,
            {any->block % grid[0], any->block / grid[0] % grid[1], any->block / grid[0] / grid[1]},
            (any->warp * RECORDED_LANES + first) / w->lanes,
            weight,
            .request = {.lanes = w->lanes,
                        .bytes = piece,
                        .writes = site->kind != ACCESS_READ,
                        .adds = site->kind == ACCESS_ADD,
                        .increments = site->is_increment}};
        if ((u64)event.warp * w->lanes >= trace_block_threads(w->trace)) break;
        for (u32 lane = 0; lane < w->lanes; lane++) {
            const observed_request *half = first + lane < RECORDED_LANES ? lower : upper;
            if (!half) continue;
            event.request.active |= (u64)(half->active >> (first + lane) % RECORDED_LANES & 1)
                                    << lane;
            event.request.address[lane] = half->address[(first + lane) % RECORDED_LANES];
        }
        for (u32 moved = 0; moved < site->bytes && (is_barrier || event.request.active);
             moved += piece) {
            event.continues = moved > 0;
            for (u32 lane = 0; moved && lane < w->lanes; lane++)
                event.request.address[lane] += piece;
            w->visit(&event, w->context);
        }
    }
}

/* ---- Warps of 64: the n-th requests that two neighbouring warps make at a site are one ---- */

static const observed_request *end_of_warp(const observed_request *request,
                                           const observed_request *end) {
    const observed_request *first = request;
    while (request < end && request->block == first->block && request->warp == first->warp)
        request++;
    return request;
}

/* `next` holds, for each site and then for barriers, where the upper warp's next request may be. */
static void visit_pair(const walker *w, const observed_request *lower,
                       const observed_request *upper, const observed_request *end,
                       const observed_request **next, const double *weights) {
    const size_t barrier = w->r->sites.count;
    for (size_t site = 0; site <= barrier; site++)
        next[site] = upper;
    for (const observed_request *request = lower; request < end; request++) {
        const size_t site = min_u64(request->site, barrier);
        while (request < upper && next[site] < end && next[site]->site != request->site)
            next[site]++;
        const double weight = weights && site < barrier ? weights[site] : 1;
        if (request < upper)
            visit_request(w, request, next[site] < end ? next[site]++ : NULL, weight);
        else if (request >= next[site])
            visit_request(w, request, request, weight);
    }
}

static lw_status visit_stretch(const walker *w, const double *weights) {
    const observed_request *request = w->r->stretch.items, *end = request + w->r->stretch.count,
                           **next;
    if (!request) return LW_OK;
    if (w->lanes <= RECORDED_LANES) {
        for (; request < end; request++)
            visit_request(w, request, NULL, 1);
        return LW_OK;
    }
    if (!(next = (const observed_request **)calloc(w->r->sites.count + 1, sizeof(void *))))
        return FAIL_NO_MEMORY();
    while (request < end) {
        const observed_request *upper = request->warp % 2 ? request : end_of_warp(request, end),
                               *after = upper < end && upper->block == request->block &&
                                                upper->warp == (request->warp | 1)
                                            ? end_of_warp(upper, end)
                                            : upper;
        visit_pair(w, request, upper, after, next, weights);
        request = after;
    }
    free((void *)next);
    return LW_OK;
}

/* Only the stretch shows which requests pair up, so it is scaled to make as many accesses as the
 * classes do. */
static lw_status visit_wide_sample(const walker *w, double scale) {
    const size_t sites = w->r->sites.count;
    double *weights = calloc(2 * sites + 1, sizeof *weights), *listed = weights + sites;
    if (!weights) return FAIL_NO_MEMORY();
    EACH(request, w->r->stretch) {
        if (request->site != OBSERVED_BARRIER)
            listed[request->site] += __builtin_popcount(request->active);
    }
    EACH(request, w->r->classes) {
        const double weight = scale * (double)request->count;
        if (listed[request->site] > 0)
            weights[request->site] +=
                weight * __builtin_popcount(request->active) / listed[request->site];
        else
            visit_request(w, request, NULL, weight);
    }
    const lw_status status = visit_stretch(w, weights);
    free(weights);
    return status;
}

static lw_status walk(const trace *t, u32 lanes, walk_options options, trace_visitor *visit,
                      void *context, bool *is_whole) {
    const walker w = {t, t->source, lanes, visit, context};
    const double scale = w.r->is_scaled ? 1 : (double)trace_blocks(t) / (double)w.r->blocks_seen;
    if (is_whole)
        *is_whole =
            options.kind == WALK_SAMPLE && scale == 1 && !w.r->is_scaled && lanes <= RECORDED_LANES;
    if (options.kind == WALK_STRETCH) return visit_stretch(&w, NULL);
    if (lanes > RECORDED_LANES) return visit_wide_sample(&w, scale);
    EACH(request, w.r->classes) {
        visit_request(&w, request, NULL, scale * (double)request->count);
    }
    return LW_OK;
}

/* ---- Arrays and sites ---- */

/* Lanes that walk down a column are a row apart. */
static void guess_row_lengths(const recording *r, u32 number, trace_array *array) {
    size_t count = 0;
    EACH(request, r->classes) {
        for (u32 lane = 1; r->sites.items[request->site].array == number && lane < RECORDED_LANES;
             lane++) {
            const u64 step =
                (request->address[lane] - request->address[lane - 1]) / array->element_bytes;
            bool is_new = (request->active >> (lane - 1) & 3) == 3 && step >= 8 &&
                          step < array->extents[0] && count < MOST_ROW_LENGTHS;
            for (size_t i = 0; i < count; i++)
                is_new &= array->row_lengths[i] != step;
            if (is_new) array->row_lengths[count++] = step;
        }
    }
}

static trace_array array_of(const recording *r, u32 number) {
    const recorded_array *own = &r->arrays.items[number];
    trace_array array = {own->name,
                         "element",
                         1,
                         {divide_up(own->bytes, own->element_bytes), 1, 1},
                         own->element_bytes,
                         1,
                         .is_shared = own->space == SPACE_SHARED,
                         .is_table = own->space == SPACE_GLOBAL};
    EACH(site, r->sites) {
        array.is_table &= site->array != number || site->kind == ACCESS_READ;
        array.has_members |= site->array == number && site->bytes < own->element_bytes;
    }
    if (array.is_shared) guess_row_lengths(r, number, &array);
    return array;
}

static trace_site site_of(arena *memory, const recording *r, const recorded_site *site) {
    static const char *const nouns[] = {"load of", "store to", "atomic update of"};
    const char *place = site->file && site->line
                            ? arena_format(memory, " at %s:%u", short_path(site->file), *site->line)
                            : "",
               *text = arena_format(memory, "the %s %s%s", nouns[site->kind],
                                    r->arrays.items[site->array].name, place);
    return (trace_site){text,
                        (int)strlen(text),
                        true,
                        (int)site->array,
                        site->kind,
                        site->bytes,
                        .is_scattered = site->is_scattered,
                        .is_dependent = site->is_dependent,
                        .is_repeated = site->is_repeated};
}

const trace *trace_of(arena *memory, const recording *r) {
    trace *t = arena_allocate(memory, 1, sizeof *t);
    trace_array *arrays = arena_allocate(memory, r->arrays.count, sizeof *arrays);
    trace_site *sites = arena_allocate(memory, r->sites.count, sizeof *sites);
    for (u32 i = 0; i < r->arrays.count; i++)
        arrays[i] = array_of(r, i);
    for (size_t i = 0; i < r->sites.count; i++)
        sites[i] = site_of(memory, r, &r->sites.items[i]);
    *t = (trace){arrays,
                 sites,
                 (int)r->arrays.count,
                 (int)r->sites.count,
                 .walk = walk,
                 .source = r,
                 .is_opencl = r->method == BY_OCLGRIND,
                 .is_of_program = true};
    for (int axis = 0; axis < 3; axis++)
        t->grid[axis] = r->kernel.grid.items[axis],
        t->block[axis] = (u32)r->kernel.block.items[axis];
    return t;
}
