/* Ways into a layout, for the kernels that make it and for those that use it. */

/* The stretch that holds `place`: the last of `count` whose first place is not past it. */
DEVICE u32 stretch_holding(const GLOBAL u32 *firsts, u32 count, u32 place) {
    u32 low = 0;
    while (count > 1) {
        const u32 half_count = count / 2;
        if (firsts[low + half_count] <= place) low += half_count;
        count -= half_count;
    }
    return low;
}

#define ARRAY_AT(type, buffer, at) ((GLOBAL type *)((buffer) + (at)))

/* Positions lie in a stream of bits. Padding has all of its bits set. */
DEVICE u32 position_at(const layout_arguments layout, BUFFER order, u64 place) {
    const u64 bit = place * layout.position_bits;
    const GLOBAL u32 *words = ARRAY_AT(u32, order, layout.positions_at) + bit / 32;
    const u32 mask = NO_POSITION >> (32 - layout.position_bits);
    const u32 position = (u32)(((u64)words[1] << 32 | words[0]) >> bit % 32) & mask;
    return position == mask ? NO_POSITION : position;
}

/* A slot's number in the order of the periods. */
DEVICE u32 interleaved(const layout_arguments layout, u32 slot) {
    const bool is_part = slot >= layout.rows;
    const u32 period_rows = PERIOD_SLOTS - layout.period_parts;
    const u32 each = is_part ? layout.period_parts : period_rows;
    const u32 number = is_part ? slot - layout.rows : slot;
    return number / each * PERIOD_SLOTS + number % each + (is_part ? period_rows : 0);
}

/* The reverse. The last periods have gaps, for which it gives NO_POSITION. */
DEVICE u32 slot_at(const layout_arguments layout, u32 number) {
    const u32 period_rows = PERIOD_SLOTS - layout.period_parts;
    const u32 period = number / PERIOD_SLOTS, within = number % PERIOD_SLOTS;
    const u32 row = period * period_rows + within;
    const u32 part = period * layout.period_parts + within - period_rows;
    if (within < period_rows) return row < layout.rows ? row : NO_POSITION;
    return part < layout.parts ? layout.rows + part : NO_POSITION;
}

DEVICE u32 row_of_slot(const layout_arguments layout, BUFFER order, u32 slot) {
    return slot < layout.rows ? slot
                              : ARRAY_AT(u32, order, layout.hubs.owners_at)[slot - layout.rows];
}
