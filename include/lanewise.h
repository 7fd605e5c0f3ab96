/* lanewise: gather and scatter at random, faster than DRAM serves random requests.
 *
 * The comments in this header are the reference. The library never prints or exits: each call
 * returns a status, and lw_error_message() names the cause. Any call may be made from any thread.
 */
#ifndef LANEWISE_H
#define LANEWISE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LW_API __attribute__((visibility("default")))

/* ---- Errors ---- */

typedef enum lw_status {
    LW_OK = 0,
    LW_ERROR_INPUT,     /* an argument is wrong; nothing was queued */
    LW_ERROR_INDEX,     /* an index was out of range; from lw_synchronize, or a call that waits */
    LW_ERROR_NO_DEVICE, /* there is no usable device */
    LW_ERROR_MEMORY,    /* too little host or device memory */
    LW_ERROR_DEVICE,    /* the driver or the kernel compiler failed */
    LW_ERROR_SYSTEM     /* the operating system failed */
} lw_status;

/* Why this thread's last failed call failed. Valid until the thread's next call. */
LW_API const char *lw_error_message(void);

/* The library's version, as "major.minor.patch". */
LW_API const char *lw_version(void);

/* ---- Devices ---- */

typedef struct lw_device lw_device;

/* Opens "cuda:N", "opencl:N", "cpu", or the first device whose name contains `name`. NULL opens
 * the best GPU, or else the CPU. A CUDA device uses its primary context, as the CUDA runtime,
 * PyTorch and CuPy do, so their pointers and streams work as they are. */
LW_API lw_status lw_open(const char *name, lw_device **device);

/* Opens the device of a cl_command_queue, in that queue's context. The queue must run in order.
 * It is retained, and becomes the default stream. */
LW_API lw_status lw_open_opencl(void *queue, lw_device **device);

/* Frees all that the library holds on the device. Synchronize your streams first. Takes NULL. */
LW_API void lw_close(lw_device *device);

/* The device's product name. Valid until lw_close. */
LW_API const char *lw_device_name(const lw_device *device);

/* ---- Memory, for callers who have no CUDA or OpenCL code of their own ---- */

/* `memory` receives a CUDA device pointer or a cl_mem. */
LW_API lw_status lw_allocate(lw_device *device, size_t bytes, void **memory);
LW_API void lw_free(lw_device *device, void *memory);

/* Makes a cl_mem over `bytes` of the host's memory, for an OpenCL device; a CPU works on them in
 * place. `host` should be aligned to 128 bytes. lw_read to the same place shows what calls wrote.
 * Release it with lw_free. */
LW_API lw_status lw_wrap_host(lw_device *device, void *host, size_t bytes, void **memory);

/* Copy on the default stream and wait. `offset` is in bytes from the start of `memory`. */
LW_API lw_status lw_write(lw_device *device, void *memory, size_t offset, const void *from,
                          size_t bytes);
LW_API lw_status lw_read(lw_device *device, void *memory, size_t offset, void *to, size_t bytes);

/* ---- Gather and scatter ---- */

typedef enum lw_type {
    LW_INT8 = 1,
    LW_UINT8,
    LW_INT16,
    LW_UINT16,
    LW_INT32,
    LW_UINT32,
    LW_INT64,
    LW_UINT64,
    LW_FLOAT16,
    LW_BFLOAT16,
    LW_FLOAT32,
    LW_FLOAT64,
    LW_BOOL /* a byte that is 0 or 1 */
} lw_type;

typedef struct lw_axis {
    size_t length;
    ptrdiff_t stride; /* in bytes; it may be negative, and for an input 0 */
} lw_axis;

/* An array on the device: `length` rows of `width` elements. The caller owns its memory, and keeps
 * it until the stream has run the call. Elements must be aligned to their type, and no more. */
typedef struct lw_array {
    void *memory;  /* a CUDA device pointer or a cl_mem */
    size_t length; /* in rows */
    lw_type type;
    size_t width;  /* elements in a row; 0 means 1 */
    size_t offset; /* in bytes, from `memory` to the first element */
    /* None for a dense array. Otherwise its axes, outermost first, as NumPy lists a shape and its
     * strides: counting through them gives each row's elements in turn. They are read only during
     * the call. At most six may be left once those that continue each other are joined. */
    const lw_axis *axes;
    size_t axis_count;
} lw_array;

