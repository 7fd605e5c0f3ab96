#include "access/schedule.h"

#include <assert.h>
#include <math.h>
#include <string.h>

bool schedule_is_in_place(const schedule *s) {
    /* Few devices have atomics for less than 32 bits, and those that do would round each value. */
    return !s->reduce || schedule_reduces(s, REDUCES_NOTHING) ||
           (schedule_reduces(s, REDUCES_VALUES) && s->op->table.element_bytes >= sizeof(u32));
}

u32 schedule_sum_bytes(const schedule *s) {
    u32 cell_bytes = s->op->table.element_bytes;
    if (!s->reduce || schedule_reduces(s, REDUCES_NOTHING)) return cell_bytes;
    if (schedule_reduces(s, REDUCES_POSITIONS) || s->op->load == LOAD_ONE) return sizeof(u32);
    return (u32)max_u64(cell_bytes, sizeof(u32));
}

u32 schedule_partial_bytes(const schedule *s) {
    u32 bytes = schedule_sum_bytes(s);
    return schedule_reduces(s, REDUCES_EXACTLY) ? FULL_LIMBS(bytes) * (u32)sizeof(u32) : bytes;
}

u32 schedule_shared_room(const schedule *s) {
    return s->tuning->shared_bytes - tuning_header_bytes(s->tuning);
}

u32 schedule_batch(const schedule *s) {
    if (s->is_thin) return 1;
    return s->tuning->stream_batch / (s->op->table.element_bytes > sizeof(u64) ? 2 : 1);
}

u32 schedule_span(const schedule *s) {
    return (u32)max_u64(s->tuning->span, (u64)s->tuning->stream_threads * schedule_batch(s));
}

double launches_cost(const schedule *s, double launches) {
    return launches * s->tuning->costs.launch * s->tuning->units;
}

double cached_share(const schedule *s, double bytes) {
    /* Misses begin a little before the cache is full. */
    const double times = bytes / s->tuning->costs.cache_bytes, squared = times * times;
    return 1 / sqrt(sqrt(1 + squared * squared));
}

double table_span_bytes(const schedule *s) {
    const byte_span span = array_span(&s->op->table);
    return (double)(span.end - span.begin);
}

double fetched_bytes(const schedule *s, double accesses) {
    return table_span_bytes(s) * -expm1(-accesses * FETCH_BYTES / table_span_bytes(s));
}

double sweep_cost(const schedule *s, double accesses) {
    const access_costs *costs = &s->tuning->costs;
    return fetched_bytes(s, accesses) * (1 - cached_share(s, table_span_bytes(s))) *
           (s->reduce ? costs->sweep_update_byte : costs->sweep_read_byte);
}

double summed_bytes_per_index(const schedule *s) {
    return (double)(schedule_reduces(s, REDUCES_POSITIONS) ? array_row_bytes(&s->op->indices)
                                                           : operation_bytes_per_index(s->op));
}

double partials_cost(const schedule *s, u64 sums) {
    const access_costs *costs = &s->tuning->costs;
    const array_view *table = &s->op->table;
    const double reached = (double)(min_u64(table->length, s->piece) * array_row_bytes(table));
    const double copying = schedule_reduces(s, REDUCES_POSITIONS)
                               ? (double)array_elements(table) * costs->copy_step
                               : 0;
    return (double)sums * (2.0 * schedule_partial_bytes(s) + costs->partial_cell) + 2 * reached +
           copying;
}

double imbalance(double items, double task_items, double blocks) {
    return fmin(items, ceil(items / task_items / blocks) * task_items) * blocks / items;
}

double core_imbalance(const schedule *s, double items, double task_items) {
    return s->tuning->serial_blocks ? imbalance(items, task_items, s->tuning->units) : 1;
}

kernel_launch *add_launch(const schedule *s, launch_list *list, const char *name, u64 blocks,
                          u32 threads, u32 space, u32 buffers) {
    assert(list->count < MOST_LAUNCHES);
    kernel_launch *launch = &list->launches[list->count++];
    launch->name = name;
    launch->shape = (launch_shape){.blocks = {min_u64(blocks, INT32_MAX)},
                                   .threads = {threads},
                                   .scratch_bytes = tuning_header_bytes(s->tuning) + space};
    launch->buffers = buffers;
    launch->argument_bytes = 0;
    return launch;
}

