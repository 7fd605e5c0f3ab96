/* Serves calls from the programs that XLA compiles for JAX.
 *
 *   handlers.c  speaks XLA's foreign function interface; nothing else includes XLA's header
 *   calls.c     makes the library's calls
 *   loans.c     finds the devices, matrices and plans that Python has lent
 *   module.c    gives Python the functions that set those up
 *
 * Handlers run on XLA's threads, so only the last of these uses Python. */
#pragma once

#include "request.h"

/* A dense array in C order. */
typedef struct {
    void *address;
    lw_type type;
    size_t parts; /* 2 for a complex number, and otherwise 1 */
    size_t rank;
    const i64 *shape;
} xla_buffer;

/* The attributes that are numbers. _jax_rules.py and _jax_product_rules.py describe them. */
#define XLA_ATTRIBUTES(X) \
    X(axis)               \
    X(deterministic) X(layout) X(loan) X(reduction) X(skip) X(slope_bits) X(transposed) X(waits)

typedef struct {
    const char *name; /* it does not end with a zero */
    size_t name_length;
    xla_buffer buffers[MOST_HOST_ARRAYS]; /* the operands, and then the results */
    size_t operands, results;
#define X(attribute)   \
    struct {           \
        bool is_given; \
        i64 value;     \
    } attribute;
    XLA_ATTRIBUTES(X)
#undef X
    int device;
    lw_options options; /* the stream and the allocator */
} xla_call;

lw_status xla_run(const xla_call *call);

/* An XLA_FFI_Handler. */
void *xla_handler(bool on_host);

/* A device is lent for as long as the process lasts. */
lw_status xla_add_device(int number, lw_device *device);
lw_status xla_find_device(int number, lw_device **device);

typedef struct xla_loan {
    i64 number;
    int device;
    lw_matrix *matrix; /* or */
    lw_plan *plan;
    size_t users;
    struct xla_loan *next;
} xla_loan;

lw_status xla_lend(xla_loan loan);

/* Waits for the calls that are using it. Later ones fail. */
void xla_take_back(i64 number);

/* The loan lasts at least until xla_stop_using, which takes NULL. */
lw_status xla_start_using(i64 number, int device, xla_loan **loan);
void xla_stop_using(xla_loan *loan);

extern PyMethodDef xla_functions[];
