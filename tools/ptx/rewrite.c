/* Makes a variant's edits to a kernel. */
#include "ptx/rewriter.h"

#include <stdlib.h>

static lw_status plan_arrays(rewriter *r) {
    const rewrite_request *request = r->request;
    for (size_t i = 0; i < request->site_count; i++) {
        const site_binding *site = &request->sites[i];
        if (site->instruction >= r->d.kernel->facts.access_count ||
            site->array >= request->array_count)
            return FAIL(LW_ERROR_INPUT, "the accesses that were seen are not this kernel's");
        r->edits[site->instruction].array = &request->arrays[site->array];
    }
    for (size_t i = 0; i < request->array_count && i < MOST_EDITED_ARRAYS; i++) {
        if (request->variant->arrays[i].map.kind) TRY(plan_map(r, i));
        if (request->variant->arrays[i].load) TRY(plan_loads(r, i));
    }
    return LW_OK;
}

static lw_status make_edits(rewriter *r) {
    const variant *v = r->request->variant;
    if (v->registers && !r->d.kernel->facts.traits.limits_registers)
        return FAIL(LW_ERROR_INPUT, "its warps set their own numbers of registers");
    r->d.most_registers = v->registers;
    r->d.drops_register_bounds = v->registers > 0;
    TRY(plan_arrays(r));
    if (changes_geometry(v)) TRY(change_geometry(r));
    edit_loops(r);
    edit_accesses(r, 0, r->d.kernel->facts.access_count);
    return LW_OK;
}

lw_status ptx_rewrite(const ptx_kernel *kernel, const rewrite_request *request, char **ptx) {
    rewriter r = {draft_of(kernel), request,
                  or_exit(calloc(kernel->facts.access_count + 1, sizeof(site_edit)))};
    const lw_status status = make_edits(&r);
    free(r.edits);
    return draft_finish(&r.d, status, ptx);
}
