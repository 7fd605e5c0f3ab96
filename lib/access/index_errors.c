#include "access/index_errors.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PAGE_MAILBOXES = 256 };
enum { FACT_UNSIGNED_INDEX = 1, FACT_BINCOUNT = 2, FACT_STARTS = 4 };

/* The host's side of one error_record. */
struct error_mailbox {
    error_mailbox *next;
    error_page *page;
    u64 stream_id;
    void *held_stream;
    u32 call_number;
    bool is_busy; /* a call is being queued with it */
};

struct error_page {
    error_page *next;
    void *records;
    /* A word for each mailbox, which a bad index sets. It spares a good call the copy of its record
     * to the host, which takes as long as a small call. Without it, `host` is NULL. */
    pinned_memory alarms;
    error_mailbox mailboxes[PAGE_MAILBOXES];
};

static size_t number_of(const error_mailbox *mailbox) {
    return (size_t)(mailbox - mailbox->page->mailboxes);
}

static volatile u32 *alarm_of(const error_mailbox *mailbox) {
    return mailbox->page->alarms.host
               ? (volatile u32 *)mailbox->page->alarms.host + number_of(mailbox)
               : NULL;
}

static bool has_rung(const error_mailbox *mailbox) {
    return alarm_of(mailbox) && *alarm_of(mailbox);
}

static void push(error_mailbox **list, error_mailbox *mailbox) {
    mailbox->next = *list;
    *list = mailbox;
}

/* ---- Mailboxes. The caller holds the lock. ---- */

static lw_status fill_page(lw_device *device, error_page *page) {
    static const error_record empty[PAGE_MAILBOXES];
    TRY(lw_allocate(device, sizeof empty, &page->records));
    TRY(device_write(device, device_side_stream(device), page->records, 0, empty, sizeof empty));
    if (device_about(device)->can.reaches_pinned)
        TRY(device_pin(device, PAGE_MAILBOXES * sizeof(u32), &page->alarms));
    return LW_OK;
}

static void free_page(lw_device *device, error_page *page) {
    for (size_t i = 0; i < PAGE_MAILBOXES; i++)
        device_drop_stream(device, page->mailboxes[i].held_stream);
    lw_free(device, page->records);
    device_unpin(device, &page->alarms);
    free(page);
}

static lw_status add_page(error_board *board) {
    error_page *page = calloc(1, sizeof *page);
    if (!page) return FAIL_NO_MEMORY();
    lw_status status = fill_page(board->device, page);
    if (status != LW_OK) {
        free_page(board->device, page);
        return status;
    }
    page->next = board->pages;
    board->pages = page;
    for (error_mailbox *mailbox = page->mailboxes; mailbox < page->mailboxes + PAGE_MAILBOXES;
         mailbox++) {
        mailbox->page = page;
        if (alarm_of(mailbox)) *alarm_of(mailbox) = 0;
        push(&board->unused, mailbox);
    }
    return LW_OK;
}

static lw_status take_unused(error_board *board, error_mailbox **mailbox) {
    if (!board->unused) TRY(add_page(board));
    *mailbox = board->unused;
    board->unused = (*mailbox)->next;
    return LW_OK;
}

static error_mailbox **bucket_of(error_board *board, u64 stream_id) {
    return &board->of_streams[stream_id % STREAM_BUCKETS];
}

/* Threads that queue on one stream at once each get a mailbox, since a mailbox marks one failed
 * call. */
static lw_status take_for_stream(error_board *board, const operation *op, error_mailbox **mailbox) {
    error_mailbox **bucket = bucket_of(board, op->stream.id);
    for (*mailbox = *bucket; *mailbox; *mailbox = (*mailbox)->next)
        if ((*mailbox)->stream_id == op->stream.id && !(*mailbox)->is_busy) return LW_OK;
    TRY(take_unused(board, mailbox));
    (*mailbox)->stream_id = op->stream.id;
    (*mailbox)->held_stream = device_hold_stream(board->device, op->options.stream);
    push(bucket, *mailbox);
    return LW_OK;
}

/* Moves the mailboxes of one stream, or of all if `id` is NULL, from a bucket to the list `taken`.
 */
static void detach(error_mailbox **link, const u64 *id, error_mailbox **taken) {
    while (*link) {
        error_mailbox *mailbox = *link;
        if (id && mailbox->stream_id != *id) {
            link = &mailbox->next;
            continue;
        }
        *link = mailbox->next;
        push(taken, mailbox);
    }
}

static void wait_until_queued(error_board *board, const error_mailbox *list) {
    for (; list; list = list->next)
        while (list->is_busy)
            pthread_cond_wait(&board->queued, &board->lock);
}

/* ---- The board and its calls ---- */

