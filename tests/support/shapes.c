#include "support/shapes.h"

#include "support/gpus.h"
#include "support/testing.h"

static void shrink(access_tuning *t, block_shape shape) {
    if (shape == ONE_WARP && t->lanes == 1) t->lanes = 32, t->defines = "#define EMULATED_WARP\n";
    t->threads = t->stream_threads = t->sort_threads =
        shape == ONE_WARP ? 32 : t->lanes * (t->lanes > 1 ? 2 : 8);
    t->serial_blocks = false;
    t->units = 3;
    t->resident = t->stream_resident = t->sort_resident = 1;
    t->lone_sort = 300, t->shortest_sort = 20;
    t->span = 0;
    t->small_scatter = 1000;
    t->shared_bytes = t->loading_bytes = 6 * KIB;
    t->gather_items = t->scatter_items = t->ordered_items = 8;
    t->item_step = 4;
    t->gather_batch = t->scatter_batch = t->cache_batch = t->close_batch = 2;
    t->sort_items = 4, t->digit_bits = 5;
    t->shortest_chunk = t->longest_chunk = 6;
    t->most_replicas = 8, t->cached_tile_row_bytes = 16, t->sparse_spacing = 8;
    t->cache_bytes = t->cache_window_bytes = 4 * KIB;
    /* So that the choice falls on binning, and its locality sample runs. */
    t->costs.read_hit = t->costs.read_miss = 1e9, t->costs.inner_cache_bytes = 0;
    t->costs.floats = t->costs.integers = t->costs.stores = (write_costs){1, 1e9, 0};
    t->costs.cache_bytes = 1, t->costs.partial_cell = 0;
    t->costs.sort_step = t->costs.private_step = t->costs.ordering_step = 1e10;
    t->costs.launch = 0;
    t->is_measured = true;
}

access_tuning *use_shape(block_shape shape) {
    access_state *state;
    assert_ok(access_state_of(test_device(), &state));
    const device_info card = described_gpu(shape == PASCAL_SHAPE ? 61 : 0);
    state->tuning = tuning_for(shape >= PASCAL_SHAPE ? &card : device_about(test_device()));
    if (shape >= PASCAL_SHAPE) state->tuning.units = 2, state->tuning.resident = 1;
    if (shape == SMALL_BLOCKS || shape == ONE_WARP) shrink(&state->tuning, shape);
    return &state->tuning;
}
