#include "shards/partition/partition.h"

#include <math.h>

/* Indices that a thread holds. On a GPU, the most that stay in registers with 32-bit keys. */
enum { GPU_ITEMS = 16, CPU_ITEMS = 1024, FEWEST_ITEMS = 4 };
/* Each word of a value is written in a turn of its own, which wastes more of a sector the more
 * words there are. */
enum { MOST_CARRIED_BYTES = 8 };
/* A quarter of the sample's bits, which gives the share of repeats to within about 2%. */
enum { MOST_SAMPLED = SAMPLE_WORDS * 32 / 4 };
enum {
    ALL_BUFFERS = USES_TABLE | USES_INDICES | USES_DATA | USES_WORKSPACE | USES_ORDER | USES_OUT
};

lw_status ownership_finish(lw_device *device, ownership *owners) {
    u64 starts[MOST_RANKS], longest = 0;
    for (u32 rank = 0; rank < MOST_RANKS; rank++)
        starts[rank] = owners->starts[min_u64(rank, owners->ranks)];
    for (u32 rank = 0; rank < owners->ranks; rank++)
        longest = max_u64(longest, owners->starts[rank + 1] - starts[rank]);
    owners->sent_type = key_type_for(longest);
    owners->slice_bits = log2_floor(min_u64(MOST_BUCKETS / owners->ranks, MOST_SLICES));
    TRY(lw_allocate(device, sizeof(ledger), &owners->ledger));
    return device_write(device, device_side_stream(device), owners->ledger,
                        offsetof(ledger, starts), starts, sizeof starts);
}

/* ---- The kernels' shapes ---- */

static u32 starts_space(const partition *p) {
    return p->arguments.padded_ranks * (u32)(p->op.has_wide_keys ? sizeof(u64) : sizeof(u32));
}

static u32 placing_space(const partition *p, u32 items, u32 buckets) {
    const u32 each = type_about(p->owners->sent_type)->bytes + (u32)sizeof(u16);
    return p->tuning.stream_threads * items * each + starts_space(p) +
           2 * buckets * (u32)sizeof(u32);
}

static u32 most_buckets(const partition *p) {
    return p->owners->ranks << p->owners->slice_bits;
}

static u32 fitting_items(const partition *p) {
    u32 items = p->tuning.serial_blocks ? CPU_ITEMS : GPU_ITEMS >> p->op.has_wide_keys;
    while (items > FEWEST_ITEMS &&
           placing_space(p, items, most_buckets(p)) > schedule_shared_room(&p->schedule))
        items /= 2;
    return items;
}

void partition_describe(const access_tuning *tuning, const ownership *owners,
                        const array_view *indices, void *stream, partition *p) {
    const array_view words = {
        .type = type_about(LW_INT32), .width = 1, .element_bytes = 4, .kind = KIND_SIGNED};
    *p = (partition){
        .owners = owners,
        .tuning = *tuning,
        .op = {.table = words,
               .indices = indices->length ? *indices : words,
               .data = words,
               .options = {.stream = stream, .wait = true},
               .has_wide_keys = key_type_for(table_length(owners)) == LW_INT64},
        .schedule = {.op = &p->op, .tuning = &p->tuning},
        .arguments = {.ranks = owners->ranks,
                      .padded_ranks = (u32)power_of_two_above(owners->ranks),
                      .slice_bits = owners->slice_bits,
                      .sample_mask =
                          (u32)power_of_two_above(divide_up(indices->length, MOST_SAMPLED)) - 1}};
    p->items = fitting_items(p);
}

program_source partition_source(const partition *p, program_builder *program) {
    program_begin(&p->schedule, program);
    program_add_macro(program, "ITEMS", p->items);
    program_add_macro(program, "SENT_KEY_BYTES", type_about(p->owners->sent_type)->bytes);
    program_add_file(program, "shards/partition/arguments.h");
    program_add_file(program, "access/kernels/block.cl");
    program_add_file(program, "shards/partition/partition.cl");
    program_add_file(program, "shards/partition/merge.cl");
    return program_finish(&p->schedule, program);
}

