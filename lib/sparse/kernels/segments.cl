/* How the kernels of whole rows give each segment to a team of threads, and read its entries. */

#define ACROSS (ROWS ? product.across : 1U)
#define DEPTH (DEEP ? product.depth : 1U)
#define TEAM (ACROSS * DEPTH)

/* A GPU's thread is one member of a team, and a CPU's thread is each member in turn. Where teams
 * use warp steps, they fill the block, so that no lane is left out. */
#define FOR_EACH_MEMBER(number) \
    for (u32 number = thread_id(); number < product.block_segments * TEAM; number += STREAM_THREADS)

typedef struct {
    row_segment segment; /* empty past the last */
    bool has_segment;
    u32 vector; /* its place across the team */
    u32 level;  /* it takes the entries level, level + DEPTH and so on */
} team_member;

DEVICE team_member member_of(PRODUCT_PARAMETERS, u32 number, u32 turn) {
    const u32 block = turn * (u32)get_num_groups(0) + (u32)get_group_id(0);
    const u64 segment = (u64)block * product.block_segments + number / TEAM;
    /* The parts are counted on the device, since for bags the host knows only a bound. */
    const bool has_segment =
        segment < product.layout.rows ||
        segment - product.layout.rows < IN_LAYOUT(row_census, hubs.census_at)->parts;
    const u32 place = number % TEAM;
    team_member member = {
        {0, 0, 0}, has_segment, DEEP ? place % ACROSS : place, DEEP ? place / ACROSS : 0};
    if (member.has_segment) member.segment = IN_LAYOUT(row_segment, segments_at)[segment];
    return member;
}

/* The grid's second axis takes x in slices of its width. Those run one after another, so that the
 * cache holds more of x's rows. */
DEVICE u32 vector_of(PRODUCT_PARAMETERS, team_member member) {
    return (u32)get_group_id(1) * ACROSS + member.vector;
}

typedef struct {
    u32 column; /* NO_KEY for a bag's bad index */
    entry_value value;
} loaded_entry;

DEVICE loaded_entry load_entry(PRODUCT_PARAMETERS, u32 entry) {
    loaded_entry loaded = {0, 0};
#if BAGS
    loaded.column = key_at(call, indices, entry);
#elif PAIRED && VALUES == VALUES_FIXED
    const uint2 pair = IN_LAYOUT(uint2, columns_at)[entry];
    loaded.column = pair.x, loaded.value = pair.y;
#else
    loaded.column = IN_LAYOUT(u32, columns_at)[(u64)entry << PAIRED];
    if (VALUES == VALUES_FIXED) loaded.value = IN_LAYOUT(entry_value, values_at)[entry];
#endif
    if (VALUES == VALUES_GIVEN)
        loaded.value = GIVEN_VALUES[BAGS ? entry : position_of(PRODUCT, entry)];
    return loaded;
}
