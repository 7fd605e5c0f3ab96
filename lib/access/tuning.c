#include "access/tuning.h"

#include "access/types.h"

#include <string.h>

typedef struct {
    const char *cost; /* its name, or NULL for a shape */
    size_t offset;
    double on_gpu, on_cpu;
    const char *matrix_shape; /* its name, or NULL */
} tuned_value;

#define SHAPE(name, on_gpu, on_cpu) {NULL, offsetof(access_tuning, name), on_gpu, on_cpu}
#define MATRIX(name, on_gpu, on_cpu) \
    {NULL, offsetof(access_tuning, matrix.name), on_gpu, on_cpu, #name}
#define COST(name, on_gpu, on_cpu) {#name, offsetof(access_tuning, costs.name), on_gpu, on_cpu}

/* The GPU's shapes were measured on an H100. */
static const tuned_value table[] = {
    /* The fastest of the sizes that were timed with 2^28 indices. */
    SHAPE(threads, 1024, 1),
    SHAPE(stream_threads, 256, 1),
    SHAPE(stream_resident, 4, 1),
    SHAPE(span, 0, 1 << 14),
    SHAPE(stream_batch, 8, 8),
    SHAPE(gather_batch, 4, 4),
    SHAPE(scatter_batch, 10, 4),
    SHAPE(cache_batch, 4, 4),
    SHAPE(exact_batch, 4, 4),
    SHAPE(close_batch, 12, 1),
    /* The fastest with 2^28 indices: more spill from the registers. Each size of tile is a kernel
     * to compile, so a CPU's come in coarse steps. */
    SHAPE(gather_items, 52, 61440),
    SHAPE(scatter_items, 48, 61440),
    SHAPE(item_step, 4, 4096),
    SHAPE(ordered_items, 36, 4096), /* more spill from the registers, and take a quarter longer */
    /* The fastest of the sizes that were timed on 2^22 rows of 128 and 2^23 rows of 64. */
    SHAPE(sort_threads, 512, 1),
    SHAPE(sort_resident, 2, 1),
    SHAPE(sort_items, 12, 4096),
    SHAPE(digit_bits, 8, 8),
    SHAPE(lone_sort, 4096, 1 << 15),
    SHAPE(shortest_sort, 1024, 1 << 14),
    SHAPE(run_resident, 3, 1),
    SHAPE(run_batch, 4, 4),
    SHAPE(shortest_chunk, 16, 32),
    SHAPE(longest_chunk, 128, 64),
    SHAPE(usual_chunks, 8192, 64),
    SHAPE(fewest_chunks, 1024, 64),
    /* Where the two ways took the same time. */
    SHAPE(small_scatter, 1 << 13, 1 << 14),
    SHAPE(sparse_spacing, 8, 0),
    SHAPE(colliding_cells, 256, 256),
    SHAPE(cached_tile_row_bytes, 16, UINT32_MAX), /* level at 12 bytes, and slower at 8 */
    /* Binning costs 3.4 times what the direct gather does on sorted indices, and saves 1.6 times
     * its own time on uniform ones. For a scatter those figures are 1.6 and 4.9. */
    SHAPE(gather_votes, 11, 11),
    SHAPE(scatter_votes, 14, 14),
    /* Enough that the last wave of blocks is short, under Zipf's law too. */
    SHAPE(windows_per_block, 3, 3),
    SHAPE(tasks_per_block, 12, 12),
    /* Fewer cells, or fewer replicas, were slower because threads collided. */
    SHAPE(cells_per_thread, 8, 8),
    SHAPE(most_replicas, 128, 1),
    /* Each span costs two barriers. A gather's is one chunk, since blocks that work further apart
     * keep less of a moving cluster in the cache. */
    SHAPE(unbinned_chunks, 4, 1),
    /* Not measured. Steps of up to a sector's worth of rows read each table at most once. A long
     * step costs a miss for each column, so a few of them outweigh the packing. */
    SHAPE(near_rows, 8, 8),
    SHAPE(near_steps_percent, 85, 85),

    /* Sparse products: chosen from timings with float32, by bench/sparse.py --set. */
    MATRIX(fewest_segments, 1 << 15, 1),
    MATRIX(shortest_segment, 32, 4096),
    MATRIX(longest_segment, 1024, 4096),
    MATRIX(doubling_entries, 96 << 20, UINT32_MAX),
    MATRIX(borne_parts, 4, 4),
    MATRIX(filling_threads, 1 << 17, 0),
    MATRIX(length_step, 16, 0),
    MATRIX(skewed_length_step, 4, 0),
    MATRIX(segment_batch, 4, 1),
    MATRIX(vector_bytes, 16, 256),
    MATRIX(slice_bytes, 256, 1 << 30),
    MATRIX(turns, 8, 1),
    MATRIX(short_row, 3, 0),
    MATRIX(fewest_slots, 1 << 17, 1),
    MATRIX(shortest_slot, 16, 255),
    MATRIX(longest_slot, 128, 255),
    MATRIX(one_pass_bytes, 192 << 10, 192 << 10),
    MATRIX(packed_pass_bytes, 160 << 10, 192 << 10),
    MATRIX(two_pass_bytes, 224 << 10, 224 << 10),
    MATRIX(chunk_columns, 1 << 16, 1 << 16),
    MATRIX(one_pass_quads, 2, 1),
    MATRIX(two_pass_quads, 2, 1),
    MATRIX(unordered_bytes, 512, 64),
    MATRIX(packing_entries, 1 << 23, UINT32_MAX),
    MATRIX(popular_percent, 40, 40),
    MATRIX(fewest_entries, 1 << 21, 1 << 22),
    MATRIX(long_row, 48, 0),
    MATRIX(long_rows_entries, 1 << 23, 0),
    MATRIX(packing_percent, 16, 16),
    MATRIX(pooled_bytes, 1 << 30, 0),
    /* One pass was faster at 74, and two passes at 96. On two EPYC cores it is 8 and 70. */
    MATRIX(two_pass_percent, 80, 60),
    /* The most with which floats do not spill on sm_90. */
    MATRIX(rows_resident, 6, 1),
    /* These were reasoned, and not tuned. */
    MATRIX(rows_for_turns, 1 << 20, 0),
    MATRIX(narrow_bytes, 16, 0),
    MATRIX(deepest_team, 8, 1),
    MATRIX(small_hub_parts, 32, UINT32_MAX),
    MATRIX(spread_waves, 1, 4),
    MATRIX(kept_mebibytes, 2048, 64),
    MATRIX(widest_slot, 32, 8),

    /* Found by tools/fit, from its own timings and those of bench/choice.c. The GPU's are an
     * H200's, where the unit is a sixth of a picosecond. The CPU's lie between those of 2 EPYC
     * cores and 16 Xeon cores, through PoCL. */
    COST(launch, 160e3, 32e3),
    COST(inner_cache_bytes, 160e3, 390e3),
    COST(cache_bytes, 0, 12e6), /* a GPU's follows from its driver's figure */
    COST(read_near, 3.8, 55),
    COST(read_hit, 33, 120),
    COST(read_miss, 150, 610),
    COST(floats.hit, 54, 250),
    COST(floats.miss, 360, 740),
    COST(floats.same_line, 6800, 98),
    COST(integers.hit, 59, 150),
    COST(integers.miss, 360, 440),
    COST(integers.same_line, 6700, 2200),
    COST(stores.hit, 75, 78),
    COST(stores.miss, 380, 220),
    COST(stores.same_line, 15e3, 84),
    COST(float_extreme, 1.35, 1),
    COST(row_byte, 3.4, 68),
    COST(row_miss_byte, 0.36, 39),
    COST(partial_cell, 18, 17),
    COST(copy_step, 18, 27),
    COST(private_launches, 3.6, 13),
    COST(private_step, 4.6, 37),
    COST(private_cell, 7.8, 230),
    COST(tiled_share, 0.021, 0.0029),
    COST(gather_run, 120, 3100),
    COST(scatter_run, 8.7, 1800),
    COST(shared_launches, 12, 140),
    COST(gather_step, 17, 88),
    COST(scatter_step, 1.2, 81),
    COST(gather_byte, 0.17, 1.4),
    COST(scatter_cell, 2.5, 14),
    COST(summing_step, 21, 2.9),
    COST(atomic_step, 13, 2.9),
    COST(uneven_share, 1, 1),
    COST(window_task, 280e3, 4500),
    COST(exact_launches, 4.9, 69),
    COST(exact_step, 50, 370),
    COST(exact_cell, 16, 49),
    COST(cache_launches, 14, 110),
    COST(cached_gather, 43, 68),
    COST(cached_scatter, 55, 93),
    COST(cached_update, 0.28, 0.67),
    COST(sweep_read_byte, 2.2, 3.9),
    COST(sweep_update_byte, 5.7, 6.1),
    COST(sort_launches, 2.3, 44),
    COST(sort_step, 67, 160),
    COST(run_launches, 5.2, 17),
    COST(run_step, 84, 43),
    COST(run_byte, 0.67, 2.9),
    COST(exact_byte, 5.6, 21),
    COST(run_miss, 67, 1300),
    COST(sample_launches, 2.1, 190),

    /* Chosen so that ordered tiles serve tables of up to 4 MiB, where they gain on an H100. */
    COST(ordering_step, 7, 90),

    /* For the doubt about these costs on another device. Fitted costs need none. */
    COST(binning_margin, 1.15, 1.15),
    /* The sample is taken if it could save this many times its cost. It then pays if one call in
     * that many suits the direct kernel, and adds at most about a tenth to the others. */
    COST(sample_return, 8, 8),
    /* The direct gather under Zipf's law: the caches keep more than a stretch of the sample sees.
     */
    COST(misses_per_repeat, 1.75, 1.75),
    COST(least_repeats, 0.2, 0.2),
};

/* Places in a piece have 32 bits. */
#define LARGEST_PIECE ((u64)1 << 31)

/* A tile that fills shared memory must also fit its threads' registers. */
enum { TILE_BYTES_PER_THREAD = 160 };

static void set_gpu_cache(access_tuning *tuning, u64 bytes) {
    tuning->cache_bytes = bytes;
    tuning->cache_window_bytes = (u32)power_of_two_below(max_u64(bytes / 6, 64 * KIB));
}

static void describe_gpu(const device_info *info, access_tuning *tuning) {
    const device_limits *limits = &info->limits;
    u64 shared = (u64)limits->shared_bytes_per_block;
    tuning->threads =
        (u32)min_u64(tuning->threads, power_of_two_below(shared / TILE_BYTES_PER_THREAD));
    tuning->resident = limits->shared_bytes_per_unit > 0
                           ? (u32)max_u64((u64)limits->shared_bytes_per_unit / shared, 1)
                           : tuning->stream_resident;
    /* Blocks that share a unit start their windows at the same time. */
    tuning->costs.window_task /= tuning->resident;
    tuning->shared_bytes = (u32)shared;
    tuning->loading_bytes = (u32)(shared > 200 * KIB ? shared - 32 * KIB : shared);
    /* An H100's L2 has two halves, and each keeps its own copy of what it reads, so about half of
     * the size counts. OpenCL drivers report an L1, or the sum of those, so there a large card's
     * cache is assumed. */
    set_gpu_cache(tuning, info->can.trusted_cache ? (u64)limits->cache_bytes * 11 / 20
                                                  : (u64)tuning->units * 208 * KIB);
    tuning->costs.cache_bytes = (double)tuning->cache_bytes;
    tuning->is_measured = info->can.lanes > 1;
    /* OpenCL's pool hands out whole buffers, however large. */
    if (info->dialect == DIALECT_OPENCL) tuning->matrix.pooled_bytes = 0;
}

/* "Shared memory" is the core's L2. */
static void describe_cpu(const device_info *info, access_tuning *tuning) {
    tuning->resident = 1;
    tuning->shared_bytes = tuning->loading_bytes =
        (u32)min_u64((u64)info->limits.shared_bytes_per_block, 512 * KIB);
    /* About an L2. The L3 that drivers report is shared, and lies past the TLB's reach. */
    tuning->cache_bytes = 2 * MIB;
    tuning->cache_window_bytes = 512 * KIB;
    tuning->is_measured = true;
}

access_tuning tuning_for(const device_info *info) {
    access_tuning tuning = {.units = (u32)max_u64((u64)info->limits.compute_units, 1),
                            .lanes = info->can.lanes,
                            .largest_allocation = (u64)info->limits.max_allocation_bytes,
                            .serial_blocks = info->can.serial_blocks,
                            .atomics64 = info->can.atomics64,
                            .largest_piece = LARGEST_PIECE};
    for (const tuned_value *row = table; row < table + COUNT_OF(table); row++) {
        void *field = (char *)&tuning + row->offset;
        double value = tuning.serial_blocks ? row->on_cpu : row->on_gpu;
        if (row->cost)
            *(double *)field = value;
        else
            *(u32 *)field = (u32)value;
    }
    (tuning.serial_blocks ? describe_cpu : describe_gpu)(info, &tuning);
    tuning_limit_threads(&tuning, (u32)min_u64((u64)info->limits.threads_per_block, UINT32_MAX));
    return tuning;
}

const char *cost_name(size_t number) {
    for (const tuned_value *row = table; row < table + COUNT_OF(table); row++)
        if (row->offset == offsetof(access_tuning, costs) + number * sizeof(double))
            return row->cost;
    return NULL;
}

double *cost_at(access_costs *costs, size_t number) {
    return (double *)((char *)costs + number * sizeof(double));
}

u32 *matrix_shape_named(access_tuning *tuning, const char *name) {
    for (const tuned_value *row = table; row < table + COUNT_OF(table); row++)
        if (row->matrix_shape && strcmp(row->matrix_shape, name) == 0)
            return (u32 *)((char *)tuning + row->offset);
    return NULL;
}

void tuning_use_costs(access_tuning *tuning, const device_info *info, const access_costs *costs) {
    memcpy(&tuning->costs, costs, FITTED_COSTS * sizeof(double));
    tuning->costs.binning_margin = 1;
    tuning->is_measured = true;
    if (!tuning->serial_blocks && !info->can.trusted_cache)
        set_gpu_cache(tuning, clamp_u64((u64)costs->cache_bytes, 64 * KIB, GIB));
}

void tuning_limit_threads(access_tuning *tuning, u32 most) {
    tuning->threads = (u32)min_u64(tuning->threads, power_of_two_below(most));
    tuning->stream_threads = (u32)min_u64(tuning->stream_threads, power_of_two_below(most));
    tuning->sort_threads = (u32)min_u64(tuning->sort_threads, tuning->threads);
}

void tuning_limit_shared(access_tuning *tuning, u32 most_bytes) {
    tuning->shared_bytes = (u32)min_u64(tuning->shared_bytes, round_down(most_bytes, 16));
    tuning->loading_bytes = (u32)min_u64(tuning->loading_bytes, tuning->shared_bytes);
}

/* A whole line, since copies into shared memory are a tenth slower where its alignment differs from
 * their source's. */
u32 tuning_header_bytes(const access_tuning *tuning) {
    return (u32)round_up((FIXED_HEADER_WORDS + tuning->threads / tuning->lanes) * sizeof(u32),
                         CACHE_LINE_BYTES);
}