/* ---- Launches ---- */

static void begin_list(const partition *p, launch_list *list) {
    list->count = 0;
    list->call = (call_arguments){.count = operation_count(&p->op),
                                  .table_length = table_length(p->owners),
                                  .indices = p->op.indices.layout};
}

static u64 tiles(const partition *p) {
    return divide_up(operation_count(&p->op), (u64)p->items * p->tuning.stream_threads);
}

/* Each block adds its counts to the ledger once, so there are no more than stay resident. */
static void add_counting(const partition *p, launch_list *list) {
    const u64 blocks = min_u64(tiles(p), (u64)p->tuning.units * p->tuning.stream_resident);
    partition_arguments by_slice = p->arguments;
    by_slice.pieces = 1U << by_slice.slice_bits;
    WITH(by_slice, add_launch(&p->schedule, list, "count_buckets", blocks, p->tuning.stream_threads,
                              starts_space(p) + (u32)sizeof(tally), ALL_BUFFERS));
}

static void add_placing(const partition *p, u32 buckets, launch_list *list) {
    WITH(p->arguments,
         add_launch(&p->schedule, list, "place_keys", tiles(p), p->tuning.stream_threads,
                    placing_space(p, p->items, buckets), ALL_BUFFERS));
}

static void add_each(const partition *p, const char *kernel, launch_list *list) {
    WITH(p->arguments,
         add_element_launch(&p->schedule, list, kernel, list->call.count, ALL_BUFFERS));
}

/* `mailbox` is NULL for kernels that report no bad index. */
static lw_status queue(const partition *p, launch_list *list, const error_mailbox *mailbox,
                       placement to) {
    if (list->call.count == 0) return LW_OK;
    if (!mailbox) mailbox = p->state->errors.of_checked_calls;
    const launch_target target = {
        p->op.options.stream,
        errors_aim(mailbox, &p->op, &list->call),
        {[LAUNCH_TABLE] = p->owners->ledger,
         [LAUNCH_INDICES] = p->op.indices.memory,
         [LAUNCH_DATA] = to.keys,
         [LAUNCH_WORKSPACE] = to.values ? to.values->memory : p->merging_memory,
         [LAUNCH_ORDER] = to.destinations,
         [LAUNCH_OUT] = to.values ? to.carried : to.positions}};
    TRY(launch_list_load(list, p->program));
    return launch_list_queue(list, &target);
}

static lw_status load_kernels(partition *p, bool *fits) {
    static const char *const others[] = {"copy_keys", "fill", "pick_leaders", "follow_leaders"};
    program_builder builder;
    launch_list list;
    p->items = fitting_items(p);
    const program_source source = partition_source(p, &builder);
    TRY(device_program_get(p->device, &source, &p->program));
    begin_list(p, &list);
    add_counting(p, &list);
    add_placing(p, most_buckets(p), &list);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        add_each(p, others[i], &list);
    TRY(launch_list_load(&list, p->program));
    *fits = fit_to_driver(device_about(p->device), &list, &p->tuning);
    return LW_OK;
}

lw_status partition_load(lw_device *device, const ownership *owners, const array_view *indices,
                         void *stream, partition *p) {
    access_state *state;
    TRY(access_state_of(device, &state));
    partition_describe(&state->tuning, owners, indices, stream, p);
    p->device = device, p->state = state;
    for (bool fits = false; !fits;)
        TRY(load_kernels(p, &fits));
    return LW_OK;
}

/* ---- Steps ---- */

lw_status partition_fill(partition *p, void *memory, u64 at, u64 bytes, u64 word) {
    launch_list list;
    begin_list(p, &list);
    list.call.count = divide_up(bytes, sizeof word), list.call.data.at = at;
    p->arguments.filler = word;
    add_each(p, "fill", &list);
    return queue(p, &list, NULL, (placement){memory});
}

