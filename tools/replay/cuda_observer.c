#include "replay/cuda_observer.h"

#include "base/hash.h"
#include "device/cache.h"
#include "device/nvrtc.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define DEVICE static inline
#include "replay/observer_state.inc"

/* A launch of up to about this long is counted whole. Of a longer one, that much is sampled. */
#define COUNTED_SECONDS 2e-3

/* With fewer, the sample of an uneven kernel is off by more than a few percent. */
enum { FEWEST_SAMPLED_BLOCKS = 2048 };

/* What one multiprocessor holds. A stretch needs that many to show how they share its cache. */
enum { RESIDENT_THREADS = 2048, FEWEST_STRETCH_TURNS = 4 };

lw_status observer_compile(const replay *r, bool for_sanitizer, kernel_binary *code) {
    static const char *const files[] = {"base/hash.cl", "recording/observed_request.inc",
                                        "replay/observer_state.inc", "replay/observer.cl", NULL};
    static const nvrtc_extras as_ptx = {{"--relocatable-device-code=true"}, .wants_ptx = true},
                              as_patches = {{"--ptxas-options=--compile-as-tools-patch"}};
    const device_info *info = device_about(r->device);
    const int architecture = native_of(r)->architecture;
    const nvrtc *compiler;
    char *text;
    TRY(nvrtc_find(architecture, cuda_driver_major(), &compiler));
    TRY(device_program_text(
        r->device,
        &(program_source){for_sanitizer ? "#define FOR_SANITIZER 1" : "#define FOR_SANITIZER 0",
                          .files = files},
        &text));
    const cache_key key = {info->name, info->driver, text, "observer"};
    lw_status status = LW_OK;
    if (!cache_fetch(&key, &code->bytes, &code->length)) {
        status = nvrtc_compile_with(compiler, architecture, text,
                                    for_sanitizer ? &as_patches : &as_ptx, code);
        if (status == LW_OK) cache_store(&key, code->bytes, code->length);
    }
    free(text);
    return status;
}

lw_status observer_allocate(const replay *r, void **state) {
    return lw_allocate(r->device, sizeof(observer_state), state);
}

typedef struct {
    replay *r;
    built_kernel *built;
    void *state;
    observation *o;
    u64 blocks, block_warps;
    observer_header header;
    observer_site sites[SITE_SLOTS];
    u32 site_numbers[SITE_SLOTS]; /* in the observation, or OBSERVED_BARRIER */
    double turns[SITE_SLOTS];     /* that a warp makes at each site, on average */
    u64 class_counts[CLASS_SLOTS];
} observer;

#define READ_STATE(ob, member, to, bytes) \
    lw_read((ob)->r->device, (ob)->state, offsetof(observer_state, member), to, bytes)

/* Once the sites are known, only what they write needs to be put back. */
static lw_status undo_writes(observer *ob) {
    replay *r = ob->r;
    const observation *o = ob->o;
    if (!o->sites || *o->caveat || o->blocks_seen < ob->blocks)
        return cuda_fill_regions(r, ob->built);
    for (size_t i = 0; i < r->kernel->regions.count; i++) {
        const captured_region *region = &r->kernel->regions.items[i];
        bool is_written = false;
        for (const observed_site *site = o->sites; site < o->sites + o->site_count; site++)
            is_written |= site->space == SPACE_GLOBAL && site->kind != ACCESS_READ &&
                          (region_holding(r->kernel, site->lowest) == region ||
                           region_holding(r->kernel, site->lowest) !=
                               region_holding(r->kernel, site->highest));
        if (is_written) TRY(cuda_replay.upload(r, i, region->before, r->places[i]));
    }
    return LW_OK;
}

static lw_status launch_observed(observer *ob) {
    enum { MOST_SLOWDOWN = 5000, LEAST_ALLOWANCE_SECONDS = 30 };
    replay *r = ob->r;
    report_progress(LEAST_ALLOWANCE_SECONDS + MOST_SLOWDOWN * r->kernel->launch_seconds);
    TRY(undo_writes(ob));
    TRY(lw_write(r->device, ob->state, 0, &ob->header, sizeof ob->header));
    TRY(cuda_replay.launch(r, ob->built, &(variant){0}, NULL, 0));
    TRY(cuda_check(cu.StreamSynchronize(NULL), "its replay"));
    return READ_STATE(ob, header, &ob->header, sizeof ob->header);
}

