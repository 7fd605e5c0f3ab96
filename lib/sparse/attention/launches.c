/* Attention's program and launches. forward.cl and backward.cl explain the method. */
#include "sparse/attention/attention.h"
#include "sparse/whole_rows.h"

#include <string.h>

/* The sums in a tally of each direction, and in a row_summary. */
enum { FORWARD_SUMS = 5, BACKWARD_SUMS = 2, SUMMARY_SUMS = 4 };

enum { LANE_VECTORS = 4 }; /* that a lane sums, in the kernels before and after the backward pass */

static u32 tally_bytes(const product_call *call) {
    return schedule_sum_bytes(&call->schedule) *
           (attention_of(call)->is_backward ? BACKWARD_SUMS : FORWARD_SUMS);
}

static u64 widest_access(const product_call *call) {
    u64 bytes = product_widest_access(call);
    for (int i = DERIVATIVES; i <= FEATURES; i++) {
        const array_view *array = &attention_of(call)->arrays[i];
        if (array->type) bytes = min_u64(bytes, array_widest_access(array));
    }
    return bytes;
}

static void lay_out(product_call *call) {
    const attention_call *whole = attention_of(call);
    const array_view *table = &call->op.table, *scores = &whole->arrays[ROW_SCORES];
    attention_arguments *attention = &call->arguments.attention;
    const u64 heads = scores->width, sum_bytes = scores->element_bytes;
    /* Each sweep works out the weights again, so the slices are twice a product's. */
    segments_lay_out(call, share_within(call, array_row_bytes(table) / heads, widest_access(call)),
                     2 * (u64)call->tuning.matrix.slice_bytes);
    product_reserve_parts(call, tally_bytes(call));
    for (int i = 0; i < ATTENTION_ARRAYS; i++)
        attention->arrays_at[i] = whole->arrays[i].layout.at;
    const float narrow_slope = (float)whole->slope;
    memcpy(&attention->slope,
           sum_bytes == sizeof(float) ? (void *)&narrow_slope : (void *)&whole->slope, sum_bytes);
    attention->heads = (u32)heads;
    attention->head_vectors = (u32)(table->width / heads / call->share.cells);
    /* Two lanes fill a sector. */
    const u64 lanes =
        max_u64(attention->head_vectors / LANE_VECTORS, min_u64(attention->head_vectors, 2));
    attention->head_lane_bits = log2_floor(min_u64(lanes, call->tuning.lanes));
    attention->keeps = whole->arrays[NORMALISERS].type != NULL;
    if (!whole->is_backward) return;
    u64 *used = &call->workspace_bytes;
    attention->summaries_at = reserve(used, table->length * heads * SUMMARY_SUMS * sum_bytes);
    attention->shares_at =
        reserve(used, array_elements(&call->out) / call->share.cells * sum_bytes);
}

static void describe_program(const product_call *call, program_builder *program) {
    program_add_file(program, "sparse/attention/buffers.cl");
    program_add_file(program, "sparse/kernels/terms.cl");
    segments_describe_program(call, call->op.table.type == type_about(LW_FLOAT32) ? 3 : 4, program);
    program_add_file(program, "sparse/attention/scores.cl");
    program_add_file(program, attention_of(call)->is_backward ? "sparse/attention/backward.cl"
                                                              : "sparse/attention/forward.cl");
    program_add_file(program, "sparse/kernels/hubs.cl");
}

static void add_launch_for_heads(product_call *call, const char *name, u64 rows) {
    const attention_arguments *attention = &call->arguments.attention;
    const u64 lanes = rows * attention->heads << attention->head_lane_bits;
    const u64 each = schedule_span(&call->schedule) / schedule_batch(&call->schedule);
    add_product_launch(call, &call->list, name, divide_up(lanes, each), call->tuning.stream_threads,
                       0);
}

static void list_launches(product_call *call) {
    const bool is_backward = attention_of(call)->is_backward;
    if (is_backward) add_launch_for_heads(call, "summarise_rows", call->op.table.length);
    segments_add_launch(call, &call->list, is_backward ? "attend_backward" : "attend");
    product_list_joining(call, tally_bytes(call));
    if (is_backward) add_launch_for_heads(call, "sum_shares", call->out.length);
}

const product_kernels attention_kernels = {lay_out, describe_program, list_launches,
                                           check_attention_answers};
