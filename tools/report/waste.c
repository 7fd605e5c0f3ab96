#include "report/waste.h"

#include "base/units.h"
#include "model/bounds.h"
#include "report/workload.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_broadcast(const request_counts *c) {
    return c->transactions <= c->requests;
}

static double bytes_wasted(const explanation *e, int site) {
    const site_explanation *found = &e->sites[site];
    const request_counts *c = &found->counts;
    if (e->trace->sites[site].is_implied) return 0;
    if (found->in_shared) return (c->wavefronts - c->least_wavefronts) * LINE_BYTES;
    if (found->path == PATH_CONSTANT) return (c->transactions - c->requests) * SECTOR_BYTES;
    if (c->bytes_moved <= 1.1 * c->bytes_used ||
        (is_broadcast(c) && c->bytes_moved <= SECTOR_BYTES * c->requests))
        return 0;
    return c->bytes_moved - c->bytes_used;
}

/* In bytes; 0 if there is nothing to say of it. A real kernel has many lines that hardly matter. */
static double waste_of(const explanation *e, int site) {
    const double least_share = 0.05, waste = bytes_wasted(e, site);
    double all = 0;
    for (int other = 0; waste > 0 && e->trace->is_of_program && other < e->trace->site_count;
         other++)
        all += e->sites[other].counts.bytes_moved;
    return waste >= least_share * all ? waste : 0;
}

bool has_waste(const explanation *e) {
    return e->trace->site_count && waste_of(e, worst_site(e)) > 0;
}

int worst_site(const explanation *e) {
    int worst = 0;
    for (int site = 1; site < e->trace->site_count; site++)
        if (waste_of(e, site) > waste_of(e, worst) ||
            (!e->sites[worst].counts.requests && !e->trace->sites[site].is_implied))
            worst = site;
    return worst;
}

/* ---- What to do about a site ---- */

static void say_remedies(sentences *v, const trace_array *array, const conflict_remedies *r) {
    const conflict_remedy *padding = &r->padding, *swizzle = &r->swizzle;
    if (padding->row_length) {
        say_more(v, " Pad each row of %" PRIu64 " to %" PRIu64, padding->row_length,
                 padding->row_length + padding->amount);
        if (array->rank == 1 && padding->amount == 1)
            say_more(v, " (index i becomes i + i/%" PRIu64 ")", padding->row_length);
        else if (array->rank == 1)
            say_more(v, " (index i becomes i + i/%" PRIu64 "*%" PRIu64 ")", padding->row_length,
                     padding->amount);
        say_more(v,
                 padding->ways > 1.005 ? ", which leaves %.2g-way conflicts."
                                       : ", which removes them.",
                 padding->ways);
    }
    if (swizzle->row_length) {
        say_more(v, padding->row_length ? " Or swizzle, at no cost in memory: " : " Swizzle: ");
        say_more(v, array->rank > 1 ? "the column becomes %s" : "index i becomes %s",
                 show_swizzle(swizzle, array->rank > 1).text);
        say_more(v,
                 swizzle->ways > 1.005 ? ", which leaves %.2g-way conflicts."
                                       : ", which removes them.",
                 swizzle->ways);
    }
    if (!padding->row_length && !swizzle->row_length) say_more(v, " No padding or swizzle helps.");
}

/* Whether another read of its array may use what this one wastes. */
static bool has_sibling(const trace *t, const trace_site *site) {
    for (const trace_site *other = t->sites; other < t->sites + t->site_count; other++)
        if (other->array == site->array && other->kind == ACCESS_READ &&
            site->kind == ACCESS_READ && strcmp(show_site(other).text, show_site(site).text) != 0)
            return true;
    return false;
}

