#include "access/operation.h"

#include "base/units.h"

lw_status operation_describe_array(lw_device *device, const char *name, const lw_array *array,
                                   array_view *view) {
    memory_place place = {0};
    TRY(array_describe(name, array, view));
    if (array->memory) TRY(device_locate(device, array->memory, &place));
    view->allocation = place.allocation, view->address = place.address;
    view->buffer_bytes = place.bytes;
    if (array_widest_access(view) < view->element_bytes)
        return FAIL(LW_ERROR_INPUT, "%s is not aligned to its type, %s", name, view->type->name);
    return LW_OK;
}

static lw_status describe_coordinates(const lw_array *table, operation *op) {
    const u64 coordinates = op->indices.width, earlier = op->options.axis;
    if (coordinates == 1 && earlier == 0) return LW_OK;
    if (coordinates > MOST_AXES)
        return FAIL(LW_ERROR_INPUT, "indices have %zu coordinates each, and the most is %d",
                    (size_t)coordinates, MOST_AXES);
    if (earlier < table->axis_count && coordinates <= table->axis_count - earlier) {
        u64 rows = 1, count;
        for (size_t axis = 0; axis < earlier; axis++)
            rows *= table->axes[axis].length;
        op->layers = rows;
        for (size_t axis = 0; axis < coordinates; axis++)
            rows *= op->coordinate_lengths[axis] = table->axes[earlier + axis].length;
        if (__builtin_mul_overflow(op->layers, op->indices.length, &count))
            return FAIL(LW_ERROR_INPUT, "the layers have more indices than a device holds");
        /* Without a layer, no index is used. */
        if (count == 0) op->indices.length = 0;
        if (rows == table->length) return LW_OK;
    }
    if (earlier)
        return FAIL(LW_ERROR_INPUT,
                    "axis is %zu: the table must list that many axes and then those that the "
                    "indices name, and together they must make its length",
                    (size_t)earlier);
    return FAIL(LW_ERROR_INPUT,
                "indices have rows of %zu: give them flat, or give the table as many leading axes "
                "that make its length",
                (size_t)coordinates);
}

static lw_status describe_indices(lw_device *device, const lw_array *table, const lw_array *indices,
                                  operation *op) {
    TRY(operation_describe_array(device, "indices", indices, &op->indices));
    if (type_is_float(op->indices.type) || indices->type == LW_BOOL)
        return FAIL(LW_ERROR_INPUT, "indices are %s: they must be integers",
                    op->indices.type->name);
    op->skips = op->options.skip != NULL;
    if (op->skips) op->skip = *op->options.skip;
    return describe_coordinates(table, op);
}

static lw_status describe_data(lw_device *device, lw_call call, const lw_array *array,
                               operation *op) {
    const array_view *table = &op->table, *data = &op->data;
    const char *name = call == LW_CALL_GATHER ? "out" : op->is_bincount ? "weights" : "values";
    TRY(operation_describe_array(device, name, array, &op->data));
    if (data->width != table->width)
        return FAIL(LW_ERROR_INPUT, "%s has rows of %zu, but the %s has rows of %zu", name,
                    (size_t)data->width, table->name, (size_t)table->width);
    if (data->length == operation_count(op)) return LW_OK;
    op->load = LOAD_SAME;
    if (data->length == 1 && call != LW_CALL_GATHER) return LW_OK;
    return FAIL(LW_ERROR_INPUT, "%s has length %zu, but there are %zu indices%s", name,
                array->length, (size_t)operation_count(op),
                op->options.axis ? " over all layers" : "");
}

lw_status operation_load_ones(operation *op) {
    op->load = LOAD_ONE;
    op->data = (array_view){.name = "weights",
                            .type = op->table.type,
                            .width = 1,
                            .element_bytes = op->table.element_bytes,
                            .kind = op->table.kind};
    if (!type_is_float(op->table.type) && op->table.element_bytes >= 4 && op->table.width == 1)
        return LW_OK;
    return FAIL(LW_ERROR_INPUT, "without weights, counts must be single 32- or 64-bit integers");
}

static lw_status check_arithmetic(const device_info *info, const operation *op) {
    const type_info *type = op->table.type;
    if (type_is_float(type) ? !op->reduce->of_floats : !op->reduce->of_integers)
        return FAIL(LW_ERROR_INPUT, "%s is not defined for a table of %s", op->reduce->name,
                    type->name);
    bool lacks_atomics = !reducer_copies(op->reduce) && !info->can.atomics64;
    if (type->bytes == 8 && (lacks_atomics || (type_is_float(type) && !info->can.float64)))
        return FAIL(LW_ERROR_INPUT, "%s cannot %s values of %s atomically", info->name,
                    op->reduce->name, type->name);
    return LW_OK;
}

/* A deterministic call, or a set of whole rows, needs another reducer than the simplest one. */
static void keep_promises(operation *op) {
    const bool deterministic = op->options.deterministic;
    if (op->reduce->rounds && type_is_float(op->table.type) && deterministic)
        op->reduce = op->reduce->deterministic;
    if (reducer_copies(op->reduce) && op->load == LOAD_EACH &&
        (deterministic || op->table.width > 1))
        op->reduce = &last_reducer;
}