typedef enum lw_op {
    LW_SET, /* of duplicates, one element or row arrives, whole */
    /* Integers wrap, and bools are joined by or. Floats keep subnormals. 16-bit floats are summed
     * in float32 and rounded once. */
    LW_ADD,
    LW_MIN, /* NaN propagates, and -0.0 is below 0.0 */
    LW_MAX,
    LW_AND, /* integers and bools */
    LW_OR,
    LW_XOR,
    LW_MULTIPLY /* integers wrap, bools are joined by and, and 16-bit floats are rounded once */
} lw_op;

/* The results do not depend on the strategy. Force one only to measure it. One that cannot serve
 * the call is LW_ERROR_INPUT, with the reason. */
typedef enum lw_strategy {
    LW_AUTOMATIC = 0,  /* chosen from the device, the sizes and a look at the indices */
    LW_DIRECT,         /* one memory request for each index */
    LW_BINNED,         /* whichever of the next two suits the sizes */
    LW_SHARED_WINDOWS, /* indices ordered by table window; each window held in shared memory */
    LW_CACHE_WINDOWS,  /* the same, with larger windows left to the cache */
    LW_PRIVATE_COPIES, /* scatter into a small table: a copy of it in each block */
    LW_GROUPED,        /* scatter: indices ordered by row, and each row reduced and stored once */
    LW_ORDERED_TILES   /* gather from a cached table: each block orders its indices by address */
} lw_strategy;

/* What a call did. */
typedef struct lw_report {
    lw_strategy
        strategy;  /* the one that ran, for the last piece; never LW_AUTOMATIC or LW_BINNED */
    size_t pieces; /* that the call was cut into, for lack of workspace or for its size */
    size_t launches;
    size_t workspace_bytes;
} lw_report;

/* All zero, or a NULL pointer, gives the defaults. */
typedef struct lw_options {
    void *stream; /* a CUstream, a cudaStream_t or an in-order cl_command_queue */
    /* LW_SET keeps the last duplicate. A float sum is the exact sum of the cell and its values,
     * rounded once, so its bits do not depend on their order, the strategy or the device. A float
     * product takes a cell's values one after another, in the order of their positions. */
    bool deterministic;
    /* Device memory for the call's own use, 16-byte aligned. If NULL, the library takes it from a
     * pool of its own. */
    void *workspace;
    /* The size of `workspace`, or a limit on what the library takes (0: no limit). With less than
     * lw_workspace_bytes asks for, the call is slower, and its result the same. Sums that cannot be
     * made in place need up to 1 KiB, and a deterministic float product needs all that it asks for.
     * They take that from the pool if they are given less. */
    size_t workspace_bytes;
    lw_strategy strategy;
    /* Waits for the stream, and returns LW_ERROR_INDEX if this very call met a bad index. */
    bool wait;
    lw_report *report; /* filled if not NULL; the call then waits too */
    /* If not NULL, indices equal to *skip are left out: a scatter passes over their values, and a
     * gather gives zeros. It is compared with the index as given, before a negative one counts from
     * the end, and with each of several coordinates. A 64-bit index is compared by its bits. */
    const int64_t *skip;
    /* How many of the table's axes come before those that the indices name. The same indices then
     * serve each layer of the table, which is one place along those earlier axes. The table must
     * list its axes, and its length counts the rows of all layers. So does the length of `out` or
     * `values`, which hold a row for each index, one layer after another. */
    size_t axis;
    /* If not NULL, it is asked for device memory before the pool is, so that a framework's
     * allocator can serve. It returns memory that is aligned to 16 bytes, or NULL. The caller frees
     * that after the call, for reuse by later work on the stream. */
    void *(*allocate)(void *allocator, size_t bytes);
    void *allocator;
    /* On CUDA, for a call that does not wait: a bad index is a device-side assertion, as in
     * PyTorch. That stops all later work in the context. It costs one small launch. */
    bool asserts;
} lw_options;

