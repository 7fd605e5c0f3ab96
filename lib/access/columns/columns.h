/* Gathers several narrow tables by the same indices in one kernel. columns.cl explains the words.
 */
#pragma once

#include "access/program.h"
#include "access/run.h"

#include "access/columns/arguments.h"

/* It points into itself, so it must not be copied. */
typedef struct {
    size_t count;
    const operation *columns[MOST_COLUMNS]; /* a gather for each, the largest elements first */
    u32 row_bytes;                          /* of them all */
    bool is_packed;
    operation op; /* the indices and the rows' number, as the kernels see them */
    access_tuning tuning;
    schedule schedule; /* it has no strategy */
    u64 workspace_bytes;
    launch_list list;
} column_group;

/* Whether a gather's rows are narrow and dense, so that it may join a group. */
bool can_be_column(const operation *gather);

bool group_has_room(const column_group *group, const operation *column);
void group_add(column_group *group, const operation *column);

/* Works out the rest from the columns, `is_packed` and `tuning`. It needs no device. */
void group_lay_out(column_group *group);

/* In the unit of access_costs. */
double group_cost(const column_group *group);

program_source group_source(const column_group *group, program_builder *builder);

/* For a group whose list is loaded. It fails with LW_ERROR_MEMORY before it queues anything. */
lw_status group_queue(lw_device *device, column_group *group, const error_mailbox *mailbox);

/* Runs a small group like this one, and keeps the verdict with the program. */
lw_status check_group_answers(lw_device *device, access_state *state, const column_group *model,
                              device_program *program);
