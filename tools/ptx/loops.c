#include "ptx/loops.h"

/* The loop that a label starts; false unless it is straight code that only loads and stores. */
static bool find_loop(const ptx_kernel *k, const statement *label, size_t first_site, loop *l) {
    *l = (loop){label, label + 1, first_site, first_site};
    const statement *const end = k->statements.items + k->statements.count;
    for (i64 depth = 0; l->branch < end; l->branch++) {
        const statement *s = l->branch;
        depth += (s->kind == PTX_OPEN) - (s->kind == PTX_CLOSE);
        if (depth < 0 || s->kind == PTX_LABEL) return false;
        if (is_opcode(s, "bra"))
            return !depth && spans_equal(operand_at(s, 0)->text, ptx_peek(label->text));
        if (is_opcode(s, "brx call ret exit trap bar barrier membar fence atom red cp") ||
            has_modifier(s, ".volatile .relaxed .acquire .release .sync"))
            return false;
        l->end_site += l->end_site < k->facts.access_count && k->sites[l->end_site].statement == s;
    }
    return false;
}

/* Other branches may enter at the label, so the loop turns back to a new one. */
static void edit_loop(rewriter *r, const loop *l) {
    bool has_edits = false, has_moved_array = false;
    for (const site_edit *e = &r->edits[l->first_site]; e < &r->edits[l->end_site]; e++) {
        has_edits |= e->load || e->map.kind;
        has_moved_array |= e->map.kind && e->load != LOAD_TEXTURE;
    }
    if (!has_edits) return;
    draft_keep(&r->d, l->label);
    draft_guard(&r->d, l->branch, l->branch);
    draft_add(&r->d, l->branch,
              "bra%.*s $lw_loop%zu;\n$lw_done%zu:", SPAN_ARGUMENTS(l->branch->modifiers),
              l->first_site, l->first_site);
    promote_cells(r, l);
    edit_accesses(r, l->first_site, l->end_site);
    if (has_moved_array) unroll(r, l);
    draft_add(&r->d, l->label, "$lw_loop%zu:", l->first_site);
}

void edit_loops(rewriter *r) {
    const ptx_kernel *k = r->d.kernel;
    size_t next_site = 0;
    loop l;
    EACH(s, k->statements) {
        while (next_site < k->facts.access_count && k->sites[next_site].statement < s)
            next_site++;
        if (s->kind == PTX_LABEL && !k->hides_addresses && find_loop(k, s, next_site, &l))
            edit_loop(r, &l);
    }
}
