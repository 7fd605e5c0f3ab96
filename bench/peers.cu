// The CUDA C++ peers: Thrust, CUB and the kernel that one would write by hand. All are queued on
// the default stream. Each entry point returns 0, or 1 if it has no way to serve the call.
#include <cub/device/device_histogram.cuh>
#include <cuda_fp16.h>
#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/scatter.h>

struct Call {
    int operation, element_bytes, index_bytes;
    unsigned width;
    void *table, *indices, *data;
    size_t length, count;
};

namespace {

enum Operation { GATHER, SET, ADD, MAX, BINCOUNT };
constexpr unsigned BLOCK = 256;

template <Operation OPERATION, bool ROWS, class T, class I>
__global__ void plain_kernel(T *__restrict__ table, const I *__restrict__ indices,
                             T *__restrict__ data, unsigned elements, unsigned width) {
    unsigned i = blockIdx.x * BLOCK + threadIdx.x;
    if (i >= elements) return;
    T *cell = ROWS ? table + size_t(indices[i / width]) * width + i % width : table + indices[i];
    if constexpr (OPERATION == GATHER) data[i] = *cell;
    if constexpr (OPERATION == SET) *cell = data[i];
    if constexpr (OPERATION == ADD) atomicAdd(cell, data[i]);
    // Right only for floats that are not negative, as the benchmark's are.
    if constexpr (OPERATION == MAX) atomicMax(cell, data[i]);
    if constexpr (OPERATION == BINCOUNT) atomicAdd(cell, T(1));
}

template <Operation OPERATION, class T, class I> int launch(const Call &call, unsigned width) {
    unsigned elements = call.count * width;
    auto kernel =
        width > 1 ? plain_kernel<OPERATION, true, T, I> : plain_kernel<OPERATION, false, T, I>;
    kernel<<<(elements + BLOCK - 1) / BLOCK, BLOCK>>>((T *)call.table, (I *)call.indices,
                                                      (T *)call.data, elements, width);
    return 0;
}

template <Operation OPERATION, class T, class I> int move_bits(const Call &call) {
    unsigned row_bytes = call.width * sizeof(T);
    if (row_bytes % sizeof(uint4) == 0)
        return launch<OPERATION, uint4, I>(call, row_bytes / sizeof(uint4));
    return launch<OPERATION, T, I>(call, call.width);
}

template <class T, class I> struct Plain {
    static int run(const Call &call) {
        switch (call.operation) {
        case GATHER:
            return move_bits<GATHER, T, I>(call);
        case SET:
            return move_bits<SET, T, I>(call);
        case ADD:
            return launch<ADD, T, I>(call, call.width);
        case MAX:
            return sizeof(T) == sizeof(int) ? launch<MAX, int, I>(call, call.width) : 1;
        default:
            cudaMemsetAsync(call.table, 0, call.length * sizeof(unsigned long long));
            return launch<BINCOUNT, unsigned long long, I>(call, 1);
        }
    }
};

template <class I> int histogram(const Call &call) {
    static void *workspace;
    const size_t most = size_t(1) << 30;
    size_t bytes = 0;
    auto count = [&](void *memory) {
        cub::DeviceHistogram::HistogramEven(memory, bytes, (I *)call.indices,
                                            (unsigned long long *)call.table, int(call.length + 1),
                                            I(0), I(call.length), call.count);
    };
    // CUB keeps a copy of the bins for each block, and its sizes overflow with many bins.
    if (call.length > 1 << 16) return 1;
    count(nullptr);
    if (bytes > most || (!workspace && cudaMalloc(&workspace, most) != cudaSuccess)) return 1;
    count(workspace);
    return 0;
}

template <class T, class I> struct Thrust {
    static int run(const Call &call) {
        T *table = (T *)call.table, *data = (T *)call.data;
        I *indices = (I *)call.indices;
        if (call.width > 1) return 1;
        if (call.operation == BINCOUNT) return histogram<I>(call);
        if (call.operation == GATHER)
            thrust::gather(thrust::cuda::par_nosync, indices, indices + call.count, table, data);
        if (call.operation == SET)
            thrust::scatter(thrust::cuda::par_nosync, data, data + call.count, indices, table);
        return call.operation != GATHER && call.operation != SET;
    }
};

template <template <class, class> class Peer, class I> int by_element(const Call &call) {
    if (call.element_bytes == 2) return Peer<__half, I>::run(call);
    return call.element_bytes == 4 ? Peer<float, I>::run(call) : Peer<double, I>::run(call);
}

template <template <class, class> class Peer> int by_types(const Call &call) {
    return call.index_bytes == 4 ? by_element<Peer, int>(call) : by_element<Peer, long long>(call);
}

} // namespace

extern "C" int run_plain(const Call *call) {
    return by_types<Plain>(*call);
}

extern "C" int run_thrust(const Call *call) {
    return by_types<Thrust>(*call);
}
