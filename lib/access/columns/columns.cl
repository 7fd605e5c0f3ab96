/* A column is one of the tables, and a record is one row of every column, side by side.
 *
 * A random read costs the same for 4 bytes as for 64. So a large call first streams the columns
 * into an array of records, and then makes one random read for each index, where separate gathers
 * would make one for each column. */

/* The host gives four bits for each column, and puts those with the largest elements first. */
#define ELEMENT_BYTES_OF(column) (1U << (COLUMN_SIZES >> 4 * (column) & 15))
#define WIDTH_OF(column) (COLUMN_WIDTHS >> 4 * (column) & 15)
#define RECORD_WORDS (RECORD_BYTES / 4)

#define EIGHT(name, before)                                                         \
    before name##0, before name##1, before name##2, before name##3, before name##4, \
        before name##5, before name##6, before name##7
#define COLUMNS_PARAMETERS                                                              \
    CALL_PARAMETERS, const columns_arguments columns, BUFFER indices, BUFFER workspace, \
        EIGHT(table, BUFFER), EIGHT(out, BUFFER) SCRATCH_PARAMETER

typedef VECTOR_OF(u32, RECORD_WORDS) record;
#define RECORDS ((GLOBAL record *)(workspace + RECORDS_AT))
#define NEAR_STEPS (*(GLOBAL u32 *)workspace)
#define READS_RECORDS (columns.is_packed && NEAR_STEPS < columns.near_steps_needed)

/* Once unrolled, `at` is a constant, and the record stays in registers. */
#define FOR_EACH_FIELD(at, column, j)                     \
    UNROLLED                                              \
    for (u32 column = 0; column < MOST_COLUMNS; column++) \
        UNROLLED                                          \
    for (u32 j = 0; j < WIDTH_OF(column); at += ELEMENT_BYTES_OF(column), j++)

/* The record starts as zeros, and an element is aligned to its size within it. */
DEVICE void read_field(record *r, const u32 at, const u32 bytes, const GLOBAL u8 *from) {
    u32 *word = r->item + at / 4;
    if (bytes == 16) {
        const uint4 four = *(const GLOBAL uint4 *)from;
        word[0] = four.x, word[1] = four.y, word[2] = four.z, word[3] = four.w;
    } else if (bytes == 8) {
        const uint2 two = *(const GLOBAL uint2 *)from;
        word[0] = two.x, word[1] = two.y;
    } else {
        const u32 bits = bytes == 4   ? *(const GLOBAL u32 *)from
                         : bytes == 2 ? *(const GLOBAL u16 *)from
                                      : *from;
        word[0] |= bits << at % 4 * 8;
    }
}

DEVICE void write_field(const record *r, const u32 at, const u32 bytes, GLOBAL u8 *to) {
    const u32 *word = r->item + at / 4;
    if (bytes == 16) store_once((GLOBAL uint4 *)to, make_uint4(word[0], word[1], word[2], word[3]));
    if (bytes == 8) store_once((GLOBAL uint2 *)to, make_uint2(word[0], word[1]));
    if (bytes == 4) store_once((GLOBAL u32 *)to, word[0]);
    if (bytes == 2) store_once((GLOBAL u16 *)to, (u16)(word[0] >> at % 4 * 8));
    if (bytes == 1) store_once(to, (u8)(word[0] >> at % 4 * 8));
}

#define FIELD_OF(array, starts, row, column, j) \
    (array[column] + starts[column] + ((row) * WIDTH_OF(column) + (j)) * ELEMENT_BYTES_OF(column))

DEVICE record empty_record(void) {
    record made;
    UNROLLED
    for (u32 w = 0; w < RECORD_WORDS; w++)
        made.item[w] = 0;
    return made;
}

DEVICE record record_from_tables(const columns_arguments columns, BUFFER const *tables, u64 row) {
    record made = empty_record();
    u32 at = 0;
    FOR_EACH_FIELD(at, column, j) {
        read_field(&made, at, ELEMENT_BYTES_OF(column),
                   FIELD_OF(tables, columns.table_at, row, column, j));
    }
    return made;
}

/* Indices that are sorted, or nearly so, read the tables as a stream. Packing would only add to
 * that. A single block counts how many of a few steps from one index to the next are short. */
KERNEL_OF(STREAM_THREADS, 1) sample_steps(COLUMNS_PARAMETERS) {
    if (thread_id() == 0) HEADER[HEADER_FREE] = 0;
    sync_block();
    u32 near = 0;
    for (u32 i = thread_id(); i < SAMPLED_STEPS; i += STREAM_THREADS) {
        const u64 position = mul_hi(hash64(i), call.count);
        const table_key from = key_at(call, indices, position);
        const table_key to = key_at(call, indices, min(position + 1, call.count - 1));
        near += max(from, to) - min(from, to) <= NEAR_ROWS;
    }
    atomic_add(&HEADER[HEADER_FREE], near);
    sync_block();
    if (thread_id() == 0) NEAR_STEPS = HEADER[HEADER_FREE];
}

KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT) pack_records(COLUMNS_PARAMETERS) {
    if (!READS_RECORDS) return;
    BUFFER const tables[MOST_COLUMNS] = {EIGHT(table, )};
#if SERIAL_BLOCKS || RECORD_BYTES <= 16
    FOR_EACH_ELEMENT(row, call.table_length) {
        RECORDS[row] = record_from_tables(columns, tables, row);
    }
#else
    /* Each of a thread's own stores would fill half a sector, so the block writes them in turn. */
    FOR_EACH_SPAN(first, STREAM_THREADS, call.table_length) {
        const u32 present = (u32)min(call.table_length - first, (u64)STREAM_THREADS);
        if (thread_id() < present)
            ((LOCAL record *)SPACE)[thread_id()] =
                record_from_tables(columns, tables, first + thread_id());
        sync_block();
        for (u32 v = thread_id(); v < present * (RECORD_BYTES / 16); v += STREAM_THREADS)
            ((GLOBAL uint4 *)(RECORDS + first))[v] = ((LOCAL uint4 *)SPACE)[v];
        sync_block();
    }
#endif
}

KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT) gather_columns(COLUMNS_PARAMETERS) {
    BUFFER const tables[MOST_COLUMNS] = {EIGHT(table, )};
    BUFFER const outs[MOST_COLUMNS] = {EIGHT(out, )};
    const bool reads_records = READS_RECORDS;
    FOR_EACH_ELEMENT(position, call.count) {
        const loaded_index index = load_index(call, indices, position, true);
        const table_key row = key_of(call, index);
        record found = empty_record();
        if (row != NO_KEY && reads_records) found = RECORDS[row];
        if (row != NO_KEY && !reads_records) found = record_from_tables(columns, tables, row);
        u32 at = 0;
        FOR_EACH_FIELD(at, column, j) {
            write_field(&found, at, ELEMENT_BYTES_OF(column),
                        FIELD_OF(outs, columns.out_at, position, column, j));
        }
        if (is_out_of_range(call, index))
            report_bad_index(call, errors, indices, position, 1, position + 1);
    }
}
