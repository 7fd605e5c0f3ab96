/* Makes the two layouts with windows, and takes them apart again.
 *
 * The entries are sorted by group. One pass numbers its groups by window and then by stretch, and
 * also sorts each group by column. Two passes number theirs by stretch and then by window.
 *
 * Two passes pad each group to whole chunks. In one pass a chunk reaches two stretches, so a
 * group's first entries, its lead, fill the last chunk of the group before it. */

#define GROUPS (plan.layout.windows * plan.layout.stretches)
#define GROUP_STARTS ARRAY_AT(u32, keys, plan.group_starts_at)
#define GROUP_CHUNKS ARRAY_AT(u32, keys, plan.group_chunks_at)
#define CHUNKS_BY_SLOTS ARRAY_AT(u32, keys, plan.chunks_by_slots_at)
#define GROUP_LEADS ARRAY_AT(u32, keys, plan.group_leads_at)
#define CHUNKS ARRAY_AT(u32, order, plan.layout.chunks_at)
#define CHUNK_ENTRIES (4 * (plan.has_two_passes ? TWO_PASS_CHUNK : ONE_PASS_CHUNK))

DEVICE u32 row_length(const planning_arguments plan, BUFFER workspace, u64 row) {
    return STARTS[row + 1] - STARTS[row];
}

/* About how many entries each granule of slots has. The host cuts the windows between granules. */
PLANNING_KERNEL(weigh_granules) {
    FOR_EACH_ELEMENT(granule, (plan.slots + plan.granule_slots - 1) / plan.granule_slots) {
        const u32 first = (u32)granule * plan.granule_slots;
        u32 entries = 0;
        for (u32 number = first; number < min(first + plan.granule_slots, plan.slots); number++) {
            const u32 slot = slot_at(plan.layout, number);
            if (slot == NO_POSITION) continue;
            const bool is_part = slot >= plan.layout.rows;
            const u32 row =
                is_part ? ARRAY_AT(u32, workspace, plan.found.owners_at)[slot - plan.layout.rows]
                        : slot;
            const u32 length = row_length(plan, workspace, row);
            entries += is_part                 ? length / parts_of(plan, length)
                       : length > plan.longest ? 0
                                               : length;
        }
        ARRAY_AT(u32, keys, 0)[granule] = entries;
    }
}

DEVICE u32 slot_of_entry(const planning_arguments plan, BUFFER workspace, u32 row, u64 position) {
    if (plan.layout.parts == 0) return row;
    const uint2 deal = DEALS[row];
    return interleaved(plan.layout, deal.x + mul_hi((u32)hash64(position), deal.y));
}

/* An entry's load has its two places, which spares a later kernel these searches. */
PLANNING_KERNEL(key_groups) {
    const GLOBAL u32 *first_slots = ARRAY_AT(u32, keys, plan.first_slots_at);
    FOR_EACH_ELEMENT(position, plan.entries.count) {
        entry_load load = given_load(plan, coordinates, position);
        const u32 slot = slot_of_entry(plan, workspace, GIVEN_ROWS[position], position);
        const u32 number = renumbered(plan, workspace, load.word);
        const u32 window = stretch_holding(first_slots, plan.layout.windows, slot);
        const u32 stretch = number / plan.layout.stretch_columns;
        const u32 column = number - stretch * plan.layout.stretch_columns;
        const u32 group = plan.has_two_passes ? stretch * plan.layout.windows + window
                                              : window * plan.layout.stretches + stretch;
        KEYS[position] = group << plan.fine_bits | column >> plan.column_shift;
        load.word = (slot - first_slots[window]) << 16 | column;
        put_load(plan, keys, position, load);
    }
}

PLANNING_KERNEL(find_groups) {
    FOR_EACH_ELEMENT(group, GROUPS + 1) {
        GROUP_STARTS[group] = keys_below(plan, sorted, plan.fine_bits, group);
    }
}

/* A group's number in the second of two passes. */
DEVICE u32 by_slots(const planning_arguments plan, u32 group) {
    return group % plan.layout.windows * plan.layout.stretches + group / plan.layout.windows;
}

