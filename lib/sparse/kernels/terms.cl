/* The steps that every product shares: making a term, tallying terms, and storing a slot's tally.
 *
 * The table is x, and the reducer is a scatter's. lib/sparse/product.c lists the macros. */

#define PRODUCT_PARAMETERS                                                                       \
    CALL_PARAMETERS, const product_arguments product, BUFFER table, BUFFER indices, BUFFER data, \
        BUFFER workspace, BUFFER order, BUFFER out, BUFFER winners
#define PRODUCT call, errors, product, table, indices, data, workspace, order, out, winners
#define IN_LAYOUT(type, name) ARRAY_AT(type, order, product.layout.name)

/* The neighbouring cells of a row that one thread takes. */
typedef struct __attribute__((aligned(CELLS_ALIGNMENT))) {
    cell item[CELLS];
} cell_vector;

#define X_VECTORS ARRAY_AT(cell_vector, table, call.table.at)
#define ROW_VECTORS (ROWS ? call.width / CELLS : 1U)

DEFINE_STORE_ONCE(store_cells_once, cell_vector)

/* ---- Terms ---- */

typedef UNSIGNED_OF(VALUE_BYTES) entry_value;

#define GIVEN_VALUES ARRAY_AT(entry_value, data, product.values_at)

DEVICE real real_of_value(entry_value bits) {
#if VALUE_KIND == KIND_HALF
    return float_from_half(bits);
#elif VALUE_KIND == KIND_BFLOAT
    return as_float((u32)bits << 16);
#elif VALUE_KIND == KIND_FLOAT && VALUE_BYTES == 8
    return (real)as_double(bits);
#elif VALUE_KIND == KIND_FLOAT
    return as_float(bits);
#elif VALUE_KIND == KIND_SIGNED
    return (real)(SIGNED_OF(VALUE_BYTES))bits;
#else
    return (real)bits;
#endif
}

DEVICE sum term_of(cell x, entry_value value) {
    const sum wide = widen(x);
    return encode(VALUES == VALUES_ABSENT ? wide : bits_of(real_of(wide) * real_of_value(value)));
}

/* ---- Tallies ---- */

typedef struct {
    sum total;
#if WINNERS
    u32 winner; /* its entry. A row's entries lie in the order of their positions */
#endif
} tally;

DEVICE tally tally_of(sum total, u32 entry) {
    tally made;
    made.total = total;
#if WINNERS
    made.winner = entry;
#endif
    return made;
}

#define empty_tally() tally_of(IDENTITY, NO_POSITION)

DEVICE tally merged(tally a, tally b) {
    const sum total = combine(a.total, b.total);
#if WINNERS
    a.winner =
        min(a.total == total ? a.winner : NO_POSITION, b.total == total ? b.winner : NO_POSITION);
#endif
    a.total = total;
    return a;
}

/* A total that is still IDENTITY comes from a row with no entries, or from a sum of -0.0. Both give
 * 0. */
DEVICE cell result_of(tally all, u32 length) {
    const sum total = decode(all.total);
    return all.total == IDENTITY ? 0
                                 : narrow(MEAN ? bits_of(real_of(total) / (real)length) : total);
}

DEVICE u32 position_of(PRODUCT_PARAMETERS, u32 entry) {
    return product.layout.position_bits ? position_at(product.layout, order, entry) : entry;
}

DEVICE void store_winner(PRODUCT_PARAMETERS, u64 element, tally all) {
#if WINNERS
    ARRAY_AT(i64, winners, product.winners_at)
    [element] = all.winner == NO_POSITION ? -1 : (i64)position_of(PRODUCT, all.winner);
#endif
}

#define PART_TALLIES ARRAY_AT(tally, workspace, product.parts_at)

/* Takes CELLS tallies. A row's become its result, and a part's wait for join_hubs. */
DEVICE void store_slot(PRODUCT_PARAMETERS, u32 slot, u32 vector, const tally *tallies, u32 length) {
    const bool is_part = slot >= product.layout.rows;
    const u64 place = (u64)(is_part ? slot - product.layout.rows : slot) * ROW_VECTORS + vector;
    if (is_part) {
        UNROLLED
        for (u32 c = 0; c < CELLS; c++)
            PART_TALLIES[place * CELLS + c] = tallies[c];
        return;
    }
    cell_vector results;
    UNROLLED
    for (u32 c = 0; c < CELLS; c++) {
        results.item[c] = result_of(tallies[c], length);
        store_winner(PRODUCT, place * CELLS + c, tallies[c]);
    }
    store_cells_once(ARRAY_AT(cell_vector, out, product.out_at) + place, results);
}
