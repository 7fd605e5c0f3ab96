#include "model/explain.h"

#include "base/units.h"
#include "model/limits.h"

#include <stdlib.h>
#include <string.h>

enum { TEXTURE_PITCH_ALIGNMENT = 32 };

const transaction_rule *rule_for(const architecture *rules, const trace_site *site,
                                 access_path path) {
    /* No generation keeps stores in L1. */
    return &rules->rules[site->kind == ACCESS_READ ? path : PATH_L2];
}

typedef struct {
    const architecture *rules;
    explanation *result;
    bool is_on_offer[PATHS];       /* the card has the path, and the tables fit it */
    access_path counted_as[PATHS]; /* the first path that has the same rule */
} counter;

/* A texture with rows takes each lane's row apart from its place in the row. */
static const warp_request *request_on_path(const trace_array *array, access_path path,
                                           const warp_request *flat, warp_request *room) {
    if (!path_rank(path)) return flat;
    const u64 row_bytes = array->extents[0] * array->element_bytes,
              pitch = path == PATH_PITCHED ? round_up(row_bytes, TEXTURE_PITCH_ALIGNMENT) : 0;
    *room = *flat;
    for (u32 lane = 0; lane < flat->lanes; lane++) {
        const u64 row = flat->address[lane] / row_bytes;
        room->address[lane] = flat->address[lane] % row_bytes + row * pitch;
        room->row[lane] = pitch ? 0 : row;
    }
    return room;
}

static void keep_if_worst(site_explanation *found, const trace_event *event,
                          const warp_request *request, const request_counts *counts) {
    if (counts->bytes_moved <= found->example_bytes_moved) return;
    found->example_bytes_moved = counts->bytes_moved;
    found->example = *request;
    found->example_warp = event->warp;
    memcpy(found->example_block, event->block, sizeof event->block);
}

static void count_event(const trace_event *event, void *context) {
    counter *c = context;
    if (event->site == BARRIER_SITE) return;
    const trace_site *site = &c->result->trace->sites[event->site];
    const trace_array *array = &c->result->trace->arrays[site->array];
    site_explanation *found = &c->result->sites[event->site];
    request_counts counts[PATHS];
    found->takes_turns = lanes_take_turns(c->rules, &event->request);
    found->instructions += event->request.active ? event->weight : 0;
    if (!event->continues) {
        found->lanes_active += __builtin_popcountll(event->request.active) * event->weight;
        found->lanes_skipped += event->lanes_skipped * event->weight;
    }
    for (access_path path = 0; path < PATHS; path++) {
        const bool is_taken = path == found->path;
        if (!is_taken && !(c->is_on_offer[path] && takes_path(array, path))) continue;
        if (is_taken || c->counted_as[path] == path) {
            warp_request room;
            const warp_request *request = request_on_path(array, path, &event->request, &room);
            counts[path] = found->in_shared
                               ? count_wavefronts(c->rules, request)
                               : count_transactions(rule_for(c->rules, site, path), request);
            if (is_taken) keep_if_worst(found, event, request, &counts[path]);
        } else {
            counts[path] = counts[c->counted_as[path]];
        }
        counts_add(&found->by_path[path], &counts[path], event->weight);
    }
}

/* Where a card's limits are not known, any table is taken to fit. */
static lw_status check_path_on(const architecture *rules, const trace *t, access_path path) {
    const path_limits any = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX,
                             UINT64_MAX, UINT64_MAX, UINT64_MAX},
                      own = limits_of(rules);
    return check_path(t, path, own.texture_texels ? &own : &any);
}

bool path_can_serve(const architecture *rules, const trace *t, access_path path) {
    return rules->rules[path].kind && bytes_on_path(t, path) &&
           check_path_on(rules, t, path) == LW_OK;
}

static lw_status count_sites(const architecture *rules, explanation *result) {
    const trace *t = result->trace;
    const access_path wanted = result->options.path;
    counter c = {.rules = rules, .result = result};
    for (access_path path = 0; path < PATHS; path++) {
        access_path same = 0;
        c.is_on_offer[path] = path_can_serve(rules, t, path);
        while (same < path && (path_rank(path) || !c.is_on_offer[same] || same == PATH_CONSTANT ||
                               memcmp(&rules->rules[same], &rules->rules[path],
                                      offsetof(transaction_rule, assumed)) != 0))
            same++;
        c.counted_as[path] = same;
    }
    for (int site = 0; site < t->site_count; site++) {
        const trace_array *array = &t->arrays[t->sites[site].array];
        result->sites[site].in_shared = array->is_shared;
        result->sites[site].path = array->is_shared            ? PATH_SHARED
                                   : takes_path(array, wanted) ? wanted
                                                               : PATH_GLOBAL;
    }
    bool is_whole;
    TRY(t->walk(t, rules->lanes, (walk_options){WALK_SAMPLE, result->options.most_accesses},
                count_event, &c, &is_whole));
    result->sampled = !is_whole;
    for (site_explanation *found = result->sites; found < result->sites + t->site_count; found++)
        found->counts = found->by_path[found->path];
    return LW_OK;
}

