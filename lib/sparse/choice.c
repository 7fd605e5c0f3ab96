#include "sparse/choice.h"

#include "sparse/planning/windows.h"

#include <math.h>

const layout_kind *layout_kind_of(lw_layout id) {
    static const layout_kind *const kinds[] = {[LW_LAYOUT_WHOLE_ROWS] = &whole_rows_layout,
                                               [LW_LAYOUT_ONE_PASS] = &one_pass_layout,
                                               [LW_LAYOUT_TWO_PASSES] = &two_passes_layout};
    return kinds[id];
}

/* What a layout with windows would come to. */
typedef struct {
    double groups;  /* empty ones too */
    double padding; /* in entries */
    double lines;   /* of x, summed over the windows that read them */
} window_estimate;

/* The bins that so many uniform draws reach. */
static double bins_reached(double draws, double bins) {
    return bins * -expm1(-draws / bins);
}

/* Within a cell of the sample, entries are taken to be uniform. Any structure only lowers both the
 * lines and the padding. */
static window_estimate estimate_windows(const lw_matrix *matrix, bool has_two_passes,
                                        layout_use use) {
    const window_limits limits = limits_of_windows(&matrix->tuning, has_two_passes, use);
    const double rows = (double)matrix_side(matrix, ROW_SIDE, use.is_transposed);
    const double columns = (double)matrix_side(matrix, COLUMN_SIDE, use.is_transposed);
    const double blocks = (double)matrix->tuning.units * matrix->tuning.resident;
    const double windows = ceil(rows / limits.slots / blocks) * blocks;
    const double stretches = ceil(columns / limits.columns);
    const double lines = columns * (double)slot_bytes(use) / CACHE_LINE_BYTES;
    const double chunk = 4.0 * (has_two_passes ? TWO_PASS_CHUNK : ONE_PASS_CHUNK);
    window_estimate all = {windows * stretches, has_two_passes ? 0 : windows * chunk / 2};
    for (int cell = 0; cell < SAMPLE_GRID * SAMPLE_GRID; cell++) {
        const u32 sampled = matrix->sample[cell / SAMPLE_GRID][cell % SAMPLE_GRID];
        if (sampled == 0) continue;
        const double entries = (double)matrix->entries.count / SAMPLED_ENTRIES * sampled;
        const double groups = bins_reached(entries, all.groups / (SAMPLE_GRID * SAMPLE_GRID));
        /* One pass pads only where the next group is too small to fill a chunk. */
        all.padding += has_two_passes ? fmax(groups * chunk / 2, groups * chunk - entries)
                                      : fmax(groups * chunk - entries, 0) / 2;
        all.lines += bins_reached(entries, windows * lines / (SAMPLE_GRID * SAMPLE_GRID));
    }
    return all;
}

/* CSR has 4 bytes for each row where a layout has 1, which leaves room for some padding. */
static bool is_compact(const lw_matrix *matrix, layout_use use, window_estimate estimate) {
    const double entries = matrix->entries.count;
    const double rows = (double)matrix_side(matrix, ROW_SIDE, use.is_transposed);
    return estimate.groups <= entries && estimate.padding <= entries / 16 + rows / 3;
}

static bool reads_more_lines(const lw_matrix *matrix, window_estimate estimate, u32 percent) {
    return 100 * estimate.lines > (double)percent * matrix->entries.count;
}

bool may_pack_popular(const lw_matrix *matrix, layout_use use) {
    const matrix_tuning *shapes = &matrix->tuning.matrix;
    return matrix->entries.count >= max_u64(shapes->packing_entries, 1) &&
           (shapes->packing_percent == 0 ||
            reads_more_lines(matrix, estimate_windows(matrix, false, use),
                             shapes->packing_percent));
}

bool has_popular_columns(const lw_matrix *matrix, layout_use use) {
    const popularity popular = matrix->popular[COLUMN_SIDE ^ use.is_transposed];
    return popular.columns && popular.percent >= matrix->tuning.matrix.popular_percent;
}

bool packs_popular(const lw_matrix *matrix, layout_use use) {
    return has_popular_columns(matrix, use) && may_pack_popular(matrix, use);
}

static bool is_too_small_for_windows(const lw_matrix *matrix, layout_use use) {
    const matrix_tuning *shapes = &matrix->tuning.matrix;
    const u64 entries = matrix->entries.count;
    return entries < max_u64(shapes->fewest_entries, 1) ||
           (entries < shapes->long_rows_entries &&
            entries >= shapes->long_row * matrix_side(matrix, ROW_SIDE, use.is_transposed));
}

const layout_kind *fastest_layout(const lw_matrix *matrix, layout_use use) {
    const access_tuning *tuning = &matrix->tuning;
    if (is_too_small_for_windows(matrix, use) ||
        slot_bytes(use) > min_u64(tuning->matrix.widest_slot, WIDEST_SLOT))
        return &whole_rows_layout;
    const bool is_cached = matrix_side(matrix, COLUMN_SIDE, use.is_transposed) * slot_bytes(use) <=
                           tuning->cache_bytes;
    /* Each cell of a row costs an atomic, which pays only if whole rows would miss the cache. */
    if (use.width > 1 && is_cached && slot_bytes(use) > 2 * sizeof(float))
        return &whole_rows_layout;
    const window_estimate one = estimate_windows(matrix, false, use);
    const bool is_scattered = reads_more_lines(matrix, one, tuning->matrix.two_pass_percent) &&
                              !packs_popular(matrix, use);
    if (use.width == 1 && !is_cached && (is_scattered || !is_compact(matrix, use, one)) &&
        is_compact(matrix, use, estimate_windows(matrix, true, use)))
        return &two_passes_layout;
    return is_compact(matrix, use, one) ? &one_pass_layout : &whole_rows_layout;
}
