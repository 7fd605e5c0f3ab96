/* Runs one pointer chase. */
#include "probe/experiments.h"

#include <math.h>

enum { NODE_BYTES = 64, TIMED_STEPS = 2048, LONGEST_SELF_WARMED = 1 << 13, REPEATS = 3 };

chain_shape dense_chain(const probe_context *probe, u64 bytes) {
    return (chain_shape){.units = (u32)(bytes / NODE_BYTES),
                         .unit_words = NODE_BYTES / sizeof(u32),
                         .order = probe->is_gpu ? ORDER_SWEEPS : ORDER_LOCAL};
}

typedef struct {
    const chase_request *request;
    device_kernel *kernel;
    source_view view;
    chase_shape shape;
    u32 links, threads;
} running_chase;

static lw_status link_chain(probe_context *probe, const chain_shape *chain, u32 links, u64 *bytes) {
    device_kernel *kernel;
    const u32 each = probe->is_gpu ? 1 : 4096, walkers = (u32)max_u64(chain->walkers, 1);
    *bytes = ((u64)chain->units * walkers + chain->origin) * chain->unit_words * sizeof(u32) *
             (chain->far ? FAR_UNIT_WORDS : 1);
    probe->stale_bytes = max_u64(probe->stale_bytes, min_u64(*bytes, probe->bytes));
    TRY(find_kernel(probe, "link", "chain", &kernel));
    launch_shape shape = {.blocks = {divide_up(links, (u64)each * probe->threads), walkers},
                          .threads = {probe->threads}};
    return LAUNCH(kernel, &shape, ARG(probe->words), ARG(*chain), ARG(each));
}

/* Each launch goes on where the last one stopped, at the words that were touched longest ago. */
static lw_status launch_chase(probe_context *probe, void *context, u64 steps) {
    running_chase *c = context;
    c->shape.steps = (u32)steps;
    TRY(LAUNCH(c->kernel, &(launch_shape){.threads = {c->threads}}, ARG(c->view.argument),
               ARG(probe->words), ARG(c->request->chain), ARG(c->shape), ARG(probe->result)));
    if (!probe->info->can.cycle_clock) c->shape.start = (u32)((c->shape.start + steps) % c->links);
    return LW_OK;
}

static lw_status count_cycles(probe_context *probe, running_chase *c, summary *nanoseconds) {
    double samples[REPEATS];
    u32 steps = c->request->flood_words ? c->links : TIMED_STEPS, cycles;
    if (c->links <= LONGEST_SELF_WARMED || c->request->chain.walkers > 1)
        c->shape.warm_steps = 2 * c->links;
    else
        c->shape.warm_passes = 2;
    if (c->shape.warm_passes || c->request->in_large_block)
        c->threads = (u32)min_u64(device_kernel_limits(c->kernel).max_threads, 1024);
    for (u32 i = 0; i < REPEATS; i++) {
        c->shape.start = c->links / REPEATS * i;
        TRY(launch_chase(probe, c, steps));
        TRY(collect_result(probe, &cycles));
        samples[i] = cycles / (double)steps / probe->clock_hz * 1e9;
    }
    *nanoseconds = summarize(samples, REPEATS);
    return LW_OK;
}

/* Without a counter the whole launch is timed, so it must be long beside its cold first pass.
 * Interference only ever adds, so the least of the runs counts. */
static lw_status time_launches(probe_context *probe, running_chase *c, summary *nanoseconds) {
    u64 steps = probe->is_gpu         ? 4096
                : c->links <= 1 << 15 ? max_u64(16 * (u64)c->links, 1 << 16)
                                      : 1 << 15;
    TRY(time_work(probe, launch_chase, c, steps, nanoseconds, NULL));
    nanoseconds->median = nanoseconds->least *= 1e9;
    return collect_result(probe, NULL);
}

lw_status measure_chase(probe_context *probe, const chase_request *request, summary *nanoseconds) {
    const chain_shape *chain = &request->chain;
    running_chase c = {.request = request,
                       .shape.flood_words = request->flood_words,
                       .links = chain->units * (chain->partner ? 2 : 1),
                       .threads = chain->walkers > 1
                                      ? chain->walkers *
                                            (u32)max_u64((u64)probe->info->limits.warp_lanes, 1)
                                      : 1};
    u64 bytes;
    TRY(find_kernel(probe, "chase", chain->far ? "far" : path_name(request->path), &c.kernel));
    TRY(link_chain(probe, chain, c.links, &bytes));
    lw_status status = begin_view(probe, request->path, bytes, sizeof(u32), &c.view);
    if (status == LW_OK)
        status = probe->info->can.cycle_clock ? count_cycles(probe, &c, nanoseconds)
                                              : time_launches(probe, &c, nanoseconds);
    end_view(probe, &c.view);
    return status;
}

/* Also brings an idle GPU's clock up. The shorter launch takes the fixed costs out. */
lw_status measure_clock(probe_context *probe) {
    enum { CYCLES = 1 << 22, TURNS = 24, KEPT = 9 };
    device_kernel *kernel;
    double rates[TURNS];
    if (!probe->info->can.cycle_clock) return LW_OK;
    TRY(find_kernel(probe, "watch", "clock", &kernel));
    for (int turn = 0; turn < TURNS; turn++) {
        double seconds[2];
        for (u32 length = 0; length < 2; length++) {
            const u32 cycles = length ? CYCLES : CYCLES / 64;
            TRY(device_timer_start(probe->device));
            TRY(LAUNCH(kernel, &(launch_shape){0}, ARG(cycles), ARG(probe->result)));
            TRY(device_timer_stop(probe->device, &seconds[length]));
        }
        rates[turn] = CYCLES * (1 - 1.0 / 64) / (seconds[1] - seconds[0]);
    }
    summary rate = summarize(rates + TURNS - KEPT, KEPT);
    series s = {0};
    series_add(&s, 0, probe->clock_hz = round(rate.median / 1e6) * 1e6, rate.spread);
    series_store(probe->profile, "clock", "turn", "clock_hz", &s);
    return collect_result(probe, NULL);
}
