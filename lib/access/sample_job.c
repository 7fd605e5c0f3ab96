#include "access/sample_job.h"

#include "base/hash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MARGIN_BYTES = 64, FILLER = 0x5a, WIDEST_CELL = 16, MOST_ROWS = 30000, SKIPPED_INDEX = 2 };

/* ---- Numbers, and their bits in each type ---- */

typedef sample_number number;

static bool holds_floats(const array_view *view) {
    return view->kind >= KIND_FLOAT;
}

static void put(const array_view *view, u8 *bytes, u64 element, number value) {
    if (holds_floats(view)) value.whole = type_float_bits(view->type, value.real);
    memcpy(bytes + array_offset(view, element), &value.whole, view->element_bytes);
}

/* Floats are small whole numbers, so that their sums are the same in any order. */
static number draw(const array_view *view, u64 seed, bool may_be_special) {
    static const double reals[] = {-0.0, -0.0, -0.0, 0.0,      -1,        -2,
                                   -3,   1,    5,    INFINITY, -INFINITY, NAN};
    const u64 hash = hash64(seed), ordinary = COUNT_OF(reals) - 3;
    if (holds_floats(view))
        return (number){
            .real = reals[hash % (may_be_special && hash >> 59 == 0 ? COUNT_OF(reals) : ordinary)]};
    if (view->kind == KIND_BITS)
        return (number){.whole = (__int128)(hash64(hash) >> 1) << 64 | hash};
    const u64 magnitude = hash >> (64 - view->type->digits);
    return (number){.whole = view->kind == KIND_SIGNED && hash % 2 ? -(__int128)magnitude - 1
                                                                   : (__int128)magnitude};
}

/* ---- Arrays ---- */

/* Keeps the number of axes, and gives each a gap. Vectors stay whole and aligned. */
static void reshape(array_view *view, u64 length, u64 width) {
    strided_layout *layout = &view->layout;
    const bool has_runs = view->axes > 1 && layout->strides[0] == view->element_bytes;
    view->length = length, view->width = width;
    view->memory = view->allocation = NULL;
    view->address = 0;
    *layout = (strided_layout){.at = MARGIN_BYTES};
    for (u32 axis = 0; axis < view->axes; axis++) {
        layout->lengths[axis] = axis == 0 && has_runs ? WIDEST_CELL : 3;
        layout->strides[axis] =
            axis == 0 ? (i64)view->element_bytes * (has_runs ? 1 : 2)
                      : layout->strides[axis - 1] * (i64)layout->lengths[axis - 1] + WIDEST_CELL;
    }
}

static array_view *view_of(operation *op, int array) {
    return array == LAUNCH_TABLE ? &op->table : array == LAUNCH_INDICES ? &op->indices : &op->data;
}

static void shape_job(const schedule *model, u64 count, operation *op) {
    const u64 coordinates = op->indices.width, later_rows = (u64)1 << (coordinates - 1);
    /* Every row can be named, and so can one past the end. */
    const u64 layers = op->layers = operation_is_layered(op) ? 2 : 1;
    u64 rows = min_u64(count / 3, ((u64)1 << min_u64(op->indices.type->digits, 32)) - 1);
    rows = min_u64(min_u64(rows, MOST_ROWS),
                   model->most_rows ? model->most_rows / layers : UINT64_MAX);
    rows = max_u64(round_down(rows, later_rows), later_rows);
    for (u64 axis = 0; axis < coordinates; axis++)
        op->coordinate_lengths[axis] = axis == 0 ? rows / later_rows : 2;
    const u64 width = model->row_cells      ? model->row_cells
                      : op->table.width > 1 ? 3 * max_u64(model->vector_length, 1)
                                            : 1;
    op->skip = SKIPPED_INDEX;
    reshape(&op->table, layers * rows, width);
    reshape(&op->indices, count, coordinates);
    reshape(&op->data,
            op->load == LOAD_ONE    ? 0
            : op->load == LOAD_SAME ? 1
                                    : layers * count,
            width);
}

static lw_status allocate_arrays(sample_job *job) {
    for (int array = 0; array < SAMPLE_ARRAYS; array++) {
        const array_view *view = view_of(&job->op, array);
        const u64 last = max_u64(array_elements(view), 1) - 1;
        job->bytes[array] = (u64)array_offset(view, last) + WIDEST_CELL + MARGIN_BYTES;
        job->before[array] = malloc(job->bytes[array]);
        job->after[array] = malloc(job->bytes[array]);
        if (!job->before[array] || !job->after[array]) return FAIL_NO_MEMORY();
        memset(job->before[array], FILLER, job->bytes[array]);
    }
    return LW_OK;
}

/* ---- The job's contents, each a function of its place ---- */

