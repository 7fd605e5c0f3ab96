/* Embedding bags: whole rows, cut into segments in the call's own workspace. The host never learns
 * how many hubs there are, so it launches for the most that there can be.
 *
 * Bags lie in order as they are given. Their transpose is sorted first, as a matrix would be. */
#include "sparse/planning/rows.h"
#include "sparse/product.h"

typedef struct {
    product_call product;
    array_view indices; /* the caller's */
    matrix_layout layout;
    planner planning;
} bags_call;

static lw_status describe_bags(bags_call *bags, const bag_arrays *arrays) {
    product_call *call = &bags->product;
    operation *op = &call->op;
    const array_view no_indices = op->indices;
    const bool transposes = call->request.transposed;
    call->is_bags = !transposes, op->is_checked = false;
    if (call->request.layout > LW_LAYOUT_WHOLE_ROWS)
        return FAIL(LW_ERROR_INPUT, "bags have no windows: make a matrix of them");
    TRY(describe_dense(call->device, "indices", &arrays->indices, true, &op->indices));
    TRY(describe_integers(call->device, "indices", &arrays->indices, &op->indices));
    TRY(describe_integers(call->device, "offsets", &arrays->offsets, &call->offsets));
    if (op->table.length > LONGEST_SIDE || call->offsets.length > LONGEST_SIDE)
        return FAIL(LW_ERROR_INPUT,
                    "there may be at most 2^31 bags, and as many rows in the table");
    if (transposes && arrays->out.length >= LONGEST_SIDE)
        return FAIL(LW_ERROR_INPUT, "transposed bags need fewer than 2^31 rows in out");
    if (transposes && op->table.length != call->offsets.length)
        return FAIL(LW_ERROR_INPUT, "table has length %zu, but there are %zu bags",
                    arrays->table.length, arrays->offsets.length);
    TRY(product_describe(call, &arrays->out, transposes ? arrays->out.length : call->offsets.length,
                         op->indices.length));
    TRY(product_check_memory(call));
    bags->indices = op->indices;
    if (transposes) op->indices = no_indices;
    return LW_OK;
}

static void lay_out(bags_call *bags) {
    product_call *call = &bags->product;
    planning_arguments *plan = &bags->planning.arguments;
    const bool transposes = call->request.transposed;
    u64 *used = &call->workspace_bytes;
    *used = 0;
    bags->layout = (matrix_layout){
        .kind = &whole_rows_layout,
        .census = reserve_rows(&bags->planning, call->out.length, call->entries, true, used)};
    plan->layout = (layout_arguments){
        .hubs = plan->found, .segments_at = plan->segments_at, .rows = plan->layout.rows};
    if (transposes) {
        plan->layout.columns_at = reserve(used, call->entries * sizeof(u32));
        reserve_positions(&plan->layout, call->entries, call->entries, used);
    }
    bags->layout.arrays = plan->layout;
    plan->entries = coordinates_for(call->offsets.length ? call->entries : 0, 0);
}

static lw_status prepare(bags_call *bags) {
    product_call *call = &bags->product;
    call->layout = &bags->layout;
    for (bool fits = false; !fits;) {
        lay_out(bags);
        TRY(product_load(call, &fits));
    }
    return product_verify(call);
}

/* Gives each position its bag. The bags' starts lie past the workspace that the product uses. */
static lw_status number_bags(bags_call *bags, const operation *offsets,
                             const error_mailbox *mailbox) {
    planner *p = &bags->planning;
    const planning_arguments of_rows = p->arguments;
    p->arguments.layout.rows = (u32)offsets->indices.length;
    p->arguments.starts_at = bags->product.workspace_bytes;
    TRY(read_starts(p, offsets, mailbox));
    TRY(plan_step(p, "expand_starts", p->arguments.entries.count));
    p->arguments = of_rows;
    return LW_OK;
}

/* A bad index is sorted past the last row, so it reaches none. */
static lw_status sort_by_index(bags_call *bags, const operation *offsets,
                               const error_mailbox *mailbox) {
    planner *p = &bags->planning;
    const u64 rows = p->arguments.layout.rows, count = p->arguments.entries.count;
    const operation indices = reading_operation(&bags->indices, rows, p->target.stream);
    TRY(planner_borrow(p, PLAN_COORDINATES, coordinate_bytes(p->arguments.entries)));
    TRY(number_bags(bags, offsets, mailbox));
    if (count) TRY(read_side(p, COLUMN_SIDE, &indices, mailbox));
    p->arguments.entries = turned(p->arguments.entries, true);
    TRY(sort_entries(p, given_side(p, ROW_SIDE), rows + 1, given_side(p, COLUMN_SIDE)));
    TRY(plan_step(p, "find_starts", rows + 1));
    return plan_step(p, "place_by_rows", count);
}

static lw_status queue(bags_call *bags, const error_mailbox *mailbox, void *workspace) {
    planner *p = &bags->planning;
    product_call *call = &bags->product;
    const operation offsets = reading_operation(&call->offsets, 0, p->target.stream);
    p->target.buffers[PLAN_WORKSPACE] = p->target.buffers[PLAN_LAYOUT] = workspace;
    TRY(call->request.transposed ? sort_by_index(bags, &offsets, mailbox)
                                 : read_starts(p, &offsets, mailbox));
    TRY(plan_step(p, "cut_rows", call->out.length));
    return product_queue(call, mailbox, workspace, workspace);
}

static lw_status queue_and_report(bags_call *bags, void *workspace) {
    error_board *errors = &bags->planning.state->errors;
    error_mailbox *mailbox;
    TRY(errors_begin_call(errors, &bags->product.op, &mailbox));
    const lw_status status = queue(bags, mailbox, workspace);
    planner_end(&bags->planning);
    const lw_status ended = errors_end_call(errors, &bags->product.op, mailbox);
    return status == LW_OK ? ended : status;
}

lw_status run_bags(lw_device *device, const access_tuning *tuning, const bag_arrays *arrays,
                   const lw_product *request, const lw_options *options, const thread_share *twin) {
    access_state *state;
    bags_call bags;
    product_call *call = &bags.product;
    workspace_loan workspace;
    TRY(access_state_of(device, &state));
    if (!tuning) tuning = &state->tuning;
    TRY(product_begin(device, tuning, "table", &arrays->table, request, options, call));
    call->twin = twin;
    TRY(describe_bags(&bags, arrays));
    if (call->out.length == 0) return LW_OK;
    TRY(planner_begin(device, tuning, options, &bags.planning));
    TRY(prepare(&bags));
    const u64 starts_bytes =
        call->request.transposed ? (call->offsets.length + 1) * sizeof(u32) : 0;
    TRY(workspace_take(device, &call->op.options, call->workspace_bytes + starts_bytes,
                       &workspace));
    const lw_status status = queue_and_report(&bags, workspace.memory);
    workspace_give_back(device, &call->op.options, workspace);
    return status;
}

lw_status lw_embedding_bag(lw_device *device, lw_array out, lw_array table, lw_array indices,
                           lw_array offsets, const lw_product *product, const lw_options *options) {
    const bag_arrays arrays = {out, table, indices, offsets};
    return run_bags(device, NULL, &arrays, product, options, NULL);
}
