/* One kernel of a PTX module: what it accesses, and changed copies of it. */
#pragma once

#include "base/error.h"
#include "recording/observation.h"
#include "replay/variant.h"

/* An instruction that accesses memory, in the kernel or in a function that it calls. */
typedef struct {
    access_kind kind;
    u32 bytes, float_bytes; /* as in observed_site */
    bool is_dependent;
    bool is_read_only; /* it is such a load already, so LOAD_READ_ONLY leaves it as it is */
    bool is_increment; /* as in observed_site */
    const char *file;  /* NULL without line information; inlining is treated as in cubin_lines.h */
    u32 line, column;
    const char *shared_symbol; /* the shared array that its address comes from; NULL if unknown */
} ptx_access;

typedef struct {
    const ptx_access *accesses; /* an access's place here is its instruction's number */
    size_t access_count;
    const char *file; /* where the kernel starts */
    u32 line;
    code_traits traits;
    bool reads_textures;
    bool is_debug_build; /* with -G. Its copies are optimised, so their times do not compare */
    const char *unseen;  /* what it does to memory that the accesses leave out, in words; or NULL */
} ptx_facts;

typedef struct ptx_kernel ptx_kernel;

/* The text is not trusted. The kernel keeps a copy of what it needs. */
lw_status ptx_kernel_open(const char *ptx, const char *symbol, ptx_kernel **kernel);
void ptx_kernel_close(ptx_kernel *kernel);
const ptx_facts *ptx_kernel_facts(const ptx_kernel *kernel);

/* Each of these makes a module with this kernel alone, the functions that it calls, and all of the
 * variables, so that it compiles quickly. The caller frees it. Threads may share a kernel. */

/* `probe` is NVRTC's PTX for a module that defines
 *
 *     extern "C" __device__ __noinline__ void lanewise_access(u64 state, u64 instruction,
 *                                                             u64 address, u32 bytes, u32 flags);
 *
 * The lanes that are about to make an access call it together. The upper half of `instruction` is
 * their mask, since lanes that come from elsewhere may join them inside the function. `flags` is
 * the memory_space, plus 16 times the access_kind. A generic address is told apart when it runs,
 * and one in shared or local memory is passed as its offset there. Before a block's barrier they
 * call it with 0 bytes. */
lw_status ptx_instrument(const ptx_kernel *kernel, const char *probe, u64 state, char **ptx);

/* The block's shape is read when it runs, so one module serves every shape. Fails with
 * LW_ERROR_INPUT, saying why, if an edit cannot be made to this kernel.
 *
 * Every load style stands for __restrict__ on the kernel's pointers as well: in a loop with such a
 * load, a cell of another array that each turn updates stays in a register. A style may raise the
 * module's target, to sm_80 at most. */
lw_status ptx_rewrite(const ptx_kernel *kernel, const rewrite_request *request, char **ptx);
