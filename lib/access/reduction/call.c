/* lw_reduce: checks its arguments, and gets its kernels ready. */
#include "access/reduction/reduction.h"

#include <stdlib.h>

static lw_status load_kernels(lw_device *device, reduction_call *call, device_program **program) {
    for (bool fits = false; !fits;) {
        program_builder builder;
        TRY(reduction_lay_out(device_about(device), call));
        const program_source source = reduction_source(call, &builder);
        TRY(device_program_get(device, &source, program));
        TRY(launch_list_load(&call->before, *program));
        TRY(launch_list_load(&call->after, *program));
        fits = fit_to_driver(device_about(device), &call->before, &call->tuning);
        fits &= fit_to_driver(device_about(device), &call->after, &call->tuning);
    }
    return LW_OK;
}

static lw_status prepare_and_run(lw_device *device, access_state *state, reduction_call *call) {
    operation *op = &call->whole;
    const array_view *arrays[] = {&op->table, &op->indices, &op->data};
    device_program *program;
    TRY(operation_check_arrays(device, op, arrays, COUNT_OF(arrays), 1U << 0));
    TRY(load_kernels(device, call, &program));
    if (!call->tuning.trusts_kernels) {
        if (device_program_verdict(program) == VERDICT_NONE)
            TRY(check_reduction_answers(device, state, call, program));
        if (device_program_verdict(program) != VERDICT_RIGHT)
            return fail_miscompiled(device, "a reduction");
    }
    return reduction_run(device, state, call);
}

lw_status lw_reduce(lw_device *device, lw_reduction reduction, lw_array out, lw_array indices,
                    lw_array values, const lw_options *options) {
    access_state *state;
    TRY(access_state_of(device, &state));
    /* Not on the stack, which may be small and must also hold a scatter's lists. */
    reduction_call *call = malloc(sizeof *call);
    if (!call) return FAIL_NO_MEMORY();
    call->reduction = reduction, call->twin = NULL, call->tuning = state->tuning;
    lw_status status = operation_describe_arrays(device, LW_CALL_SCATTER, "result", &out, &indices,
                                                 &values, options, &call->whole);
    if (status == LW_OK) status = prepare_and_run(device, state, call);
    free(call);
    return status;
}