/* How the active lanes of the example lie: the commonest cause of waste shows in their steps. */
static void say_cause(sentences *v, const explanation *e, int number) {
    const trace_site *site = &e->trace->sites[number];
    const trace_array *array = &e->trace->arrays[site->array];
    const warp_request *r = &e->sites[number].example;
    u64 size = array->element_bytes, pairs = 0, adjacent = 0, alike = 0, together = 0;
    i64 step = 0;
    for (u32 lane = 1; lane < r->lanes; lane++) {
        if ((r->active >> (lane - 1) & 3) != 3) continue;
        const i64 own = (i64)(r->address[lane] - r->address[lane - 1]);
        if (pairs++ == 0) step = own;
        adjacent += own == (i64)size;
        alike += own == step;
        together += own == 0;
    }
    const bool is_consecutive =
        adjacent == pairs && (u32)__builtin_popcountll(r->active) * size >= SECTOR_BYTES;
    if (site->is_scattered)
        say_more(v, e->trace->is_of_program ? " The lanes are scattered."
                                            : " The lanes are scattered. Where the array is larger "
                                              "than the caches, binning beats "
                                              "any load path: lanewise try times both.");
    else if (site->bytes < size && 2 * adjacent > pairs)
        say_more(v,
                 " A member takes %u B of each %" PRIu64
                 " B element. An array for each member avoids "
                 "that: lanewise %s times that layout.",
                 site->bytes, size, e->trace->is_of_program ? "tune" : "try");
    else if (site->bytes != r->bytes)
        say_more(v,
                 " A %s takes %u instructions, each of which strides over the rest; L1 serves the "
                 "repeats. Separate arrays or 16-byte elements avoid that.",
                 array->type_name, site->bytes / r->bytes);
    else if (is_consecutive && has_sibling(e->trace, site))
        say_more(v, " The lanes are consecutive, but shifted off aligned segments. Where other "
                    "reads use the rest, as in a stencil, a cache serves it at little cost.");
    else if (is_consecutive)
        say_more(
            v, " The lanes are consecutive, but do not fill aligned segments. Start each warp at a "
               "multiple of 128 B, by padding rows if need be.");
    else if (pairs < 2)
        say_more(v, " Few of a warp's lanes take part.");
    else if (2 * together > pairs)
        say_more(v, " Most lanes share their word with a neighbour, so a request needs only a part "
                    "of a segment. That costs little.");
    else if (2 * adjacent > pairs)
        say_more(
            v, " A warp spans several rows of the block. Make the block's width a multiple of %u.",
            r->lanes);
    else if (2 * alike > pairs && (u64)llabs(step) > size && (u64)llabs(step) <= 4 * size &&
             has_sibling(e->trace, site))
        say_more(v,
                 " Neighbouring lanes are %s B apart. Where other reads use what lies between, one "
                 "wider load or an array for each part avoids the repeats.",
                 show_count((u64)llabs(step)).text);
    else if (2 * alike > pairs && (u64)llabs(step) > size)
        say_more(v,
                 " Neighbouring lanes are %s B apart. Let %s walk along the last subscript, by "
                 "changing the layout or by staging a tile in shared memory.",
                 show_count((u64)llabs(step)).text,
                 e->trace->is_opencl ? "dimension 0" : "threadIdx.x");
    else
        say_more(v, " The lanes are not in order on consecutive words.");
}

static void say_better_path(sentences *v, const site_explanation *a) {
    access_path best = a->path;
    for (access_path path = 0; path < PATH_SHARED; path++)
        if (path != PATH_CONSTANT && a->by_path[path].requests &&
            a->by_path[path].bytes_moved < 0.8 * a->by_path[best].bytes_moved)
            best = path;
    if (best != a->path)
        say_more(v, " With %s it would move %.3g times less.", path_words(best),
                 a->counts.bytes_moved / a->by_path[best].bytes_moved);
}

/* ---- The findings ---- */

/* What is wrong with a site, without its name or its verb, and what to do. */
typedef struct {
    int site;
    double waste;
    const char *verbs[2]; /* for one site, and for several */
    const char *fault, *advice;
    bool is_told;
} finding;

