/* What every product shares: its kernels' parameters, and the making of a term.
 *
 * The table is x, and the reducer is a scatter's. lib/sparse/product.c lists the macros. */

#ifndef FURTHER_BUFFERS
#define FURTHER_BUFFERS(type)
#endif
#define PRODUCT_PARAMETERS                                                                       \
    CALL_PARAMETERS, const product_arguments product, BUFFER table, BUFFER indices, BUFFER data, \
        BUFFER workspace, BUFFER order, BUFFER out, BUFFER winners FURTHER_BUFFERS(BUFFER)
#define PRODUCT \
    call, errors, product, table, indices, data, workspace, order, out, winners FURTHER_BUFFERS()
#define PART_TALLIES ARRAY_AT(tally, workspace, product.parts_at)
#define IN_LAYOUT(type, name) ARRAY_AT(type, order, product.layout.name)

/* The neighbouring cells of a row that one thread takes. */
typedef struct __attribute__((aligned(CELLS_ALIGNMENT))) {
    cell item[CELLS];
} cell_vector;

#define X_VECTORS ARRAY_AT(cell_vector, table, call.table.at)
#define ROW_VECTORS (ROWS ? call.width / CELLS : 1U)

DEFINE_STORE_ONCE(store_cells_once, cell_vector)

DEVICE real real_in(cell_vector vector, u32 c) {
    return real_of(widen(vector.item[c]));
}

DEVICE real dot_of(cell_vector a, cell_vector b) {
    real total = 0;
    UNROLLED
    for (u32 c = 0; c < CELLS; c++)
        total += real_in(a, c) * real_in(b, c);
    return total;
}

/* Where a vector of a hub's part starts, in PART_TALLIES. */
DEVICE u64 part_cell(PRODUCT_PARAMETERS, u32 slot, u32 vector) {
    return ((u64)(slot - product.layout.rows) * ROW_VECTORS + vector) * CELLS;
}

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

DEVICE u32 position_of(PRODUCT_PARAMETERS, u32 entry) {
    return product.layout.position_bits ? position_at(product.layout, order, entry) : entry;
}
