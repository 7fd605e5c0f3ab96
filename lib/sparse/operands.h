/* Checks the arrays that the sparse calls are given. */
#pragma once

#include "access/operation.h"

/* Positions have 32 bits, with room for the kernels to count a little past the last. */
#define MOST_ENTRIES ((u64)4000000000)

/* Describes an array that must be dense, and have one element in each row if `is_flat`. */
lw_status describe_dense(lw_device *device, const char *name, const lw_array *array, bool is_flat,
                         array_view *view);

/* The same for `count` values of any type that the device can compute with. */
lw_status describe_values(lw_device *device, const lw_array *array, u64 count, array_view *view);

/* The same for a flat array of integers, which may have strides. */
lw_status describe_integers(lw_device *device, const char *name, const lw_array *array,
                            array_view *view);
