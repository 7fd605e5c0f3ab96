#include "pattern/tracing.h"

#include "pattern/affine.h"
#include "pattern/evaluate.h"

#include <string.h>

typedef struct {
    u32 lanes;
    trace_visitor *visit;
    void *context;
    trace_event event;
} warp_cutter;

static bool is_increment(const pattern *p, const pattern_access *access, const element_type *type) {
    if (access->kind != ACCESS_ADD || access->atomic != NODE_ADD) return false;
    const pattern_node *added = &p->nodes[p->statements[access->statement].value];
    return type->kind != SCALAR_FLOAT && element_bytes(type) == sizeof(u32) &&
           added->kind == NODE_NUMBER && added->value == 1;
}

static void visit_warp(const workload *w, const slice_access *a, u32 first, warp_cutter *c) {
    const pattern_access *access = &w->pattern.accesses[a->access];
    const array_shape *array = &w->arrays[access->array];
    const array_field *field = field_of(w, access);
    const u32 lanes = (u32)min_u64(c->lanes, a->threads - first);
    trace_event *event = &c->event;
    warp_request *request = &event->request;
    request->bytes = element_piece_bytes(&field->type);
    request->writes = access->kind != ACCESS_READ;
    request->adds = access->kind == ACCESS_ADD;
    request->increments = is_increment(&w->pattern, access, &field->type);
    request->active = 0;
    event->lanes_skipped = 0;
    for (u32 lane = 0; lane < lanes; lane++) {
        request->active |= (u64)(a->state[first + lane] == LANE_ACTIVE) << lane;
        event->lanes_skipped += a->state[first + lane] == LANE_SKIPS;
        request->address[lane] =
            element_at(array, a, first + lane) * array->element_bytes + field->offset;
    }
    if (!request->active && !event->lanes_skipped) return;
    for (u32 moved = 0; moved < element_bytes(&field->type); moved += request->bytes) {
        event->continues = moved > 0;
        for (u32 lane = 0; moved && lane < lanes; lane++)
            request->address[lane] += request->bytes;
        c->visit(event, c->context);
    }
}

static void cut_into_warps(const workload *w, const slice_access *a, void *context) {
    warp_cutter *c = context;
    c->event.site = a->access == NOWHERE ? BARRIER_SITE : a->access;
    c->event.weight = a->weight;
    memcpy(c->event.block, a->block, sizeof a->block);
    const u32 lanes = c->lanes;
    for (u32 first = 0; first < a->threads; first += lanes) {
        c->event.warp = (a->first_thread + first) / lanes;
        if (a->access == NOWHERE)
            c->visit(&c->event, c->context);
        else
            visit_warp(w, a, first, c);
    }
}

static lw_status walk(const trace *t, u32 lanes, walk_options options, trace_visitor *visit,
                      void *context, bool *is_whole) {
    warp_cutter c = {lanes, visit, context, {.request.lanes = lanes}};
    return workload_walk(t->source, options, cut_into_warps, &c, is_whole);
}

/* A flat array's rows show as a factor in its index. */
static void guess_row_lengths(const pattern *p, trace_array *array) {
    size_t count = 0;
    for (const pattern_node *node = p->nodes; node < p->nodes + p->node_count; node++)
        if (node->kind == NODE_NUMBER && node->value >= 8 && count < MOST_ROW_LENGTHS)
            array->row_lengths[count++] = (u64)node->value;
}

static void describe_array(workload *w, int number) {
    const pattern_array *named = &w->pattern.arrays[number];
    const array_shape *shape = &w->arrays[number];
    trace_array *array = &w->trace_arrays[number];
    *array = (trace_array){.name = named->name,
                           .type_name = shape->type_name,
                           .rank = named->rank,
                           .element_bytes = shape->element_bytes,
                           .components = shape->fields[0].type.components,
                           .has_members = shape->has_members,
                           .is_shared = named->is_shared,
                           .holds_indices = named->holds_indices};
    memcpy(array->extents, shape->extents, sizeof array->extents);
    EACH_ACCESS(access, &w->pattern) {
        array->is_table |= access->array == number && !access->in_index && !access->is_implied &&
                           !named->is_written && !named->is_shared;
    }
    guess_row_lengths(&w->pattern, array);
}

/* Whether the innermost loop around it turns several times, and leaves its place alone. */
static bool is_repeated(const workload *w, const pattern_access *access) {
    for (int loop = 0; loop < w->pattern.loop_count; loop++) {
        if ((w->pattern.loops[loop].outer | 1U << loop) != access->loops) continue;
        bool stays = w->loops[loop].most_turns > 1;
        for (int axis = 0; axis < MOST_SUBSCRIPTS; axis++)
            stays &= form_of(w, access, axis)->is_affine &&
                     !form_of(w, access, axis)->steps[FIRST_LOOP_TERM + loop];
        return stays;
    }
    return false;
}

static trace_site site_of(const workload *w, const pattern_access *access) {
    return (trace_site){.text = access->text.at,
                        .length = (int)access->text.length,
                        .array = access->array,
                        .kind = access->kind,
                        .bytes = element_bytes(&field_of(w, access)->type),
                        .is_implied = access->is_implied,
                        .is_scattered = access->is_scattered,
                        .is_dependent = access->is_dependent,
                        .is_repeated = is_repeated(w, access)};
}

void set_up_trace(workload *w) {
    const pattern *p = &w->pattern;
    w->trace = (trace){.arrays = w->trace_arrays,
                       .sites = w->trace_sites,
                       .array_count = p->array_count,
                       .site_count = p->access_count,
                       .walk = walk,
                       .source = w};
    for (int axis = 0; axis < 3; axis++) {
        w->trace.grid[axis] = workload_blocks_along(w, axis);
        w->trace.block[axis] = w->block[axis];
    }
    for (int array = 0; array < p->array_count; array++)
        describe_array(w, array);
    for (int access = 0; access < p->access_count; access++)
        w->trace_sites[access] = site_of(w, &p->accesses[access]);
}