static lw_status read_requests(observer *ob, observed_request **requests, size_t *count) {
    *count = min_u64(ob->header.request_count, MOST_OBSERVED);
    if (!(*requests = calloc(*count + 1, sizeof **requests))) return FAIL_NO_MEMORY();
    return *count ? READ_STATE(ob, requests, *requests, *count * sizeof **requests) : LW_OK;
}

/* Gives a request the observation's site and the program's addresses. */
static void translate(const observer *ob, observed_request *request) {
    request->site = ob->site_numbers[request->site % SITE_SLOTS];
    const bool is_global =
        request->site != OBSERVED_BARRIER && ob->o->sites[request->site].space == SPACE_GLOBAL;
    for (u32 lane = 0; lane < RECORDED_LANES; lane++) {
        u64 *address = &request->address[lane];
        *address = !(request->active >> lane & 1) ? 0
                   : is_global                    ? cuda_old_address(ob->r, *address)
                                                  : *address;
    }
}

/* ---- Classes ---- */

static int by_instruction(const void *left, const void *right, void *sites) {
    const observer_site *a = (observer_site *)sites + *(const u32 *)left,
                        *b = (observer_site *)sites + *(const u32 *)right;
    return a->instruction != b->instruction ? (a->instruction > b->instruction ? 1 : -1)
                                            : (int)a->flags - (int)b->flags;
}

static lw_status read_sites(observer *ob) {
    observation *o = ob->o;
    u32 slots[SITE_SLOTS];
    TRY(READ_STATE(ob, sites, ob->sites, sizeof ob->sites));
    if (!(o->sites = calloc(SITE_SLOTS, sizeof *o->sites))) return FAIL_NO_MEMORY();
    for (u32 slot = 0; slot < SITE_SLOTS; slot++) {
        ob->site_numbers[slot] = OBSERVED_BARRIER;
        if (ob->sites[slot].bytes) slots[o->site_count++] = slot;
    }
    qsort_r(slots, o->site_count, sizeof *slots, by_instruction, ob->sites);
    for (u32 number = 0; number < o->site_count; number++) {
        const observer_site *seen = &ob->sites[slots[number]];
        observed_site *site = &o->sites[number];
        *site = (observed_site){
            seen->instruction, seen->flags % (1 << KIND_SHIFT),  seen->flags >> KIND_SHIFT,
            seen->bytes,       .lowest = ~seen->inverted_lowest, .highest = seen->highest};
        ob->site_numbers[slots[number]] = number;
        if (site->space != SPACE_GLOBAL) continue;
        /* The buffers that one instruction meets may lie in another order here. */
        const u64 a = cuda_old_address(ob->r, site->lowest),
                  b = cuda_old_address(ob->r, site->highest);
        site->lowest = min_u64(a, b), site->highest = max_u64(a, b);
    }
    return LW_OK;
}

static lw_status read_counts(observer *ob, size_t first, size_t count) {
    return lw_read(ob->r->device, ob->state,
                   offsetof(observer_state, class_counts) + first * sizeof(u64),
                   ob->class_counts + first, count * sizeof(u64));
}

/* Most of the table belongs to slots that hold no site. */
static lw_status read_class_counts(observer *ob) {
    for (size_t slot = 0; slot < SITE_SLOTS; slot++)
        if (ob->sites[slot].key)
            TRY(read_counts(ob, slot * SLOTS_FOR_EACH_SITE, SLOTS_FOR_EACH_SITE));
    return read_counts(ob, CLASS_SLOTS - COARSE_SLOTS, COARSE_SLOTS);
}

static u32 sample_shift_for(const observer *ob) {
    const double wanted = ob->r->kernel->launch_seconds / COUNTED_SECONDS;
    return log2_floor(min_u64((u64)wanted, ob->blocks / FEWEST_SAMPLED_BLOCKS));
}

/* In rewritten PTX, adding a class can split a warp: see observer.cl. So it counts again until it
 * adds none. */
static lw_status launch_counting(observer *ob, observe_options options) {
    enum { MOST_LAUNCHES = 4 };
    const int launches = ob->o->method == BY_PTX && !options.needs_code ? MOST_LAUNCHES : 1;
    TRY(cuda_clear(ob->state, offsetof(observer_state, requests)));
    for (int launch = 0; launch < launches; launch++) {
        const u32 known = ob->header.request_count;
        if (launch)
            TRY(cuda_clear((char *)ob->state + offsetof(observer_state, class_counts),
                           sizeof ob->class_counts));
        TRY(launch_observed(ob));
        if (ob->header.request_count == known) break;
    }
    return LW_OK;
}

