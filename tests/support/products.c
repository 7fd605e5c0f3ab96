#include "support/products.h"

#include "base/hash.h"
#include "device/backend.h"
#include "sparse/attention/attention.h"
#include "sparse/choice.h"
#include "sparse/planning/planner.h"
#include "sparse/product.h"
#include "support/mirror.h"

access_tuning *use_matrix_shape(block_shape shape) {
    access_tuning *tuning = use_shape(shape);
    matrix_tuning *m = &tuning->matrix;
    if (shape == OWN_SHAPE) return tuning;
    tuning->costs = tuning_for(device_about(test_device())).costs;
    m->longest_segment = m->longest_slot = 30, m->shortest_segment = m->shortest_slot = 20;
    m->fewest_segments = m->fewest_slots = UINT32_MAX, m->small_hub_parts = 5;
    m->length_step = 8, m->skewed_length_step = 4, m->segment_batch = 2, m->vector_bytes = 16,
    m->slice_bytes = 64;
    m->turns = 3, m->short_row = 32, m->rows_for_turns = 0;
    m->narrow_bytes = 16, m->deepest_team = 8, m->filling_threads = 0;
    m->one_pass_bytes = m->two_pass_bytes = 384, m->chunk_columns = 128;
    m->one_pass_quads = m->two_pass_quads = 2, m->spread_waves = 1;
    m->fewest_entries = m->packing_entries = 1000;
    m->popular_percent = 10, m->packing_percent = 0, m->unordered_bytes = 16;
    return tuning;
}

typedef struct {
    product_case c;
    u64 (*places)[2];
    mirror sides[2], fixed, given;
    lw_matrix *matrix;
} product_job;

static double number_in(const mirror *m, const u8 *bytes, size_t row, size_t column) {
    const u64 bits = mirror_get(m, bytes, row, column);
    return is_float(m->array.type) ? number_of_bits(m->array.type, bits)
                                   : (double)integer_of_bits(m->array.type, bits);
}

/* Small whole numbers, whose sums are the same in any order. */
static void make_numbers(mirror *m, lw_type type, size_t length, size_t width, size_t misalign) {
    u64 seed = length * 31 + width + type;
    mirror_make(m, type, length, width, DENSE, misalign);
    for (size_t i = 0; i < length * width; i++) {
        const i64 number = (i64)random_below(&seed, 7) - 3;
        mirror_put(m, i / width, i % width,
                   is_float(type) ? bits_of_number(type, (double)number) : (u64)number);
    }
    mirror_upload(m);
}

static void draw_places(product_job *job) {
    const product_case c = job->c;
    u64 seed = c.entries;
    job->places = calloc(c.entries + 1, sizeof *job->places);
    for (u64 i = 0; i < c.entries; i++) {
        const double along =
            c.is_csr || c.law == BANDED ? (double)i / (double)c.entries : random_fraction(&seed);
        const u64 row = (u64)((c.law == HUBS ? 0.9 * pow(along, 5) : along) * (double)c.rows);
        const u64 column = c.law == BANDED ? (row + random_below(&seed, 5)) % c.columns
                           : c.law == HUBS && i % 7 == 0 ? c.columns - 1
                                                         : random_below(&seed, c.columns);
        job->places[i][0] = c.law == ONE_PLACE ? c.rows - 1 : row;
        job->places[i][1] = c.law == ONE_PLACE ? c.columns - 1 : column;
    }
}

static void upload_matrix(product_job *job) {
    const product_case c = job->c;
    const size_t starts = c.rows + (c.kind != BAGS);
    draw_places(job);
    for (int side = 0; side < 2; side++) {
        const bool has_starts = side == 0 && c.is_csr;
        mirror_make(&job->sides[side], c.index_type, has_starts ? starts : c.entries, 1, DENSE, 1);
        for (size_t i = 0, start = 0; i < job->sides[side].array.length; i++) {
            while (has_starts && start < c.entries && job->places[start][0] < i)
                start++;
            mirror_put(&job->sides[side], i, 0, has_starts ? start : job->places[i][side]);
        }
        mirror_upload(&job->sides[side]);
    }
    if (c.fixed) make_numbers(&job->fixed, c.fixed, c.entries, 1, 1);
    if (c.given) make_numbers(&job->given, c.given, c.entries, 1, 3);
    if (c.kind != BAGS)
        assert_ok((c.is_csr ? lw_matrix_create_csr : lw_matrix_create)(
            test_device(), c.rows, c.columns, job->sides[0].array, job->sides[1].array,
            c.fixed ? &job->fixed.array : NULL, NULL, &job->matrix));
}

