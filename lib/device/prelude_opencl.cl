/* The macros that kernels use beyond OpenCL C 1.2. prelude_cuda.cl explains them. */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
typedef char i8;
typedef short i16;
typedef int i32;
typedef long i64;

#define GLOBAL __global
#define LOCAL __local
#define DEVICE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

#define KERNEL __kernel void
#define KERNEL_OF(threads, resident) \
    __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void

#define SCRATCH_PARAMETER , __local uint4 *scratch

#define CONSTANT_TABLE(type, name, length)
#define CONSTANT_PARAMETER(type, name) __constant type *name

#define TEXTURE_1D __read_only image1d_buffer_t
#define TEXTURE_2D __read_only image2d_t
#define texel_1d(texture, x) read_imageui(texture, (int)(x)).s0
#define texel_1d_16_bytes(texture, x) read_imageui(texture, (int)(x))
#define texel_2d(texture, x, y) read_imageui(texture, (int2)((int)(x), (int)(y))).s0

#define make_uint2(x, y) ((uint2)(x, y))
#define make_uint4(x, y, z, w) ((uint4)(x, y, z, w))

#define add_vectors(a, b) ((a) + (b))

DEVICE float float_from_half(u16 bits) {
    return vload_half(0, (const half *)&bits);
}
DEVICE u16 half_from_float(float value) {
    u16 bits;
    vstore_half_rte(value, 0, (half *)&bits);
    return bits;
}

#define load_once(pointer) (*(pointer))
#define store_once(pointer, value) (*(pointer) = (value))
#define load_ahead(pointer) (*(pointer))
#define stage_16_bytes(to, from) (*(to) = *(from))
#define finish_staging()
#define admit_next_kernel()
#define await_last_kernel()
#define pack_halves(low, high) (((low) & 0xffff) | (high) << 16)
#define forget_derivations(value)
#define thread_id() ((u32)get_local_id(0))
#define atomic_peek(word) atomic_cmpxchg(word, 0U, 0U)
#define atom_peek(word) atom_cmpxchg(word, 0UL, 0UL)
