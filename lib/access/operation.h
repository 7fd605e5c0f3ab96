/* One description of a call, checked, for every strategy to work from.
 *
 * A scatter is three steps. It loads what each index brings, reduces all that meets in a cell, and
 * stores the result. A gather loads from the table and stores in `data`, and has no reducer. */
#pragma once

#include "access/arrays.h"
#include "access/reducers.h"
#include "device/device.h"

typedef struct error_mailbox error_mailbox;

typedef struct {
    array_view table, indices, data;
    lw_options options;
    u32 load;                          /* LOAD_ */
    const reducer *reduce;             /* NULL for a gather */
    bool is_bincount;                  /* the table starts from zero, and a negative index is bad */
    u64 coordinate_lengths[MOST_AXES]; /* of the axes that each index has a coordinate for */
    bool has_wide_keys;                /* a cell's number needs 64 bits */
    bool is_checked;                   /* a plan has found every index good */
    bool refuses_negatives;            /* they are bad, and do not count from the end */
    bool skips;
    i64 skip;
    u64 layers; /* of the table, which the same indices serve in turn; 0 counts as 1 */
    stream_info stream;
    /* If this is one step of a larger call: that call's record of errors. It then does not wait. */
    error_mailbox *outer_mailbox;
} operation;

/* Reads only the arrays' shapes, types and alignment. `data` is all zero for counting. */
lw_status operation_describe(lw_device *device, lw_call call, lw_op op, const lw_array *table,
                             const lw_array *indices, const lw_array *data,
                             const lw_options *options, operation *made);

/* The same for a device that is not open. The operation can be laid out and costed, but not run. */
lw_status operation_describe_shapes(const device_info *info, lw_call call, lw_op op, lw_array table,
                                    lw_array indices, lw_array data, const lw_options *options,
                                    operation *made);

/* The two halves of operation_describe, for a call that is made of several operations. The device
 * is asked only where an array has memory. `reduce` is NULL for a gather. */
lw_status operation_describe_arrays(lw_device *device, lw_call call, const char *table_name,
                                    const lw_array *table, const lw_array *indices,
                                    const lw_array *data, const lw_options *options, operation *op);
lw_status operation_set_reducer(const device_info *info, const reducer *reduce, operation *op);

/* Between those two: each index then brings the number 1, in place of a value. */
lw_status operation_load_ones(operation *op);

/* For an operation that is about to run. Checks that the memory is there and is large enough, and
 * that nothing that is written overlaps anything else. Also looks at the stream. */
lw_status operation_check_memory(lw_device *device, operation *op);

/* The steps of those calls, for an operation with other arrays. Bit i of `written` is set if array
 * i is written. */
lw_status operation_describe_array(lw_device *device, const char *name, const lw_array *array,
                                   array_view *view);
lw_status operation_check_arrays(lw_device *device, operation *op, const array_view *const *arrays,
                                 size_t count, u32 written);

/* The narrowest type that names each of that many rows. */
static inline lw_type key_type_for(u64 rows) {
    return rows > (u64)1 << 31 ? LW_INT64 : LW_INT32;
}

static inline bool operation_gathers(const operation *op) {
    return !op->reduce;
}

static inline bool operation_is_layered(const operation *op) {
    return op->layers > 1;
}

/* Of indices, counting each once for every layer. */
static inline u64 operation_count(const operation *op) {
    return op->indices.length * max_u64(op->layers, 1);
}

/* Whether the kernels read a row of values for each index. */
static inline bool operation_streams_values(const operation *op) {
    return op->reduce && op->load == LOAD_EACH;
}

/* The bytes of each index, and of the row that it brings or takes. */
static inline u64 operation_bytes_per_index(const operation *op) {
    return array_row_bytes(&op->indices) + (op->load == LOAD_EACH ? array_row_bytes(&op->data) : 0);
}
