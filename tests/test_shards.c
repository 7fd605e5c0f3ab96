/* A table in shards, with its ranks as threads. tests/python/test_shards.py uses MPI and gloo. */
#include "base/hash.h"
#include "support/shapes.h"
#include "support/sharded.h"
#include "support/shortage.h"
#include "support/testing.h"

#define SCATTER(operation) .scatters = true, .op = (operation)

static bool is_thorough(void) {
    return getenv("LANEWISE_TEST_THOROUGH") != NULL;
}

/* The exchanges that take device pointers are tried wherever the device has those. */
static lw_exchange_kind kind_for(size_t number) {
    return device_about(test_device())->dialect == DIALECT_CUDA ? number % 3 : LW_THROUGH_HOST;
}

static void assert_all_get(const sharded_job *job, lw_status status, const char *words) {
    for (const rank_arrays *own = job->ranks; own < job->ranks + job->is.ranks; own++) {
        ck_assert_msg(own->status == status, "status %d: %s", own->status, own->message);
        ck_assert_msg(strstr(own->message, words), "'%s' lacks '%s'", own->message, words);
        ck_assert_str_eq(own->message, job->ranks[0].message);
    }
}

/* Returns rank 0's report. */
static lw_shards_report check_case(sharded_case c) {
    static sharded_job job;
    sharded_job_make(c, &job);
    run_ranks(c.ranks, c.kind, sharded_job_run, &job);
    assert_all_get(&job, LW_OK, "");
    sharded_job_check(&job, 1);
    sharded_job_free(&job);
    return job.ranks[0].report;
}

/* ---- Results ---- */

/* Few kinds of row, since each is several programs to compile. */
static const sharded_case cases[] = {
    {1},
    {4, .has_gaps = true, .piece_bytes = 1000, .count = 5000},
    {3, .spread = SKEWED, .merging = LW_MERGE_ALWAYS, .piece_bytes = 500},
    {2, .spread = OWN_ROWS, .is_planned = true, .piece_bytes = 3000},
    {3, .width = 16, .has_gaps = true, .piece_bytes = 20000, .merging = LW_MERGE_NEVER},
    {3, .width = 16, .spread = ONE_ROW, .is_planned = true},
    {MOST_TEST_RANKS, .rows = 1, .count = 20, .has_gaps = true, .piece_bytes = 30},
    {4, SCATTER(LW_ADD), .has_gaps = true, .piece_bytes = 1000},
    {3, SCATTER(LW_ADD), .width = 2, .count = 5000, .piece_bytes = 3000, .merging = LW_MERGE_NEVER},
    {3, SCATTER(LW_ADD), .spread = ONE_ROW, .merging = LW_MERGE_ALWAYS, .is_planned = true},
    {2, SCATTER(LW_ADD), .width = 16, .piece_bytes = 20000, .merging = LW_MERGE_NEVER},
    {3, SCATTER(LW_SET), .is_deterministic = true, .piece_bytes = 300, .merging = LW_MERGE_NEVER},
    {3, SCATTER(LW_SET), .is_deterministic = true, .is_planned = true, .has_gaps = true},
    {3, SCATTER(LW_ADD), .is_deterministic = true, .piece_bytes = 2000, .merging = LW_MERGE_ALWAYS},
    {2, SCATTER(LW_ADD), .is_deterministic = true, .is_planned = true, .merging = LW_MERGE_ALWAYS},
    {3, SCATTER(LW_ADD), .type = LW_BFLOAT16, .width = 2, .spread = SKEWED, .piece_bytes = 500,
     .merging = LW_MERGE_ALWAYS},
};

START_TEST(matches_the_host) {
    sharded_case c = cases[_i];
    c.kind = kind_for((size_t)_i);
    check_case(c);
}

static u64 draw(u64 *seed, u64 choices) {
    return hash64(++*seed) % choices;
}