lw_status partition_copy(partition *p, void *to) {
    launch_list list;
    begin_list(p, &list);
    add_each(p, "copy_keys", &list);
    return queue(p, &list, NULL, (placement){to});
}

/* At least half stay empty, which keeps the probes few. All bad indices share one key. */
static u64 seats(const partition *p) {
    return power_of_two_above(2 * min_u64(operation_count(&p->op), table_length(p->owners) + 1));
}

static u64 seats_at(const partition *p) {
    return round_up(operation_count(&p->op) * sizeof(u32), WORKSPACE_ALIGNMENT);
}

u64 partition_merging_bytes(const partition *p) {
    return seats_at(p) + round_up(seats(p) * sizeof(u32), sizeof(u64));
}

lw_status partition_merge(partition *p, void *memory) {
    launch_list list;
    p->merging_memory = memory;
    p->arguments.is_merged = true;
    p->arguments.seats_at = seats_at(p), p->arguments.seat_mask = seats(p) - 1;
    TRY(partition_fill(p, memory, seats_at(p), seats(p) * sizeof(u32), UINT64_MAX));
    begin_list(p, &list);
    add_each(p, "pick_leaders", &list);
    return queue(p, &list, NULL, (placement){0});
}

lw_status partition_count(partition *p, tally *counted) {
    const u64 bytes = offsetof(tally, counts) + most_buckets(p) * sizeof(u32);
    launch_list list;
    error_mailbox *mailbox;
    TRY(partition_fill(p, p->owners->ledger, 0, bytes, 0));
    begin_list(p, &list);
    add_counting(p, &list);
    TRY(errors_begin_call(&p->state->errors, &p->op, &mailbox));
    lw_status status = queue(p, &list, mailbox, (placement){0});
    if (status == LW_OK)
        status = device_read(p->device, p->op.options.stream, p->owners->ledger, 0, counted, bytes);
    const lw_status checked = errors_end_call(&p->state->errors, &p->op, mailbox);
    return status == LW_OK ? checked : status;
}

/* Rows are sampled, and not indices, so a sampled row is seen however rare it is. Some share a bit,
 * which the logarithm allows for. */
u64 partition_distinct(const partition *p, const tally *counted) {
    const double bits = SAMPLE_WORDS * 32.0;
    double set = 0;
    for (size_t word = 0; word < SAMPLE_WORDS; word++)
        set += __builtin_popcount(counted->sample[word]);
    const double rows = -bits * log1p(-set / bits) * (p->arguments.sample_mask + 1.0);
    return (u64)fmin(rows, (double)operation_count(&p->op));
}

bool partition_can_carry(const array_view *values) {
    return values->axes == 0 && array_row_bytes(values) <= MOST_CARRIED_BYTES &&
           array_widest_access(values) >= sizeof(u32);
}

lw_status partition_place(partition *p, u32 pieces, const int *counts, placement to) {
    const u32 buckets = pieces * p->owners->ranks;
    u32 first_destinations[MOST_BUCKETS];
    launch_list list;
    for (u32 bucket = 0, destination = 0; bucket < buckets; destination += (u32)counts[bucket++])
        first_destinations[bucket] = destination;
    TRY(device_write(p->device, p->op.options.stream, p->owners->ledger,
                     offsetof(ledger, counted.counts), first_destinations, buckets * sizeof(u32)));
    p->arguments.pieces = pieces;
    p->arguments.writes_destinations = to.destinations != NULL;
    p->arguments.writes_positions = to.positions != NULL;
    p->arguments.carried_words = to.values ? (u32)(array_row_bytes(to.values) / sizeof(u32)) : 0;
    begin_list(p, &list);
    if (to.values) list.call.data.at = to.values->layout.at;
    add_placing(p, buckets, &list);
    if (p->arguments.is_merged) add_each(p, "follow_leaders", &list);
    return queue(p, &list, NULL, to);
}
