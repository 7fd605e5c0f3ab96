/* How a sparse matrix lies in memory, and its kernels' arguments. Compiled for the host and for
 * devices.
 *
 *   position  an entry's number, in the order that the caller gave
 *   term      an entry's value times its element of x
 *   hub       a row so long that its entries are dealt over several parts, which are then joined
 *   slot      where terms are summed. The rows come first, and then the hubs' parts
 *   period    for windows, slots are numbered anew: each period has some rows and then some parts,
 *             so that every window gets its share of the hubs' entries
 *   segment   in whole rows: one slot's entries, which lie side by side
 *   window    a stretch of slots, or of columns, that a block holds in shared memory
 *   group     the entries of one window of slots and one stretch of columns
 *   quad      four entries, which a thread loads at once
 *   chunk     the quads that share a first column, or a place for their terms
 *   popular   said of a column with many times the usual entries. One pass packs those elements of
 *             x side by side, and numbers them before all the columns
 *   tally     what a slot has of one cell of the result so far */

#define VALUES_ABSENT 0
#define VALUES_FIXED 1 /* in the layout */
#define VALUES_GIVEN 2 /* with the call, by position */

#define NO_POSITION (~0U)
#define NO_PLACE 0xffffU /* a padding entry's place in its window of slots */

#define PERIOD_SLOTS 256U
#define ONE_PASS_CHUNK 32U /* in quads: one for each lane of a warp */
#define TWO_PASS_CHUNK 2U  /* whose terms fill a sector */

/* One thread joins a small hub's parts, and a block joins a large one's. */
#define SMALL_HUBS 0
#define LARGE_HUBS 1
#define JOINED_COLUMNS 8U /* of a large hub, for each block: a sector of sums */

typedef struct {
    u32 row, length, first_part, parts;
} hub_row;

typedef struct {
    u32 first, length, slot;
} row_segment;

typedef struct {
    u32 parts, hubs[2];
    u32 is_unordered;   /* the entries do not come row by row */
    u32 has_bad_starts; /* every row is then taken to be empty */
} row_census;

typedef struct {
    u64 census_at;
    u64 rows_at[2]; /* the small hubs and the large, in no order */
    u64 owners_at;  /* the row of each part */
} hub_arguments;

typedef struct {
    hub_arguments hubs;
    /* For each entry. Whole rows keep its column. One pass keeps its place in the window of slots
     * above its distance from its chunk's first column. Two passes keep its place in the stretch of
     * columns, in 16 bits. */
    u64 columns_at;
    u64 values_at, positions_at;
    u64 segments_at;
    u64 first_slots_at, first_quads_at; /* of each window of slots, and past the last */
    u64 lengths_at;                     /* a byte for each row: its entries, if it is no hub */
    /* For each chunk. One pass keeps its first column. Two passes keep where its terms go, since
     * the first takes the groups by columns and the second by slots. */
    u64 chunks_at;
    u64 places_at;       /* two passes: each term's place in its window of slots */
    u64 column_quads_at; /* two passes: the first quad of each window of columns */
    u64 popular_at;      /* one pass: the popular columns, in order */
    u32 rows, columns;
    u32 popular,
        first_column;  /* how many there are, and the number that column 0 gets after them */
    u32 position_bits; /* a multiple of 4; 0 if the entries lie in the order given */
    u32 is_paired;     /* whole rows: each column is followed by its value, for one load of both */
    u32 quads, windows, window_slots; /* the last is the most that a window has */
    u32 stretches, stretch_columns;
    u32 parts, period_parts;
    u32 unused;
} layout_arguments;

/* The arrays that attention has besides a product's. Those from RESULT on serve its gradients. */
#define ROW_SCORES 0
#define COLUMN_SCORES 1
#define NORMALISERS 2
#define DERIVATIVES 3
#define RESULT 4
#define FEATURES 5 /* x, since the table is then the result's gradient */
#define OF_ROW_SCORES 6
#define OF_COLUMN_SCORES 7
#define ATTENTION_ARRAYS 8

typedef struct {
    u64 arrays_at[ATTENTION_ARRAYS];
    u64 summaries_at, shares_at; /* in the workspace */
    u64 slope;                   /* the bits of a sum */
    u32 heads, head_vectors;
    u32 head_lane_bits; /* 2 to this many lanes sum a head's vectors together */
    u32 keeps;          /* the normalisers and the derivatives are wanted */
} attention_arguments;

typedef struct {
    layout_arguments layout;
    attention_arguments attention;
    u64 values_at, u_at, out_at, winners_at; /* in the caller's buffers */
    u64 parts_at, terms_at, packed_at;       /* in the workspace */
    /* A segment's team of threads: `across` vectors of a row of x, and `depth` entries at once. */
    u32 across, depth;
    u32 block_segments;
    u32 large_hub_blocks;
} product_arguments;

/* The entries, by position: all their values, then their rows, and then their columns. */
typedef struct {
    u64 sides_at[2];
    u32 count, value_bytes;
} coordinate_arguments;

/* A sample of the entries is counted on a coarse grid over the matrix, to choose a layout. */
#define SAMPLE_GRID 32
#define SAMPLED_ENTRIES (1 << 14)

/* Another sample marks each column in the first of these maps of bits that lacks it. A
 * column that reaches the second is popular. */
#define MARK_MAPS 3U

typedef struct {
    layout_arguments layout;
    coordinate_arguments entries; /* with the sides as this layout sees them */
    /* In the workspace. */
    hub_arguments found;
    u64 starts_at, segments_at, deals_at;
    u64 marks_at, marks_before_at;
    /* In the buffer of keys. The last four have a word for each group, and one more. */
    u64 keys_at, loads_at, first_slots_at;
    u64 group_starts_at, group_chunks_at, chunks_by_slots_at, group_leads_at;
    u32 longest, small_hub_parts, length_step;
    u32 slots, granule_slots;
    u32 makes_segments, has_two_passes;
    u32 column_shift, fine_bits; /* a key's lowest bits hold its column, less some of the last */
    u32 sample_step, map_words;
    u32 unused;
} planning_arguments;

/* For kernels that fill, copy or sum words. */
typedef struct {
    u64 from_at, to_at, count;
    u64 stride; /* between the words that are read */
    u32 word;   /* to fill with, or to multiply by */
    u32 unused;
} words_arguments;

/* For kernels that read the caller's coordinates or starts. */
typedef struct {
    u64 to_at, census_at;
    u32 rows, entries;
} reading_arguments;