static sharded_case drawn_case(u64 seed) {
    static const size_t widths[] = {1, 1, 3, 16, 40}, pieces[] = {0, 100, 3000, 30000};
    static const lw_type index_types[] = {LW_INT32, LW_INT64, LW_UINT16, LW_INT16};
#define DRAW(choices) draw(&seed, choices)
    sharded_case c = {.ranks = 1 + (int)DRAW(7)};
    c.kind = kind_for(DRAW(3));
    c.scatters = DRAW(4), c.is_planned = DRAW(3) == 0, c.is_deterministic = DRAW(3) == 0;
    c.type = LW_INT8 + DRAW(LW_BOOL), c.index_type = index_types[DRAW(COUNT_OF(index_types))];
    c.op =
        c.scatters ? DRAW(c.type >= LW_FLOAT16 && c.type <= LW_FLOAT64 ? LW_AND : LW_XOR + 1) : 0;
    if (c.scatters && DRAW(10) == 0) c.op = LW_MULTIPLY;
    c.width = widths[DRAW(COUNT_OF(widths))], c.piece_bytes = pieces[DRAW(COUNT_OF(pieces))];
    c.rows = 1 + DRAW(DRAW(2) ? 20 : 2000), c.count = 1 + DRAW(DRAW(2) ? 20 : 6000 / c.width);
    c.spread = DRAW(OWN_ROWS + 1), c.merging = DRAW(LW_MERGE_NEVER + 1);
    c.has_gaps = DRAW(3) == 0, c.has_one_value = c.scatters && DRAW(6) == 0;
    if (c.scatters && DRAW(4) == 0 && c.type == LW_FLOAT32) c.value_type = LW_FLOAT16;
    if (c.scatters && DRAW(4) == 0 && c.type == LW_INT32) c.value_type = LW_INT8;
    return c;
}

START_TEST(drawn_cases_match_the_host) {
    check_case(drawn_case((u64)_i * 1000));
}

/* Small blocks make the choice fall on binning, whose order a plan then keeps for each piece. */
static void call_twice(const lw_exchange *exchange, void *shared) {
    sharded_job *job = shared;
    rank_arrays *own = &job->ranks[exchange->rank];
    const lw_shards_settings settings = {job->is.piece_bytes, job->is.merging};
    lw_shards *shards;
    lw_shards_plan *plan;
    lw_shards_create(test_device(), exchange, own->rows, &settings, &shards);
    lw_shards_plan_create(shards, own->shard, own->indices, NULL, &plan);
    for (int call = 0; call < 2; call++)
        sharded_job_call(job, exchange->rank, shards, plan);
    lw_shards_plan_destroy(plan);
    lw_shards_destroy(shards);
}

static const sharded_case ordered_cases[] = {
    {2, SCATTER(LW_ADD), .piece_bytes = 20000},
    {2, .piece_bytes = 20000},
    {2, .spread = OWN_ROWS},
    {2, SCATTER(LW_ADD), .merging = LW_MERGE_ALWAYS},
};

START_TEST(a_plans_orders_serve_again) {
    static sharded_job job;
    sharded_case c = ordered_cases[_i];
    c.rows = c.count = 9000;
    use_shape(SMALL_BLOCKS);
    sharded_job_make(c, &job);
    run_ranks(c.ranks, kind_for(2), call_twice, &job);
    assert_all_get(&job, LW_OK, "");
    sharded_job_check(&job, 2);
    sharded_job_free(&job);
    use_shape(OWN_SHAPE);
}

/* With a GPU's barriers and atomics on any device, and small enough for Oclgrind. */
START_TEST(blocks_of_threads_partition) {
    use_shape(getenv("LANEWISE_TEST_CARD") ? PASCAL_SHAPE : SMALL_BLOCKS)->shared_bytes = 32 * KIB;
    check_case((sharded_case){3, .count = 700, .has_gaps = true, .piece_bytes = 1000});
    check_case((sharded_case){2, .count = 700, .is_planned = true, .merging = LW_MERGE_ALWAYS});
    use_shape(OWN_SHAPE);
}

/* A stride of 0 makes a long shard of one row's memory. Each rank's has its own number. */
static void gather_from_long_shards(const lw_exchange *exchange, void *shared) {
    sharded_job *job = shared;
    rank_arrays *own = &job->ranks[exchange->rank];
    lw_shards *shards;
    note_outcome(own, lw_shards_create(test_device(), exchange, own->rows, NULL, &shards));
    if (own->status == LW_OK) sharded_job_call(job, exchange->rank, shards, NULL);
    lw_shards_destroy(shards);
}