static lw_status count_classes(observer *ob, observe_options options) {
    observation *o = ob->o;
    const u32 shift = options.is_exact || options.needs_code ? 0 : sample_shift_for(ob);
    size_t count;
    o->blocks_seen =
        (ob->blocks >> shift) + (sampled_block(ob->blocks >> shift, shift) < ob->blocks);
    ob->header = (observer_header){.sample_shift = shift};
    TRY(launch_counting(ob, options));
    TRY(read_requests(ob, &o->classes, &count));
    TRY(read_sites(ob));
    TRY(read_class_counts(ob));
    if (ob->header.has_overflowed || ob->header.request_count > MOST_OBSERVED)
        return FAIL(LW_ERROR_INPUT,
                    "it has more than %d instructions that access memory, or %d kinds of request",
                    SITE_SLOTS, MOST_OBSERVED);
    if (ob->header.has_unseen_accesses)
        snprintf(o->caveat, sizeof o->caveat,
                 "any bulk copies, tensor cores' own reads, and other blocks' shared memory");
    for (size_t i = 0; i < count; i++) {
        observed_request request = o->classes[i];
        request.count = ob->class_counts[request.count % CLASS_SLOTS];
        ob->turns[request.site % SITE_SLOTS] +=
            (double)request.count / (double)(o->blocks_seen * ob->block_warps);
        translate(ob, &request);
        if (request.site != OBSERVED_BARRIER && request.count)
            o->classes[o->class_count++] = request;
    }
    return LW_OK;
}

/* ---- The stretch ---- */

static double requests_of_block(const observer *ob, u32 most_turns) {
    double requests = 0;
    for (u32 slot = 0; slot < SITE_SLOTS; slot++)
        requests += fmin(ob->turns[slot], most_turns);
    return fmax(requests * (double)ob->block_warps, 1);
}

/* As many whole blocks as fit; but if a multiprocessor's worth does not, their loops are cut short.
 */
static void plan_stretch(observer *ob) {
    const u64 resident =
        clamp_u64(RESIDENT_THREADS / RECORDED_LANES / ob->block_warps, 1, ob->blocks);
    u32 turns = STRETCH_REQUESTS;
    while (turns > FEWEST_STRETCH_TURNS &&
           (double)resident * requests_of_block(ob, turns) > STRETCH_REQUESTS)
        turns -= turns / 4;
    const u64 most_blocks =
                  min_u64(ob->blocks, TURN_COUNTERS / (ob->block_warps * ob->header.site_count)),
              blocks =
                  clamp_u64((u64)(STRETCH_REQUESTS / requests_of_block(ob, turns)), 1, most_blocks);
    ob->header = (observer_header){.stretch_turns = turns,
                                   .stretch_first = (ob->blocks - blocks) / 2,
                                   .stretch_blocks = blocks,
                                   .stretch_sites = ob->header.site_count};
}

/* The requests' counts hold their places in the list meanwhile. */
static int by_warp(const void *left, const void *right) {
    const observed_request *a = left, *b = right;
    return a->block != b->block ? (a->block > b->block ? 1 : -1)
           : a->warp != b->warp ? (int)a->warp - (int)b->warp
                                : (int)a->count - (int)b->count;
}

static lw_status list_stretch(observer *ob) {
    observation *o = ob->o;
    plan_stretch(ob);
    TRY(launch_observed(ob));
    TRY(read_requests(ob, &o->stretch, &o->stretch_count));
    for (size_t i = 0; i < o->stretch_count; i++)
        o->stretch[i].count = i;
    qsort(o->stretch, o->stretch_count, sizeof *o->stretch, by_warp);
    for (size_t i = 0; i < o->stretch_count; i++)
        o->stretch[i].count = 1, translate(ob, &o->stretch[i]);
    return LW_OK;
}

lw_status observer_run(replay *r, built_kernel *built, void *state, observe_options options,
                       observation *o) {
    const captured_launch *launch = r->kernel->launch;
    observer *ob = calloc(1, sizeof *ob);
    if (!ob) return FAIL_NO_MEMORY();
    ob->r = r, ob->built = built, ob->state = state, ob->o = o;
    ob->blocks = launch->grid[0] * launch->grid[1] * launch->grid[2];
    ob->block_warps =
        divide_up((u64)launch->block[0] * launch->block[1] * launch->block[2], RECORDED_LANES);
    lw_status status = count_classes(ob, options);
    if (status == LW_OK && o->class_count && !options.needs_code) status = list_stretch(ob);
    free(ob);
    return status;
}
