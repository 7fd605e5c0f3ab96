/* Makes OpenCL C 1.2, with the macros below, compile under NVRTC. */
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;

#define GLOBAL
#define LOCAL
#define __asm__ asm
#define DEVICE static __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

/* KERNEL takes any block. KERNEL_OF takes one size, and `resident` of them share a multiprocessor.
 */
#define KERNEL extern "C" __global__ void
#define KERNEL_OF(threads, resident) extern "C" __global__ void __launch_bounds__(threads, resident)

/* `scratch` is the shared memory that the launch asked for. The parameter comes last. */
extern __shared__ uint4 scratch[];
#define SCRATCH_PARAMETER

/* CUDA's constant memory is a variable of the program; OpenCL's is an argument. */
#define CONSTANT_TABLE(type, name, length) __constant__ type name[length];
#define CONSTANT_PARAMETER(type, name) const void *

#define TEXTURE_1D u64
#define TEXTURE_2D u64
#define texel_1d(texture, x) tex1Dfetch<u32>(texture, (int)(x))
#define texel_1d_16_bytes(texture, x) tex1Dfetch<uint4>(texture, (int)(x))
#define texel_2d(texture, x, y) tex2D<u32>(texture, (float)(x), (float)(y))

#define ALONG(vector, axis) ((axis) == 0 ? (vector).x : (axis) == 1 ? (vector).y : (vector).z)
#define get_local_id(axis) ALONG(threadIdx, axis)
#define get_local_size(axis) ALONG(blockDim, axis)
#define get_group_id(axis) ALONG(blockIdx, axis)
#define get_num_groups(axis) ALONG(gridDim, axis)
#define get_global_id(axis) ((u64)get_group_id(axis) * get_local_size(axis) + get_local_id(axis))
#define get_global_size(axis) ((u64)get_num_groups(axis) * get_local_size(axis))
#define barrier(fence) __syncthreads()

#define atomic_add atomicAdd
#define atomic_min atomicMin
#define atomic_max atomicMax
#define atomic_and atomicAnd
#define atomic_or atomicOr
#define atomic_xor atomicXor
#define atomic_xchg atomicExch
#define atomic_cmpxchg atomicCAS
#define atom_add atomicAdd
#define atom_min atomicMin
#define atom_max atomicMax
#define atom_and atomicAnd
#define atom_or atomicOr
#define atom_xor atomicXor
#define atom_xchg atomicExch
#define atom_cmpxchg atomicCAS

#define as_float(bits) __uint_as_float(bits)
#define as_uint(value) __float_as_uint(value)
#define as_double(bits) __longlong_as_double((i64)(bits))
#define as_ulong(value) ((u64)__double_as_longlong(value))
#define popcount(bits) __popc(bits)

DEVICE u32 clz(u32 bits) {
    return __clz(bits);
}
DEVICE u64 clz(u64 bits) {
    return __clzll(bits);
}
DEVICE u32 mul_hi(u32 a, u32 b) {
    return __umulhi(a, b);
}
DEVICE u64 mul_hi(u64 a, u64 b) {
    return __umul64hi(a, b);
}

DEVICE uint4 add_vectors(uint4 a, uint4 b) {
    return make_uint4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
}

DEVICE float float_from_half(u16 bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}
DEVICE u16 half_from_float(float value) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

/* For data that is touched once, and should leave the caches to the rest. */
#define load_once(pointer) __ldcs(pointer)
#define store_once(pointer, value) __stcs(pointer, value)

/* For a few elements whose neighbours other blocks will soon want: DRAM serves 256 bytes at once
 * much faster than in four requests. */
template <class T> DEVICE T load_ahead(const T *pointer) {
    return __ldg(pointer);
}
#if PREFETCH_HINTS
#define DEFINE_LOAD_AHEAD(type, suffix, constraint)               \
    DEVICE type load_ahead(const type *pointer) {                 \
        type value;                                               \
        asm volatile("ld.global.nc.L2::256B." suffix " %0, [%1];" \
                     : constraint(value)                          \
                     : "l"(pointer));                             \
        return value;                                             \
    }
DEFINE_LOAD_AHEAD(u16, "u16", "=h")
DEFINE_LOAD_AHEAD(u32, "u32", "=r")
DEFINE_LOAD_AHEAD(u64, "u64", "=l")
#endif

/* Copies 16 aligned bytes to shared memory, past the registers. Call finish_staging, then a
 * barrier. */
#if PTX_LEVEL >= 80
DEVICE void stage_16_bytes(uint4 *to, const uint4 *from) {
    asm volatile(
        "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((u32)__cvta_generic_to_shared(to)),
        "l"(from)
        : "memory");
}
#define finish_staging() asm volatile("cp.async.wait_all;" ::: "memory")
#else
#define stage_16_bytes(to, from) (*(to) = __ldcs(from))
#define finish_staging()
#endif

/* Adds to a float or a double in shared memory, where the instruction keeps subnormals. */
#if PTX_LEVEL >= 60
#define add_in_shared(pointer, value) atomicAdd(pointer, value)
#endif

/* A launch that starts early hides the gap between two kernels. Its blocks are placed once every
 * block of the last kernel has admitted them, or has ended. Each of its threads must then await
 * that kernel's end, before it writes anything or reads what that kernel wrote.
 *
 * Admitting paid only in kernels of small blocks that join_hubs follows. */
#if PTX_LEVEL >= 90
#define admit_next_kernel() asm volatile("griddepcontrol.launch_dependents;")
#define await_last_kernel() asm volatile("griddepcontrol.wait;" ::: "memory")
#else
#define admit_next_kernel()
#define await_last_kernel()
#endif

/* Two 16-bit values in one register, where the compiler would keep them in two. */
#define pack_halves(low, high) __byte_perm(low, high, 0x5410)

/* Makes the compiler work from the value anew, where keeping what it derived would spill. */
#define forget_derivations(value) asm volatile("" : "+r"(value))

/* The place in a one-dimensional block. Read anew each time: else the compiler lifts all that
 * derives from it out of a kernel's outer loop, and spills. */
DEVICE u32 thread_id() {
    u32 id;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(id));
    return id;
}

/* Reads a word that other threads change with atomics. */
template <class T> DEVICE T atomic_peek(const T *word) {
    return *(const volatile T *)word;
}
#define atom_peek atomic_peek