START_TEST(tables_may_have_over_2_to_the_32_rows) {
    const i64 rows = _i ? (i64)3 << 31 : (i64)1 << 31;
    const i64 indices[] = {0, rows - 1, rows, 2 * rows - 1, 2 * rows, -1, -3 * rows};
    const u8 owners[COUNT_OF(indices)] = {0, 0, 1, 1, 2, 2, 0};
    const lw_axis axis = {(size_t)rows, 0};
    static sharded_job job;
    job = (sharded_job){{3}};
    for (u8 rank = 0; rank < 3; rank++)
        job.ranks[rank] =
            (rank_arrays){.rows = (size_t)rows,
                          .shard = {upload(&rank, 1), (size_t)rows, LW_UINT8, 1, 0, &axis, 1},
                          .indices = {upload(indices, sizeof indices), COUNT_OF(indices), LW_INT64},
                          .data = {upload(indices, sizeof owners), COUNT_OF(indices), LW_UINT8}};
    run_ranks(3, kind_for(1), gather_from_long_shards, &job);
    assert_all_get(&job, LW_OK, "");
    for (int rank = 0; rank < 3; rank++) {
        u8 got[COUNT_OF(owners)];
        assert_ok(lw_read(test_device(), job.ranks[rank].data.memory, 0, got, sizeof got));
        ck_assert_mem_eq(got, owners, sizeof got);
    }
    sharded_job_free(&job);
}

/* ---- What is sent, and what is kept ---- */

START_TEST(merges_only_where_it_pays) {
    const sharded_case skewed = {4, .width = 16, .rows = 5000, .count = 6000, .spread = SKEWED};
    sharded_case other = skewed;
    other.merging = LW_MERGE_NEVER;
    ck_assert_uint_lt(2 * check_case(skewed).bytes_sent, check_case(other).bytes_sent);
    other = skewed, other.scatters = true, other.op = LW_ADD, other.type = LW_BFLOAT16;
    other.width = 64, other.count = 2000, other.rows = 100;
    ck_assert_uint_lt(check_case(other).keys, other.count / 2);
    other = skewed, other.spread = SPREAD;
    ck_assert_uint_eq(check_case(other).keys, other.count);
    /* Single cells are cheaper to send than to merge, unless they would flood one owner. */
    other = (sharded_case){8, .rows = 20000, .count = 12000, .spread = ONE_ROW};
    ck_assert_uint_lt(check_case(other).keys, other.count * 6 / 10);
    other.spread = SPREAD, other.rows = 10;
    ck_assert_uint_eq(check_case(other).keys, other.count);
}

START_TEST(a_plan_sends_only_rows) {
    sharded_case c = {2, .count = 9000, .piece_bytes = 9000};
    const size_t unplanned = check_case(c).bytes_sent;
    c.is_planned = true;
    ck_assert_uint_lt(check_case(c).bytes_sent, unplanned * 55 / 100);
}

/* Every rank's indices crowd into rank 0's shard, which must not have to hold all their rows. */
START_TEST(pieces_bound_the_buffers) {
    const sharded_case c = {4,
                            SCATTER(LW_ADD),
                            .width = 16,
                            .rows = 5000,
                            .count = 6000,
                            .spread = SKEWED,
                            .piece_bytes = 20000,
                            .merging = LW_MERGE_NEVER};
    const lw_shards_report report = check_case(c);
    ck_assert_uint_ge(report.pieces, 32);
    ck_assert_uint_lt(report.buffer_bytes, 4 * c.count * c.width * sizeof(float) / 3);
}

/* ---- Failures ---- */

typedef enum {
    BAD_INDEX,
    BAD_PLANNED_INDEX,
    WRONG_LENGTH,
    NO_MEMORY_GIVEN,
    OTHER_TYPE,
    OTHER_WIDTH,
    OTHER_OP,
    OTHER_CALL,
    OTHER_PROMISE,
    OTHER_PLAN,
    OTHER_TABLE,
    NEW_TABLE,
    REFUSAL
} fault;

static const struct {
    lw_status status;
    const char *words;
} outcomes[] = {
    [BAD_INDEX] = {LW_ERROR_INDEX,
                   "rank 2: index 921 at position 1400 is out of range for a table of length 921"},
    [BAD_PLANNED_INDEX] = {LW_ERROR_INDEX, "rank 2: index 921 at position 1400"},
    [WRONG_LENGTH] = {LW_ERROR_INPUT, "rank 2: the shard has length 313"},
    [NO_MEMORY_GIVEN] = {LW_ERROR_INPUT, "rank 2: values: its memory is NULL"},
    [OTHER_TYPE] = {LW_ERROR_INPUT, "1 float32 by add, but rank 2 scatters rows of 1 int32 by add"},
    [OTHER_WIDTH] = {LW_ERROR_INPUT, "but rank 2 scatters rows of 2 float16"},
    [OTHER_OP] = {LW_ERROR_INPUT, "by add, but rank 2 scatters rows of 1 float32 by max"},
    [OTHER_CALL] = {LW_ERROR_INPUT, "but rank 2 gathers"},
    [OTHER_PROMISE] = {LW_ERROR_INPUT, "by a deterministic add"},
    [OTHER_PLAN] = {LW_ERROR_INPUT, "with plan 1"},
    [OTHER_TABLE] = {LW_ERROR_INPUT, "ranks 0 and 2 use different tables"},
    [NEW_TABLE] = {LW_ERROR_INPUT, "but rank 2 creates a table"},
    [REFUSAL] = {LW_ERROR_MEMORY, "rank 2: no room for out"},
};

