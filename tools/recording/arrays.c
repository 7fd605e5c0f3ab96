#include "recording/arrays.h"

#include "binary/demangle.h"
#include "model/bounds.h"
#include "model/lane_set.h"

#include <stdlib.h>

/* ---- Global memory ---- */

/* A framework carves many arrays from one buffer, so the site belongs to the last pointer that is
 * not past its middle. Its lowest address would not do, since a stencil reaches before its array's
 * pointer. Where two arguments are equal, loads go to the first and stores to the last. */
static void find_pointer(const captured_kernel *kernel, const observed_site *site,
                         launch_array *array) {
    const char *parameters = blob_at(kernel, kernel->launch->parameters);
    const u64 middle = site->lowest + (site->highest - site->lowest) / 2;
    u64 nearest = UINT64_MAX;
    EACH(argument, kernel->arguments) {
        if (site->argument && site->argument - 1 != argument - kernel->arguments.items) continue;
        for (u64 at = round_up(argument->offset, 8), pointer;
             argument->kind != ARGUMENT_LOCAL && at + 8 <= argument->offset + argument->bytes;
             at += 8) {
            memcpy(&pointer, parameters + at, sizeof pointer);
            const u64 distance =
                pointer <= middle ? middle - pointer : array->region->bytes + pointer - middle;
            if (pointer - array->region->address >= array->region->bytes ||
                pointer > site->highest || distance > nearest ||
                (distance == nearest && site->kind == ACCESS_READ))
                continue;
            nearest = distance;
            array->argument = (int)(argument - kernel->arguments.items);
            array->is_whole_argument = argument->bytes == sizeof pointer;
            array->start = pointer;
            array->member_offset = (u32)at - argument->offset;
        }
    }
}

static launch_array global_array_of(const captured_kernel *kernel, const observed_site *site) {
    /* A careless kernel reads a little before or past its buffer. */
    enum { STRAY_BYTES = 1 << 16 };
    const captured_region *region =
        region_holding(kernel, site->lowest + (site->highest - site->lowest) / 2);
    launch_array array = {.space = SPACE_GLOBAL, .argument = -1};
    if (!region || site->lowest + STRAY_BYTES < region->address ||
        site->highest > region->address + region->bytes + STRAY_BYTES)
        return array;
    const captured_region *first = region_holding(kernel, site->lowest),
                          *last = region_holding(kernel, site->highest);
    if (first && last && last - first > 1 + (first != region && last != region)) return array;
    array.region = region, array.start = region->address;
    find_pointer(kernel, site, &array);
    return array;
}

static const char *name_of(arena *memory, const observed_launch *launch,
                           const launch_array *array) {
    const text_list names = launch->signature.parameters;
    const char *parameter =
        array->argument >= 0 && names.count ? names.items[array->argument] : NULL;
    if (array->space != SPACE_GLOBAL)
        return array->space == SPACE_SHARED ? "shared memory" : "local memory";
    if (array->argument >= 0 && !parameter)
        parameter = arena_format(memory, "argument %d", array->argument);
    if (parameter)
        return array->is_whole_argument
                   ? parameter
                   : arena_format(memory, "%s's pointer at +%u", parameter, array->member_offset);
    if (!array->region || !array->region->symbol.bytes)
        return array->region ? "a buffer behind a pointer" : "buffers behind pointers";
    char *variable = or_exit(demangle(blob_at(launch->kernel, array->region->symbol)));
    const char *name = arena_text(memory, variable);
    free(variable);
    return name;
}

/* ---- Shared memory: sites whose addresses overlap, even through others, share an array ---- */

static launch_array shared_array_of(arena *memory, const observed_launch *launch,
                                    const observed_site *site) {
    const observation *o = &launch->seen;
    launch_array array = {.space = SPACE_SHARED, .argument = -1, .start = site->lowest};
    for (u64 before = UINT64_MAX; array.start < before;) {
        before = array.start;
        for (const observed_site *other = o->sites; other < o->sites + o->site_count; other++)
            if (other->space == SPACE_SHARED && other->lowest < array.start &&
                (other->highest + other->bytes > array.start ||
                 (*site->array && strncmp(other->array, site->array, NAME_BYTES) == 0)))
                array.start = other->lowest;
    }
    if (*site->array)
        array.name = memcpy(arena_allocate(memory, NAME_BYTES + 1, 1), site->array, NAME_BYTES);
    array.declared = find_shared_array(memory, launch->sources, site, &array.name);
    return array;
}

/* Machine code names no array, and the turns of an unrolled loop may touch different parts of one.
 */
static bool have_one_declaration(const launch_array *a, const launch_array *b) {
    return a->space == SPACE_SHARED && a->declared.file && a->declared.file == b->declared.file &&
           a->declared.line == b->declared.line && a->name && b->name &&
           strcmp(a->name, b->name) == 0;
}

