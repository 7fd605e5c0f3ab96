/* Runs the partition's kernels on a small job that the host can check, so that a driver that
 * miscompiles them is found before it sends a user's rows to the wrong place. */
#include "shards/partition/partition.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

/* Any index type can name every row, and one past the end. One shard is empty. */
enum { RANKS = 3, ROWS = 100, PIECES = 3 };
static const u64 shard_starts[RANKS + 1] = {0, 37, 37, ROWS};

enum { INDICES, MERGING, KEYS, DESTINATIONS, POSITIONS, COPY, BUFFERS };

typedef struct {
    ownership owners;
    partition p;
    tally counted;
    int counts[PIECES * RANKS];
    u64 count, buffer_bytes;
    void *buffers[BUFFERS];
    u8 *seen[BUFFERS]; /* on the host */
} partition_job;

/* A third of all indices name row 1. */
static u64 row_at(u64 position) {
    const u64 hash = hash64(position);
    return hash % 3 == 0 ? 1 : (hash >> 8) % ROWS;
}

static u64 number_at(const partition_job *job, int buffer, u64 place, u64 bytes) {
    u64 number = 0;
    memcpy(&number, job->seen[buffer] + place * bytes, bytes);
    return number;
}

/* With the model's number of axes, since that is part of its program. */
static array_view indices_like(const array_view *model, u64 count) {
    array_view indices = *model;
    indices.length = count;
    indices.layout = (strided_layout){0};
    for (u32 axis = 0; axis < indices.axes; axis++) {
        indices.layout.lengths[axis] = 2;
        indices.layout.strides[axis] = (i64)indices.element_bytes << axis;
    }
    return indices;
}

static lw_status set_up(const partition *model, partition_job *job) {
    lw_device *device = model->device;
    void *stream = device_side_stream(device);
    job->count = (u64)model->items * model->tuning.stream_threads * 7 / 3;
    job->owners.ranks = RANKS;
    memcpy(job->owners.starts, shard_starts, sizeof shard_starts);
    TRY(ownership_finish(device, &job->owners));
    job->owners.sent_type = model->owners->sent_type;

    const array_view indices = indices_like(&model->op.indices, job->count);
    partition *p = &job->p;
    partition_describe(&model->tuning, &job->owners, &indices, stream, p);
    p->device = device, p->state = model->state, p->program = model->program;
    p->items = model->items, p->op.has_wide_keys = model->op.has_wide_keys;
    p->tuning.units = 2, p->tuning.stream_resident = 1; /* so that a block counts two tiles */
    p->arguments.sample_mask = 0;
    job->buffer_bytes = max_u64(job->count * sizeof(u64), partition_merging_bytes(p));
    for (int buffer = 0; buffer < BUFFERS; buffer++) {
        if (!(job->seen[buffer] = calloc(job->buffer_bytes, 1))) return FAIL_NO_MEMORY();
        TRY(lw_allocate(device, job->buffer_bytes, &job->buffers[buffer]));
    }
    p->op.indices.memory = job->buffers[INDICES];
    return LW_OK;
}

static lw_status write_indices(partition_job *job, u64 bad_position) {
    const array_view *indices = &job->p.op.indices;
    for (u64 position = 0; position < job->count; position++) {
        const bool wraps = indices->kind == KIND_SIGNED && position % 5 == 0;
        const u64 index = position == bad_position ? ROWS : row_at(position) - (wraps ? ROWS : 0);
        memcpy(job->seen[INDICES] + array_offset(indices, position), &index,
               indices->element_bytes);
    }
    return device_write(job->p.device, job->p.op.options.stream, job->buffers[INDICES], 0,
                        job->seen[INDICES], job->buffer_bytes);
}

static u32 bucket_of_destination(const partition_job *job, u64 destination) {
    u32 bucket = 0;
    for (; bucket < PIECES * RANKS && destination >= (u64)job->counts[bucket]; bucket++)
        destination -= (u64)job->counts[bucket];
    return bucket;
}

