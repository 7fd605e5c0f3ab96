/* One call on a layout: a product, a sampled dot product, bags or attention. Its arguments are
 * checked, and it becomes a program and a launch list. */
#pragma once

#include "access/workspace.h"
#include "sparse/matrix.h"

/* What a thread takes of a row of x. Calls that agree in this and in their types share a program.
 */
typedef struct {
    u32 cells, alignment;
    u32 depth, turns;
} thread_share;

/* What a call runs: a layout's own kernels, or attention's. */
typedef struct {
    /* Decides what each thread takes, and reserves workspace. */
    void (*lay_out)(product_call *call);
    void (*describe_program)(const product_call *call, program_builder *program);
    void (*list_launches)(product_call *call);
    /* Runs a small call like this one, and keeps the verdict with the program. */
    lw_status (*check_answers)(const product_call *model);
} product_kernels;

/* It points into itself, so it must not be copied. */
struct product_call {
    lw_device *device;
    access_tuning tuning;
    operation op; /* its table is x or v, and its indices are the bags' */
    schedule schedule;
    array_view out, u, values, winners, offsets; /* all zero where the call has none */
    lw_product request;
    bool is_dot, is_bags;
    lw_type fixed_type; /* of the matrix's own values; 0 if it has none */
    u64 entries;
    bool has_popular_columns;

    const product_kernels *kernels;
    void *further[ATTENTION_ARRAYS]; /* the kernels' last buffers */
    size_t further_count;

    const matrix_layout *layout;
    const thread_share *twin; /* if set, the call must use the same program as one with this */
    thread_share share;
    product_arguments arguments;
    u64 workspace_bytes;
    device_program *program;
    launch_list list;
};

/* Checks x and the options. */
lw_status product_begin(lw_device *device, const access_tuning *tuning, const char *name,
                        const lw_array *x, const lw_product *request, const lw_options *options,
                        product_call *call);

/* Checks the arrays that a product of that many rows and entries takes besides x. */
lw_status product_describe(product_call *call, const lw_array *out, u64 rows, u64 entries);

/* Describes a dense array that must have that type and shape. */
lw_status product_describe_like(const product_call *call, const char *name, const lw_array *array,
                                const type_info *type, u64 rows, u64 width, array_view *view);

lw_status product_check_memory(product_call *call);

layout_use product_use(const product_call *call);

/* For a call that has its layout, and has reserved any workspace of its own. Needs no device. */
void product_lay_out(product_call *call);
program_source product_source(const product_call *call, program_builder *program);

/* Lays the call out and loads its kernels. If they do not fit the driver, it lowers the call's
 * tuning, and must be called again with a layout that suits that. */
lw_status product_load(product_call *call, bool *fits);

/* Gives the loaded program its verdict if it has none, and fails if that is bad. */
lw_status product_verify(product_call *call);

lw_status product_queue(product_call *call, const error_mailbox *mailbox, void *order,
                        void *workspace);

/* For the layouts: a launch with all of the call's buffers and arguments. */
kernel_launch *add_product_launch(const product_call *call, launch_list *list, const char *name,
                                  u64 blocks, u32 threads, u64 space);

/* For hubs, whose parts have a tally of that size for each cell. */
void product_reserve_parts(product_call *call, u32 tally_bytes);
void product_list_joining(product_call *call, u32 tally_bytes);

/* The most bytes in which the rows of x, and of the arrays shaped like it, can be moved. */
u32 product_widest_access(const product_call *call);

/* ---- Whole calls, for known answers too ---- */

/* For a call whose arrays have been checked. It finds or makes the layout, and queues the kernels.
 */
lw_status product_serve(lw_matrix *matrix, product_call *call);

lw_status run_multiply(lw_matrix *matrix, const lw_array *out, const lw_array *x,
                       const lw_product *request, const lw_options *options,
                       const thread_share *twin);
lw_status run_sampled_dot(lw_matrix *matrix, const lw_array *out, const lw_array *u,
                          const lw_array *v, const lw_options *options, const thread_share *twin);

typedef struct {
    lw_array out, table, indices, offsets;
} bag_arrays;

/* With a NULL tuning, it takes the device's. */
lw_status run_bags(lw_device *device, const access_tuning *tuning, const bag_arrays *arrays,
                   const lw_product *request, const lw_options *options, const thread_share *twin);