DEVICE u32 group_entries(const planning_arguments plan, BUFFER keys, u32 group) {
    return GROUP_STARTS[group + 1] - GROUP_STARTS[group];
}

PLANNING_KERNEL(count_padded_chunks) {
    FOR_EACH_ELEMENT(group, GROUPS + 1) {
        const bool is_past = group == GROUPS;
        const u32 entries = is_past ? 0 : group_entries(plan, keys, (u32)group);
        const u32 chunks = (entries + CHUNK_ENTRIES - 1) / CHUNK_ENTRIES;
        GROUP_CHUNKS[group] = chunks;
        CHUNKS_BY_SLOTS[is_past ? GROUPS : by_slots(plan, (u32)group)] = chunks;
    }
}

/* A group's lead is those of its first entries that fill the last chunk of the group before. Each
 * lead depends on the one before, so a thread takes a whole window. */
PLANNING_KERNEL(count_joined_chunks) {
    FOR_EACH_ELEMENT(window, plan.layout.windows) {
        const u32 first = (u32)window * plan.layout.stretches, end = first + plan.layout.stretches;
        for (u32 group = first, room = 0; group < end; group += BATCH) {
            u32 entries[BATCH];
            UNROLLED
            for (u32 k = 0; k < BATCH; k++)
                entries[k] = group_entries(plan, keys, min(group + k, end - 1));
            UNROLLED
            for (u32 k = 0; k < BATCH; k++) {
                if (group + k >= end) continue;
                const u32 lead = min(entries[k], room), rest = entries[k] - lead;
                const u32 chunks = (rest + CHUNK_ENTRIES - 1) / CHUNK_ENTRIES;
                GROUP_LEADS[group + k] = lead, GROUP_CHUNKS[group + k] = chunks;
                room = chunks * CHUNK_ENTRIES - rest;
            }
        }
        if (end == GROUPS) GROUP_LEADS[end] = GROUP_CHUNKS[end] = 0;
    }
}

/* Where one pass keeps a chunk. A window's popular chunks wait for shared memory and its others for
 * the cache, so the two kinds are spread evenly through each other. */
DEVICE u32 mixed_place(const planning_arguments plan, BUFFER keys, u32 group, u32 chunk) {
    if (plan.layout.popular == 0) return chunk;
    const GLOBAL u32 *firsts = GROUP_CHUNKS + group - group % plan.layout.stretches;
    const u32 first = firsts[0], number = chunk - first;
    const u64 all = firsts[plan.layout.stretches] - first;
    const u64 popular = firsts[plan.layout.first_column / plan.layout.stretch_columns] - first;
    return first + (u32)(number < popular ? number * all / popular
                                          : ((number - popular + 1) * all - 1) / (all - popular));
}

#define QUAD_OF(type, field) ARRAY_AT(type, order, plan.layout.field)[quad]

/* A thread fills a quad. In one pass, lane l's has its chunk's entries l, l + 32, l + 64 and l +
 * 96, so that each of the warp's four loads of x takes neighbouring columns.
 *
 * Padding has no position and no slot. It reads its chunk's first column, with a value of 0. */