/* Each index's destination must hold its row, and each row must lie in one bucket. */
static bool is_well_placed(const partition_job *job) {
    const bool is_merged = job->p.arguments.is_merged;
    const u64 key_bytes = type_about(job->owners.sent_type)->bytes;
    const u64 copy_bytes = job->p.op.has_wide_keys ? sizeof(u64) : sizeof(u32);
    u64 destinations_of_rows[ROWS] = {0}, rows = 0, keys = 0; /* each destination is kept plus 1 */
    for (u64 position = 0; position < job->count; position++) {
        const u64 row = row_at(position),
                  destination = number_at(job, DESTINATIONS, position, sizeof(u32));
        const u32 bucket = bucket_of_destination(job, destination);
        if (bucket == PIECES * RANKS || destination >= job->count) return false;
        if (!destinations_of_rows[row]) destinations_of_rows[row] = destination + 1, rows++;
        const u64 found =
            shard_starts[bucket % RANKS] + number_at(job, KEYS, destination, key_bytes);
        const u64 leader = number_at(job, POSITIONS, destination, sizeof(u32));
        if (found != row || row >= shard_starts[bucket % RANKS + 1] ||
            bucket != bucket_of_destination(job, destinations_of_rows[row] - 1) ||
            (is_merged ? row_at(leader) != row : leader != position) ||
            number_at(job, COPY, position, copy_bytes) != row)
            return false;
    }
    for (size_t bucket = 0; bucket < COUNT_OF(job->counts); bucket++)
        keys += (u64)job->counts[bucket];
    const u64 estimate = partition_distinct(&job->p, &job->counted);
    return keys == (is_merged ? rows : job->count) && estimate + 5 > rows && estimate < rows + 5;
}

/* The values are the indices' own buffer, read as pairs of words. */
static bool is_well_carried(const partition_job *job) {
    for (u64 position = 0; position < job->count; position++) {
        const u64 destination = number_at(job, DESTINATIONS, position, sizeof(u32));
        if (destination >= job->count || number_at(job, POSITIONS, destination, sizeof(u64)) !=
                                             number_at(job, INDICES, position, sizeof(u64)))
            return false;
    }
    return true;
}

static lw_status place_and_compare(partition_job *job, bool carries, bool *agrees) {
    partition *p = &job->p;
    const lw_status status = partition_count(p, &job->counted);
    *agrees = false;
    if (status != LW_OK) return status == LW_ERROR_INDEX ? LW_OK : status;
    u64 keys = 0;
    memset(job->counts, 0, sizeof job->counts);
    for (u32 i = 0; i < (u32)RANKS << job->owners.slice_bits; i++) {
        if ((keys += job->counted.counts[i]) > job->count) return LW_OK;
        job->counts[piece_of_slice(&job->owners, i / RANKS, PIECES) * RANKS + i % RANKS] +=
            (int)job->counted.counts[i];
    }
    array_view values = array_in_workspace(LW_INT64, job->count, 1, 0);
    values.memory = job->buffers[INDICES];
    placement to = {job->buffers[KEYS], job->buffers[DESTINATIONS], job->buffers[POSITIONS]};
    if (carries) to.values = &values, to.carried = to.positions, to.positions = NULL;
    TRY(partition_place(p, PIECES, job->counts, to));
    TRY(partition_copy(p, job->buffers[COPY]));
    for (int buffer = KEYS; buffer < BUFFERS; buffer++)
        TRY(device_read(p->device, p->op.options.stream, job->buffers[buffer], 0, job->seen[buffer],
                        job->buffer_bytes));
    *agrees = carries ? is_well_carried(job) : is_well_placed(job);
    return LW_OK;
}

static lw_status run_job(const partition *model, partition_job *job, bool *agrees) {
    TRY(set_up(model, job));
    TRY(write_indices(job, job->count - 1));
    const lw_status status = partition_count(&job->p, &job->counted);
    if (status != LW_ERROR_INDEX) return status;
    TRY(write_indices(job, UINT64_MAX));
    TRY(place_and_compare(job, false, agrees));
    if (*agrees) TRY(place_and_compare(job, true, agrees));
    if (!*agrees) return LW_OK;
    TRY(partition_merge(&job->p, job->buffers[MERGING]));
    return place_and_compare(job, false, agrees);
}

static lw_status check_partition(const partition *model) {
    partition_job *job = calloc(1, sizeof *job);
    if (!job) return FAIL_NO_MEMORY();
    bool agrees = false;
    const lw_status status = run_job(model, job, &agrees);
    if (status != LW_OK) device_wait(model->device, device_side_stream(model->device));
    for (int buffer = 0; buffer < BUFFERS; buffer++)
        lw_free(model->device, job->buffers[buffer]), free(job->seen[buffer]);
    lw_free(model->device, job->owners.ledger);
    free(job);
    if (status != LW_OK)
        return FAIL(status, "while checking the partition's kernels on known answers: %s",
                    lw_error_message());
    device_program_set_verdict(model->program, agrees ? VERDICT_RIGHT : VERDICT_WRONG);
    return LW_OK;
}

lw_status partition_begin(lw_device *device, const ownership *owners, const array_view *indices,
                          void *stream, partition *p) {
    TRY(partition_load(device, owners, indices, stream, p));
    if (p->tuning.trusts_kernels) return LW_OK;
    if (device_program_verdict(p->program) == VERDICT_NONE) TRY(check_partition(p));
    if (device_program_verdict(p->program) == VERDICT_RIGHT) return LW_OK;
    return fail_miscompiled(device, "the partition by owner");
}