lw_status operation_describe_arrays(lw_device *device, lw_call call, const char *table_name,
                                    const lw_array *table, const lw_array *indices,
                                    const lw_array *data, const lw_options *options,
                                    operation *op) {
    if ((unsigned)call > LW_CALL_BINCOUNT)
        return FAIL(LW_ERROR_INPUT, "%d is not an lw_call", (int)call);
    *op = (operation){.options = options ? *options : (lw_options){0},
                      .load = LOAD_EACH,
                      .is_bincount = call == LW_CALL_BINCOUNT};
    TRY(operation_describe_array(device, table_name, table, &op->table));
    TRY(describe_indices(device, table, indices, op));
    return op->is_bincount && !data->type ? operation_load_ones(op)
                                          : describe_data(device, call, data, op);
}

lw_status operation_set_reducer(const device_info *info, const reducer *reduce, operation *op) {
    const array_view *table = &op->table, *data = &op->data;
    if (data->type != table->type && (!reduce || !type_holds(table->type, data->type)))
        return FAIL(LW_ERROR_INPUT, "%s is %s, but the %s is %s", data->name, data->type->name,
                    table->name, table->type->name);
    op->reduce = reduce;
    if (data->type == table->type && (!reduce || reducer_copies(reduce))) {
        u32 bytes = (u32)min_u64(array_widest_access(table), array_widest_access(data));
        array_treat_as_bits(&op->table, bytes);
        array_treat_as_bits(&op->data, bytes);
    } else {
        TRY(check_arithmetic(info, op));
    }
    if (reduce) keep_promises(op);
    /* Past 2^31, a negative 32-bit index needs 64 bits; binning also numbers a window past the end.
     */
    op->has_wide_keys = array_elements(table) > (u64)1 << 31;
    return LW_OK;
}

static lw_status describe(lw_device *device, const device_info *info, lw_call call, lw_op requested,
                          const lw_array *table, const lw_array *indices, const lw_array *data,
                          const lw_options *options, operation *op) {
    TRY(operation_describe_arrays(device, call, "table", table, indices, data, options, op));
    if (call == LW_CALL_GATHER) return operation_set_reducer(info, NULL, op);
    const reducer *reduce = reducer_of(op->is_bincount ? LW_ADD : requested, op->table.type);
    if (!reduce) return FAIL(LW_ERROR_INPUT, "%d is not an lw_op", (int)requested);
    return operation_set_reducer(info, reduce, op);
}

lw_status operation_describe(lw_device *device, lw_call call, lw_op requested,
                             const lw_array *table, const lw_array *indices, const lw_array *data,
                             const lw_options *options, operation *op) {
    if (!device) return FAIL(LW_ERROR_INPUT, "device is NULL");
    return describe(device, device_about(device), call, requested, table, indices, data, options,
                    op);
}

lw_status operation_describe_shapes(const device_info *info, lw_call call, lw_op requested,
                                    lw_array table, lw_array indices, lw_array data,
                                    const lw_options *options, operation *op) {
    table.memory = indices.memory = data.memory = NULL;
    return describe(NULL, info, call, requested, &table, &indices, &data, options, op);
}

static lw_status check_buffer(const array_view *view, bool is_written) {
    if (view->length == 0) return LW_OK;
    if (!view->memory) return FAIL(LW_ERROR_INPUT, "%s: its memory is NULL", view->name);
    if (is_written && view->overlaps_itself)
        return FAIL(LW_ERROR_INPUT, "%s is written, but its strides make its elements share memory",
                    view->name);
    const byte_span span = array_span(view);
    if (view->buffer_bytes == UINT64_MAX) return LW_OK;
    if (span.begin < 0)
        return FAIL(LW_ERROR_INPUT, "%s reaches before the start of its buffer", view->name);
    if ((u64)span.end > view->buffer_bytes)
        return FAIL(LW_ERROR_INPUT, "%s needs %s bytes from offset %s, but its buffer has %s",
                    view->name, show_count((u64)(span.end - span.begin)).text,
                    show_count((u64)span.begin).text, show_count(view->buffer_bytes).text);
    return LW_OK;
}

lw_status operation_check_arrays(lw_device *device, operation *op, const array_view *const *arrays,
                                 size_t count, u32 written) {
    const lw_options *options = &op->options;
    const lw_array given = {options->workspace, options->workspace ? options->workspace_bytes : 0,
                            LW_UINT8};
    array_view workspace;
    TRY(operation_describe_array(device, "workspace", &given, &workspace));
    if (workspace.address % 16) return FAIL(LW_ERROR_INPUT, "workspace is not aligned to 16 bytes");

    written |= 1U << count;
    for (size_t i = 0; i <= count; i++) {
        const array_view *array = i < count ? arrays[i] : &workspace;
        TRY(check_buffer(array, written >> i & 1));
        for (size_t j = 0; j < i; j++)
            if ((written >> i | written >> j) & 1 && arrays_overlap(arrays[j], array))
                return FAIL(LW_ERROR_INPUT, "%s and %s overlap", arrays[j]->name, array->name);
    }
    TRY(device_describe_stream(device, options->stream, &op->stream));
    if (op->stream.captures && (options->wait || options->report))
        return FAIL(LW_ERROR_INPUT, "a call that a graph captures cannot wait or report");
    return LW_OK;
}

lw_status operation_check_memory(lw_device *device, operation *op) {
    const array_view *arrays[] = {&op->table, &op->indices, &op->data};
    const u32 written = operation_gathers(op) ? 1U << 2 : 1U << 0;
    const size_t first = op->load == LOAD_KEY; /* it has no table */
    return operation_check_arrays(device, op, arrays + first, COUNT_OF(arrays) - first,
                                  written >> first);
}
