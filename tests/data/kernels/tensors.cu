/* Instructions that take a tensor's map. All but the last move a tile. */
#define KERNEL(name, instruction)                                          \
    extern "C" __global__ void name(const void *map, int x, unsigned at) { \
        asm volatile(instruction ::"l"(map), "r"(x), "r"(at) : "memory");  \
    }

#define TO_SHARED ".shared::cluster.global.mbarrier::complete_tx::bytes"

KERNEL(load, "cp.async.bulk.tensor.1d" TO_SHARED " [%2], [%0, {%1}], [%2];")
KERNEL(load_image, "cp.async.bulk.tensor.3d.im2col" TO_SHARED " [%2], [%0, {%1, 0, 0}], [%2], {3};")
KERNEL(store, "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%1}], [%2];")
KERNEL(reduce, "cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.bulk_group [%0, {%1}], [%2];")
KERNEL(prefetch, "cp.async.bulk.prefetch.tensor.1d.L2.global [%0, {%1}];")
