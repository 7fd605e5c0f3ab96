/* The kernels before and after a reduction's scatter. The call's table holds cells of the values'
 * type: it is the result, or for METHOD_SEARCH each cell's best value. */

#define REDUCTION_PARAMETERS                                                            \
    CALL_PARAMETERS, const reduction_arguments reduction, BUFFER table, BUFFER indices, \
        BUFFER data, BUFFER workspace, BUFFER out SCRATCH_PARAMETER

#define FINDS_POSITIONS (METHOD >= METHOD_CANDIDATES)
#define HAS_COUNTS (METHOD == METHOD_EXTREME || METHOD == METHOD_MEAN)
#define HAS_WIDER_SUMS (METHOD == METHOD_MEAN && CELL_BYTES < SUM_BYTES)

typedef UNSIGNED_OF(COUNT_BYTES) row_count;
#define COUNTS ((GLOBAL row_count *)(workspace + reduction.counts_at))
#define SUMS ((GLOBAL sum *)(workspace + reduction.sums_at))
#define CANDIDATES ((GLOBAL u64 *)(workspace + reduction.candidates_at))
#define POSITION_AT(element) ELEMENT_AT(u64, out, reduction.out, OUT_AXES, element)
#define NO_POSITION (~(u64)0)

#define CELLS (call.table_length * WIDTH)
#define VALUES (call.count * WIDTH)

/* A thread's items in the chunk that starts at `first`. Loads take ITEM_OR_LAST, so that all of
 * them can be in flight before the first store. */
#define FOR_EACH_ITEM(k) \
    UNROLLED             \
    for (u32 k = 0; k < BATCH; k++)
#define ITEM(k) (first + (k) * STREAM_THREADS + thread_id())
#define ITEM_OR_LAST(k, total) min(ITEM(k), (u64)(total) - 1)

DEVICE datum value_of(const call_arguments call, BUFFER data, u64 element) {
    return *value_address(call, data, element, (u32)(element % WIDTH));
}

#if FINDS_POSITIONS
/* Lowest for the value that is sought, and so for a NaN. Both zeros have one rank. */
DEVICE sum rank_of(cell bits) {
    const sum wide = widen(bits);
    const sum ordered = encode(IS_FLOAT && wide == SIGN_BIT ? 0 : wide);
    /* IDENTITY is the sum that loses to every other. An xor with it makes the order unsigned, and
     * puts the best first. */
    return ~(ordered ^ IDENTITY);
}
#endif

KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT) begin_reduction(REDUCTION_PARAMETERS) {
    FOR_EACH_CHUNK(first, CELLS) {
        FOR_EACH_ITEM(k) {
            if (ITEM(k) >= CELLS) continue;
            if (HAS_WIDER_SUMS)
                SUMS[ITEM(k)] = 0;
            else if (METHOD != METHOD_CANDIDATES)
                *cell_at(call, table, ITEM(k)) = (cell)reduction.start;
            if (HAS_COUNTS && ITEM(k) < call.table_length) COUNTS[ITEM(k)] = 0;
            if (FINDS_POSITIONS) *POSITION_AT(ITEM(k)) = NO_POSITION;
        }
    }
#if METHOD == METHOD_CANDIDATES
    FOR_EACH_CHUNK(first, VALUES) {
        datum values[BATCH];
        FOR_EACH_ITEM(k) values[k] = value_of(call, data, ITEM_OR_LAST(k, VALUES));
        FOR_EACH_ITEM(k) {
            if (ITEM(k) >= VALUES) continue;
            CANDIDATES[ITEM(k)] = (u64)rank_of(values[k]) << 32 | index_serving(call, ITEM(k));
        }
    }
#endif
}

#if METHOD == METHOD_EXTREME

/* A cell that still holds `start` was either not named, or was sent only such values. They are
 * rare, so marking their rows is quicker than counting every index. */
KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT) mark_rows(REDUCTION_PARAMETERS) {
    if (HAS_FAILED) return;
    FOR_EACH_CHUNK(first, VALUES) {
        bool any = false;
        FOR_EACH_ITEM(k)
        any |= value_of(call, data, ITEM_OR_LAST(k, VALUES)) == (cell)reduction.start;
        ROLLED
        for (u32 k = 0; any && k < BATCH && ITEM(k) < VALUES; k++) {
            if (value_of(call, data, ITEM(k)) != (cell)reduction.start) continue;
            const table_key row = key_at(call, indices, ITEM(k) / WIDTH);
            /* Reading first spares a hot row a store from every thread. */
            if (row != NO_KEY && !atomic_peek((GLOBAL u32 *)(COUNTS + row)))
                atomic_or((GLOBAL u32 *)(COUNTS + row), 1U);
        }
    }
}

KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT) end_reduction(REDUCTION_PARAMETERS) {
    FOR_EACH_CHUNK(first, CELLS) {
        bool is_empty[BATCH];
        FOR_EACH_ITEM(k) {
            is_empty[k] =
                ITEM(k) < CELLS &&
                (reduction.is_counted || *cell_at(call, table, ITEM(k)) == (cell)reduction.start);
        }
        FOR_EACH_ITEM(k) is_empty[k] = is_empty[k] && !COUNTS[ITEM(k) / WIDTH];
        FOR_EACH_ITEM(k) {
            if (is_empty[k]) *cell_at(call, table, ITEM(k)) = 0;
        }
    }
}

#elif METHOD == METHOD_MEAN

KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT) end_reduction(REDUCTION_PARAMETERS) {
    FOR_EACH_CHUNK(first, CELLS) {
        sum sums[BATCH];
        row_count counts[BATCH];
        FOR_EACH_ITEM(k) {
            if (ITEM(k) >= CELLS) continue;
            sums[k] = HAS_WIDER_SUMS ? SUMS[ITEM(k)] : *cell_at(call, table, ITEM(k));
            counts[k] = COUNTS[ITEM(k) / WIDTH];
        }
        FOR_EACH_ITEM(k) {
            if (ITEM(k) >= CELLS) continue;
            const real mean = real_of(sums[k]) / (real)max(counts[k], (row_count)1);
            *cell_at(call, table, ITEM(k)) = narrow(bits_of(mean));
        }
    }
}

#elif METHOD == METHOD_CANDIDATES

KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT) end_reduction(REDUCTION_PARAMETERS) {
    FOR_EACH_CHUNK(first, CELLS) {
        u64 winners[BATCH];
        FOR_EACH_ITEM(k) winners[k] = ITEM(k) < CELLS ? *POSITION_AT(ITEM(k)) : NO_POSITION;
        FOR_EACH_ITEM(k) {
            if (winners[k] != NO_POSITION) *POSITION_AT(ITEM(k)) = (u32)winners[k];
        }
    }
}

#elif METHOD == METHOD_SEARCH

KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT) end_reduction(REDUCTION_PARAMETERS) {
    if (HAS_FAILED) return;
    FOR_EACH_CHUNK(first, VALUES) {
        table_key keys[BATCH];
        u32 columns[BATCH];
        bool is_best[BATCH];
        find_cells(call, indices, first, keys, columns);
        FOR_EACH_ITEM(k) {
            is_best[k] =
                keys[k] != NO_KEY && rank_of(*value_address(call, data, ITEM(k), columns[k])) ==
                                         rank_of(*cell_at(call, table, keys[k]));
        }
        FOR_EACH_ITEM(k) {
            if (!is_best[k]) continue;
            const u64 position = index_serving(call, ITEM(k) / WIDTH);
            /* Reading first spares a cell with many equal values most of their atomics. */
            if (atom_peek(POSITION_AT(keys[k])) > position)
                atom_min(POSITION_AT(keys[k]), position);
        }
    }
}

#endif