/* Neighbours share a row now and then, and a third of all indices name row 1. */
static u64 row_at(const operation *op, u64 position) {
    const u64 layer = position / op->indices.length, rows = op->table.length / op->layers;
    position %= op->indices.length;
    const u64 hash = hash64(position % 16 < 2 ? position / 16 : ~position);
    return layer * rows + (hash % 3 == 0 ? 1 : hash >> 8) % rows;
}

static bool is_bad(const sample_job *job, u64 position) {
    position %= job->op.indices.length;
    return position >= job->bad_position && (position - job->bad_position) % 3 == 0;
}

/* A coordinate of the index at a position, as it is stored. */
static i64 coordinate_at(const sample_job *job, u64 position, u64 axis) {
    const operation *op = &job->op;
    const bool may_wrap = op->indices.kind == KIND_SIGNED && !op->is_bincount;
    u64 rest = row_at(op, position);
    for (u64 later = op->indices.width - 1; later > axis; later--)
        rest /= op->coordinate_lengths[later];
    const i64 length = (i64)op->coordinate_lengths[axis], place = (i64)rest % length;
    const u64 within = position % op->indices.length;
    if (is_bad(job, position)) return length + (length == SKIPPED_INDEX);
    if (op->skips && within % 16 > 11) return SKIPPED_INDEX;
    return may_wrap && within % 5 == 0 && within % 16 > 1 ? place - length : place;
}

static bool is_left_out(const sample_job *job, u64 position) {
    for (u64 axis = 0; job->op.skips && axis < job->op.indices.width; axis++)
        if (coordinate_at(job, position, axis) == SKIPPED_INDEX) return true;
    return is_bad(job, position);
}

static number cell_at(const operation *op, u64 element) {
    if (op->load == LOAD_KEY) return (number){.whole = element};
    return draw(&op->table, element << 2 | 1, true);
}

/* An exact sum gets pairs of huge values that cancel, where a rounded sum would lose the rest. */
static bool cancels(const schedule *model, const operation *op, u64 position) {
    return schedule_reduces(model, REDUCES_EXACTLY) && op->load == LOAD_EACH &&
           holds_floats(&op->data) && position % op->indices.length % 16 < 2;
}

/* Few factors change a float's size, so that no order of them overflows. An integer's are odd, so
 * that its bits do not all become 0. */
static number factor_at(const operation *op, u64 source, u64 column) {
    const u64 seed = (source * op->table.width + column) << 2;
    if (!holds_floats(&op->table)) return (number){.whole = draw(&op->data, seed, false).whole | 1};
    const int size = source % (operation_count(op) / 8) == 7 ? 2 : 1;
    const int factor = op->data.kind != KIND_UNSIGNED && hash64(seed) % 2 ? -size : size;
    return (number){factor, factor};
}

static number value_at(const schedule *model, const operation *op, u64 position, u64 column) {
    if (op->load == LOAD_ONE) return (number){.whole = 1};
    const u64 row = row_at(op, position);
    /* Where any duplicate may win, they are all the same. */
    const u64 source = op->load == LOAD_SAME                      ? 0
                       : schedule_reduces(model, REDUCES_NOTHING) ? row
                                                                  : position;
    if (reducer_multiplies(model->reduce)) return factor_at(op, source, column);
    number value = draw(&op->data, (source * op->table.width + column) << 2,
                        op->load == LOAD_EACH && row != 1);
    if (holds_floats(&op->data) || !holds_floats(&op->table)) return value;
    value.whole %= 8;
    return (number){(double)value.whole, value.whole};
}

static void fill_indices(sample_job *job) {
    const operation *op = &job->op;
    const u64 coordinates = op->indices.width;
    for (u64 element = 0; element < array_elements(&op->indices); element++)
        put(&op->indices, job->before[LAUNCH_INDICES], element,
            (number){.whole = coordinate_at(job, element / coordinates, element % coordinates)});
}

u64 sample_job_row(const sample_job *job, u64 position) {
    return is_left_out(job, position) ? UINT64_MAX : row_at(&job->op, position);
}

number sample_job_value(const schedule *model, const sample_job *job, u64 position, u64 column) {
    return cancels(model, &job->op, position) ? (number){0}
                                              : value_at(model, &job->op, position, column);
}

void sample_job_expect(sample_job *job, u64 element, number cell) {
    put(&job->op.table, job->after[LAUNCH_TABLE], element, cell);
}

static void fill_values(const schedule *model, sample_job *job) {
    const operation *op = &job->op;
    const double huge = op->data.kind == KIND_HALF ? 0x1p15 : 0x1p120;
    for (u64 element = 0; element < array_elements(&op->data); element++) {
        const u64 position = element / op->data.width;
        number value = value_at(model, op, position, element % op->data.width);
        if (cancels(model, op, position))
            value.real = position % op->indices.length % 2 ? -huge : huge;
        put(&op->data, job->before[LAUNCH_DATA], element, value);
    }
}

/* ---- The answer ---- */

