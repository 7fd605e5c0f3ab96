/* Graph attention and its gradients: calls on whole rows, with kernels of their own. */
#pragma once

#include "sparse/product.h"

/* The caller's arrays. `gradients` is NULL for the forward call. */
typedef struct {
    lw_array out, x;
    const lw_attention *attention;
    const lw_attention_gradients *gradients;
} attention_arrays;

/* For the gradients, the product's table is the result's gradient, and its result is x's. */
typedef struct {
    product_call product;                /* first, so that a pointer to it is one to the whole */
    array_view arrays[ATTENTION_ARRAYS]; /* all zero where the call has none */
    double slope;
    bool is_backward;
} attention_call;

static inline const attention_call *attention_of(const product_call *call) {
    return (const attention_call *)call;
}

extern const product_kernels attention_kernels;

/* Checks the arrays' types and shapes, for a matrix with those sides. */
lw_status attention_describe(lw_device *device, const access_tuning *tuning, const u64 sides[2],
                             const attention_arrays *given, const lw_options *options,
                             attention_call *call);

lw_status run_attention(lw_matrix *matrix, const attention_arrays *given, const lw_options *options,
                        const thread_share *twin);

lw_status check_attention_answers(const product_call *model);
