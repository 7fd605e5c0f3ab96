/* The two ways to count a CUDA kernel. Patching its machine code needs no PTX, and sees the very
 * instructions that run. Rewriting its PTX needs no library, and works where sandboxes forbid the
 * first. */
#include "binary/cubin_lines.h"
#include "binary/demangle.h"
#include "binary/machine_code.h"
#include "replay/cuda_observer.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_SOURCE_FILES = 64 };

/* A line in a file past the last that fits is not known. */
static void set_place(observation *o, const char *path, u32 line, u32 *file, u32 *kept_line) {
    size_t number = 0;
    while (path && number < o->file_count && strncmp(o->files[number], path, PATH_BYTES - 1) != 0)
        number++;
    if (!path || !*path || number == MOST_SOURCE_FILES) return;
    if (number == o->file_count) snprintf(o->files[o->file_count++], PATH_BYTES, "%s", path);
    *file = (u32)number, *kept_line = line;
}

static lw_status place_machine_code(const replay *r, const built_kernel *built, cuda_image cubin,
                                    observation *o) {
    cubin_lines *lines = NULL;
    u64 start;
    TRY(sanitizer_code_start(r, built, &start));
    for (observed_site *site = o->sites; site < o->sites + o->site_count; site++) {
        site->instruction -= start;
        site->is_increment = site->kind == ACCESS_ADD &&
                             cubin_increments_at(cubin, r->kernel->symbol, site->instruction);
    }
    if (cubin_lines_open(cubin, &lines) != LW_OK) return LW_OK; /* the counts stand without lines */
    const source_line first = cubin_line_at(lines, r->kernel->symbol, 0);
    set_place(o, first.file, first.line, &o->first_line_file, &o->first_line);
    for (observed_site *site = o->sites; site < o->sites + o->site_count; site++) {
        const source_line found = cubin_line_at(lines, r->kernel->symbol, site->instruction);
        set_place(o, found.file, found.line, &site->file, &site->line);
    }
    cubin_lines_close(lines);
    return LW_OK;
}

static lw_status observe_machine_code(replay *r, const void *patches, void *state,
                                      observe_options options, observation *o) {
    built_kernel *built;
    void *cubin;
    size_t cubin_bytes;
    o->method = BY_MACHINE_CODE;
    lw_status status = sanitizer_load(r, patches, state, &built, &cubin, &cubin_bytes);
    if (status == LW_OK) status = observer_run(r, built, state, options, o);
    if (status == LW_OK) status = place_machine_code(r, built, (cuda_image){cubin, cubin_bytes}, o);
    /* The Sanitizer library reports no such copy. */
    if (!*o->caveat && device_about(r->device)->ptx_level >= 90 &&
        cubin_copies_tensors((cuda_image){cubin, cubin_bytes}, r->kernel->symbol))
        snprintf(o->caveat, sizeof o->caveat, "bulk copies (TMA)");
    free(cubin);
    return status;
}

static void place_ptx(const ptx_facts *facts, observation *o) {
    set_place(o, facts->file, facts->line, &o->first_line_file, &o->first_line);
    if (facts->unseen) snprintf(o->caveat, sizeof o->caveat, "%s", facts->unseen);
    for (observed_site *site = o->sites; site < o->sites + o->site_count; site++) {
        if (site->instruction >= facts->access_count) continue;
        const ptx_access *access = &facts->accesses[site->instruction];
        char *name = access->shared_symbol && site->space == SPACE_SHARED
                         ? demangle(access->shared_symbol)
                         : NULL;
        const char *scope_end = name ? strrchr(name, ':') : NULL;
        site->is_read_only = access->is_read_only, site->is_increment = access->is_increment;
        site->is_dependent = access->is_dependent, site->float_bytes = access->float_bytes,
        site->column = access->column;
        set_place(o, access->file, access->line, &site->file, &site->line);
        if (name) snprintf(site->array, NAME_BYTES, "%s", scope_end ? scope_end + 1 : name);
        free(name);
    }
}

static lw_status observe_ptx(replay *r, const char *observer, void *state, observe_options options,
                             observation *o) {
    built_kernel *built;
    char *ptx;
    o->method = BY_PTX;
    TRY(ptx_instrument(native_of(r)->ptx, observer, (uintptr_t)state, &ptx));
    const lw_status status = cuda_load_kernel(r, ptx, &built);
    free(ptx);
    TRY(status);
    TRY(observer_run(r, built, state, options, o));
    place_ptx(ptx_kernel_facts(native_of(r)->ptx), o);
    return LW_OK;
}

static lw_status observe_with(replay *r, bool uses_sanitizer, observe_options options,
                              observation *o) {
    kernel_binary observer = {0};
    void *state;
    TRY(cuda_make_room(r));
    const lw_status has_ptx = cuda_find_ptx(r);
    if (!uses_sanitizer) TRY(has_ptx);
    if (has_ptx == LW_OK && ptx_kernel_facts(native_of(r)->ptx)->reads_textures)
        return FAIL(LW_ERROR_INPUT, "it reads a texture or a surface, and those are not captured");
    if (!(o->files = calloc(MOST_SOURCE_FILES, sizeof *o->files))) return FAIL_NO_MEMORY();
    TRY(observer_allocate(r, &state));
    lw_status status = observer_compile(r, uses_sanitizer, &observer);
    if (status == LW_OK)
        status = uses_sanitizer ? observe_machine_code(r, observer.bytes, state, options, o)
                                : observe_ptx(r, observer.bytes, state, options, o);
    free(observer.bytes);
    lw_free(r->device, state);
    return status;
}

lw_status cuda_observe(const captured_kernel *kernel, observe_options options, observation *o) {
    const bool uses_sanitizer = !options.needs_code && !options.avoids_sanitizer;
    replay r;
    if (uses_sanitizer) TRY(sanitizer_start());
    lw_status status = replay_begin(kernel, &r);
    if (status == LW_OK) status = observe_with(&r, uses_sanitizer, options, o);
    replay_end(&r);
    return status;
}