static void answer_gather(sample_job *job) {
    const operation *op = &job->op;
    for (u64 element = 0, width = op->data.width; element < array_elements(&op->data); element++) {
        const u64 position = element / width;
        put(&op->data, job->after[LAUNCH_DATA], element,
            is_left_out(job, position)
                ? (number){.whole = op->load == LOAD_KEY ? -1 : 0}
                : cell_at(op, row_at(op, position) * width + element % width));
    }
}

static lw_status answer_scatter(const schedule *model, sample_job *job) {
    const operation *op = &job->op;
    const u64 width = op->table.width,
              count = job->bad_position == UINT64_MAX ? operation_count(op) : 0;
    number *cells = calloc(array_elements(&op->table), sizeof *cells);
    if (!cells) return FAIL_NO_MEMORY();
    for (u64 element = 0; !op->is_bincount && element < array_elements(&op->table); element++)
        cells[element] = cell_at(op, element);
    for (u64 position = 0; position < count; position++)
        for (u64 column = 0; column < width && !is_left_out(job, position); column++) {
            number *cell = &cells[row_at(op, position) * width + column];
            const number value = sample_job_value(model, job, position, column);
            if (holds_floats(&op->table))
                cell->real = model->reduce->of_floats(cell->real, value.real);
            else
                cell->whole = model->reduce->of_integers(cell->whole, value.whole);
        }
    for (u64 element = 0; element < array_elements(&op->table); element++)
        sample_job_expect(job, element, cells[element]);
    free(cells);
    return LW_OK;
}

lw_status sample_job_make(const schedule *model, u64 count, bool has_bad_index, sample_job *job) {
    count = round_up(count, 16) + 3; /* no pair is cut, and no tile is left full */
    *job = (sample_job){.op = *model->op, .bad_position = has_bad_index ? count / 3 : UINT64_MAX};
    operation *op = &job->op;
    shape_job(model, count, op);
    TRY(allocate_arrays(job));
    fill_indices(job);
    if (model->reduce) fill_values(model, job);
    for (u64 element = 0; element < array_elements(&op->table); element++)
        put(&op->table, job->before[LAUNCH_TABLE], element, cell_at(op, element));
    for (int array = 0; array < SAMPLE_ARRAYS; array++)
        memcpy(job->after[array], job->before[array], job->bytes[array]);
    if (model->reduce) return answer_scatter(model, job);
    answer_gather(job);
    return LW_OK;
}

void sample_job_free(sample_job *job) {
    for (int array = 0; array < SAMPLE_ARRAYS; array++) {
        void *memory = job->device ? view_of(&job->op, array)->memory : NULL;
        if (memory) device_give_back(job->device, job->op.options.stream, memory);
        free(job->before[array]), free(job->after[array]);
    }
}

lw_status sample_job_upload(sample_job *job, lw_device *device) {
    void *stream = device_side_stream(device);
    job->device = device;
    job->op.options = (lw_options){.stream = stream};
    job->op.stream = (stream_info){0};
    job->op.is_checked = false, job->op.outer_mailbox = NULL;
    for (int array = 0; array < SAMPLE_ARRAYS; array++) {
        void *memory;
        TRY(device_borrow(device, stream, job->bytes[array], &memory));
        view_of(&job->op, array)->memory = memory;
        TRY(device_write(device, stream, memory, 0, job->before[array], job->bytes[array]));
    }
    return LW_OK;
}

lw_status sample_job_download(sample_job *job) {
    for (int array = 0; array < SAMPLE_ARRAYS; array++)
        TRY(device_read(job->device, job->op.options.stream, view_of(&job->op, array)->memory, 0,
                        job->before[array], job->bytes[array]));
    return LW_OK;
}

static void forgive_floats(sample_job *job, u64 slack) {
    const array_view *table = &job->op.table;
    const u64 infinity = type_float_bits(table->type, INFINITY);
    const u64 magnitude = ~type_float_bits(table->type, -0.0);
    for (u64 element = 0; element < array_elements(table); element++) {
        const i64 at = array_offset(table, element);
        u64 got = 0, expected = 0;
        memcpy(&got, job->before[LAUNCH_TABLE] + at, table->element_bytes);
        memcpy(&expected, job->after[LAUNCH_TABLE] + at, table->element_bytes);
        const bool are_nans = (got & magnitude) > infinity && (expected & magnitude) > infinity;
        if (are_nans || max_u64(got, expected) - min_u64(got, expected) <= slack)
            memcpy(job->before[LAUNCH_TABLE] + at, &expected, table->element_bytes);
    }
}

bool sample_job_agrees(sample_job *job, u64 slack) {
    if (holds_floats(&job->op.table)) forgive_floats(job, slack);
    for (int array = 0; array < SAMPLE_ARRAYS; array++)
        if (memcmp(job->before[array], job->after[array], job->bytes[array]) != 0) return false;
    return true;
}
