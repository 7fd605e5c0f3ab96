/* How a block takes one tile of consecutive indices into its threads' registers. */

#define BINNED_PARAMETERS CALL_PARAMETERS, const binned_arguments binned

#define TILE (THREADS * TILE_ITEMS)
#define QUADS (TILE_ITEMS / 4)

/* Unrolled, a thread's items stay in registers. A CPU's block is one thread with the whole tile. */
#if SERIAL_BLOCKS
#define EACH_ITEM
#else
#define EACH_ITEM UNROLLED
#endif

/* A code is an index's window above its offset. */
#if IN_SHARED
typedef u32 code;
typedef u16 window_offset;
#define OFFSET_BITS 16
#else
typedef table_key code;
typedef u32 window_offset;
#define OFFSET_BITS binned.window_shift
#endif

/* Bad and skipped indices, and the places past the end, go to a window after the last. */
DEVICE code code_of(const binned_arguments binned, table_key key) {
    key = key == NO_KEY ? (table_key)binned.windows * binned.window_length : key;
    if (!IN_SHARED) return key;
    u32 window = mul_hi((u32)(key >> binned.window_shift), binned.window_reciprocal);
    return (u32)key + window * ((1U << 16) - binned.window_length);
}

DEVICE u32 indices_in_tile(const call_arguments call, u32 tile) {
    return (u32)min(call.count - (u64)tile * TILE, (u64)TILE);
}

/* A thread takes four neighbours at a time, which move as one vector where their array is aligned.
 */
typedef VECTOR_OF(stored_index, 4) index_quad;
typedef VECTOR_OF(datum, 4) datum_quad;
#define ITEM_PLACE(k) ((k) / 4 * 4 * THREADS + (k) % 4) /* from the thread's first */
#define MOVES_AS_QUADS(pointer, present) ((present) == TILE && (u32)(u64)(pointer) % 16 == 0)

/* In this form the test is against a constant, and the compiler keeps no register for each item. */
DEVICE bool has_item(u32 present, u32 k) {
    return (i32)ITEM_PLACE(k) < (i32)(present - 4 * thread_id());
}

/* It sets `bad` only with SKIPS. Otherwise a bad index shows at no cost, in the count of the window
 * after the last. */
DEVICE table_key key_from(const call_arguments call, loaded_index index, bool *bad) {
    *bad |= SKIPS && is_out_of_range(call, index);
    return key_of(call, index);
}

DEVICE void load_codes(const call_arguments call, const binned_arguments binned, BUFFER indices,
                       u64 first, u32 present, code *codes, bool *bad) {
#if INDEX_AXES == 0 && !JOINS
    const GLOBAL stored_index *tile = index_address(call, indices, first);
    if (MOVES_AS_QUADS(tile, present)) {
        const GLOBAL index_quad *own = (const GLOBAL index_quad *)tile + thread_id();
        EACH_ITEM
        for (u32 quad = 0; quad < QUADS; quad++) {
            const index_quad four = own[quad * THREADS];
            UNROLLED
            for (u32 j = 0; j < 4; j++)
                codes[4 * quad + j] = code_of(binned, key_from(call, four.item[j], bad));
        }
        return;
    }
    tile += 4 * thread_id();
#define OWN_INDEX(k) tile[ITEM_PLACE(k)]
#else
#define OWN_INDEX(k) load_index(call, indices, first + 4 * thread_id() + ITEM_PLACE(k), false)
#endif
    EACH_ITEM
    for (u32 k = 0; k < TILE_ITEMS; k++)
        codes[k] =
            code_of(binned, has_item(present, k) ? key_from(call, OWN_INDEX(k), bad) : NO_KEY);
}

/* For a thread that knows that one of its own indices is bad. */
DEVICE void report_own_items(CALL_PARAMETERS, BUFFER indices, u64 first, u32 present) {
    ROLLED
    for (u32 j = 0; j < 4; j++)
        report_bad_index(call, errors, indices, first + 4 * thread_id() + j, 4 * THREADS,
                         first + present);
}

#if GATHERS
DEVICE void store_quad(GLOBAL datum_quad *to, datum_quad four) {
#if CELL_BYTES == 4
    store_once((GLOBAL uint4 *)to,
               make_uint4(four.item[0], four.item[1], four.item[2], four.item[3]));
#else
    *to = four;
#endif
}
#endif
