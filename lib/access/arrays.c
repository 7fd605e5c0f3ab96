#include "access/arrays.h"

#include <stdlib.h>

#define DEVICE static inline
#define UNROLLED
#include "access/kernels/layout.cl"

/* A bad index's position is reported in 40 bits, and no device has that many bytes. */
#define MOST_BYTES ((u64)1 << (64 - PAYLOAD_BITS))

static u64 magnitude(i64 stride) {
    return stride < 0 ? -(u64)stride : (u64)stride;
}

/* A single axis of neighbouring elements is a dense array, which the kernels address without axes.
 */
static void drop_dense_axis(array_view *view) {
    if (view->axes == 1 && view->layout.strides[0] == view->element_bytes) view->axes = 0;
}

/* Leaves out axes of one element, and joins an axis to the one inside it where it continues it. */
static lw_status merge_axes(const lw_array *array, array_view *view) {
    strided_layout *layout = &view->layout;
    u64 elements = 1;
    for (size_t i = array->axis_count; i-- > 0;) {
        const lw_axis axis = array->axes[i];
        u64 reach;
        if (__builtin_mul_overflow(elements, axis.length, &elements) ||
            elements > array_elements(view))
            break;
        if (axis.length <= 1) continue;
        if (__builtin_mul_overflow(magnitude(axis.stride), axis.length - 1, &reach) ||
            reach >= MOST_BYTES)
            return FAIL(LW_ERROR_INPUT, "%s: its strides reach further than a device's memory",
                        view->name);
        u32 inner = view->axes - 1;
        if (view->axes && axis.stride == layout->strides[inner] * (i64)layout->lengths[inner]) {
            layout->lengths[inner] *= axis.length;
            continue;
        }
        if (view->axes == MOST_AXES)
            return FAIL(LW_ERROR_INPUT, "%s has more than %d axes with strides of their own",
                        view->name, MOST_AXES);
        layout->lengths[view->axes] = axis.length;
        layout->strides[view->axes++] = axis.stride;
    }
    if (elements != array_elements(view))
        return FAIL(LW_ERROR_INPUT, "%s: its axes do not make %zu rows of %zu elements", view->name,
                    array->length, (size_t)view->width);
    drop_dense_axis(view);
    return LW_OK;
}

lw_status array_describe(const char *name, const lw_array *array, array_view *view) {
    const type_info *type = type_about(array->type);
    if (!type) return FAIL(LW_ERROR_INPUT, "%s: %d is not an lw_type", name, (int)array->type);
    *view = (array_view){.name = name,
                         .type = type,
                         .memory = array->memory,
                         .length = array->length,
                         .width = max_u64(array->width, 1),
                         .element_bytes = type->bytes,
                         .kind = type->kind,
                         .layout.at = array->offset};
    if (view->width > INT32_MAX / 8 || view->length >= MOST_BYTES / array_row_bytes(view))
        return FAIL(LW_ERROR_INPUT, "%s: %zu rows of %zu elements are more than a device holds",
                    name, array->length, (size_t)view->width);
    if (array->axis_count && !array->axes)
        return FAIL(LW_ERROR_INPUT, "%s: axis_count is %zu, but axes is NULL", name,
                    array->axis_count);
    view->overlaps_itself = axes_overlap(array->axes, array->axis_count, type->bytes);
    return array->axis_count && view->length ? merge_axes(array, view) : LW_OK;
}

array_view array_in_workspace(lw_type type, u64 length, u64 width, u64 at) {
    const type_info *about = type_about(type);
    return (array_view){.name = "workspace",
                        .type = about,
                        .length = length,
                        .width = width,
                        .element_bytes = about->bytes,
                        .kind = about->kind,
                        .layout.at = at};
}

i64 array_offset(const array_view *view, u64 element) {
    return offset_in(view->layout, view->axes, view->element_bytes, element);
}

strided_layout array_layout_after(const array_view *view, u64 rows) {
    strided_layout layout = view->layout;
    if (view->axes)
        layout.first += rows * view->width;
    else
        layout.at += rows * array_row_bytes(view);
    return layout;
}

byte_span array_span(const array_view *view) {
    byte_span span = {(i64)view->layout.at, (i64)view->layout.at};
    if (view->length == 0) return span;
    span.end += (i64)(view->element_bytes * (view->axes ? 1 : array_elements(view)));
    for (u32 axis = 0; axis < view->axes; axis++) {
        i64 reach = view->layout.strides[axis] * (i64)(view->layout.lengths[axis] - 1);
        *(reach < 0 ? &span.begin : &span.end) += reach;
    }
    return span;
}

static bool starts_with_run(const array_view *view) {
    return view->axes && view->layout.strides[0] == view->element_bytes;
}

/* The bytes that lie side by side, before the first gap. */
static u64 run_bytes(const array_view *view) {
    return view->element_bytes * (!view->axes             ? array_elements(view)
                                  : starts_with_run(view) ? view->layout.lengths[0]
                                                          : 1);
}

static u64 common_divisor(u64 a, u64 b) {
    return b ? common_divisor(b, a % b) : a;
}

/* Every run starts a multiple of this from the first. 0 if there is only one. */
static u64 run_spacing(const array_view *view) {
    u64 spacing = 0;
    for (u32 axis = starts_with_run(view); axis < view->axes; axis++)
        spacing = common_divisor(spacing, magnitude(view->layout.strides[axis]));
    return spacing;
}

u32 array_widest_access(const array_view *view) {
    u64 all = (view->address + view->layout.at) | array_row_bytes(view) | run_bytes(view) |
              run_spacing(view) | 16;
    return (u32)(all & -all);
}

void array_treat_as_bits(array_view *view, u32 bytes) {
    strided_layout *layout = &view->layout;
    u32 joined = bytes / view->element_bytes;
    view->kind = KIND_BITS;
    view->element_bytes = bytes;
    view->width /= joined;
    if (joined == 1 || !view->axes) return;
    layout->lengths[0] /= joined;
    layout->strides[0] = bytes;
    if (layout->lengths[0] > 1) return;
    view->axes--;
    for (u32 axis = 0; axis < view->axes; axis++) {
        layout->lengths[axis] = layout->lengths[axis + 1];
        layout->strides[axis] = layout->strides[axis + 1];
    }
}

/* Each axis must step past all that the axes with shorter strides reach. */
bool axes_overlap(const lw_axis *axes, size_t count, u64 element_bytes) {
    for (size_t axis = 0; axis < count; axis++)
        if (axes[axis].length == 0) return false;
    for (size_t axis = 0; axis < count; axis++) {
        u64 stride = magnitude(axes[axis].stride), reach = element_bytes;
        for (size_t other = 0; other < count; other++)
            if (other != axis && magnitude(axes[other].stride) <= stride)
                reach += magnitude(axes[other].stride) * (axes[other].length - 1);
        if (axes[axis].length > 1 && stride < reach) return true;
    }
    return false;
}

bool arrays_overlap(const array_view *a, const array_view *b) {
    const byte_span in_a = array_span(a), in_b = array_span(b);
    const i64 apart = (i64)(b->address - a->address);
    if (a->allocation != b->allocation || !a->length || !b->length ||
        in_a.end <= in_b.begin + apart || in_b.end + apart <= in_a.begin)
        return false;
    /* Columns of one matrix, or members of one array of structs, lie between each other. */
    const i64 period = (i64)common_divisor(run_spacing(a), run_spacing(b));
    if (period == 0) return true;
    const i64 phase = ((in_b.begin + apart - in_a.begin) % period + period) % period;
    return (u64)phase < run_bytes(a) || (u64)(period - phase) < run_bytes(b);
}
