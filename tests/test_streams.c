/* The caller's own streams, queues, threads and graphs. */
#include "device/cuda_driver.h"
#include "device/opencl_driver.h"
#include "support/scenario.h"

#include <dlfcn.h>

enum { COUNT = 200000, CELLS = 50000, THREADS = 4, TURNS = 10 };

static bool is_cuda(void) {
    return device_about(test_device())->dialect == DIALECT_CUDA;
}

/* The driver's calls act on the thread's current context. */
static void enter_primary_context(void) {
    cu_handle context;
    int device;
    assert_ok(CU(DeviceGet, &device,
                 (int)strtol(device_about(test_device())->id + strlen("cuda:"), NULL, 10)));
    assert_ok(CU(DevicePrimaryCtxRetain, &context, device));
    assert_ok(CU(CtxPushCurrent, context));
}

static void *new_queue(cl_command_queue_properties properties) {
    cl_context context;
    cl_device_id id;
    cl_command_queue own = device_side_stream(test_device());
    assert_ok(CL(GetCommandQueueInfo, own, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL));
    assert_ok(CL(GetCommandQueueInfo, own, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, NULL));
    return cl.CreateCommandQueue(context, id, properties, NULL);
}

static void *new_stream(void) {
    if (!is_cuda()) return new_queue(0);
    cu_handle stream;
    enter_primary_context();
    assert_ok(CU(StreamCreate, &stream, NV_STREAM_NON_BLOCKING));
    cu.CtxPopCurrent(&(cu_handle){NULL});
    return stream;
}

static void destroy_stream(void *stream) {
    if (is_cuda())
        cu.StreamDestroy(stream);
    else
        cl.ReleaseCommandQueue(stream);
}

typedef struct {
    lw_device *device;
    lw_options options;
    lw_array table, indices, values, out;
    lw_status status;
} worker;

/* Each turn adds 4 to every cell. */
static worker new_worker(lw_strategy strategy, bool bad) {
    static i32 keys[COUNT];
    static float ones[COUNT], zeros[COUNT];
    for (i32 i = 0; i < COUNT; i++)
        keys[i] = (i32)((i64)i * 7919 % CELLS), ones[i] = 1;
    if (bad) keys[COUNT / 2] = CELLS;
    return (worker){test_device(),
                    {.stream = new_stream(), .strategy = strategy},
                    {upload(zeros, CELLS * sizeof(float)), CELLS, LW_FLOAT32},
                    {upload(keys, sizeof keys), COUNT, LW_INT32},
                    {upload(ones, sizeof ones), COUNT, LW_FLOAT32},
                    {upload(zeros, sizeof zeros), COUNT, LW_FLOAT32}};
}

/* The gather follows the scatters with no wait between. */
static lw_status queue_turns(worker *w, int turns) {
    for (int turn = 0; turn < turns; turn++)
        TRY(lw_scatter(w->device, LW_ADD, w->table, w->indices, w->values, &w->options));
    return lw_gather(w->device, w->out, w->table, w->indices, &w->options);
}

static void *work(void *argument) {
    worker *w = argument;
    w->status = queue_turns(w, TURNS);
    if (w->status == LW_OK) w->status = lw_synchronize(w->device, w->options.stream);
    return NULL;
}

static void assert_all(lw_array array, float expected) {
    static float got[COUNT];
    assert_ok(lw_read(test_device(), array.memory, 0, got, array.length * sizeof *got));
    size_t right = 0;
    while (right < array.length && got[right] == expected)
        right++;
    ck_assert_uint_eq(right, array.length);
}

static void free_worker(worker *w) {
    lw_free(test_device(), w->table.memory), lw_free(test_device(), w->indices.memory);
    lw_free(test_device(), w->values.memory), lw_free(test_device(), w->out.memory);
    destroy_stream(w->options.stream);
}

