#include "access/private/private.h"

#include "access/program.h"

enum { VECTOR_BYTES = 16 }; /* sums are cleared in whole vectors */

static const char *lay_out(schedule *s) {
    const access_tuning *tuning = s->tuning;
    const u64 cells = s->op->table.length;
    if (schedule_reduces(s, REDUCES_NOTHING)) s->reduce = &last_reducer;
    if (!s->reduce || (s->op->table.width > 1 && !schedule_reduces(s, REDUCES_POSITIONS)))
        return "private copies serve scatters of single elements";
    if (schedule_reduces(s, REDUCES_EXACTLY)) return "private copies do not hold exact sums";
    if (schedule_reduces(s, REDUCES_IN_ORDER))
        return "private copies do not keep the values' order";
    const u64 copy_bytes = cells * schedule_sum_bytes(s);
    s->most_rows = round_down(schedule_shared_room(s), VECTOR_BYTES) / schedule_sum_bytes(s);
    const u64 fitting = s->most_rows / cells;
    if (fitting == 0) return "the table does not fit in shared memory";

    s->tile = (u64)tuning->threads * schedule_batch(s);
    /* More blocks would spend longer on clearing and passing on their copies than on indices. */
    u64 worthwhile = s->piece / max_u64(cells / 2, s->tile);
    s->copies = (private_arguments){
        .stretch.length = cells,
        .blocks = (u32)clamp_u64(worthwhile, 1, (u64)tuning->units * tuning->resident),
        .replicas = (u32)power_of_two_below(
            min_u64(fitting, min_u64(tuning->threads, tuning->most_replicas)))};
    s->workspace_bytes = copy_bytes;
    return NULL;
}

static double cost(const schedule *s) {
    const access_costs *costs = &s->tuning->costs;
    /* Units without a block stream nothing. */
    double slowing = (double)s->tuning->units / (double)min_u64(s->copies.blocks, s->tuning->units);
    double each = summed_bytes_per_index(s) + costs->private_step;
    double copies = (double)s->op->table.length * s->copies.blocks * costs->private_cell;
    return launches_cost(s, costs->private_launches) +
           ((double)s->piece * each + copies) * slowing + partials_cost(s, s->op->table.length);
}

static void describe_program(const schedule *s, program_builder *program) {
    program_add_file(program, "access/private/arguments.h");
    program_add_file(program, "access/kernels/partials.cl");
    program_add_file(program, "access/kernels/warp.cl");
    program_add_file(program, reducer_sum_files(s->reduce)->shared_sums);
    program_add_file(program, "access/private/private.cl");
}

static void list_serving(const schedule *s, u64 pass, bool is_checked, launch_list *list) {
    (void)pass, (void)is_checked;
    u32 space = (u32)round_up(s->workspace_bytes * s->copies.replicas, VECTOR_BYTES);
    add_clear_partials(s, list, s->copies.stretch);
    WITH(s->copies, early(add_launch(s, list, "sum_privately", s->copies.blocks, s->tuning->threads,
                                     space, USES_INDICES | USES_DATA | USES_WORKSPACE)));
    add_store_partials(s, list, s->copies.stretch);
}

const access_strategy private_strategy = {LW_PRIVATE_COPIES, lay_out, cost,
                                          describe_program,  NULL,    list_serving};