/* These calls queue work on the stream and return; a CUDA graph can capture them.
 *
 * Indices are integers of any type, and a negative one counts from the end of the table. Indices of
 * width k > 1 are coordinates: each row of them has one for each of k axes of the table, from
 * `axis` on. The table's axes up to the last of those must multiply to its length.
 *
 * An index out of range is reported by lw_synchronize. A scatter has then changed nothing, and a
 * gather has given zeros for that index. An output that overlaps an input, or itself, is
 * LW_ERROR_INPUT. A scatter writes only the rows that its indices name, so calls that run at once
 * may share a table as long as they name different rows. */

/* out[i] = table[indices[i]] */
LW_API lw_status lw_gather(lw_device *device, lw_array out, lw_array table, lw_array indices,
                           const lw_options *options);

/* table[indices[i]] = op(table[indices[i]], values[i]). A `values` of length 1 serves all. Its type
 * is the table's, or one whose every number the table's type holds. */
LW_API lw_status lw_scatter(lw_device *device, lw_op op, lw_array table, lw_array indices,
                            lw_array values, const lw_options *options);

/* counts[k] = how many indices equal k or, with `weights`, the sum of their weights. Counts are 32-
 * or 64-bit integers, or of a type that holds the weights. A negative index is out of range. */
LW_API lw_status lw_bincount(lw_device *device, lw_array counts, lw_array indices,
                             const lw_array *weights, const lw_options *options);

/* outs[t][i] = tables[t][indices[i]], for `count` tables of one length and any types and widths.
 * Narrow tables are read together, which is faster than a gather for each. A report is that of the
 * last table or tables. Memory beyond a gather's workspace comes from `allocate` or the pool. */
LW_API lw_status lw_gather_each(lw_device *device, size_t count, const lw_array *outs,
                                const lw_array *tables, lw_array indices,
                                const lw_options *options);

/* How the values that meet in a row are combined. Where there are none, the result is 0. */
typedef enum lw_reduction {
    LW_REDUCE_ADD = 0,
    LW_REDUCE_MEAN, /* floats only */
    LW_REDUCE_MIN,  /* NaN propagates */
    LW_REDUCE_MAX,
    /* The rest are for lw_reduce alone. */
    LW_REDUCE_PRODUCT, /* 1 where there are no values */
    /* The first position that holds the least value, or that holds a NaN; -1 where there are no
     * values. -0.0 equals 0.0. With `axis`, a position counts within its layer. */
    LW_REDUCE_ARGMIN,
    LW_REDUCE_ARGMAX
} lw_reduction;

/* out[k] = the reduction of all values[i] for which indices[i] is k, column by column. Every row of
 * `out` is written. It has the values' type, or for a sum or a product any that holds them, or
 * LW_INT64 for a position. After a bad index, it is as if there had been no indices.
 *
 * The options are a scatter's. Beside that scatter's workspace, a mean, a minimum or a maximum
 * takes a count for each row from `allocate` or the pool. A mean of 16-bit floats also takes a
 * float32 for each cell, and a position up to 8 bytes for each cell or index. */
LW_API lw_status lw_reduce(lw_device *device, lw_reduction reduction, lw_array out,
                           lw_array indices, lw_array values, const lw_options *options);

/* Waits for the stream. Returns LW_ERROR_INDEX, once, if a call on it (or in a CUDA graph) met an
 * index out of range; the message gives the first such index and its position. */
LW_API lw_status lw_synchronize(lw_device *device, void *stream);

/* The same for every stream that may have a bad index to report, even one that has been destroyed.
 * Until either call, the library keeps about 100 bytes for such a stream, and retains an OpenCL
 * queue. */
LW_API lw_status lw_synchronize_all(lw_device *device);

typedef enum lw_call { LW_CALL_GATHER, LW_CALL_SCATTER, LW_CALL_BINCOUNT } lw_call;

/* The workspace with which a call runs at full speed. Only the arrays' shapes, types and alignment
 * are read. `data` is `out`, `values` or the weights (all zero for none). Only a scatter reads
 * `op`. */
LW_API lw_status lw_workspace_bytes(lw_device *device, lw_call call, lw_op op, lw_array table,
                                    lw_array indices, lw_array data, const lw_options *options,
                                    size_t *bytes);

