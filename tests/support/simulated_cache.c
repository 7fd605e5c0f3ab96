#include "support/simulated_cache.h"

#include "base/hash.h"
#include "support/testing.h"

typedef struct {
    u64 line, sectors, used_at;
} way;

typedef struct {
    simulated_memory *memory;
    way *ways[3];
    u64 now;
} simulation;

static bool hits(simulation *sim, size_t level, u64 address) {
    const simulated_cache *cache = &sim->memory->caches[level];
    u64 line = address / cache->line + 1, sector = (u64)1 << address % cache->line / cache->fetch,
        sets = cache->size / cache->line / cache->ways;
    /* Real hashes spread each aligned run of lines over all the sets. */
    way *set = sim->ways[level] +
               (line + (cache->is_hashed ? hash64(line / sets) >> 8 : 0)) % sets * cache->ways,
        *victim = set;
    for (way *w = set; w < set + cache->ways && victim->line != line; w++)
        if (w->line == line || w->used_at < victim->used_at) victim = w;
    if (victim->line != line && victim->line && cache->evicts_at_random)
        victim = set + random_below(&sim->memory->seed, cache->ways);
    bool hit = victim->line == line && victim->sectors & sector;
    *victim = (way){line, (victim->line == line ? victim->sectors : 0) | sector, ++sim->now};
    return hit;
}

typedef struct {
    u64 links, unit, partner;
    bool sweeps;
} chain;

static u64 address_of(const chain *c, u64 link) {
    u64 unit = c->partner ? link / 2 : link;
    if (c->sweeps) return (2 * unit < c->links ? 2 * unit : 2 * unit - c->links + 1) * c->unit;
    return (unit * c->unit + hash64(unit) % c->unit / 4 * 4) ^ (link % 2 * c->partner);
}

static void add_sample(simulated_memory *m, chain c, double x, series *s) {
    enum { PASSES = 3 };
    simulation sim = {m};
    size_t levels = 0;
    for (; levels < COUNT_OF(m->caches) && m->caches[levels].size; levels++)
        sim.ways[levels] = calloc(m->caches[levels].size / m->caches[levels].line, sizeof(way));
    double total = 0;
    for (u64 step = 0; step < PASSES * c.links; step++) {
        size_t level = 0;
        while (level < levels && !hits(&sim, level, address_of(&c, step % c.links)))
            level++;
        if (step >= (PASSES - 1) * c.links)
            total += level < levels ? m->caches[level].latency : m->memory_latency;
    }
    for (size_t level = 0; level < levels; level++)
        free(sim.ways[level]);
    double error = m->noise * (2 * random_fraction(&m->seed) - 1);
    if (c.sweeps && random_below(&m->seed, 20) == 0) error = 10 * m->noise;
    series_add(s, x, total / (double)c.links * (1 + error), m->noise);
}

void simulate_ladder(simulated_memory *m, u64 first, u64 last, series *s) {
    s->count = 0;
    for (int rung = 0; (double)first * exp2(rung / 16.0) <= (double)last; rung++) {
        u64 bytes = round_up((u64)((double)first * exp2(rung / 16.0)), 128);
        if (s->count == 0 || (double)bytes > s->x[s->count - 1])
            add_sample(m, (chain){bytes / 64, 64, .sweeps = true}, (double)bytes, s);
    }
}

void simulate_pairs(simulated_memory *m, double size, series *s) {
    s->count = 0;
    for (u64 distance = 4; distance < 512; distance *= 2)
        add_sample(m, (chain){2 * (u64)(4 * size / 64), 512, distance}, (double)distance, s);
}

void simulate_strides(simulated_memory *m, double size, series *s) {
    s->count = 0;
    for (u64 stride = 32; stride <= 512; stride *= 2)
        add_sample(m, (chain){(u64)(1.5 * size) / stride, stride}, (double)stride, s);
}