START_TEST(threads_share_a_device_and_each_gets_its_own_error) {
    worker workers[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        workers[i] = new_worker(i % 2 ? LW_DIRECT : LW_SHARED_WINDOWS, i == 2);
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) {
        ck_assert_int_eq(workers[i].status, i == 2 ? LW_ERROR_INDEX : LW_OK);
        assert_all(i == 2 ? workers[i].table : workers[i].out, i == 2 ? 0 : 4 * TURNS);
        free_worker(&workers[i]);
    }
}

/* More streams than a page of records holds, and drivers give a destroyed stream's handle out
 * again.
 */
START_TEST(an_error_stays_with_its_stream_even_once_that_is_gone) {
    worker bad = new_worker(LW_DIRECT, true), good = new_worker(LW_DIRECT, false);
    bad.indices.offset = good.indices.offset = COUNT / 2 * sizeof(i32);
    bad.indices.length = good.indices.length = bad.out.length = good.out.length = 1;
    for (int turn = 0; turn < 1100; turn++) {
        worker *w = turn % 2 ? &good : &bad;
        const lw_options options = {.stream = new_stream()};
        assert_ok(lw_gather(w->device, w->out, w->table, w->indices, &options));
        if (turn % 4)
            ck_assert_int_eq(lw_synchronize(w->device, options.stream),
                             w == &bad ? LW_ERROR_INDEX : LW_OK);
        destroy_stream(options.stream);
    }
    assert_fails(lw_synchronize_all(test_device()), LW_ERROR_INDEX, "at position 0");
    assert_ok(lw_synchronize_all(test_device()));
    free_worker(&bad), free_worker(&good);
}

static void *work_and_wait(void *argument) {
    worker *w = argument;
    const lw_status first =
        lw_scatter(w->device, LW_ADD, w->table, w->indices, w->values, &w->options);
    w->status = first;
    for (int turn = 1; turn < TURNS && w->status == first; turn++)
        w->status = lw_scatter(w->device, LW_ADD, w->table, w->indices, w->values, &w->options);
    return NULL;
}

START_TEST(threads_that_share_a_stream_each_get_their_own_error) {
    worker workers[THREADS];
    void *streams[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = new_worker(LW_DIRECT, i % 2);
        streams[i] = workers[i].options.stream;
        workers[i].options.stream = streams[0], workers[i].options.wait = true;
    }
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, work_and_wait, &workers[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) {
        ck_assert_int_eq(workers[i].status, i % 2 ? LW_ERROR_INDEX : LW_OK);
        assert_all(workers[i].table, i % 2 ? 0 : 4 * TURNS);
        workers[i].options.stream = streams[i];
        free_worker(&workers[i]);
    }
}

static const lw_strategy strategies[] = {LW_DIRECT, LW_SHARED_WINDOWS, LW_PRIVATE_COPIES,
                                         LW_GROUPED};

/* One has the even cells and the other the odd ones. */
START_TEST(streams_that_name_different_cells_of_a_table_lose_no_update) {
    static i32 keys[COUNT];
    worker workers[] = {new_worker(strategies[_i], false), new_worker(strategies[_i], false)};
    void *unused_table = workers[1].table.memory;
    workers[1].table.memory = workers[0].table.memory;
    /* Private copies need a table that fits in any card's shared memory. */
    const int cells = strategies[_i] == LW_PRIVATE_COPIES ? CELLS / 50 : CELLS;
    for (int i = 0; i < 2; i++) {
        workers[i].table.length = (size_t)cells;
        for (i32 k = 0; k < COUNT; k++)
            keys[k] = (i32)((i64)k * 7919 % (cells / 2) * 2 + i);
        assert_ok(lw_write(test_device(), workers[i].indices.memory, 0, keys, sizeof keys));
    }
    for (int turn = 0; turn < 2 * TURNS; turn++) {
        const worker *w = &workers[turn % 2];
        assert_ok(lw_scatter(w->device, LW_ADD, w->table, w->indices, w->values, &w->options));
    }
    assert_ok(lw_synchronize_all(test_device()));
    const int adds_to_each_cell = 2 * TURNS * COUNT / cells;
    assert_all(workers[0].table, (float)adds_to_each_cell);
    workers[1].table.memory = unused_table;
    free_worker(&workers[0]), free_worker(&workers[1]);
}