lw_status errors_create(lw_device *device, error_board *board) {
    *board = (error_board){.device = device};
    pthread_mutex_init(&board->lock, NULL);
    pthread_cond_init(&board->queued, NULL);
    TRY(take_unused(board, &board->of_checked_calls));
    board->of_checked_calls->call_number = 1;
    return LW_OK;
}

void errors_destroy(error_board *board) {
    for (error_page *page = board->pages, *next; page; page = next) {
        next = page->next;
        free_page(board->device, page);
    }
    pthread_cond_destroy(&board->queued);
    pthread_mutex_destroy(&board->lock);
}

static bool waits(const operation *op) {
    return op->options.wait || op->options.report;
}

lw_status errors_begin_call(error_board *board, const operation *op, error_mailbox **mailbox) {
    *mailbox = op->outer_mailbox ? op->outer_mailbox : board->of_checked_calls;
    if (op->outer_mailbox || op->is_checked) return LW_OK;
    pthread_mutex_lock(&board->lock);
    lw_status status = waits(op) || op->stream.captures ? take_unused(board, mailbox)
                                                        : take_for_stream(board, op, mailbox);
    if (status == LW_OK) {
        (*mailbox)->is_busy = true;
        (*mailbox)->call_number = (*mailbox)->call_number % UINT32_MAX + 1;
        if (op->stream.captures) push(&board->of_graphs, *mailbox);
    }
    pthread_mutex_unlock(&board->lock);
    return status;
}

void *errors_aim(const error_mailbox *mailbox, const operation *op, call_arguments *call) {
    call->record_at = number_of(mailbox) * sizeof(error_record);
    call->alarm = (uintptr_t)alarm_of(mailbox);
    call->number = mailbox->call_number;
    call->facts = (op->indices.kind == KIND_UNSIGNED ? FACT_UNSIGNED_INDEX : 0) |
                  (op->is_bincount ? FACT_BINCOUNT : 0);
    return mailbox->page->records;
}

void errors_aim_at_starts(call_arguments *call) {
    call->facts |= FACT_STARTS;
    /* Under a number of its own, the report is not mixed with one of the same call's indices. */
    call->number = ~call->number | 1;
}

static u64 payload_of(const u64 *words, int count) {
    u64 payload = 0;
    for (int w = 0; w < count; w++)
        payload |= (words[w] & ((1U << PAYLOAD_BITS) - 1)) << w * PAYLOAD_BITS;
    return payload;
}

static lw_status error_record_status(const error_record *record) {
    if (!record->owner) return LW_OK;
    const u64 index = payload_of(record->words, INDEX_WORDS);
    const bool is_negative = (i64)index < 0 && !(record->facts & FACT_UNSIGNED_INDEX);
    error_set("index %s%" PRIu64 " at position %" PRIu64, is_negative ? "-" : "",
              is_negative ? -index : index, ~record->words[0] >> PAYLOAD_BITS);
    if (is_negative && record->facts & FACT_BINCOUNT)
        return FAIL(LW_ERROR_INDEX, "%s is negative, which bincount does not allow",
                    lw_error_message());
    if (record->facts & FACT_STARTS)
        return FAIL(LW_ERROR_INDEX,
                    "%s cannot be where a row or a bag starts: those go from 0 to %" PRIu64
                    ", and never fall",
                    lw_error_message(), payload_of(record->words + INDEX_WORDS, LENGTH_WORDS));
    return FAIL(LW_ERROR_INDEX, "%s is out of range for a table of length %" PRIu64,
                lw_error_message(), payload_of(record->words + INDEX_WORDS, LENGTH_WORDS));
}

/* Reports and clears a record. Its calls have finished, or are on `stream`, which this waits for.
 */
static lw_status read_mailbox(lw_device *device, void *stream, const error_mailbox *mailbox) {
    static const error_record empty;
    volatile u32 *alarm = alarm_of(mailbox);
    if (alarm && !*alarm) return LW_OK;
    error_record record;
    const u64 at = number_of(mailbox) * sizeof record;
    TRY(device_read(device, stream, mailbox->page->records, at, &record, sizeof record));
    if (!record.owner) return LW_OK;
    if (alarm) *alarm = 0;
    TRY(device_write(device, stream, mailbox->page->records, at, &empty, sizeof empty));
    return error_record_status(&record);
}

/* Reads each mailbox of the list, and makes it unused. Returns one of their errors. After a
 * driver's failure a mailbox may not be empty, so it is left out of use. */
static lw_status retire(error_board *board, error_mailbox *list, void *stream, lw_status status) {
    lw_device *device = board->device;
    for (error_mailbox *mailbox = list, *next; mailbox; mailbox = next) {
        next = mailbox->next;
        if (status == LW_OK || status == LW_ERROR_INDEX) {
            lw_status found =
                read_mailbox(device, mailbox->held_stream ? mailbox->held_stream : stream, mailbox);
            if (found != LW_OK) status = found;
        }
        device_drop_stream(device, mailbox->held_stream);
        mailbox->held_stream = NULL;
        pthread_mutex_lock(&board->lock);
        mailbox->is_busy = false;
        if (status == LW_OK || status == LW_ERROR_INDEX) push(&board->unused, mailbox);
        pthread_mutex_unlock(&board->lock);
    }
    return status;
}