/* `right` is rounded to the array's type. No byte around the array may have changed. */
static void assert_holds_within(mirror *m, const double *right, double tolerance, double distance) {
    const lw_type type = m->array.type;
    u8 *got = mirror_download(m);
    for (size_t i = 0, width = m->array.width; i < m->array.length * width; i++) {
        const double number = number_in(m, got, i / width, i % width);
        const double wanted =
            is_float(type) ? number_of_bits(type, bits_of_number(type, right[i])) : right[i];
        if (!(number == wanted || fabs(number - wanted) <= tolerance * fabs(wanted) + distance ||
              (isnan(number) && isnan(wanted))))
            ck_abort_msg("row %zu, column %zu is %g, not %g", i / width, i % width, number, wanted);
        mirror_put(m, i / width, i % width, mirror_get(m, got, i / width, i % width));
    }
    ck_assert(memcmp(got, m->host, m->bytes) == 0);
    free(got);
    mirror_release(m);
}

static void assert_holds(mirror *m, const double *right, double tolerance) {
    assert_holds_within(m, right, tolerance, 0);
}

static void make_result(mirror *m, lw_type type, size_t length, size_t width, size_t misalign) {
    mirror_make(m, type, length, width, DENSE, misalign);
    mirror_upload(m);
}

static bool beats(lw_reduction reduce, double term, double best) {
    if (isnan(term) || isnan(best)) return !isnan(best);
    if (term == best)
        return signbit(term) != signbit(best) && !signbit(term) == (reduce == LW_REDUCE_MAX);
    return (term > best) == (reduce == LW_REDUCE_MAX);
}

static void multiply_on_host(const product_job *job, bool transposed, const mirror *x, size_t rows,
                             double *totals, double *winners) {
    const product_case c = job->c;
    const mirror *values = c.given ? &job->given : c.fixed ? &job->fixed : NULL;
    double *lengths = calloc(rows + 1, sizeof *lengths);
    for (size_t cell = 0; cell < rows * c.width; cell++)
        winners[cell] = -1;
    for (size_t i = 0; i < c.entries; i++) {
        const u64 row = job->places[i][transposed];
        for (size_t k = 0, cell = row * c.width; k < c.width; k++, cell++) {
            const double term = (values ? number_in(values, values->host, i, 0) : 1) *
                                number_in(x, x->host, job->places[i][!transposed], k);
            if (c.reduce <= LW_REDUCE_MEAN)
                totals[cell] += term;
            else if (!lengths[row] || beats(c.reduce, term, totals[cell]))
                totals[cell] = term, winners[cell] = (double)i;
        }
        lengths[row]++;
    }
    for (size_t cell = 0; c.reduce == LW_REDUCE_MEAN && cell < rows * c.width; cell++)
        totals[cell] /= fmax(lengths[cell / c.width], 1);
    free(lengths);
}

static void check_multiply(const product_job *job, bool transposed) {
    const product_case c = job->c;
    const size_t rows = transposed ? c.columns : c.rows, columns = transposed ? c.rows : c.columns;
    mirror x, out, winners;
    lw_product_report report;
    make_numbers(&x, c.type, columns, c.width, c.misalign);
    /* Padding reads the first column. */
    if (c.has_nan) mirror_put(&x, 0, 0, bits_of_number(c.type, NAN)), mirror_upload(&x);
    make_result(&out, c.type, rows, c.width, c.misalign);
    make_result(&winners, LW_INT64, rows, c.width, 0);
    const lw_product product = {c.reduce,
                                transposed,
                                c.given ? &job->given.array : NULL,
                                c.has_winners ? &winners.array : NULL,
                                c.layout,
                                &report};
    if (c.kind == BAGS)
        assert_ok(lw_embedding_bag(test_device(), out.array, x.array, job->sides[1].array,
                                   job->sides[0].array, &product, &(lw_options){.wait = true}));
    else
        assert_ok(lw_matrix_multiply(job->matrix, out.array, x.array, &product, NULL));
    if (c.layout) ck_assert_int_eq(report.layout, c.layout);
    double *totals = calloc(2 * rows * c.width + 1, sizeof *totals), *won = totals + rows * c.width;
    multiply_on_host(job, transposed, &x, rows, totals, won);
    assert_holds(&out, totals,
                 c.reduce == LW_REDUCE_MEAN ? ldexp(4, -(int)type_about(c.type)->digits) : 0);
    if (c.has_winners)
        assert_holds(&winners, won, 0);
    else
        mirror_release(&winners);
    free(totals);
    mirror_release(&x);
}