typedef struct {
    sharded_job job, failed;
    fault is;
    void *bad_indices;
} faulty_job;

static lw_status make_faulty_call(const faulty_job *f, const lw_exchange *exchange,
                                  lw_shards *tables[2], lw_shards_plan *plan) {
    rank_arrays own = f->job.ranks[exchange->rank];
    const fault is = f->is;
    lw_shards *unmade;
    if (exchange->rank == 2 && is <= BAD_PLANNED_INDEX) own.indices.memory = f->bad_indices;
    if (is == BAD_PLANNED_INDEX)
        return lw_shards_plan_create(tables[0], own.shard, own.indices, NULL, &plan);
    if (exchange->rank != 2)
        return lw_shards_scatter(tables[0], LW_ADD, own.shard, own.indices, own.data, NULL);
    if (is == WRONG_LENGTH) own.shard.length--;
    if (is == NO_MEMORY_GIVEN) own.data.memory = NULL;
    if (is == OTHER_TYPE) own.shard.type = own.data.type = LW_INT32;
    if (is == OTHER_WIDTH)
        own.shard.type = own.data.type = LW_FLOAT16, own.shard.width = own.data.width = 2;
    if (is == OTHER_CALL)
        return lw_shards_gather(tables[0], own.data, own.shard, own.indices, NULL);
    if (is == OTHER_PLAN) return lw_shards_plan_scatter(plan, LW_ADD, own.shard, own.data, NULL);
    if (is == NEW_TABLE) return lw_shards_create(test_device(), exchange, 1, NULL, &unmade);
    if (is == REFUSAL) return lw_shards_refuse(tables[0], LW_ERROR_MEMORY, "no room for out");
    return lw_shards_scatter(tables[is == OTHER_TABLE], is == OTHER_OP ? LW_MAX : LW_ADD, own.shard,
                             own.indices, own.data,
                             &(lw_options){.deterministic = is == OTHER_PROMISE});
}

static void fail_and_go_on(const lw_exchange *exchange, void *shared) {
    faulty_job *f = shared;
    const rank_arrays *own = &f->job.ranks[exchange->rank];
    lw_shards *tables[2];
    lw_shards_plan *plan;
    for (int i = 0; i < 2; i++)
        lw_shards_create(test_device(), exchange, own->rows, &(lw_shards_settings){1000},
                         &tables[i]);
    lw_shards_plan_create(tables[0], own->shard, own->indices, NULL, &plan);
    note_outcome(&f->failed.ranks[exchange->rank], make_faulty_call(f, exchange, tables, plan));
    sharded_job_call(&f->job, exchange->rank, tables[0], NULL);
    lw_shards_plan_destroy(plan);
    lw_shards_destroy(tables[0]), lw_shards_destroy(tables[1]);
}

START_TEST(one_ranks_fault_is_an_error_on_all_and_changes_nothing) {
    static faulty_job f;
    i32 indices[1600] = {[1400] = 921, [1500] = -922};
    sharded_job_make((sharded_case){3, SCATTER(LW_ADD)}, &f.job);
    f.failed = f.job, f.is = (fault)_i, f.bad_indices = upload(indices, sizeof indices);
    run_ranks(3, kind_for((size_t)_i), fail_and_go_on, &f);
    assert_all_get(&f.failed, outcomes[_i].status, outcomes[_i].words);
    assert_all_get(&f.job, LW_OK, "");
    sharded_job_check(&f.job, 1);
    lw_free(test_device(), f.bad_indices);
    sharded_job_free(&f.job);
}

