/* What every layout's plan starts from: the entries by position, and the rows with their hubs. One
 * program plans for all types, so it moves values as bytes. */

#define PLANNING_KERNEL(name)                                                               \
    KERNEL_OF(STREAM_THREADS, 1)                                                            \
    name(CALL_PARAMETERS, const planning_arguments plan, BUFFER sorted, BUFFER coordinates, \
         BUFFER keys, BUFFER workspace, BUFFER order, BUFFER sorted_loads SCRATCH_PARAMETER)

#define GIVEN_ROWS ARRAY_AT(u32, coordinates, plan.entries.sides_at[0])
#define GIVEN_COLUMNS ARRAY_AT(u32, coordinates, plan.entries.sides_at[1])
#define STARTS ARRAY_AT(u32, workspace, plan.starts_at)
#define CENSUS ARRAY_AT(row_census, workspace, plan.found.census_at)
#define DEALS ARRAY_AT(uint2, workspace, plan.deals_at) /* each row's first slot, and how many */
#define KEYS ARRAY_AT(u32, keys, plan.keys_at)
#define SORTED ARRAY_AT(uint2, sorted, 0) /* a key and its position */

DEVICE u64 load_value(const planning_arguments plan, BUFFER from, u64 place) {
    const u32 bytes = plan.entries.value_bytes;
    return bytes == 8   ? ((GLOBAL u64 *)from)[place]
           : bytes == 4 ? ((GLOBAL u32 *)from)[place]
           : bytes == 2 ? ((GLOBAL u16 *)from)[place]
           : bytes == 1 ? from[place]
                        : 0;
}

DEVICE void store_value(const planning_arguments plan, BUFFER to, u64 place, u64 value) {
    const u32 bytes = plan.entries.value_bytes;
    if (bytes == 8) ((GLOBAL u64 *)to)[place] = value;
    if (bytes == 4) ((GLOBAL u32 *)to)[place] = (u32)value;
    if (bytes == 2) ((GLOBAL u16 *)to)[place] = (u16)value;
    if (bytes == 1) to[place] = (u8)value;
}

/* Four positions fill a whole number of 16-bit words, so threads share none. */
DEVICE void store_positions(const planning_arguments plan, BUFFER order, u64 quad,
                            const u32 *positions) {
    const u32 bits = plan.layout.position_bits;
    GLOBAL u16 *to = ARRAY_AT(u16, order, plan.layout.positions_at) + quad * (bits / 4);
    u64 held = 0;
    u32 held_bits = 0;
    UNROLLED
    for (u32 j = 0; j < 4; j++) {
        held |= (u64)(positions[j] & NO_POSITION >> (32 - bits)) << held_bits;
        for (held_bits += bits; held_bits >= 16; held_bits -= 16, held >>= 16)
            *to++ = (u16)held;
    }
}

/* What follows an entry through the sort: a word for the layout, and its value. The two lie side by
 * side, so that one gather fetches both. load_bytes gives their size. */
typedef struct {
    u32 word;
    u64 value;
} entry_load;

DEVICE void put_load(const planning_arguments plan, BUFFER keys, u64 position, entry_load load) {
    const u32 low = (u32)load.value, high = (u32)(load.value >> 32);
    if (plan.entries.value_bytes == 8)
        ARRAY_AT(uint4, keys, plan.loads_at)[position] = make_uint4(load.word, 0, low, high);
    else if (plan.entries.value_bytes)
        ARRAY_AT(uint2, keys, plan.loads_at)[position] = make_uint2(load.word, low);
    else
        ARRAY_AT(u32, keys, plan.loads_at)[position] = load.word;
}