static void check_dots(const product_job *job) {
    const product_case c = job->c;
    mirror u, v, out;
    make_numbers(&u, c.type, c.rows, c.width, 0);
    make_numbers(&v, c.type, c.columns, c.width, c.misalign);
    make_result(&out, c.type == LW_BFLOAT16 ? LW_FLOAT32 : c.type, c.entries, 1, 1);
    assert_ok(lw_matrix_sampled_dot(job->matrix, out.array, u.array, v.array, NULL));
    double *dots = calloc(c.entries + 1, sizeof *dots);
    for (size_t i = 0; i < c.entries; i++)
        for (size_t k = 0; k < c.width; k++)
            dots[i] += number_in(&u, u.host, job->places[i][0], k) *
                       number_in(&v, v.host, job->places[i][1], k);
    assert_holds(&out, dots, 0);
    free(dots);
    mirror_release(&u), mirror_release(&v);
}

/* ---- Attention ---- */

enum { OF_OUT, X, SCORES, OUT = SCORES + 2, OF_X, OF_SCORES, ATTENTION_MIRRORS = OF_SCORES + 2 };
#define SLOPE 0.25

static double input(const mirror *arrays, int array, size_t row, size_t column) {
    return number_in(&arrays[array], arrays[array].host, row, column);
}

typedef struct {
    u64 row, column;
    double slope, score; /* the leaky ReLU's derivative, and its result */
    double weight, dot;  /* the softmax, and x[column] . the row's gradient */
} scored_entry;

static scored_entry entry_of(const product_job *job, bool transposed, const mirror *arrays,
                             size_t head, size_t i) {
    const u64 row = job->places[i][transposed], column = job->places[i][!transposed];
    double both = input(arrays, SCORES, row, head) + input(arrays, SCORES + 1, column, head);
    if (job->c.type != LW_FLOAT64) both = (float)both;
    const double slope = both > 0 ? 1 : SLOPE;
    return (scored_entry){.row = row, .column = column, .slope = slope, .score = both * slope};
}

/* One head, as a textbook has it: a weight for each entry, and the chain rule through those. */
static void attend_on_host(const product_job *job, bool transposed, const mirror *arrays,
                           size_t head, double **right) {
    const product_case c = job->c;
    const size_t first = head * c.width / c.heads, end = first + c.width / c.heads;
    struct {
        double top, total, dot;
    } *rows = calloc(arrays[OUT].array.length + 1, sizeof *rows);
    scored_entry *const entries = calloc(c.entries + 1, sizeof *entries), *past = entries;
    for (size_t row = 0; row < arrays[OUT].array.length; row++)
        rows[row].top = -INFINITY;
    for (size_t i = 0; i < c.entries; i++) {
        const scored_entry e = entry_of(job, transposed, arrays, head, i);
        if (e.score == -INFINITY) continue;
        rows[e.row].top = fmax(rows[e.row].top, e.score);
        *past++ = e;
    }
    for (const scored_entry *e = entries; e < past; e++)
        rows[e->row].total += exp(e->score - rows[e->row].top);
    for (scored_entry *e = entries; e < past; e++) {
        e->weight = exp(e->score - rows[e->row].top) / rows[e->row].total;
        for (size_t k = first; k < end; k++) {
            const double g = input(arrays, OF_OUT, e->row, k), x = input(arrays, X, e->column, k);
            e->dot += g * x;
            right[OUT][e->row * c.width + k] += e->weight * x;
            right[OF_X][e->column * c.width + k] += e->weight * g;
        }
        rows[e->row].dot += e->weight * e->dot;
    }
    for (const scored_entry *e = entries; e < past; e++) {
        const double of_score = e->weight * e->slope * (e->dot - rows[e->row].dot);
        right[OF_SCORES][e->row * c.heads + head] += of_score;
        right[OF_SCORES + 1][e->column * c.heads + head] += of_score;
    }
    free(entries);
    free(rows);
}

