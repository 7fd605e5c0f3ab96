/* What the host and the partition's kernels must agree on. Compiled for both.
 *
 *   owner        the rank whose shard has a row
 *   slice        the rows whose numbers hash alike. Every rank puts a row in the same one
 *   piece        some neighbouring slices, which are sent and served together
 *   bucket       what one owner gets in one piece. Buckets are ordered by piece, and then by owner
 *   destination  a key's place in that order
 *   leader       of the indices that name one row, the one that is sent when they are merged */

#define MOST_RANKS 1024
#define MOST_SLICES 128
#define MOST_BUCKETS 2048
#define SAMPLE_WORDS 512

/* What the kernels count. */
typedef struct {
    u32 sample[SAMPLE_WORDS]; /* a hashed bit for each sampled row, to estimate the distinct ones */
    /* Of each bucket's keys. While they are placed, its next destination. */
    u32 counts[MOST_BUCKETS];
} tally;

typedef struct {
    tally counted;
    u64 starts[MOST_RANKS]; /* of the shards. Those past the last rank's hold the table's length */
} ledger;

typedef struct {
    u32 ranks, padded_ranks; /* the second is a power of two */
    u32 slice_bits, pieces;
    u32 sample_mask; /* a row is sampled if its hash has none of these bits */
    u32 is_merged, writes_destinations, writes_positions;
    u32 carried_words, unused; /* of each value that is placed with its key */
    u64 seats_at, seat_mask;   /* the hash table that picks leaders, after the leaders themselves */
    u64 filler;
} partition_arguments;
