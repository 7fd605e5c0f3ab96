/* Queues the steps that make and unpack layouts, and keeps the memory that they need meanwhile. */
#pragma once

#include "sparse/matrix.h"

/* A planning kernel's buffers, as launch lists number them. */
enum {
    PLAN_SORTED = LAUNCH_TABLE,
    PLAN_COORDINATES = LAUNCH_INDICES,
    PLAN_KEYS = LAUNCH_DATA,
    PLAN_WORKSPACE = LAUNCH_WORKSPACE,
    PLAN_LAYOUT = LAUNCH_ORDER,
    PLAN_SORTED_LOADS = LAUNCH_OUT /* until then, the sort's workspace */
};

/* It points into itself, so it must not be copied. */
struct planner {
    lw_device *device;
    access_state *state;
    const access_tuning *tuning;
    operation op;
    schedule schedule;
    device_program *program;
    launch_target target;
    planning_arguments arguments;
    bool packs_popular;
    u32 borrowed; /* a bit for each buffer that is the pool's */
    u64 borrowed_bytes;
};

typedef struct {
    void *memory;
    u64 at;
} buffer_place;

static inline buffer_place place_in(const planner *p, int buffer, u64 at) {
    return (buffer_place){p->target.buffers[buffer], at};
}

/* The given coordinates of the planner's rows or of its columns. */
static inline buffer_place given_side(const planner *p, int side) {
    return place_in(p, PLAN_COORDINATES, p->arguments.entries.sides_at[side]);
}

/* Of an entry's load, as rows.cl stores it. */
static inline u64 load_bytes(const planner *p) {
    const u32 value_bytes = p->arguments.entries.value_bytes;
    return value_bytes ? 2 * max_u64(value_bytes, sizeof(u32)) : sizeof(u32);
}

/* It takes the options' stream and allocator. Call planner_end even if this fails. */
lw_status planner_begin(lw_device *device, const access_tuning *tuning, const lw_options *options,
                        planner *p);
void planner_end(planner *p);

/* The same, but it also waits. Returns `status`, unless that is LW_OK and the wait fails. */
lw_status planner_finish(planner *p, lw_status status);

/* Takes the buffer from the allocator or the pool, in place of any that it had. */
lw_status planner_borrow(planner *p, int buffer, u64 bytes);

/* Memory for the matrix to keep. It is released once no queued call uses it. */
lw_status planner_allocate(planner *p, u64 bytes, void **memory);
void matrix_release(const lw_matrix *matrix, void *memory, u64 bytes);

/* Queues a kernel of planning/, with a thread for each of that many elements. If there are more,
 * each thread takes several. */
lw_status plan_step(planner *p, const char *kernel, u64 elements);

lw_status fill_words(planner *p, buffer_place to, u64 count, u32 word);
/* to[i] = from[i * stride] * factor */
lw_status copy_words(planner *p, buffer_place to, buffer_place from, u64 count, u64 stride,
                     u32 factor);
lw_status copy_as_bytes(planner *p, buffer_place to, buffer_place from, u64 count);

/* Replaces each word by the sum of those before it. It needs summed_bytes from that place on. */
lw_status sum_words(planner *p, buffer_place words, u64 count);
u64 summed_bytes(const planner *p, u64 count);

/* Waits. */
lw_status read_back(planner *p, buffer_place from, void *to, u64 bytes);

/* Both take keys that are words, and lie below `bound`. The first counts each key. The second fills
 * PLAN_SORTED with them and with their positions, in a stable order. */
lw_status count_keys(planner *p, buffer_place counts, u64 bound, buffer_place keys, u64 count);
lw_status sort_keys(planner *p, buffer_place keys, u64 count, u64 bound);

/* Sorts the entries' keys so, and fills PLAN_SORTED_LOADS with their loads in that order. */
lw_status sort_entries(planner *p, buffer_place keys, u64 bound, buffer_place loads);

/* Checks the caller's integers and copies them, with a kernel of reading.cl. The operation has them
 * as its indices. A bad one is reported in `mailbox`. */
lw_status read_integers(planner *p, const operation *op, const error_mailbox *mailbox,
                        bool are_starts, void *to, reading_arguments arguments);

/* The operation that read_integers wants, for integers that must lie below `bound`. */
operation reading_operation(const array_view *integers, u64 bound, void *stream);

/* With the macros of that operation. */
program_source planning_source(const schedule *s, bool reads, program_builder *program);
