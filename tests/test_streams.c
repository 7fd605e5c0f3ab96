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
    cl_command_queue own = device_stream_identity(test_device(), NULL);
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
    if (is_cuda())
        cu.StreamDestroy(w->options.stream);
    else
        cl.ReleaseCommandQueue(w->options.stream);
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

static const lw_strategy captured[] = {LW_DIRECT, LW_SHARED_WINDOWS, LW_PRIVATE_COPIES};

START_TEST(a_graph_replays_and_recovers_from_a_bad_index) {
    if (!is_cuda()) SKIP("graphs are CUDA's");
    worker w = new_worker(captured[_i], false);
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

void streams_suite(TCase *tests) {
    ADD(threads_share_a_device_and_each_gets_its_own_error);
    ADD(works_in_the_callers_opencl_context);
    ADD_FOR_EACH(a_graph_replays_and_recovers_from_a_bad_index, captured);
}
