/* The choice of route, which needs no device of the kind that it is for. */
#include "access/windows.h"
#include "base/hash.h"
#include "support/gpus.h"
#include "support/scenario.h"

static access_request request_for(lw_call call, lw_type type, u64 count, u64 cells,
                                  lw_options options) {
    access_request request;
    assert_ok(request_make(test_device(), call, LW_ADD, (lw_array){.length = cells, .type = type},
                           (lw_array){.length = count, .type = LW_INT32},
                           (lw_array){.length = count, .type = type}, &options, &request));
    return request;
}

static access_route route_on_h100(lw_call call, unsigned count_bits, unsigned cell_bits) {
    device_info info = described_gpu(90);
    access_hardware hardware = hardware_describe(&info);
    access_request request =
        request_for(call, LW_FLOAT32, (u64)1 << count_bits, (u64)1 << cell_bits, (lw_options){0});
    access_route route;
    assert_ok(route_choose(&hardware, &request, route_limit(&hardware, &request), false, &route));
    return route;
}

START_TEST(an_h100_bins_where_that_was_measured_to_pay) {
    for (lw_call call = LW_CALL_GATHER; call <= LW_CALL_SCATTER; call++) {
        access_route large = route_on_h100(call, 28, 28);
        ck_assert(large.kind == ROUTE_BINNED && large.in_shared && large.job.surveyed);
        ck_assert_uint_eq(large.piece, 1 << 28);
        ck_assert_uint_le(large.work_bytes, 8 * large.piece);
        ck_assert_int_eq(route_on_h100(call, 20, 28).kind, ROUTE_DIRECT);
        ck_assert_uint_eq(route_on_h100(call, 10, 10).work_bytes, 0);
    }
    ck_assert_int_eq(route_on_h100(LW_CALL_GATHER, 28, 22).kind, ROUTE_DIRECT);
    ck_assert_int_eq(route_on_h100(LW_CALL_SCATTER, 28, 8).kind, ROUTE_PRIVATE);
}

/* As code_of in tiles.cl computes it. */
static u64 window_of(const access_job *job, u64 key) {
    return ((key >> job->window_shift) * job->window_reciprocal) >> 32;
}

static void check_geometry(const access_hardware *hardware, const access_request *request,
                           const access_route *route) {
    const access_job *job = &route->job;
    u32 room = hardware->shared_bytes - route_header_bytes(hardware);
    ck_assert_uint_ge((u64)job->windows * job->window_length, request->table.length);
    ck_assert_uint_le(windows_bin_bytes(hardware, request, route), room);
    ck_assert_uint_le(windows_move_bytes(hardware, request, route), room);
    ck_assert_uint_le(windows_serve_bytes(request, route), room);
    if (!route->in_shared) return;
    u64 end = (u64)job->windows * job->window_length;
    ck_assert_uint_eq(window_of(job, end), job->windows);
    ck_assert_uint_eq(window_of(job, end - 1), job->windows - 1);
}

START_TEST(any_size_gets_a_route_within_its_limit) {
    static const int architectures[] = {75, 90, 120};
    static const lw_type types[] = {LW_FLOAT16, LW_FLOAT32, LW_FLOAT64};
    for (u64 turn = 0, seed = 0; turn < 6000; turn++) {
        device_info info = described_gpu(architectures[turn % 3]);
        access_hardware hardware = hardware_describe(&info);
        u64 count = 1 + (hash64(seed++) >> (31 + turn % 23)),
            cells = 1 + (hash64(seed++) >> (31 + turn % 29));
        lw_options options = {.deterministic = turn % 5 == 0,
                              .workspace_bytes = turn % 7 ? 0 : count + 4096};
        access_request request =
            request_for(turn % 2, types[random_below(&seed, 3)], count, cells, options);
        access_route route;
        assert_ok(
            route_choose(&hardware, &request, route_limit(&hardware, &request), false, &route));
        u64 promised = options.workspace_bytes
                           ? options.workspace_bytes
                           : max_u64(2 * count * (4 + request.cell_bytes), 64 * KIB);
        ck_assert_uint_le(route.work_bytes, promised);
        if (route.kind == ROUTE_BINNED) check_geometry(&hardware, &request, &route);
    }
}

START_TEST(the_stated_workspace_is_enough) {
    scenario s = {.call = LW_CALL_SCATTER,
                  .op = LW_ADD,
                  .count = 300000,
                  .table_length = 300000,
                  .strategy = LW_SHARED_WINDOWS};
    access_request r = request_for(s.call, LW_FLOAT32, s.count, s.table_length,
                                   (lw_options){.strategy = s.strategy});
    assert_ok(lw_workspace_bytes(test_device(), s.call, s.op, r.table, r.indices, r.data,
                                 &r.options, &s.workspace_bytes));
    ck_assert_uint_gt(s.workspace_bytes, 6 * s.count);
    s.own_workspace = true;
    check_scenario(s);
}

void routes_suite(TCase *tests) {
    ADD(an_h100_bins_where_that_was_measured_to_pay);
    ADD(any_size_gets_a_route_within_its_limit);
    ADD(the_stated_workspace_is_enough);
}
