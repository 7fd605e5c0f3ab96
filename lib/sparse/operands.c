#include "sparse/operands.h"

static lw_status check_flat(const array_view *view) {
    if (view->width == 1) return LW_OK;
    return FAIL(LW_ERROR_INPUT, "%s has rows of %zu, but must be flat", view->name,
                (size_t)view->width);
}

lw_status describe_dense(lw_device *device, const char *name, const lw_array *array, bool is_flat,
                         array_view *view) {
    TRY(operation_describe_array(device, name, array, view));
    if (view->axes) return FAIL(LW_ERROR_INPUT, "%s has strides, but must be dense", name);
    if (array->type == LW_FLOAT64 && !device_about(device)->can.float64)
        return FAIL(LW_ERROR_INPUT, "%s is float64, which %s lacks", name, lw_device_name(device));
    return is_flat ? check_flat(view) : LW_OK;
}

lw_status describe_values(lw_device *device, const lw_array *array, u64 count, array_view *view) {
    TRY(describe_dense(device, "values", array, true, view));
    if (view->length == count) return LW_OK;
    return FAIL(LW_ERROR_INPUT, "values has length %zu, but there are %zu entries", array->length,
                (size_t)count);
}

lw_status describe_integers(lw_device *device, const char *name, const lw_array *array,
                            array_view *view) {
    TRY(operation_describe_array(device, name, array, view));
    if (type_is_float(view->type) || array->type == LW_BOOL)
        return FAIL(LW_ERROR_INPUT, "%s is %s: it must hold integers", name, view->type->name);
    if (view->length > MOST_ENTRIES)
        return FAIL(LW_ERROR_INPUT, "%s has length %zu, and the most is %zu", name, array->length,
                    (size_t)MOST_ENTRIES);
    return check_flat(view);
}
