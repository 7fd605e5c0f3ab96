/* How one strategy would run one operation, and the interface that each strategy fills.
 *
 * To add a strategy, give it a folder with its arguments, kernels and host code, a member of the
 * union below, and a row in choice.c. */
#pragma once

#include "access/launch_list.h"
#include "access/operation.h"
#include "access/tuning.h"

#include "access/binned/arguments.h"
#include "access/direct/arguments.h"
#include "access/grouped/arguments.h"
#include "access/private/arguments.h"

typedef struct access_strategy access_strategy;
typedef struct program_builder program_builder;

typedef struct schedule {
    const operation *op;
    const access_tuning *tuning;
    const access_strategy *strategy;
    const reducer *reduce; /* the operation's, or a stricter one that suits the strategy */
    u64 limit;             /* on the workspace */
    bool is_planned;       /* the order of the indices is a plan's, apart from the workspace */
    /* If set, this schedule must use the same program as that one. */
    const struct schedule *twin;

    u64 piece;         /* indices that are served at once */
    u64 passes;        /* over each piece, for different stretches of the table */
    u64 tile;          /* indices that a block takes at once */
    u64 most_rows;     /* that the program can serve; 0 if there is no such limit */
    u32 vector_length; /* the width must be a multiple of it; 0 if any will do */
    u32 row_cells;     /* the only width that the program serves; 0 if there is no such limit */
    bool is_thin;      /* each thread takes one element, and not a batch */
    u64 workspace_bytes;
    u64 order_bytes, ordering_bytes; /* for a plan: its own memory, and workspace to fill that */
    union {
        direct_arguments direct;
        private_arguments copies;
        grouped_arguments grouped;
        binned_arguments binned;
    };
} schedule;

struct access_strategy {
    lw_strategy id;
    /* Fills the schedule for its `piece`. Returns why it cannot serve the operation, or NULL. */
    const char *(*lay_out)(schedule *s);
    /* For one piece, in the unit of access_costs. With INFINITY it runs only when a caller names
     * it. */
    double (*cost)(const schedule *s);
    /* Adds the strategy's files and macros. */
    void (*describe_program)(const schedule *s, program_builder *program);
    /* The launches that depend on the indices alone, which a plan makes once. May be NULL. */
    void (*list_ordering)(const schedule *s, launch_list *list);
    /* The rest. `is_checked` says that no index can be bad. */
    void (*list_serving)(const schedule *s, u64 pass, bool is_checked, launch_list *list);
    /* Whether one plan's order serves both. It reads only the schedules' own numbers. */
    bool (*has_same_order)(const schedule *a, const schedule *b);
    /* Waits, and tells whether the device went direct after all. NULL if it never does. */
    lw_status (*went_direct)(lw_device *device, const schedule *s, void *workspace, bool *went);
};

/* ---- What follows from the reducer ---- */

static inline bool schedule_reduces(const schedule *s, reducer_style style) {
    return s->reduce && s->reduce->style == style;
}

/* Whether each value can reach its cell by an atomic of its own. If not, a cell's values are first
 * collected in a wider sum, and stored once. True for a gather. */
bool schedule_is_in_place(const schedule *s);

/* Whether its kernels include a direct way, for a locality sample to turn on. A plan has none,
 * since it reads the sample once and then chooses. */
static inline bool schedule_has_direct_way(const schedule *s) {
    return s->strategy->went_direct && !schedule_reduces(s, REDUCES_EXACTLY) && !s->is_planned;
}

/* Of a sum in a register, and of a partial sum in the workspace. */
u32 schedule_sum_bytes(const schedule *s);
u32 schedule_partial_bytes(const schedule *s);

/* ---- Helpers for the strategies ---- */

enum { WORKSPACE_ALIGNMENT = 256 };

/* Hands out aligned places in a buffer. */
static inline u64 reserve(u64 *used, u64 bytes) {
    u64 at = *used;
    *used += round_up(bytes, WORKSPACE_ALIGNMENT);
    return at;
}

/* A block's shared memory, less the header. */
u32 schedule_shared_room(const schedule *s);

/* Loads in flight in each thread of a streaming kernel, and the elements of a block's span. */
u32 schedule_batch(const schedule *s);
u32 schedule_span(const schedule *s);

/* A GPU on which the kernels have no warp operations, so that each thread does a warp's work. */
static inline bool lacks_warps(const schedule *s) {
    return s->tuning->lanes == 1 && !s->tuning->serial_blocks;
}

double launches_cost(const schedule *s, double launches);

/* The share of random accesses to that many bytes that the cache serves. */
double cached_share(const schedule *s, double bytes);

/* With any gaps between the table's elements, since those are streamed too. */
double table_span_bytes(const schedule *s);

/* The bytes of the table that so many uniform accesses reach, and the cost of their misses if they
 * come in the table's order. */
double fetched_bytes(const schedule *s, double accesses);
double sweep_cost(const schedule *s, double accesses);

/* What a pass that sums reads for each index. To pick a set's winners, it needs no values. */
double summed_bytes_per_index(const schedule *s);

/* Of clearing that many partial sums and storing them in the table, without the launches. */
double partials_cost(const schedule *s, u64 sums);

/* How many times longer the busiest block works than all would on even shares, when they take
 * `task_items` at a time. */
double imbalance(double items, double task_items, double blocks);

/* The same for small blocks. It is 1 on a GPU, where a few such blocks hide in their launch. */
double core_imbalance(const schedule *s, double items, double task_items);

/* `space` is its shared memory, past the header. */
kernel_launch *add_launch(const schedule *s, launch_list *list, const char *name, u64 blocks,
                          u32 threads, u32 space, u32 buffers);

/* For kernels that walk through that many elements with FOR_EACH_CHUNK, or with FOR_EACH_ELEMENT.
 */
kernel_launch *add_chunk_launch(const schedule *s, launch_list *list, const char *name,
                                u64 elements, u32 buffers);
kernel_launch *add_element_launch(const schedule *s, launch_list *list, const char *name,
                                  u64 elements, u32 buffers);

/* Gives a launch its strategy's struct, and returns the launch. */
kernel_launch *set_arguments(kernel_launch *launch, const void *arguments, size_t bytes);
#define WITH(arguments, launch) set_arguments(launch, &(arguments), sizeof(arguments))

/* The launches that go before and after those that add to a stretch of partial sums. */
void add_clear_partials(const schedule *s, launch_list *list, partials_arguments stretch);
void add_store_partials(const schedule *s, launch_list *list, partials_arguments stretch);

/* ---- The whole call ---- */

static inline u64 schedule_pieces(const schedule *s) {
    return s->piece ? divide_up(operation_count(s->op), s->piece) : 0;
}

/* Part 0 is a prologue, often empty. Then comes a part for each pass over each piece. */
static inline u64 schedule_parts(const schedule *s) {
    return 1 + schedule_pieces(s) * s->passes;
}

/* Starts an empty list, for `count` indices from position `first`. */
void schedule_begin_list(const schedule *s, u64 first, u64 count, launch_list *list);

void schedule_list_part(const schedule *s, u64 part, launch_list *list);

/* For a planned schedule: the launches that fill the plan's memory. */
void schedule_list_ordering(const schedule *s, launch_list *list);