DEVICE entry_load get_load(const planning_arguments plan, BUFFER sorted_loads, u64 entry) {
    entry_load load = {0, 0};
    if (plan.entries.value_bytes == 8) {
        const uint4 four = ARRAY_AT(uint4, sorted_loads, 0)[entry];
        load.word = four.x, load.value = (u64)four.w << 32 | four.z;
    } else if (plan.entries.value_bytes) {
        const uint2 two = ARRAY_AT(uint2, sorted_loads, 0)[entry];
        load.word = two.x, load.value = two.y;
    } else {
        load.word = ARRAY_AT(u32, sorted_loads, 0)[entry];
    }
    return load;
}

/* How many of the sorted keys are less than `bound`, once they are shifted. */
DEVICE u32 keys_below(const planning_arguments plan, BUFFER sorted, u32 shift, u64 bound) {
    u32 low = 0, high = plan.entries.count;
    while (low < high) {
        const u32 middle = low + (high - low) / 2;
        if (SORTED[middle].x >> shift < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The places depend only on the number of entries, so a matrix always gets the same layout. */
PLANNING_KERNEL(sample_entries) {
    FOR_EACH_ELEMENT(i, SAMPLED_ENTRIES) {
        const u64 position = mul_hi(hash64(i), (u64)plan.entries.count);
        const u64 down = (u64)GIVEN_ROWS[position] * SAMPLE_GRID / plan.layout.rows;
        const u64 across = (u64)GIVEN_COLUMNS[position] * SAMPLE_GRID / plan.layout.columns;
        atomic_add(ARRAY_AT(u32, keys, 0) + down * SAMPLE_GRID + across, 1U);
    }
}

PLANNING_KERNEL(expand_starts) {
    FOR_EACH_ELEMENT(position, plan.entries.count) {
        GIVEN_ROWS[position] = stretch_holding(STARTS, plan.layout.rows, (u32)position);
    }
}

/* For entries that are sorted by row. */
PLANNING_KERNEL(find_starts) {
    FOR_EACH_ELEMENT(row, (u64)plan.layout.rows + 1) STARTS[row] = keys_below(plan, sorted, 0, row);
}

DEVICE u32 parts_of(const planning_arguments plan, u32 length) {
    return (length + plan.longest - 1) / plan.longest;
}

/* Lists a hub and returns its first part. The order of the hubs changes no result. */
DEVICE u32 claim_hub(const planning_arguments plan, BUFFER workspace, u32 row, u32 length) {
    const u32 parts = parts_of(plan, length);
    const bool is_large = parts > plan.small_hub_parts;
    const hub_row hub = {row, length, atomic_add(&CENSUS->parts, parts), parts};
    const u64 list_at = is_large ? plan.found.rows_at[LARGE_HUBS] : plan.found.rows_at[SMALL_HUBS];
    ARRAY_AT(hub_row, workspace, list_at)[atomic_add(&CENSUS->hubs[is_large], 1U)] = hub;
    for (u32 part = 0; part < parts; part++)
        ARRAY_AT(u32, workspace, plan.found.owners_at)[hub.first_part + part] = row;
    return hub.first_part;
}

/* A hub's own slot is left empty, so that its result is rounded only once. */
PLANNING_KERNEL(cut_rows) {
    GLOBAL row_segment *segments = ARRAY_AT(row_segment, workspace, plan.segments_at);
    FOR_EACH_ELEMENT(row, plan.layout.rows) {
        const u32 first = STARTS[row];
        const u32 length = CENSUS->has_bad_starts ? 0 : STARTS[row + 1] - first;
        const row_segment whole = {first, length > plan.longest ? 0 : length, (u32)row};
        if (plan.makes_segments) segments[row] = whole;
        const bool is_hub = length > plan.longest;
        u32 slot = (u32)row;
        if (is_hub) slot = plan.layout.rows + claim_hub(plan, workspace, (u32)row, length);
        if (!plan.makes_segments) DEALS[row] = make_uint2(slot, parts_of(plan, length));
        for (u32 done = 0; plan.makes_segments && is_hub && done < length;
             done += plan.longest, slot++) {
            const row_segment part = {first + done, min(length - done, plan.longest), slot};
            segments[slot] = part;
        }
    }
}
