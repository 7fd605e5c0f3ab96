/* What a compiler would do to a loop after an edit to the source, and ptxas does not do after the
 * same edit to the PTX. */
#pragma once

#include "ptx/rewriter.h"

/* Straight code from a label to a branch back to it. What is added to the label runs once before
 * the loop, and what is added to the branch runs once after it, from the label $lw_doneN on. N is
 * the number of the first site. */
typedef struct {
    const statement *label, *branch;
    size_t first_site, end_site;
} loop;

/* How many of the loop's statements set the value. `last` may be NULL. */
static inline size_t changes_in(const loop *l, u32 value, const statement **last) {
    size_t count = 0;
    for (const statement *s = l->label; s < l->branch; s++) {
        const operand *destination = destination_of(s);
        if (!destination) continue;
        EACH(name, destination->names) {
            count += name->value == value;
            if (last && name->value == value) *last = s;
        }
    }
    return count;
}

/* Keeps in a register each cell that the loop updates, where the edits imply __restrict__. */
void promote_cells(rewriter *r, const loop *l);

/* Puts an unrolled copy in front of the loop, whose statements must have been edited by then. */
void unroll(rewriter *r, const loop *l);
