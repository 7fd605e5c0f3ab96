/* What the layouts with windows share: a block's window of sums, and the values of a quad.
 *
 * A thread takes a whole row of x, so a slot has CELLS sums. Each of those lies in a plane of its
 * own, which spreads a warp's over all the banks. */

typedef struct {
    u32 first_slot, slots;
    u32 first_quad, end_quad;
} slot_window;

DEVICE slot_window own_window(PRODUCT_PARAMETERS) {
    const GLOBAL u32 *slots = IN_LAYOUT(u32, first_slots_at) + get_group_id(0);
    const GLOBAL u32 *quads = IN_LAYOUT(u32, first_quads_at) + get_group_id(0);
    const slot_window window = {slots[0], slots[1] - slots[0], quads[0], quads[1]};
    return window;
}

/* Only after this may a block read the packed elements of x, or the terms. */
DEVICE shared_sums begin_window(slot_window window, LOCAL u8 *space) {
    shared_sums sums = shared_sums_in(space);
    clear_shared_sums(&sums, window.slots * CELLS);
    await_last_kernel();
    sync_block();
    return sums;
}

/* Where a term is summed. Padding is left out, since even 0 times a NaN would change a sum. */
DEVICE u32 sum_at(slot_window window, u32 place, u32 plane, bool is_present) {
    return is_present && place != NO_PLACE ? plane * window.slots + place : NO_SLOT;
}

DEVICE void finish_window(PRODUCT_PARAMETERS, slot_window window, shared_sums *sums) {
    finish_accumulating(sums);
    sync_block();
    for (u32 place = thread_id(); place < window.slots; place += THREADS) {
        const u32 slot = slot_at(product.layout, window.first_slot + place);
        if (slot == NO_POSITION) continue;
        tally tallies[CELLS];
        UNROLLED
        for (u32 c = 0; c < CELLS; c++)
            tallies[c] = tally_of(sums->sums[c * window.slots + place], NO_POSITION);
        store_slot(PRODUCT, slot, 0, tallies,
                   MEAN && slot < product.layout.rows ? IN_LAYOUT(u8, lengths_at)[slot] : 0);
    }
}

typedef VECTOR_OF(u32, 4) word_quad;
typedef VECTOR_OF(entry_value, 4) value_quad;
DEFINE_LOAD_ONCE(load_words_once, word_quad)
DEFINE_LOAD_ONCE(load_values_once, value_quad)

DEVICE value_quad load_values(PRODUCT_PARAMETERS, u32 quad) {
    value_quad values = {{0}};
#if VALUES == VALUES_FIXED
    values = load_values_once(IN_LAYOUT(value_quad, values_at) + quad);
#elif VALUES == VALUES_GIVEN
    UNROLLED
    for (u32 j = 0; j < 4; j++) {
        const u32 position = position_at(product.layout, order, 4 * (u64)quad + j);
        if (position != NO_POSITION) values.item[j] = GIVEN_VALUES[position];
    }
#endif
    return values;
}