/* ---- All of them ---- */

static launch_array *add_once(arena *memory, observed_launch *launch, launch_array found) {
    EACH(array, launch->arrays) {
        if (array->space != found.space || array->argument != found.argument ||
            (array->start != found.start && !have_one_declaration(array, &found)))
            continue;
        array->start = min_u64(array->start, found.start);
        if (!array->name) array->name = found.name;
        if (!array->declared.file) array->declared = found.declared;
        return array;
    }
    found.lowest = UINT64_MAX;
    if (found.argument >= 0) found.declared = launch->signature.place;
    launch_array *added = LIST_ADD(memory, launch->arrays);
    *added = found;
    return added;
}

void find_arrays(arena *memory, observed_launch *launch) {
    const observation *o = &launch->seen;
    launch->sources = read_sources(memory, launch->kernel, o);
    launch->signature = find_signature(memory, launch->sources, launch->kernel, o);
    launch->array_of_site = arena_allocate(memory, o->site_count, sizeof(u32));
    for (size_t i = 0; i < o->site_count; i++) {
        const observed_site *site = &o->sites[i];
        launch_array *array = add_once(
            memory, launch,
            site->space == SPACE_GLOBAL   ? global_array_of(launch->kernel, site)
            : site->space == SPACE_SHARED ? shared_array_of(memory, launch, site)
                                          : (launch_array){.space = SPACE_LOCAL, .argument = -1});
        launch->array_of_site[i] = (u32)(array - launch->arrays.items);
        array->lowest = min_u64(array->lowest, site->lowest);
        array->end = max_u64(array->end, site->highest + site->bytes);
        array->is_read |= site->kind != ACCESS_STORE;
        array->is_written |= site->kind != ACCESS_READ;
        array->float_bytes = (u32)max_u64(array->float_bytes, site->float_bytes);
    }
    EACH(array, launch->arrays) {
        if (!array->name) array->name = name_of(memory, launch, array);
    }
}

bool saw_every_block(const observed_launch *launch) {
    const u64 *grid = launch->kernel->launch->grid;
    return !launch->seen.is_scaled && launch->seen.blocks_seen == grid[0] * grid[1] * grid[2];
}

/* A sample of the blocks does not show how far an array reaches in its buffer. */
bool may_overlap(const observed_launch *launch, const launch_array *a, const launch_array *b) {
    if (a->space != SPACE_GLOBAL || b->space != SPACE_GLOBAL) return false;
    if (!a->region || !b->region) return true;
    return a->region == b->region &&
           (!saw_every_block(launch) || (a->lowest < b->end && b->lowest < a->end));
}

/* ---- Spacing ---- */

/* Misra and Gries's summary: any step that a good share of the pairs have keeps its place here. */
enum { KEPT_STEPS = 8 };

typedef struct {
    i64 steps[KEPT_STEPS];
    double weights[KEPT_STEPS];
} step_tally;

static void tally_step(step_tally *tally, i64 step, double weight) {
    size_t lightest = 0;
    for (size_t i = 0; i < KEPT_STEPS; i++) {
        if (tally->steps[i] == step) {
            tally->weights[i] += weight;
            return;
        }
        if (tally->weights[i] < tally->weights[lightest]) lightest = i;
    }
    const double lost = weight < tally->weights[lightest] ? weight : tally->weights[lightest];
    for (size_t i = 0; i < KEPT_STEPS; i++)
        tally->weights[i] -= lost;
    if (weight > lost) tally->steps[lightest] = step, tally->weights[lightest] = weight - lost;
}

lane_spacing spacing_of(const observed_request *classes, size_t count,
                        bool (*is_counted)(u32 site, const void *context), const void *context) {
    step_tally tally = {0};
    lane_spacing made = {.step_share = 1};
    double pairs = 0, lanes = 0, lines = 0, heaviest = 0;
    for (const observed_request *request = classes; request < classes + count; request++) {
        if (!is_counted(request->site, context)) continue;
        const double weight = (double)request->count;
        lane_set seen;
        set_clear(&seen);
        made.requests += weight;
        for (u32 lane = 0; lane < RECORDED_LANES; lane++) {
            if (!(request->active >> lane & 1)) continue;
            lanes += weight;
            lines += weight * set_add(&seen, request->address[lane] / LINE_BYTES);
            if (lane == 0 || !(request->active >> (lane - 1) & 1)) continue;
            pairs += weight;
            tally_step(&tally, (i64)(request->address[lane] - request->address[lane - 1]), weight);
        }
    }
    for (size_t i = 0; i < KEPT_STEPS; i++)
        if (tally.weights[i] > heaviest) heaviest = tally.weights[i], made.step = tally.steps[i];
    if (pairs > 0) made.step_share = heaviest / pairs;
    made.lines_for_each_lane = lanes > 0 ? lines / lanes : 0;
    return made;
}