/* Where a mailbox has no alarm, reading it is a wait already, and a second would slow a small call.
 */
static lw_status wait_and_retire(error_board *board, error_mailbox *list, void *stream) {
    bool reading_waits = list && !alarm_of(list);
    return retire(board, list, stream, reading_waits ? LW_OK : device_wait(board->device, stream));
}

const program_source errors_assertion_source = {
    .files = (const char *const[]){"access/kernels/call.h", "access/kernels/assert.cl", NULL}};

static lw_status queue_assertion(lw_device *device, void *stream, const error_mailbox *mailbox) {
    const u64 record_at = number_of(mailbox) * sizeof(error_record);
    device_program *program;
    device_kernel *kernel;
    TRY(device_program_get(device, &errors_assertion_source, &program));
    TRY(device_kernel_get(program, "assert_indices_were_good", &kernel));
    return LAUNCH(kernel, &(launch_shape){stream}, ARG(mailbox->page->records), ARG(record_at),
                  ARG(mailbox->call_number));
}

lw_status errors_end_call(error_board *board, const operation *op, error_mailbox *mailbox) {
    if (op->outer_mailbox) return LW_OK;
    if (op->is_checked) return waits(op) ? device_wait(board->device, op->options.stream) : LW_OK;
    if (waits(op)) {
        mailbox->next = NULL;
        return wait_and_retire(board, mailbox, op->options.stream);
    }
    const lw_status status =
        op->options.asserts && device_about(board->device)->dialect == DIALECT_CUDA
            ? queue_assertion(board->device, op->options.stream, mailbox)
            : LW_OK;
    pthread_mutex_lock(&board->lock);
    mailbox->is_busy = false;
    pthread_cond_broadcast(&board->queued);
    pthread_mutex_unlock(&board->lock);
    return status;
}

/* ---- Collecting ---- */

/* The caller holds the lock. */
static bool any_graph_has_failed(const error_board *board) {
    error_mailbox *mailbox = board->of_graphs;
    while (mailbox && !has_rung(mailbox))
        mailbox = mailbox->next;
    return mailbox;
}

/* The graph may still be running on another stream, and a record is whole only once it has ended.
 * The lock keeps two threads from both reporting it. Of several errors, the list's last is
 * returned, which is that of the call that was captured first. */
static lw_status collect_graphs(error_board *board) {
    lw_device *device = board->device;
    pthread_mutex_lock(&board->lock);
    const bool has_failed = any_graph_has_failed(board);
    lw_status status = has_failed ? device_wait_for_all(device) : LW_OK;
    for (const error_mailbox *mailbox = board->of_graphs; has_failed && mailbox;
         mailbox = mailbox->next) {
        if (status != LW_OK && status != LW_ERROR_INDEX) break;
        lw_status found =
            has_rung(mailbox) ? read_mailbox(device, device_side_stream(device), mailbox) : LW_OK;
        if (found != LW_OK) status = found;
    }
    pthread_mutex_unlock(&board->lock);
    return status;
}

lw_status errors_collect(error_board *board, void *stream) {
    stream_info about;
    error_mailbox *taken = NULL;
    TRY(device_describe_stream(board->device, stream, &about));
    if (about.captures)
        return FAIL(LW_ERROR_INPUT, "a stream that a graph captures cannot be waited for");
    pthread_mutex_lock(&board->lock);
    detach(bucket_of(board, about.id), &about.id, &taken);
    wait_until_queued(board, taken);
    pthread_mutex_unlock(&board->lock);
    TRY(wait_and_retire(board, taken, stream));
    return collect_graphs(board);
}

lw_status errors_collect_all(error_board *board) {
    error_mailbox *taken = NULL;
    pthread_mutex_lock(&board->lock);
    for (size_t i = 0; i < STREAM_BUCKETS; i++)
        detach(&board->of_streams[i], NULL, &taken);
    wait_until_queued(board, taken);
    pthread_mutex_unlock(&board->lock);
    TRY(retire(board, taken, device_side_stream(board->device),
               device_wait_for_all(board->device)));
    return collect_graphs(board);
}

bool errors_are_due(error_board *board, u64 stream_id, bool even_maybe) {
    pthread_mutex_lock(&board->lock);
    bool are_due = even_maybe ? board->of_graphs != NULL : any_graph_has_failed(board);
    for (const error_mailbox *mailbox = *bucket_of(board, stream_id); mailbox && !are_due;
         mailbox = mailbox->next)
        are_due = mailbox->stream_id == stream_id && (even_maybe || has_rung(mailbox));
    pthread_mutex_unlock(&board->lock);
    return are_due;
}
