#include "access/launch_list.h"

lw_status launch_list_load(launch_list *list, device_program *program) {
    for (kernel_launch *launch = list->launches; launch < list->launches + list->count; launch++)
        TRY(device_kernel_get(program, launch->name, &launch->kernel));
    return LW_OK;
}

/* Some OpenCL drivers refuse a null buffer, even one that the kernel never touches. */
static kernel_argument buffer_argument(void *const *buffer, const launch_target *target) {
    return *buffer ? ARG(*buffer) : ARG(target->errors);
}

static lw_status queue_launch(const launch_list *list, const kernel_launch *launch,
                              const launch_target *target) {
    kernel_argument arguments[MAX_KERNEL_ARGUMENTS];
    arguments[0] = ARG(list->call), arguments[1] = ARG(target->errors);
    size_t count = 2;
    if (launch->argument_bytes)
        arguments[count++] = (kernel_argument){launch->arguments, launch->argument_bytes};
    for (int buffer = 0; buffer < LAUNCH_BUFFERS; buffer++)
        if (launch->buffers >> buffer & 1)
            arguments[count++] = buffer_argument(&target->buffers[buffer], target);
    for (size_t i = 0; launch->buffers & USES_FURTHER && i < target->further_count; i++)
        arguments[count++] = buffer_argument(&target->further[i], target);
    launch_shape shape = launch->shape;
    shape.stream = target->stream;
    /* The kernel ahead of the first may be the caller's, which can have written any array. */
    shape.starts_early &= launch > list->launches;
    return device_launch(launch->kernel, &shape, arguments, count);
}

lw_status launch_list_queue(const launch_list *list, const launch_target *target) {
    for (size_t i = 0; i < list->count; i++)
        TRY(queue_launch(list, &list->launches[i], target));
    return LW_OK;
}
