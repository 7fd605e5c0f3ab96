/* Makes the layout of whole rows, and takes it apart again. */

#define COLUMNS ARRAY_AT(u32, order, plan.layout.columns_at)
#define FOUND_SEGMENTS ARRAY_AT(row_segment, workspace, plan.segments_at)
#define SEGMENTS ARRAY_AT(row_segment, order, plan.layout.segments_at)

/* Each thread looks at many entries and reports once, since atomics on one word take turns. */
PLANNING_KERNEL(check_row_order) {
    bool is_unordered = false;
    FOR_EACH_ELEMENT(position, plan.entries.count) {
        is_unordered |= position > 0 && GIVEN_ROWS[position - 1] > GIVEN_ROWS[position];
    }
    if (is_unordered && !atomic_peek(&CENSUS->is_unordered)) atomic_or(&CENSUS->is_unordered, 1U);
}

DEVICE entry_load given_load(const planning_arguments plan, BUFFER coordinates, u64 position) {
    const entry_load load = {GIVEN_COLUMNS[position], load_value(plan, coordinates, position)};
    return load;
}

PLANNING_KERNEL(load_columns) {
    FOR_EACH_ELEMENT(position, plan.entries.count) {
        put_load(plan, keys, position, given_load(plan, coordinates, position));
    }
}

PLANNING_KERNEL(place_by_rows) {
    FOR_EACH_ELEMENT(entry, plan.entries.count) {
        const entry_load load = plan.layout.position_bits ? get_load(plan, sorted_loads, entry)
                                                          : given_load(plan, coordinates, entry);
        const u64 place = entry << plan.layout.is_paired;
        COLUMNS[place] = load.word;
        store_value(plan, order + plan.layout.values_at, place, load.value);
        if (!plan.layout.position_bits || entry % 4) continue;
        u32 positions[4];
        UNROLLED
        for (u32 j = 0; j < 4; j++)
            positions[j] = SORTED[min(entry + j, (u64)plan.entries.count - 1)].y;
        store_positions(plan, order, entry / 4, positions);
    }
}

/* Longest first, so that a warp's segments are about as long as each other. */
PLANNING_KERNEL(key_segments) {
    FOR_EACH_ELEMENT(slot, plan.slots) {
        KEYS[slot] = (plan.longest - FOUND_SEGMENTS[slot].length) / plan.length_step;
    }
}

PLANNING_KERNEL(place_segments) {
    FOR_EACH_ELEMENT(i, plan.slots)
    SEGMENTS[i] = FOUND_SEGMENTS[plan.length_step ? SORTED[i].y : i];
}

PLANNING_KERNEL(unpack_whole_rows) {
    FOR_EACH_ELEMENT(i, plan.slots) {
        const row_segment segment = SEGMENTS[i];
        const u32 row = row_of_slot(plan.layout, order, segment.slot);
        for (u32 entry = segment.first; entry < segment.first + segment.length; entry++) {
            const u32 position =
                plan.layout.position_bits ? position_at(plan.layout, order, entry) : entry;
            const u64 place = (u64)entry << plan.layout.is_paired;
            GIVEN_ROWS[position] = row, GIVEN_COLUMNS[position] = COLUMNS[place];
            store_value(plan, coordinates, position,
                        load_value(plan, order + plan.layout.values_at, place));
        }
    }
}
