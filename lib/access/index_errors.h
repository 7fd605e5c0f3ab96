/* Where kernels leave word of a bad index, and how it reaches the caller who made the call.
 *
 * A call that waits has a record of its own. Calls that do not wait share their stream's until that
 * is synchronized, so that a good call costs no more than its kernels. A captured call keeps its
 * record for good, since its graph may run at any time and on any stream. */
#pragma once

#include "access/launch_list.h"
#include "access/operation.h"

#include <pthread.h>

typedef struct error_page error_page;

enum { STREAM_BUCKETS = 251 }; /* a prime, since an id may be a counter or an aligned address */

typedef struct {
    lw_device *device;
    pthread_mutex_t lock;
    pthread_cond_t queued; /* a call has finished queueing */
    error_page *pages;
    error_mailbox *unused, *of_graphs, *of_streams[STREAM_BUCKETS];
    error_mailbox *of_checked_calls; /* no kernel ever writes it */
} error_board;

lw_status errors_create(lw_device *device, error_board *board);
void errors_destroy(error_board *board);

/* Gives the call a record, which no other call is given until errors_end_call. */
lw_status errors_begin_call(error_board *board, const operation *op, error_mailbox **mailbox);

/* Points a list's kernels to the record, and returns the buffer that it lies in. */
void *errors_aim(const error_mailbox *mailbox, const operation *op, call_arguments *call);

/* After errors_aim, for kernels that check where a matrix's rows start. */
void errors_aim_at_starts(call_arguments *call);

/* Once the call is queued, or has failed to be. If the options ask to wait, this does, and returns
 * LW_ERROR_INDEX for the call's own bad index. */
lw_status errors_end_call(error_board *board, const operation *op, error_mailbox *mailbox);

/* The kernel that errors_end_call queues for lw_options.asserts. */
extern const program_source errors_assertion_source;

/* Waits for the stream. Returns LW_ERROR_INDEX, once, for its earlier calls and for any graph. */
lw_status errors_collect(error_board *board, void *stream);

/* The same for every stream. */
lw_status errors_collect_all(error_board *board);

/* Whether errors_collect is known to have an error for the stream or, with `even_maybe`, might
 * have. It does not wait. */
bool errors_are_due(error_board *board, u64 stream_id, bool even_maybe);