/* The pool keeps workspace between calls, since mapping it anew costs more than a call. This gives
 * back what no queued call is using. */
LW_API lw_status lw_trim(lw_device *device);

/* ---- Plans, for indices that are used again and again ---- */

typedef struct lw_plan lw_plan;

/* Copies and checks the indices, and waits for the stream: one out of range is LW_ERROR_INDEX. The
 * first call that needs them in some order makes that order, and waits too; later calls only queue
 * work. A plan holds the copy, and 4 to 8 bytes an index for each order. The indices have one
 * coordinate each. Of `options`, only the stream and `skip` are read. */
LW_API lw_status lw_plan_create(lw_device *device, lw_array indices, size_t table_length,
                                const lw_options *options, lw_plan **plan);

/* As lw_gather and lw_scatter. The table has the plan's length, along `axis`. `skip` must be NULL.
 */
LW_API lw_status lw_plan_gather(lw_plan *plan, lw_array out, lw_array table,
                                const lw_options *options);
LW_API lw_status lw_plan_scatter(lw_plan *plan, lw_op op, lw_array table, lw_array values,
                                 const lw_options *options);

/* Waits for the plan's queued calls. Call it before lw_close, and not while a graph that captured
 * the plan may still run. Takes NULL. */
LW_API void lw_plan_destroy(lw_plan *plan);

/* ---- Sparse products: a gather and a scatter in one planned step ---- */

typedef struct lw_matrix lw_matrix;

/* Entry i lies at (rows[i], columns[i]), and i is its position. Entries may come in any order, and
 * several may lie at one place. Without `values` each is 1; they may be of any type.
 *
 * The call copies and checks the entries, and waits for the stream. A coordinate that is negative
 * or too large is LW_ERROR_INDEX. There may be up to 2^31 rows and columns, and 4,000,000,000
 * entries. Coordinates are integers of any type, and may have strides. Every other array of the
 * calls below must be dense. Of `options`, only the stream is read. */
LW_API lw_status lw_matrix_create(lw_device *device, size_t row_count, size_t column_count,
                                  lw_array rows, lw_array columns, const lw_array *values,
                                  const lw_options *options, lw_matrix **matrix);

/* The same, where row r has the entries from starts[r] to before starts[r + 1]. */
LW_API lw_status lw_matrix_create_csr(lw_device *device, size_t row_count, size_t column_count,
                                      lw_array starts, lw_array columns, const lw_array *values,
                                      const lw_options *options, lw_matrix **matrix);

/* The results do not depend on the layout, but for the order of a sum. Force one only to measure
 * it. One that cannot serve the call is LW_ERROR_INPUT, with the reason. */
typedef enum lw_layout {
    LW_LAYOUT_AUTOMATIC = 0, /* chosen from the device, the call and a sample of the entries */
    LW_LAYOUT_WHOLE_ROWS,    /* a few threads sum each row in registers */
    LW_LAYOUT_ONE_PASS,      /* a block sums many rows in shared memory, and reads x in order */
    LW_LAYOUT_TWO_PASSES     /* one pass streams the terms out, and the next streams them in */
} lw_layout;

/* What a product did. */
typedef struct lw_product_report {
    lw_layout layout;    /* never LW_LAYOUT_AUTOMATIC */
    size_t layout_bytes; /* that the matrix holds for it */
    size_t workspace_bytes;
} lw_product_report;

/* All zero, or a NULL pointer, gives the plain product. */
typedef struct lw_product {
    lw_reduction reduce; /* each entry is one term, even where several lie at one place */
    bool transposed;
    const lw_array *values; /* one for each position, in place of the matrix's own */
    /* For a minimum or a maximum: LW_INT64, shaped as `out`. Each receives the first position whose
     * term is the result, or -1 for a row with no entries. */
    const lw_array *winners;
    lw_layout layout;
    lw_product_report *report; /* filled if not NULL */
} lw_product;