START_TEST(a_plan_may_be_destroyed_while_its_calls_are_queued) {
    worker w = new_worker(LW_SHARED_WINDOWS, false);
    lw_plan *plan;
    assert_ok(lw_plan_create(w.device, w.indices, CELLS, &w.options, &plan));
    for (int turn = 0; turn < TURNS; turn++)
        assert_ok(lw_plan_scatter(plan, LW_ADD, w.table, w.values, &w.options));
    lw_plan_destroy(plan);
    assert_ok(lw_synchronize(w.device, w.options.stream));
    assert_all(w.table, 4 * TURNS);
    free_worker(&w);
}

START_TEST(works_in_the_callers_opencl_context) {
    if (is_cuda()) SKIP("the device is not an OpenCL one");
    worker w = new_worker(LW_DIRECT, false);
    assert_ok(lw_open_opencl(w.options.stream, &w.device));
    work(&w);
    assert_ok(w.status);
    assert_all(w.out, 4 * TURNS);
    w.out.length = w.indices.length = COUNT + 1;
    assert_fails(queue_turns(&w, 0), LW_ERROR_INPUT, "but its buffer has 800,000");
    lw_close(w.device);
    void *unordered = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    if (unordered) {
        assert_fails(lw_open_opencl(unordered, &w.device), LW_ERROR_INPUT, "out of order");
        cl.ReleaseCommandQueue(unordered);
    }
    free_worker(&w);
}

#define DRIVER(name, ...) ((cu_result(*)(__VA_ARGS__))dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))

START_TEST(a_graph_replays_and_recovers_from_a_bad_index) {
    if (!is_cuda()) SKIP("graphs are CUDA's");
    worker w = new_worker(strategies[_i], false);
    void *stream = w.options.stream, *graph, *runnable;
    /* A device of its own, so that the very first call is the captured one. */
    assert_ok(lw_open(device_about(test_device())->id, &w.device));
    enter_primary_context();
    ck_assert_int_eq(DRIVER("cuStreamBeginCapture_v2", void *, int)(stream, 0), 0);
    assert_ok(lw_scatter(w.device, LW_ADD, w.table, w.indices, w.values, &w.options));
    assert_ok(lw_gather(w.device, w.out, w.table, w.indices, &(lw_options){.stream = stream}));
    ck_assert_int_eq(DRIVER("cuStreamEndCapture", void *, void **)(stream, &graph), 0);
    ck_assert_int_eq(
        DRIVER("cuGraphInstantiateWithFlags", void **, void *, u64)(&runnable, graph, 0), 0);
    assert_all(w.table, 0);
    /* A graph that allocates cannot be cloned. */
    if (strategies[_i] == LW_DIRECT) {
        void *clone;
        ck_assert_int_eq(DRIVER("cuGraphClone", void **, void *)(&clone, graph), 0);
        DRIVER("cuGraphDestroy", void *)(clone);
    }
    const i32 first_keys[] = {0, CELLS, 0};
    for (size_t turn = 0; turn < COUNT_OF(first_keys); turn++) {
        assert_ok(lw_write(w.device, w.indices.memory, 0, &first_keys[turn], sizeof(i32)));
        ck_assert_int_eq(DRIVER("cuGraphLaunch", void *, void *)(runnable, NULL), 0);
        ck_assert_int_eq(lw_synchronize(w.device, NULL), turn == 1 ? LW_ERROR_INDEX : LW_OK);
    }
    assert_all(w.out, 8);
    DRIVER("cuGraphExecDestroy", void *)(runnable);
    DRIVER("cuGraphDestroy", void *)(graph);
    cu.CtxPopCurrent(&(cu_handle){NULL});
    lw_close(w.device);
    free_worker(&w);
}

/* Its entries lie on the diagonal, four at each place. */
static lw_matrix *matrix_of(const worker *w) {
    lw_matrix *matrix;
    assert_ok(lw_matrix_create(w->device, CELLS, CELLS, w->indices, w->indices, &w->values,
                               &w->options, &matrix));
    return matrix;
}

