/* A PTX module, decoded once. Functions may not recurse, so each has registers and local memory of
 * its own, numbered across the whole module. */
#pragma once

#include "base/numbers.h"

/* clang-format off */
#define ARITHMETIC_OPCODES(X)                                                                    \
    X(add) X(sub) X(mul) X(mad) X(fma) X(div) X(rem) X(abs) X(neg) X(min) X(max) X(and) X(or)    \
    X(xor) X(not) X(shl) X(shr) X(shf) X(popc) X(clz) X(bfind) X(brev) X(bfe) X(bfi) X(prmt)     \
    X(setp) X(selp) X(mov) X(cvt) X(cvta) X(isspacep) X(rcp) X(sqrt) X(rsqrt) X(ex2) X(lg2)      \
    X(sin) X(cos) X(tanh) X(copysign)
#define OTHER_OPCODES(X)                                                                         \
    X(ld) X(ldu) X(st) X(atom) X(red) X(tex) X(cp) X(prefetch) X(membar) X(fence) X(nanosleep)   \
    X(griddepcontrol) X(activemask) X(shfl) X(vote) X(match) X(redux) X(bar) X(barrier)                            \
    X(bra) X(brx) X(call) X(ret) X(exit) X(trap)
#define MODIFIERS(X)                                                                             \
    X(lo) X(hi) X(wide) X(sat) X(rz) X(rm) X(rp) X(rni) X(rzi) X(rmi) X(rpi) X(to) X(nc) X(l)    \
    X(r) X(clamp) X(shiftamt) X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(ls) X(hs) X(equ) X(neu)      \
    X(ltu) X(leu) X(gtu) X(geu) X(num) X(nan) X(and) X(or) X(xor) X(add) X(min) X(max) X(inc)    \
    X(dec) X(exch) X(cas) X(popc) X(red) X(warp) X(up) X(down) X(bfly) X(idx) X(all) X(any)      \
    X(uni) X(ballot) X(wait) X(launch_dependents)
/* clang-format on */

#define AS_OPCODE(name) OP_##name,
#define AS_MODIFIER(name) MODIFIER_##name,
typedef enum { ARITHMETIC_OPCODES(AS_OPCODE) OTHER_OPCODES(AS_OPCODE) } opcode;
enum { MODIFIERS(AS_MODIFIER) };
#define HAS(instruction, name) ((instruction)->modifiers >> MODIFIER_##name & 1)

typedef enum { GENERIC, GLOBAL, CONSTANT, SHARED, LOCAL, PARAMETER } state_space;

/* A generic address in these spaces has the space in its top bits. */
static inline u64 window_of(state_space space) {
    return space >= SHARED ? (u64)space << 48 : 0;
}

/* In the parameter space, a kernel's parameters lie below this, and a thread's local memory above,
 * where the parameters of calls are kept. */
enum { KERNEL_PARAMETER_BYTES = 32768 };

/* Special registers that vary in a launch come first. */
enum { ZERO_REGISTER, SINK_REGISTER, TID, NTID = TID + 3, CTAID = NTID + 3, NCTAID = CTAID + 3 };
enum { LANEID = NCTAID + 3, WARPID, SMID, LANEMASK, FIRST_REGISTER = LANEMASK + 5 };

typedef struct {
    char kind; /* b, u, s or f; a predicate is b with one bit */
    u8 bits;
} type;

typedef struct function function;

/* A variable, a label, a function or some registers. */
typedef struct symbol {
    struct symbol *earlier;
    char *name;
    state_space space;
    u64 address; /* of a label, its instruction; a shared variable gets one at each launch */
    u32 bytes, alignment;
    u32 first_register, register_count;
    bool is_numbered; /* as in %r<10> */
    bool is_used;     /* by the kernel that is being laid out */
    function *function;
} symbol;

/* Its value is the register's, plus *base, plus the constant. */
typedef struct {
    u32 register_number;
    bool is_negated;
    const u64 *base;
    u64 constant;
    symbol *symbol;
    char *awaited_label;
} operand;

typedef struct {
    opcode opcode;
    state_space space;
    type type, source_type;
    u64 modifiers;
    operand guard;
    operand *operands;      /* with vectors, addresses and lists laid flat */
    u32 count, first_count; /* of them all, and of those before the first comma */
    bool is_join;           /* lanes that have diverged may meet here */
    u32 line;
} instruction;

typedef struct module module;

/* The driver tells a CUfunction from a CUkernel, and a CUmodule from a CUlibrary. */
typedef struct {
    enum { MODULE_HANDLE = 0x51a0, LIBRARY_HANDLE, FUNCTION_HANDLE, KERNEL_HANDLE } kind;
    void *object;
} handle;

enum { MOST_PARAMETERS = 128 };

struct function {
    const char *name;
    module *module;
    bool is_kernel;
    u32 start, end; /* among the instructions; equal if it has no body */
    symbol *result, *parameters[MOST_PARAMETERS];
    u32 parameter_count, parameter_bytes;
    u32 most_threads, most_registers, most_dynamic_bytes;
    int carveout;
    handle as_function, as_kernel;
};

struct module {
    instruction *instructions;
    u32 instruction_count, register_count, local_bytes;
    symbol *symbols; /* those of the outermost scope, latest first */
    symbol **shared_variables;
    u32 shared_count;
    void **owned; /* a chain of all that it has allocated */
    handle as_module, as_library;
};

/* Gives NULL, and a message, for text that it cannot run. */
module *module_parse(const char *ptx, char message[256]);
void module_free(module *m);
symbol *module_find(const module *m, const char *name);

/* In nanoseconds. Only launches advance it. */
extern u64 device_clock;
