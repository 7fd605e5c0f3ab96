/* Atomic updates of shared memory. The assembler merges lanes only in the first three. */
#define KERNEL(name, type, update)                                \
    extern "C" __global__ void name(type *out, const int *bins) { \
        __shared__ type counts[256];                              \
        type *count = &counts[bins[threadIdx.x]], old = 0;        \
        update;                                                   \
        __syncthreads();                                          \
        out[threadIdx.x] = counts[threadIdx.x] + old;             \
    }

KERNEL(add_one, int, atomicAdd(count, 1))
KERNEL(add_one_in_block, unsigned, atomicAdd_block(count, 1))
KERNEL(increment, unsigned, atomicInc(count, ~0U))
KERNEL(wrap, unsigned, atomicInc(count, 100))
KERNEL(add_two, int, atomicAdd(count, 2))
KERNEL(take_ticket, int, old = atomicAdd(count, 1))
KERNEL(add_wide, unsigned long long, atomicAdd(count, 1))
KERNEL(add_float, float, atomicAdd(count, 1))
KERNEL(raise_to_one, int, atomicMax(count, 1))
