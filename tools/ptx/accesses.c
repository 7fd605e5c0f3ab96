/* Writes a kernel's loads and stores anew, with a variant's edits. */
#include "ptx/rewriter.h"

#include <stdio.h>

static const char *const MOVED_ADDRESSES[] = {"%lw_moved0", "%lw_moved1"};

/* How many sites from this one on belong to its statement. */
static size_t sites_together(const ptx_kernel *k, size_t site) {
    return 1 + (site + 1 < k->facts.access_count &&
                k->sites[site + 1].statement == k->sites[site].statement);
}

static void draft_with_operands(rewriter *r, const statement *at, size_t site, const char *data) {
    const ptx_kernel *k = r->d.kernel;
    const statement *s = k->sites[site].statement;
    draft_guard(&r->d, at, s);
    draft_add(&r->d, at, "%.*s%.*s", SPAN_ARGUMENTS(s->opcode), SPAN_ARGUMENTS(s->modifiers));
    for (size_t n = 0; n < s->operands.count; n++) {
        const operand *o = operand_at(s, n);
        span text = data && o == k->sites[site].data ? span_of(data) : o->text;
        char moved[16];
        for (size_t i = 0; i < sites_together(k, site); i++)
            if (o == k->sites[site + i].address && r->edits[site + i].map.kind)
                text = (span){moved, moved + sprintf(moved, "[%s]", MOVED_ADDRESSES[i])};
        draft_add(&r->d, at, "\t%.*s%c", SPAN_ARGUMENTS(text),
                  n + 1 < s->operands.count ? ',' : ';');
    }
}

void draft_access(rewriter *r, const statement *at, size_t site, const char *data) {
    draft *d = &r->d;
    const access_site *first = &d->kernel->sites[site];
    draft_add(d, at,
              "{\n.reg .b64 %%lw_address, %%lw_start, %%lw_offset, %%lw_moved<2>;\n"
              ".reg .b32 %%lw_narrow, %%lw_element, %%lw_row, %%lw_index;");
    for (size_t i = 0; i < sites_together(d->kernel, site); i++)
        if (r->edits[site + i].map.kind) draft_mapped_address(r, at, site + i, MOVED_ADDRESSES[i]);
    if (!r->edits[site].load) {
        draft_with_operands(r, at, site, data);
    } else if (r->edits[site].map.kind) {
        draft_add(d, at, "mov.u64 %%lw_address, %s;", MOVED_ADDRESSES[0]);
        draft_styled_load(r, at, site, 0);
    } else {
        draft_address(d, at, first, 0);
        draft_styled_load(r, at, site, first->address->constant);
    }
    draft_add(d, at, "}");
}

void edit_accesses(rewriter *r, size_t first_site, size_t end_site) {
    const ptx_kernel *k = r->d.kernel;
    for (size_t site = first_site; site < end_site; site += sites_together(k, site)) {
        const statement *s = k->sites[site].statement;
        const site_edit *first = &r->edits[site], *last = first + sites_together(k, site) - 1;
        if (!draft_text(&r->d, s) && (first->load || first->map.kind || last->map.kind))
            draft_access(r, s, site, NULL);
    }
}
