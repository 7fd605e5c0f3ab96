/* One call of the C library: its arrays, and its run on a stream or the host. */
#pragma once

#include "view.h"

#include "host_memory.h"
#include "lanewise_shards.h"

#define MATRIX_CAPSULE "lanewise.matrix"
#define SHARDS_CAPSULE "lanewise.shards"

/* The arrays of a gather are its indices, and a table and an output for each of these. */
enum { MOST_TABLES = (MOST_HOST_ARRAYS - 1) / 2 };

typedef struct request {
    lw_device *device;
    lw_array arrays[MOST_HOST_ARRAYS]; /* all zero where there is none */
    u32 written;                       /* a bit for each array */
    lw_options options;
    lw_status (*queue)(struct request *r);
    /* For a gather, a scatter or a reduction. */
    lw_plan *plan;
    int op; /* an lw_op or an lw_reduction */
    size_t tables;
    lw_shards *shards; /* if the table is one rank's shard */
    lw_shards_plan *shards_plan;
    /* For a sparse matrix. */
    lw_matrix *matrix;
    size_t sides[2];
    lw_product product;
    double slope; /* of attention */
} request;

/* The places of attention's arrays. A forward call has the first four, or the first six. */
enum {
    ATTENTION_X,
    ATTENTION_ROW_SCORES,
    ATTENTION_COLUMN_SCORES,
    ATTENTION_OUT,
    ATTENTION_NORMALISERS,
    ATTENTION_DERIVATIVES,
    ATTENTION_OF_OUT,
    ATTENTION_OF_X,
    ATTENTION_OF_ROW_SCORES,
    ATTENTION_OF_COLUMN_SCORES,
    ATTENTION_PLACES
};

/* A request's `queue`: backward if it has the gradients. */
lw_status queue_attention(request *r);

/* Returns NULL. */
PyObject *raise_error(lw_status status);

/* A converter for PyArg_ParseTuple. None gives NULL. */
int to_shards(PyObject *capsule, void *shards);

/* Releases the GIL meanwhile. A call on the host always waits. */
lw_status run_request(request *r, bool on_host, bool waits, bool *is_captured);

/* The same, on a thread that does not hold the GIL. */
lw_status run_request_without_gil(request *r, bool on_host, bool waits, bool *is_captured);
