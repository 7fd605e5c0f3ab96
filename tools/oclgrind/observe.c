#include "oclgrind/observe.h"

#include "base/text.h"
#include "common/sort.h"
#include "oclgrind/stretch.h"
#include "opencl_source/includes.h"
#include "opencl_source/origin.h"

#include <math.h>
#include <stdlib.h>

/* For compiling, and for the short runs before and after the census. */
enum { SETUP_SECONDS = 120 };

static lw_status file_number(observation *o, const char *path, u32 *number) {
    if (!path || strcmp(path, PROGRAM_SOURCE_NAME) == 0) path = "";
    for (*number = 0; *number < o->file_count; ++*number)
        if (strncmp(o->files[*number], path, PATH_BYTES - 1) == 0) return LW_OK;
    void *files = reallocarray(o->files, o->file_count + 1, PATH_BYTES);
    if (!files) return FAIL_NO_MEMORY();
    o->files = files;
    memset(o->files[o->file_count], 0, PATH_BYTES);
    snprintf(o->files[o->file_count++], PATH_BYTES, "%s", path);
    return LW_OK;
}

static lw_status add_site(const simulated_code *code, site_key key, observation *o) {
    const code_segment *segment = &code->segments[key.segment];
    observed_site *site = &o->sites[o->site_count++];
    *site = (observed_site){key.bits,
                            key.is_shared ? SPACE_SHARED : SPACE_GLOBAL,
                            key.kind,
                            1U << key.log2_bytes,
                            segment->is_dependent,
                            .float_bytes = segment->adds_floats ? 1U << key.log2_bytes : 0,
                            .is_increment = key.is_shared && segment->is_increment,
                            .argument = key.kind == ACCESS_READ ? segment->read_argument
                                                                : segment->written_argument,
                            .line = segment->line,
                            .column = segment->column,
                            .lowest = UINT64_MAX};
    if (key.is_shared) snprintf(site->array, NAME_BYTES, "%s", code->local_arrays[key.array]);
    return file_number(o, segment->file, &site->file);
}

static lw_status add_sites(const simulated_code *code, const class_table *classes, observation *o) {
    u64 *keys = calloc(classes->count + 1, sizeof *keys);
    o->sites = calloc(classes->count + 1, sizeof *o->sites);
    lw_status status = keys && o->sites ? LW_OK : FAIL_NO_MEMORY();
    for (size_t i = 0; status == LW_OK && i < classes->count; i++)
        keys[i] = classes->items[i].example.site;
    if (status == LW_OK) status = sort_u64(keys, classes->count, 0);
    for (size_t i = 0; status == LW_OK && i < classes->count; i++)
        if (!i || keys[i] != keys[i - 1])
            status = add_site(code, (site_key){.bits = (u32)keys[i]}, o);
    free(keys);
    return status;
}

static int compare_with_site(const void *key, const void *site) {
    const u64 a = *(const u32 *)key, b = ((const observed_site *)site)->instruction;
    return (a > b) - (a < b);
}

/* Replaces a request's site_key. NULL if the census never met it. */
static observed_site *number_site(const observation *o, observed_request *request) {
    observed_site *site =
        bsearch(&request->site, o->sites, o->site_count, sizeof *site, compare_with_site);
    if (site) request->site = (u32)(site - o->sites);
    return site;
}

/* What rounding takes from one class goes to the site's next, so that the site's total is kept. */
static lw_status add_classes(const class_table *classes, observation *o) {
    o->classes = calloc(classes->count + 1, sizeof *o->classes);
    double *owed = o->classes ? calloc(o->site_count + 1, sizeof *owed) : NULL;
    if (!owed) return FAIL_NO_MEMORY();
    EACH(class, *classes) {
        observed_request *request = &o->classes[o->class_count++];
        *request = class->example;
        observed_site *site = number_site(o, request);
        request->count = (u64)llround(owed[request->site] += class->count);
        owed[request->site] -= (double)request->count;
        site->lowest = min_u64(site->lowest, class->lowest);
        site->highest = max_u64(site->highest, class->highest);
    }
    free(owed);
    return LW_OK;
}

static void number_stretch(observation *o) {
    size_t kept = 0;
    for (size_t i = 0; i < o->stretch_count; i++)
        if (o->stretch[i].site == OBSERVED_BARRIER || number_site(o, &o->stretch[i]))
            o->stretch[kept++] = o->stretch[i];
    o->stretch_count = kept;
}

static lw_status add_names(const simulation *s, observation *o) {
    o->argument_count = s->kernel->arguments.count;
    if (!(o->argument_names = calloc(o->argument_count + 1, NAME_BYTES))) return FAIL_NO_MEMORY();
    for (size_t i = 0; i < o->argument_count; i++)
        snprintf(o->argument_names[i], NAME_BYTES, "%s", s->code.argument_names[i]);
    o->first_line = s->code.line;
    return file_number(o, s->code.file, &o->first_line_file);
}

static void name_source(const captured_kernel *kernel, observation *o) {
    for (size_t i = 0; i < o->file_count; i++)
        if (!*o->files[i])
            find_source_file(blob_at(kernel, kernel->launch->folder),
                             blob_at(kernel, kernel->launch->code), o->files[i], PATH_BYTES);
}

static void add_caveat(observation *o, bool applies, const char *words) {
    if (applies) APPEND(o->caveat, "%s%s", *o->caveat ? ", and " : "", words);
}

static lw_status describe(simulation *s, const launch_census *census, observation *o) {
    o->blocks_seen = max_u64(census->warps_seen / s->block_warps, 1);
    o->is_scaled = census->warps_seen < s->blocks * s->block_warps;
    add_caveat(o, census->summary.was_cut_short, "the later turns of loops too long to simulate");
    add_caveat(o, census->summary.strayed, "accesses that fell outside their arrays");
    add_caveat(o, census->summary.read_program_data, "reads of the source's own __constant tables");
    TRY(add_names(s, o));
    TRY(add_sites(&s->code, &census->classes, o));
    name_source(s->kernel, o);
    TRY(add_classes(&census->classes, o));
    report_progress(SETUP_SECONDS);
    TRY(list_stretch(s, census, o));
    number_stretch(o);
    return LW_OK;
}

lw_status observe_in_oclgrind(const captured_kernel *kernel, observe_options options,
                              observation *o) {
    simulation s;
    launch_census census = {0};
    *o = (observation){BY_OCLGRIND};
    report_progress(SETUP_SECONDS);
    lw_status status = simulation_open(kernel, &s);
    if (status == LW_OK &&
        (s.code.segment_count >= MOST_SEGMENTS || s.code.local_array_count > MOST_SITE_ARRAYS))
        status = FAIL(LW_ERROR_INPUT, "it has too many accesses or local arrays to simulate");
    if (status == LW_OK) status = take_census(&s, options.is_exact, &census);
    if (status == LW_OK) status = describe(&s, &census, o);
    classes_free(&census.classes);
    simulation_close(&s);
    return status;
}
