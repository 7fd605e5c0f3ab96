/* The binned strategies' arguments. Compiled for the host and for devices. */

#define SAMPLE_STRETCHES 16
#define STRETCH_LENGTH 2048
#define SEEN_SLOTS (2 * STRETCH_LENGTH)
#define TRANSPOSE_SIDE 64
#define TRANSPOSE_PITCH (TRANSPOSE_SIDE + 2)
/* The length of a row of starts. It fills whole sectors, since the cache is slow to write a part of
 * one. */
#define STARTS_PITCH(starts) (((starts) + 15) / 16 * 16)

/* Each kernel whose blocks claim tasks has a counter of its own. */
#define QUEUE_BIN 0
#define QUEUE_SERVE 1
#define QUEUE_MOVE 2
#define QUEUE_DIRECT 3
#define QUEUES 4

/* At the start of the workspace. */
typedef struct {
    u32 claimed[QUEUES];
    u32 votes_for_direct[SAMPLE_STRETCHES];
    u32 lowest_scale, highest_scale; /* of an exact sum's values */
} binned_control;

/* One block's work in the serving pass: a window, or one of `parts` shares of its indices. */
typedef struct {
    u32 window, part, parts, indices;
    u32 pooled; /* the window's number among those whose sums are pooled in the workspace */
} window_task;

typedef struct {
    u64 staged_at, partials_at; /* in the workspace; the other offsets are in the order's buffer */
    u64 offsets_at, ranks_at, starts_at, columns_at, totals_at, tasks_at, pooled_at;
    u32 tile_items, tiles;
    u32 windows, window_length, window_shift, window_reciprocal;
    u32 window_bytes; /* of shared memory, for a window's sums */
    u32 share;        /* a window with more indices is split */
    u32 most_pooled;
    u32 is_sampled;   /* a locality sample decides between the direct and the binned kernels */
    u32 votes_needed; /* for the direct ones */
    u32 few_units;    /* so few distinct lines or cells that the direct kernel is better */
    u32 many_repeats; /* so many in a stretch that the direct gather is better */
    u32 cached_lines; /* that the cache keeps when they are only updated */
} binned_arguments;