kernel_launch *add_chunk_launch(const schedule *s, launch_list *list, const char *name,
                                u64 elements, u32 buffers) {
    return add_launch(s, list, name, divide_up(elements, schedule_span(s)),
                      s->tuning->stream_threads, 0, buffers);
}

kernel_launch *add_element_launch(const schedule *s, launch_list *list, const char *name,
                                  u64 elements, u32 buffers) {
    return add_chunk_launch(s, list, name, elements * schedule_batch(s), buffers);
}

kernel_launch *set_arguments(kernel_launch *launch, const void *arguments, size_t bytes) {
    assert(bytes <= sizeof launch->arguments);
    memcpy(launch->arguments, arguments, bytes);
    launch->argument_bytes = (u32)bytes;
    return launch;
}

void add_clear_partials(const schedule *s, launch_list *list, partials_arguments stretch) {
    WITH(stretch, add_chunk_launch(s, list, "clear_partials", stretch.length, USES_WORKSPACE));
}

void add_store_partials(const schedule *s, launch_list *list, partials_arguments stretch) {
    u64 cells = stretch.length * (schedule_reduces(s, REDUCES_POSITIONS) ? s->op->table.width : 1);
    WITH(stretch, early(add_element_launch(s, list, "store_partials", cells,
                                           USES_TABLE | USES_DATA | USES_WORKSPACE)));
}

void schedule_begin_list(const schedule *s, u64 first, u64 count, launch_list *list) {
    const operation *op = s->op;
    u64 streamed = operation_count(op) * operation_bytes_per_index(op);
    u64 table_bytes = op->table.length * array_row_bytes(&op->table);
    list->count = 0;
    list->call = (call_arguments){
        .count = count,
        .first_position = first,
        .table_length = op->table.length,
        .table = op->table.layout,
        .indices = array_layout_after(&op->indices, operation_is_layered(op) ? 0 : first),
        .data = array_layout_after(&op->data, op->load == LOAD_EACH ? first : 0),
        .layer_count = op->indices.length,
        .skip = op->skip,
        .width = (u32)op->table.width,
        /* cache_bytes allows for a table that both halves of the cache keep; streams are kept once.
         */
        .stays_cached = streamed * 2 / 3 + table_bytes < s->tuning->cache_bytes};
    memcpy(list->call.coordinate_lengths, op->coordinate_lengths, sizeof op->coordinate_lengths);
}

/* A piece checks its own indices, but the first must not change the table if a later one is bad. */
static bool checks_first(const schedule *s) {
    return s->reduce && !s->op->is_checked && schedule_pieces(s) > 1;
}

static void list_prologue(const schedule *s, launch_list *list) {
    const operation *op = s->op;
    schedule_begin_list(s, 0, operation_count(op), list);
    if (op->stream.captures && s->reduce && !op->is_checked)
        add_launch(s, list, "forget_failure", 1, s->tuning->stream_threads, 0, 0);
    if (op->is_bincount)
        add_chunk_launch(s, list, "clear_table", array_elements(&op->table), USES_TABLE);
    if (checks_first(s))
        add_chunk_launch(s, list, "check_indices", operation_count(op), USES_INDICES);
}

void schedule_list_part(const schedule *s, u64 part, launch_list *list) {
    if (part == 0) {
        list_prologue(s, list);
        return;
    }
    u64 first = (part - 1) / s->passes * s->piece;
    schedule_begin_list(s, first, min_u64(s->piece, operation_count(s->op) - first), list);
    if (s->strategy->list_ordering && !s->is_planned) s->strategy->list_ordering(s, list);
    s->strategy->list_serving(s, (part - 1) % s->passes, s->op->is_checked || checks_first(s),
                              list);
}

void schedule_list_ordering(const schedule *s, launch_list *list) {
    schedule_begin_list(s, 0, operation_count(s->op), list);
    s->strategy->list_ordering(s, list);
}