/* out[r] = the reduction, over the entries of row r, of value * x[column]
 *
 * `x` and `out` have one float type, and rows of any one width. The terms are made and summed in
 * that type, or in float32 for a 16-bit one, and a NaN in x reaches only the rows that use it.
 *
 * The first call that needs a layout makes it, and waits. Later calls only queue work, and a CUDA
 * graph can capture a call that has been made before. A layout holds about 8 bytes and the value
 * for each entry, and takes the place of the copy that the matrix began with. The transpose has
 * layouts of its own.
 *
 * With `deterministic` in `options`, the same arguments give the same bits on every run on one
 * device. If `workspace` is too small, the call takes from `allocate` or the pool, as the making of
 * a layout does. `strategy`, `report`, `skip` and `axis` must be zero. */
LW_API lw_status lw_matrix_multiply(lw_matrix *matrix, lw_array out, lw_array x,
                                    const lw_product *product, const lw_options *options);

/* out[i] = the dot product of u[rows[i]] and v[columns[i]], whatever the entry's value. `u` and `v`
 * have one float type and width. `out` has that type, or float32 for a 16-bit one. It is always
 * deterministic. */
LW_API lw_status lw_matrix_sampled_dot(lw_matrix *matrix, lw_array out, lw_array u, lw_array v,
                                       const lw_options *options);

/* Graph attention, as in a GAT layer. Entry (r, c) has, for each head, the score s = row_scores[r]
 * + column_scores[c], or slope * s where s is negative. Its weight is the softmax of that over row
 * r. */
typedef struct lw_attention {
    /* LW_FLOAT32, or LW_FLOAT64 if x is. Their width is the number of heads, and each head takes an
     * equal stretch of x's rows. A score of minus infinity masks its entries, if slope > 0. */
    lw_array row_scores, column_scores;
    double slope;
    bool transposed;
    /* What the gradients need; both, or neither. The first has the scores' type, and twice the
     * width of row_scores. The second is shaped and typed as `out`. */
    const lw_array *normalisers, *derivatives;
} lw_attention;

/* out[r] = the sum, over the entries of row r, of weight * x[column]; 0 if all are masked.
 *
 * It stores nothing for each entry, ignores the matrix's values, and is always deterministic. The
 * rest is as for lw_matrix_multiply. It fills `normalisers` and `derivatives` if they are given. */
LW_API lw_status lw_matrix_attend(lw_matrix *matrix, lw_array out, lw_array x,
                                  const lw_attention *attention, const lw_options *options);

/* Each is shaped and typed as the array that it is the gradient of. */
typedef struct lw_attention_gradients {
    lw_array of_out;                                /* is read */
    lw_array of_x, of_row_scores, of_column_scores; /* are written */
} lw_attention_gradients;

/* `out`, `x` and `attention` are as lw_matrix_attend left them. */
LW_API lw_status lw_matrix_attend_backward(lw_matrix *matrix,
                                           const lw_attention_gradients *gradients, lw_array out,
                                           lw_array x, const lw_attention *attention,
                                           const lw_options *options);

/* Copies the entries out, by position, and waits. `rows` and `columns` are LW_INT32, and `values`
 * has the type that the matrix was given. Any of the three may be NULL. */
LW_API lw_status lw_matrix_entries(lw_matrix *matrix, const lw_array *rows, const lw_array *columns,
                                   const lw_array *values, const lw_options *options);

/* The device memory that the matrix holds now. */
LW_API size_t lw_matrix_bytes(lw_matrix *matrix);

/* As lw_plan_destroy. */
LW_API void lw_matrix_destroy(lw_matrix *matrix);

/* A product that needs no plan and does not wait: out[b] is the reduction of value * table[index]
 * over bag b. That has the indices from offsets[b] to before offsets[b + 1], or to the end for the
 * last bag. Sums are always deterministic. `product` may not ask for windows.
 *
 * If it transposes, `table` has a row for each bag, and the indices name rows of `out`. Each of
 * those is the reduction of value * table[b] over the bags that hold it, as a gradient needs.
 *
 * lw_synchronize reports an index that is negative or too large, whose row then counts as zeros. It
 * also reports offsets that do not rise from 0 to at most the number of indices; `out` is then 0.
 */
LW_API lw_status lw_embedding_bag(lw_device *device, lw_array out, lw_array table, lw_array indices,
                                  lw_array offsets, const lw_product *product,
                                  const lw_options *options);

#ifdef __cplusplus
}
#endif
#endif