static void check_attention(const product_job *job, bool transposed) {
    const product_case c = job->c;
    const size_t sides[] = {transposed ? c.columns : c.rows, transposed ? c.rows : c.columns};
    const lw_type sum = c.type == LW_FLOAT64 ? LW_FLOAT64 : LW_FLOAT32;
    mirror m[ATTENTION_MIRRORS], normalisers, derivatives;
    for (int side = 0; side < 2; side++) {
        make_numbers(&m[OF_OUT + side], c.type, sides[side], c.width, side ? c.misalign : 0);
        make_result(&m[OUT + side], c.type, sides[side], c.width, 0);
        make_numbers(&m[SCORES + side], sum, sides[side], c.heads, 1);
        make_result(&m[OF_SCORES + side], sum, sides[side], c.heads, 1);
        /* Both kinds of mask, on whole rows and on whole columns. */
        for (size_t i = 0; c.has_masks && i < sides[side]; i += 5)
            mirror_put(&m[SCORES + side], i, 0, bits_of_number(sum, i % 2 ? -INFINITY : -0x1p100));
        mirror_upload(&m[SCORES + side]);
    }
    make_result(&normalisers, sum, sides[0], 2 * c.heads, 1);
    make_result(&derivatives, c.type, sides[0], c.width, 0);
    const lw_attention attention = {m[SCORES].array, m[SCORES + 1].array, SLOPE,
                                    transposed,      &normalisers.array,  &derivatives.array};
    const lw_attention_gradients gradients = {m[OF_OUT].array, m[OF_X].array, m[OF_SCORES].array,
                                              m[OF_SCORES + 1].array};
    assert_ok(lw_matrix_attend(job->matrix, m[OUT].array, m[X].array, &attention, NULL));
    assert_ok(lw_matrix_attend_backward(job->matrix, &gradients, m[OUT].array, m[X].array,
                                        &attention, NULL));
    double *right[ATTENTION_MIRRORS];
    for (int a = 0; a < ATTENTION_MIRRORS; a++)
        right[a] = calloc(m[a].array.length * m[a].array.width + 1, sizeof(double));
    for (size_t head = 0; head < c.heads; head++)
        attend_on_host(job, transposed, m, head, right);
    /* A score's gradient sums many products with the rounded result. */
    const double slack =
        ldexp(4, -(int)type_about(c.type)->digits) + (sum == LW_FLOAT64 ? 1e-12 : 2e-5);
    for (int a = 0; a < ATTENTION_MIRRORS; a++) {
        if (a >= OUT)
            assert_holds_within(&m[a], right[a], slack, slack * (a >= OF_SCORES ? 30 : 3));
        if (a < OUT) mirror_release(&m[a]);
        free(right[a]);
    }
    mirror_release(&normalisers), mirror_release(&derivatives);
}

/* ---- Whole cases ---- */

static void check_entries(const product_job *job) {
    const product_case c = job->c;
    const int count = c.fixed ? 3 : 2;
    mirror arrays[3];
    double *right = calloc(c.entries + 1, sizeof *right);
    for (int a = 0; a < count; a++)
        make_result(&arrays[a], a < 2 ? LW_INT32 : c.fixed, c.entries, 1, 0);
    assert_ok(lw_matrix_entries(job->matrix, &arrays[0].array, &arrays[1].array,
                                c.fixed ? &arrays[2].array : NULL, NULL));
    for (int a = 0; a < count; a++) {
        for (size_t i = 0; i < c.entries; i++)
            right[i] =
                a < 2 ? (double)job->places[i][a] : number_in(&job->fixed, job->fixed.host, i, 0);
        assert_holds(&arrays[a], right, 0);
    }
    free(right);
}

static product_case with_defaults(product_case c) {
    if (!c.type) c.type = LW_FLOAT32;
    if (!c.index_type) c.index_type = LW_INT32;
    if (!c.width) c.width = 1;
    if (!c.heads) c.heads = 1;
    if (!c.rows) c.rows = 301, c.columns = 411, c.entries = 2500;
    c.is_csr |= c.kind == BAGS;
    return c;
}

