/* Orders each tile of indices by table window, and serves one window at a time, so that all traffic
 * with the memory streams. A window is held in shared memory, or is larger and left to the cache.
 */
#pragma once

#include "access/schedule.h"

extern const access_strategy shared_windows_strategy, cache_windows_strategy,
    ordered_tiles_strategy;

/* ---- What ordered tiles share with binning ---- */

/* Whether the direct kernel could serve the call in this strategy's place. */
bool has_direct_rival(const schedule *s);

/* Of the locality sample, and of the kernels that it turns off. */
double binned_sample_cost(const schedule *s);

/* Adds the macros and files for the sample, the direct way, and loading a tile of indices. */
void binned_add_shared_files(const schedule *s, program_builder *program);

/* Lists the sample, and the direct way if the sample may vote for it. */
void binned_list_sample(const schedule *s, launch_list *list);

/* Lists a kernel whose large blocks take a tile at a time. */
void binned_list_tiles(const schedule *s, launch_list *list, const char *name, u32 space,
                       u32 buffers);

lw_status binned_went_direct(lw_device *device, const schedule *s, void *workspace, bool *went);