static finding finding_of(arena *memory, const explanation *e, int number) {
    const site_explanation *a = &e->sites[number];
    const request_counts *c = &a->counts;
    const int array = e->trace->sites[number].array;
    finding found = {number, waste_of(e, number), {"moves", "each move"}};
    sentences parts = {memory};
    if (a->in_shared) {
        found.verbs[0] = "has", found.verbs[1] = "each have";
        say(&parts, "%.3g-way bank conflicts: %s of %s wavefronts are repeats.",
            c->wavefronts / c->least_wavefronts,
            show_count((u64)(c->wavefronts - c->least_wavefronts)).text,
            show_count((u64)c->wavefronts).text);
        say(&parts, "%s", "");
        say_remedies(&parts, &e->trace->arrays[array], &e->remedies[array]);
        if (e->trace->sites[number].kind == ACCESS_ADD && a->takes_turns &&
            !e->remedies[array].padding.row_length)
            say_more(&parts,
                     " Lanes that add to one word take turns, so sum them within the warp first.");
    } else if (a->path == PATH_CONSTANT) {
        found.verbs[0] = "is", found.verbs[1] = "are each";
        say(&parts, "served %.3g times over, since constant memory delivers one address at a time.",
            c->transactions / c->requests);
        say(&parts, " It suits only what all lanes read alike.");
    } else {
        say(&parts, "%.3g bytes for each one used, in %.3g transaction%s a request.",
            c->bytes_moved / c->bytes_used, c->transactions / c->requests,
            c->transactions == c->requests ? "" : "s");
        say(&parts, "%s", "");
        say_cause(&parts, e, number);
        say_better_path(&parts, a);
    }
    found.fault = parts.items.items[0], found.advice = parts.items.items[1];
    return found;
}

static int most_wasteful_first(const void *left, const void *right) {
    const finding *a = left, *b = right;
    return a->waste != b->waste ? (a->waste < b->waste) - (a->waste > b->waste) : a->site - b->site;
}

static bool are_alike(const finding *a, const finding *b) {
    return strcmp(a->fault, b->fault) == 0 && strcmp(a->advice, b->advice) == 0;
}

/* Names the first and those that are like it, each name once. Returns whether there are several. */
static bool say_subjects(sentences *s, const explanation *e, finding *first, const finding *end) {
    enum { MOST_NAMES = 4 };
    shown_source names[MOST_NAMES];
    size_t count = 0, more = 0;
    for (finding *f = first; f < end; f++) {
        if (!are_alike(first, f)) continue;
        const shown_source name = show_site(&e->trace->sites[f->site]);
        bool is_new = true;
        f->is_told = true;
        for (size_t i = 0; i < count; i++)
            is_new &= strcmp(names[i].text, name.text) != 0;
        if (is_new && count < MOST_NAMES)
            names[count++] = name;
        else
            more += is_new;
    }
    say(s, "%s", "");
    for (size_t i = 0; i < count; i++)
        say_more(s, "%s%s", list_separator(i, count + (more > 0)), names[i].text);
    if (more) say_more(s, " and %zu more", more);
    return count > 1;
}

bool say_waste(sentences *s, const explanation *e) {
    enum { MOST_TOLD = 3 };
    finding *all = arena_allocate(s->memory, (size_t)e->trace->site_count, sizeof *all), *end = all;
    for (int site = 0; site < e->trace->site_count; site++)
        if (waste_of(e, site) > 0) *end++ = finding_of(s->memory, e, site);
    qsort(all, (size_t)(end - all), sizeof *all, most_wasteful_first);
    size_t told = 0;
    for (finding *f = all; f < end && told < MOST_TOLD; f++) {
        bool is_new_advice = true;
        if (f->is_told) continue;
        for (const finding *earlier = all; earlier < f; earlier++)
            is_new_advice &= strcmp(earlier->advice, f->advice) != 0;
        const bool are_several = say_subjects(s, e, f, end);
        say_more(s, " %s %s%s", f->verbs[are_several], f->fault, is_new_advice ? f->advice : "");
        told++;
    }
    return end > all;
}

int repeated_store(const trace *t) {
    for (int i = 0; i < t->site_count; i++)
        if (t->sites[i].is_repeated && t->sites[i].kind == ACCESS_STORE &&
            !t->arrays[t->sites[i].array].is_shared)
            return i;
    return -1;
}

void say_repeated_store(sentences *s, const trace *t) {
    const int site = repeated_store(t);
    if (site < 0) return;
    say(s,
        "%s is %s on every turn of its loop, which also keeps the next turn's loads "
        "waiting. Keep it in a variable, and store it once after the loop.",
        show_site(&t->sites[site]).text, t->is_of_program ? "repeated" : "stored");
}
