#include "support/programs.h"

#include "access/columns/columns.h"
#include "access/reduction/reduction.h"
#include "device/backend.h"
#include "support/scenario.h"

static const scenario calls[VARIED_PROGRAMS] = {
    {SCATTER(LW_SET), .type = LW_INT16, .strategy = LW_SHARED_WINDOWS},
    {SCATTER(LW_XOR), .type = LW_INT64, .strategy = LW_CACHE_WINDOWS},
    {GATHER, .table_length = 1 << 26, .strategy = LW_SHARED_WINDOWS},
    {GATHER, .type = LW_UINT8, .index_type = LW_INT64, .table_length = (size_t)1 << 32,
     .strategy = LW_CACHE_WINDOWS},
    {SCATTER(LW_ADD), .table_length = 1 << 26, .strategy = LW_SHARED_WINDOWS},
    {SCATTER(LW_ADD), .type = LW_FLOAT64, .index_type = LW_UINT32, .deterministic = true,
     .strategy = LW_SHARED_WINDOWS},
    {SCATTER(LW_ADD), .type = LW_BFLOAT16, .width = 3, .strategy = LW_DIRECT},
    {SCATTER(LW_ADD), .type = LW_FLOAT16, .width = 8, .deterministic = true,
     .strategy = LW_GROUPED},
    {SCATTER(LW_SET), .width = 12, .index_type = LW_INT8, .strategy = LW_GROUPED},
    {SCATTER(LW_MIN), .type = LW_FLOAT64, .strategy = LW_DIRECT},
    {SCATTER(LW_MAX), .type = LW_INT64, .table_length = 256, .strategy = LW_PRIVATE_COPIES},
    {SCATTER(LW_MULTIPLY), .skips = true, .layers = 4, .strategy = LW_SHARED_WINDOWS},
    {GATHER, .strategy = LW_ORDERED_TILES},
    {SCATTER(LW_ADD), .width = 3, .table_length = 1 << 24, .strategy = LW_SHARED_WINDOWS},
    {REDUCE(LW_REDUCE_MEAN), .type = LW_BFLOAT16, .width = 3, .layers = 4},
    {REDUCE(LW_REDUCE_MAX), .skips = true},
    {REDUCE(LW_REDUCE_ARGMAX)},
    {REDUCE(LW_REDUCE_ARGMIN), .type = LW_FLOAT64, .width = 2},
    {GATHER, .width = 4, .table_length = 1 << 24, .strategy = LW_SHARED_WINDOWS},
    {GATHER, .width = 3}, /* with no strategy, as several columns */
};

static program_source columns_source(const access_tuning *tuning, const operation *op,
                                     program_builder *builder) {
    column_group group = {.is_packed = true, .tuning = *tuning};
    for (int column = 0; column < 3; column++)
        group_add(&group, op);
    group_lay_out(&group);
    return group_source(&group, builder);
}

char *varied_program(const char *prelude, const device_info *info, size_t number) {
    const scenario s = calls[number];
    const size_t layers = max_u64(s.layers, 1), width = max_u64(s.width, 1);
    const lw_type type = s.type ? s.type : LW_FLOAT32;
    lw_array table = {.length = s.table_length ? s.table_length : 1 << 20,
                      .type = s.reduces && s.reduction >= LW_REDUCE_ARGMIN ? LW_INT64 : type,
                      .width = width};
    const ptrdiff_t cell = type_about(table.type)->bytes, row = cell * (ptrdiff_t)width;
    const size_t rows = table.length / layers;
    const lw_axis axes[] = {{layers, row * (ptrdiff_t)rows}, {rows, row}, {width, cell}};
    if (s.layers) table.axes = axes, table.axis_count = COUNT_OF(axes);
    const lw_array indices = {.length = (1 << 26) / layers,
                              .type = s.index_type ? s.index_type : LW_INT32};
    const lw_array data = {.length = 1 << 26, .type = type, .width = width};
    const lw_options options = {.deterministic = s.deterministic,
                                .strategy = s.strategy,
                                .skip = s.skips ? &(int64_t){-1} : NULL,
                                .axis = s.layers > 0};
    static reduction_call call;
    call = (reduction_call){s.reduction, .tuning = tuning_for(info)};
    operation *op = &call.whole;
    schedule chosen;
    program_builder builder;
    program_source source;
    if (s.reduces) {
        assert_ok(operation_describe_arrays(test_device(), s.call, "result", &table, &indices,
                                            &data, &options, op));
        assert_ok(reduction_lay_out(info, &call));
        source = reduction_source(&call, &builder);
    } else {
        assert_ok(
            operation_describe(test_device(), s.call, s.op, &table, &indices, &data, &options, op));
        assert_ok(choose_schedule(&call.tuning, op, (choice_terms){UINT64_MAX}, &chosen));
        source =
            s.strategy ? program_of(&chosen, &builder) : columns_source(&call.tuning, op, &builder);
    }
    char *text;
    assert_ok(program_assemble(prelude, info, &source, &text));
    return text;
}