PLANNING_KERNEL(place_by_groups) {
    const u32 chunk_quads = CHUNK_ENTRIES / 4, step = plan.has_two_passes ? 1 : chunk_quads;
    FOR_EACH_ELEMENT(number, plan.layout.quads) {
        const u32 chunk = (u32)number / chunk_quads, own = (u32)number % chunk_quads;
        const u32 group = stretch_holding(GROUP_CHUNKS, GROUPS, chunk);
        const u64 quad = mixed_place(plan, keys, group, chunk) * chunk_quads + own;
        const u32 earlier = chunk - GROUP_CHUNKS[group], group_end = GROUP_STARTS[group + 1];
        const u32 end = group_end + (plan.has_two_passes ? 0 : GROUP_LEADS[group + 1]);
        const u32 first = GROUP_STARTS[group] + earlier * CHUNK_ENTRIES +
                          (plan.has_two_passes ? 4 * own : GROUP_LEADS[group] + own);
        u32 positions[4], words[4];
        entry_load loads[4];
        UNROLLED
        for (u32 j = 0; j < 4; j++) {
            const entry_load padding = {NO_PLACE << 16, 0};
            const u32 entry = first + j * step;
            positions[j] = entry < end ? SORTED[entry].y : NO_POSITION;
            loads[j] = entry < end ? get_load(plan, sorted_loads, entry) : padding;
        }
        UNROLLED
        for (u32 j = 0; j < 4; j++) {
            const bool is_lead = first + j * step >= group_end && positions[j] != NO_POSITION;
            words[j] = loads[j].word + (is_lead ? plan.layout.stretch_columns : 0);
            if (plan.entries.value_bytes != 4)
                store_value(plan, order + plan.layout.values_at, 4 * quad + j, loads[j].value);
        }
        if (plan.entries.value_bytes == 4)
            QUAD_OF(uint4, values_at) = make_uint4((u32)loads[0].value, (u32)loads[1].value,
                                                   (u32)loads[2].value, (u32)loads[3].value);
        store_positions(plan, order, quad, positions);
        if (plan.has_two_passes) {
            const u32 target = CHUNKS_BY_SLOTS[by_slots(plan, group)] + earlier;
            QUAD_OF(uint2, columns_at) =
                make_uint2(pack_halves(words[0], words[1]), pack_halves(words[2], words[3]));
            ARRAY_AT(uint2, order, plan.layout.places_at)
            [target * chunk_quads + own] = make_uint2(pack_halves(words[0] >> 16, words[1] >> 16),
                                                      pack_halves(words[2] >> 16, words[3] >> 16));
            if (own == 0) CHUNKS[chunk] = target;
        } else {
            QUAD_OF(uint4, columns_at) = make_uint4(words[0], words[1], words[2], words[3]);
            if (own == 0)
                CHUNKS[quad / chunk_quads] =
                    group % plan.layout.stretches * plan.layout.stretch_columns;
        }
    }
}

PLANNING_KERNEL(note_lengths) {
    FOR_EACH_ELEMENT(row, plan.layout.rows) {
        order[plan.layout.lengths_at + row] = (u8)row_length(plan, workspace, row);
    }
}

PLANNING_KERNEL(unpack_windows) {
    const layout_arguments layout = plan.layout;
    FOR_EACH_ELEMENT(place, (u64)layout.quads * 4) {
        const u32 position = position_at(layout, order, place);
        if (position == NO_POSITION) continue;
        u32 column, slot, quad = (u32)(place / 4);
        if (plan.has_two_passes) {
            const u64 term =
                (u64)CHUNKS[place / CHUNK_ENTRIES] * CHUNK_ENTRIES + place % CHUNK_ENTRIES;
            const u32 stretch = stretch_holding(ARRAY_AT(u32, order, layout.column_quads_at),
                                                layout.stretches, quad);
            column =
                stretch * layout.stretch_columns + ARRAY_AT(u16, order, layout.columns_at)[place];
            slot = ARRAY_AT(u16, order, layout.places_at)[term];
            quad = (u32)(term / 4);
        } else {
            const u32 places = ARRAY_AT(u32, order, layout.columns_at)[place];
            column = CHUNKS[place / CHUNK_ENTRIES] + (places & 0xffff);
            column = column < layout.first_column ? POPULAR[column] : column - layout.first_column;
            slot = places >> 16;
        }
        const u32 window =
            stretch_holding(ARRAY_AT(u32, order, layout.first_quads_at), layout.windows, quad);
        slot = slot_at(layout, slot + ARRAY_AT(u32, order, layout.first_slots_at)[window]);
        GIVEN_ROWS[position] = row_of_slot(layout, order, slot), GIVEN_COLUMNS[position] = column;
        store_value(plan, coordinates, position, load_value(plan, order + layout.values_at, place));
    }
}