static lw_status multiply_ones(lw_matrix *matrix, const worker *w, lw_product product) {
    return lw_matrix_multiply(matrix, w->table, (lw_array){w->values.memory, CELLS, LW_FLOAT32},
                              &product, &w->options);
}

static lw_matrix *shared_matrix;

static void *multiply_both_ways(void *argument) {
    worker *w = argument;
    for (int turn = 0; turn < TURNS && w->status == LW_OK; turn++)
        w->status = multiply_ones(shared_matrix, w, (lw_product){.transposed = turn % 2});
    return NULL;
}

START_TEST(threads_share_a_matrix_that_is_destroyed_while_their_calls_are_queued) {
    worker workers[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        workers[i] = new_worker(LW_AUTOMATIC, false);
    shared_matrix = matrix_of(workers);
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, multiply_both_ways, &workers[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    lw_matrix_destroy(shared_matrix);
    for (worker *w = workers; w < workers + THREADS; w++) {
        ck_assert_int_eq(w->status, LW_OK);
        assert_ok(lw_synchronize(w->device, w->options.stream));
        assert_all(w->table, 4);
        free_worker(w);
    }
}

START_TEST(a_graph_captures_a_product_that_has_been_made_before) {
    if (!is_cuda()) SKIP("graphs are CUDA's");
    static const float zeros[CELLS];
    worker w = new_worker(LW_AUTOMATIC, false);
    const lw_product product = {.layout = (lw_layout)_i};
    lw_matrix *matrix = matrix_of(&w);
    void *stream = w.options.stream, *graph, *runnable;
    assert_ok(lw_allocate(w.device, w.options.workspace_bytes = 4 * MIB, &w.options.workspace));
    assert_ok(multiply_ones(matrix, &w, product));
    assert_ok(lw_synchronize(w.device, stream));
    assert_ok(lw_write(w.device, w.table.memory, 0, zeros, sizeof zeros));
    enter_primary_context();
    ck_assert_int_eq(DRIVER("cuStreamBeginCapture_v2", void *, int)(stream, 0), 0);
    assert_fails(multiply_ones(matrix, &w, (lw_product){.transposed = true}), LW_ERROR_INPUT,
                 "once before");
    assert_ok(multiply_ones(matrix, &w, product));
    ck_assert_int_eq(DRIVER("cuStreamEndCapture", void *, void **)(stream, &graph), 0);
    ck_assert_int_eq(
        DRIVER("cuGraphInstantiateWithFlags", void **, void *, u64)(&runnable, graph, 0), 0);
    assert_all(w.table, 0);
    ck_assert_int_eq(DRIVER("cuGraphLaunch", void *, void *)(runnable, NULL), 0);
    assert_all(w.table, 4);
    DRIVER("cuGraphExecDestroy", void *)(runnable);
    DRIVER("cuGraphDestroy", void *)(graph);
    cu.CtxPopCurrent(&(cu_handle){NULL});
    lw_matrix_destroy(matrix);
    lw_free(w.device, w.options.workspace);
    free_worker(&w);
}

void streams_suite(TCase *tests) {
    ADD(threads_share_a_device_and_each_gets_its_own_error);
    ADD(threads_that_share_a_stream_each_get_their_own_error);
    ADD(an_error_stays_with_its_stream_even_once_that_is_gone);
    ADD_FOR_EACH(streams_that_name_different_cells_of_a_table_lose_no_update, strategies);
    ADD(a_plan_may_be_destroyed_while_its_calls_are_queued);
    ADD(works_in_the_callers_opencl_context);
    ADD_FOR_EACH(a_graph_replays_and_recovers_from_a_bad_index, strategies);
    ADD(threads_share_a_matrix_that_is_destroyed_while_their_calls_are_queued);
    tcase_add_loop_test(tests, a_graph_captures_a_product_that_has_been_made_before,
                        LW_LAYOUT_WHOLE_ROWS, LW_LAYOUT_TWO_PASSES + 1);
}
