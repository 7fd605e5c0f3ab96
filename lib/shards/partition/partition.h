/* Orders one rank's indices by the piece and the owner that they go to, on its device. arguments.h
 * explains the words. Nothing here is collective. */
#pragma once

#include "access/program.h"
#include "access/run.h"

#include "shards/partition/arguments.h"

/* Which rank has which rows. */
typedef struct {
    u32 ranks, slice_bits;
    u64 starts[MOST_RANKS + 1];
    lw_type sent_type; /* of a row's number in its shard */
    void *ledger;      /* on the device */
} ownership;

/* For `owners->ranks` and its starts: fills in the rest, and writes the starts to the ledger. */
lw_status ownership_finish(lw_device *device, ownership *owners);

static inline u64 table_length(const ownership *owners) {
    return owners->starts[owners->ranks];
}

/* It points into itself, so it must not be copied. */
typedef struct {
    lw_device *device;
    access_state *state;
    const ownership *owners;
    access_tuning tuning;
    operation op;
    schedule schedule;
    u32 items; /* that a thread holds */
    device_program *program;
    partition_arguments arguments;
    void *merging_memory;
} partition;

/* Gets the kernels ready for those indices, which may be all zero if only partition_fill is used.
 */
lw_status partition_begin(lw_device *device, const ownership *owners, const array_view *indices,
                          void *stream, partition *p);

/* The same, without checking them on known answers. */
lw_status partition_load(lw_device *device, const ownership *owners, const array_view *indices,
                         void *stream, partition *p);

/* The two steps of partition_load, for known answers and for a device that is not open. */
void partition_describe(const access_tuning *tuning, const ownership *owners,
                        const array_view *indices, void *stream, partition *p);
program_source partition_source(const partition *p, program_builder *program);

/* Queues the choice of leaders. From then on, only they are counted and placed. */
u64 partition_merging_bytes(const partition *p);
lw_status partition_merge(partition *p, void *memory);

/* Counts each owner's keys in each slice, as counts[slice * ranks + owner], and waits. A bad index
 * is LW_ERROR_INDEX. */
lw_status partition_count(partition *p, tally *counted);

/* An estimate of how many rows the counted indices name. */
u64 partition_distinct(const partition *p, const tally *counted);

static inline u32 piece_of_slice(const ownership *owners, u32 slice, u32 pieces) {
    return slice * pieces >> owners->slice_bits;
}

typedef struct {
    void *keys;         /* for each destination */
    void *destinations; /* for each position; may be NULL unless the indices are merged */
    void *positions;    /* for each destination; may be NULL */
    /* Values that partition_can_carry allows, and where they go in the order of the destinations.
     * The indices must not be merged, and `positions` must be NULL. */
    const array_view *values;
    void *carried;
} placement;

/* Whether the values can be placed with their keys, which is several times faster than a scatter of
 * them. */
bool partition_can_carry(const array_view *values);

/* Queues the placing. `counts` has each bucket's. */
lw_status partition_place(partition *p, u32 pieces, const int *counts, placement to);

/* Queues a dense copy of the indices, counted from 0, of the type that key_type_for gives. */
lw_status partition_copy(partition *p, void *to);

/* Queues the filling of memory, in whole 64-bit words. */
lw_status partition_fill(partition *p, void *memory, u64 at, u64 bytes, u64 word);