/* Keeps the message of a failed check. */
static void note_obstacle(explanation *result, lw_status status) {
    if (status != LW_OK && result->obstacle_count < MOST_OBSTACLES)
        snprintf(result->obstacles[result->obstacle_count++], OBSTACLE_BYTES, "%s",
                 lw_error_message());
}

static lw_status check_block(const architecture *rules, const explanation *result) {
    const block_needs *needs = &result->needs;
    const occupancy *o = &result->occupancy;
    u64 threads = (u64)needs->block[0] * needs->block[1] * needs->block[2];
    if (!o->known || o->blocks > 0) return LW_OK;
    if (strcmp(o->limited_by, "shared") == 0)
        return FAIL(LW_ERROR_INPUT, "a block needs %s B of shared memory, and may have %s",
                    show_count(needs->shared_bytes).text,
                    show_count(rules->block_shared_bytes).text);
    if (strcmp(o->limited_by, "registers") == 0)
        return FAIL(LW_ERROR_INPUT,
                    "%s threads of %u registers do not fit: a thread may have %u, and a block %s "
                    "after rounding",
                    show_count(threads).text, needs->registers, rules->thread_registers,
                    show_count(rules->block_registers).text);
    if (threads <= rules->block_threads)
        return FAIL(LW_ERROR_INPUT, "a block is %u deep, and may be %u", needs->block[2],
                    rules->block_depth);
    return FAIL(LW_ERROR_INPUT, "a block has %s threads, and may have %s", show_count(threads).text,
                show_count(rules->block_threads).text);
}

static void find_obstacles(const architecture *rules, explanation *result) {
    const trace *t = result->trace;
    const access_path path = result->options.path;
    const u32 most_blocks[] = {rules->grid_x, rules->grid_y, rules->grid_z};
    note_obstacle(result, check_block(rules, result));
    for (int axis = 0; axis < 3; axis++)
        if (most_blocks[axis] && t->grid[axis] > most_blocks[axis])
            note_obstacle(result, FAIL(LW_ERROR_INPUT,
                                       "the grid has %s blocks along %c, and may have %s: use "
                                       "larger blocks, another axis or a loop",
                                       show_count(t->grid[axis]).text, "xyz"[axis],
                                       show_count(most_blocks[axis]).text));
    if (!bytes_on_path(t, PATH_GLOBAL) || check_path_on(rules, t, path) == LW_OK) return;
    note_obstacle(
        result,
        FAIL(LW_ERROR_INPUT, "%s%s", lw_error_message(),
             rules->rules[PATH_READONLY].kind ? ". The read-only path has no such limit" : ""));
}

static lw_status fill_explanation(const architecture *rules, explanation *result) {
    const trace *t = result->trace;
    const explain_options *options = &result->options;
    if (!rules->rules[options->path].kind)
        return FAIL(LW_ERROR_INPUT,
                    "%s has no rule for the %s path: the hardware lacks it, or it can only be "
                    "timed, with lanewise try",
                    rules->name, path_name(options->path));
    TRY(count_sites(rules, result));
    result->needs = (block_needs){{t->block[0], t->block[1], t->block[2]},
                                  options->registers,
                                  options->shared_bytes < 0 ? 0 : (u64)options->shared_bytes};
    for (int array = 0; array < t->array_count; array++) {
        if (!t->arrays[array].is_shared) continue;
        if (options->shared_bytes < 0)
            result->needs.shared_bytes += trace_array_bytes(&t->arrays[array]);
        TRY(find_remedies(t, rules, array, &result->remedies[array]));
    }
    result->occupancy = occupancy_of(rules, &result->needs);
    result->has_better = better_block(rules, &result->needs, &result->better);
    find_obstacles(rules, result);
    return LW_OK;
}

lw_status explain(const trace *t, const architecture *rules, const explain_options *options,
                  explanation **made) {
    explanation *result = calloc(1, sizeof *result + (size_t)t->site_count * sizeof *result->sites +
                                        (size_t)t->array_count * sizeof *result->remedies);
    if (!result) return FAIL_NO_MEMORY();
    result->trace = t;
    result->options = *options;
    result->sites = (site_explanation *)(result + 1);
    result->remedies = (conflict_remedies *)(result->sites + t->site_count);
    const lw_status status = fill_explanation(rules, result);
    if (status == LW_OK)
        *made = result;
    else
        free(result);
    return status;
}

request_counts global_counts(const explanation *e, bool implied) {
    request_counts total = {0};
    for (int site = 0; site < e->trace->site_count; site++)
        if (!e->sites[site].in_shared && (implied || !e->trace->sites[site].is_implied))
            counts_add(&total, &e->sites[site].counts, 1);
    return total;
}