static const sharded_case short_cases[] = {
    {2, SCATTER(LW_ADD), .count = 200, .piece_bytes = 300, .merging = LW_MERGE_ALWAYS},
    {2, SCATTER(LW_SET), .count = 200, .is_deterministic = true, .is_planned = true},
    {2, .count = 200, .width = 16, .piece_bytes = 5000, .is_planned = true},
};

/* One failed allocation is survived, by the frugal attempt, unless the table itself lacks it. */
START_TEST(each_allocation_may_fail) {
    static sharded_job job;
    size_t survived = 0;
    check_case(short_cases[_i]);
    for (size_t number = 1;; number++) {
        sharded_job_make(short_cases[_i], &job);
        shortage_begin(number);
        run_ranks(2, LW_THROUGH_HOST, sharded_job_run, &job);
        const shortage_report report = shortage_end();
        const lw_status first = job.ranks[0].status, second = job.ranks[1].status;
        ck_assert((first == LW_OK) == (second == LW_OK));
        ck_assert(first == LW_OK || first == LW_ERROR_MEMORY || second == LW_ERROR_MEMORY);
        sharded_job_check(&job, first == LW_OK);
        sharded_job_free(&job);
        if (report.allocations < number) break;
        if (first != LW_OK) ck_assert_uint_eq(report.leaks, 0);
        survived += first == LW_OK;
    }
    ck_assert_uint_ge(survived, 10);
}

static void leave_early(const lw_exchange *exchange, void *shared) {
    sharded_job *job = shared;
    lw_shards *shards;
    lw_shards_create(test_device(), exchange, job->ranks[exchange->rank].rows, NULL, &shards);
    for (int call = 0; call < 2 && exchange->rank == 0; call++)
        sharded_job_call(job, 0, shards, NULL);
    lw_shards_destroy(shards);
}

START_TEST(a_failed_exchange_ends_the_table) {
    static sharded_job job;
    sharded_job_make((sharded_case){2, SCATTER(LW_ADD)}, &job);
    run_ranks(2, LW_THROUGH_HOST, leave_early, &job);
    ck_assert_int_eq(job.ranks[0].status, LW_ERROR_SYSTEM);
    ck_assert_str_eq(job.ranks[0].message,
                     "the exchange between the ranks has failed: a rank has left");
    sharded_job_check(&job, 0);
    sharded_job_free(&job);
}

static const char *never_called(void *context, const lw_transfer *transfer) {
    (void)context, (void)transfer;
    return "it was called";
}

START_TEST(a_bad_exchange_is_refused) {
    lw_shards *shards;
#define CREATE(...) lw_shards_create(test_device(), &(lw_exchange){__VA_ARGS__}, 1, NULL, &shards)
    assert_fails(CREATE(0, 1), LW_ERROR_INPUT, "NULL");
    assert_fails(CREATE(2, 2, 0, never_called), LW_ERROR_INPUT, "no rank 2 among 2");
    assert_fails(CREATE(0, 1025, 0, never_called), LW_ERROR_INPUT, "the most is 1024");
    assert_fails(CREATE(0, 1, 3, never_called), LW_ERROR_INPUT, "lw_exchange_kind");
    if (kind_for(1) == LW_THROUGH_HOST)
        assert_fails(CREATE(0, 1, LW_ON_STREAM, never_called), LW_ERROR_INPUT, "device pointers");
    ck_assert_ptr_null(shards);
}

/* Oclgrind is slow, and has only the partition's kernels to see that it has not seen elsewhere. */
void shards_suite(TCase *tests) {
    const char *device = getenv("LANEWISE_TEST_DEVICE");
    ADD(blocks_of_threads_partition);
    if (device && strcmp(device, "Oclgrind") == 0 && !is_thorough()) return;
    ADD_FOR_EACH(matches_the_host, cases);
    add_for_each(tests, drawn_cases_match_the_host, is_thorough() ? 200 : 0);
    add_for_each(tests, tables_may_have_over_2_to_the_32_rows, is_thorough() ? 2 : 1);
    add_for_each(tests, a_plans_orders_serve_again, is_thorough() ? COUNT_OF(ordered_cases) : 1);
    ADD(merges_only_where_it_pays);
    ADD(a_plan_sends_only_rows);
    ADD(pieces_bound_the_buffers);
    ADD_FOR_EACH(one_ranks_fault_is_an_error_on_all_and_changes_nothing, outcomes);
    ADD_FOR_EACH(each_allocation_may_fail, short_cases);
    ADD(a_failed_exchange_ends_the_table);
    ADD(a_bad_exchange_is_refused);
}