void check_product(product_case c) {
    product_job job = {c = with_defaults(c)};
    upload_matrix(&job);
    if (c.kind == SAMPLED_DOT) check_dots(&job);
    for (int transposed = 0; c.kind != SAMPLED_DOT && transposed < 2; transposed++)
        (c.kind == ATTENTION ? check_attention : check_multiply)(&job, transposed);
    if (c.kind != BAGS) check_entries(&job);
    lw_matrix_destroy(job.matrix);
    mirror_release(&job.sides[0]), mirror_release(&job.sides[1]);
    mirror_release(&job.fixed), mirror_release(&job.given);
    free(job.places);
}

/* ---- Programs ---- */

static const product_case varied[VARIED_SPARSE_PROGRAMS - 4] = {
    {LW_LAYOUT_ONE_PASS, .fixed = LW_FLOAT32},
    {LW_LAYOUT_TWO_PASSES, .type = LW_FLOAT64, .fixed = LW_FLOAT64, .reduce = LW_REDUCE_MEAN},
    {LW_LAYOUT_WHOLE_ROWS, .fixed = LW_FLOAT32, .width = 64},
    {LW_LAYOUT_ONE_PASS, .type = LW_FLOAT16, .given = LW_INT8, .width = 3, .reduce = LW_REDUCE_MIN},
    {LW_LAYOUT_WHOLE_ROWS, BAGS, LW_REDUCE_MAX, .has_winners = true, .width = 2},
    {LW_LAYOUT_WHOLE_ROWS, SAMPLED_DOT, .type = LW_BFLOAT16, .width = 128},
};

static program_source source_of(product_case c, product_call *call, const access_tuning *tuning,
                                program_builder *builder) {
    const lw_array x = {.length = 1 << 20, .type = c.type, .width = c.width};
    const lw_array winners = {.length = x.length, .type = LW_INT64, .width = c.width};
    const lw_array given = {.length = 1 << 24, .type = c.given};
    const lw_product request = {c.reduce, false, c.given ? &given : NULL,
                                c.has_winners ? &winners : NULL};
    const matrix_layout layout = {
        .kind = layout_kind_of(c.layout),
        .arrays = {.rows = (u32)x.length, .is_paired = c.fixed == LW_FLOAT32}};
    assert_ok(product_begin(test_device(), tuning, "x", &x, &request, NULL, call));
    assert_ok(product_describe(call, &x, x.length, given.length));
    call->is_dot = c.kind == SAMPLED_DOT, call->is_bags = c.kind == BAGS;
    call->u = call->out, call->fixed_type = c.fixed, call->layout = &layout;
    product_lay_out(call);
    const program_source source = product_source(call, builder);
    call->layout = NULL;
    return source;
}

static program_source attention_source(bool is_backward, attention_call *call,
                                       const access_tuning *tuning, program_builder *builder) {
    static const matrix_layout layout = {.kind = &whole_rows_layout, .arrays.rows = 1 << 20};
    const u64 sides[] = {layout.arrays.rows, layout.arrays.rows};
    const lw_array x = {NULL, sides[0], LW_BFLOAT16, 128}, scores = {NULL, sides[0], LW_FLOAT32, 4};
    const lw_array pairs = {NULL, sides[0], LW_FLOAT32, 8};
    const lw_attention attention = {scores, scores, SLOPE, false, &pairs, &x};
    const lw_attention_gradients gradients = {x, x, scores, scores};
    const attention_arrays arrays = {x, x, &attention, is_backward ? &gradients : NULL};
    assert_ok(attention_describe(test_device(), tuning, sides, &arrays, NULL, call));
    call->product.layout = &layout;
    product_lay_out(&call->product);
    return product_source(&call->product, builder);
}

char *varied_sparse_program(const char *prelude, const device_info *info, size_t number) {
    const access_tuning tuning = tuning_for(info);
    const operation op = reading_operation(NULL, 0, NULL);
    attention_call call;
    program_builder builder;
    char *text;
    const program_source source =
        number < COUNT_OF(varied)
            ? source_of(with_defaults(varied[number]), &call.product, &tuning, &builder)
        : number < COUNT_OF(varied) + 2
            ? attention_source(number % 2, &call, &tuning, &builder)
            : planning_source(&(schedule){.op = &op, .tuning = &tuning}, number % 2, &builder);
    assert_ok(program_assemble(prelude, info, &source, &text));
    return text;
}
