/* A kernel as the files of this folder see it: the statements of its module that it needs. */
#pragma once

#include "binary/ptx_text.h"
#include "common/arena.h"
#include "ptx/ptx.h"

typedef enum {
    IN_GENERIC, /* no space is named */
    IN_GLOBAL,
    IN_SHARED,
    IN_LOCAL,
    IN_CONSTANT,
    IN_PARAMETER,
    IN_REGISTER,
    IN_CODE
} state_space;

/* Each register, parameter and variable has a number, whatever its scope. 0 stands for none. */
typedef struct {
    u32 first, count;
} value_range;

/* A declared name, or a family of them such as %r<20>. */
typedef struct ptx_symbol {
    span name;
    span declaration; /* a function's includes its body */
    span extent;      /* what follows the name, such as "[32][33]" */
    state_space space;
    value_range values;
    u32 type_bits;
    u64 bytes;
    bool is_family, is_vector, is_extern, is_formal;
    const struct ptx_symbol *declared_before; /* in the scopes that enclose it */

    /* The rest is for functions. One that is kept but not called has its address in a variable. */
    bool has_body, is_entry, is_kept, is_called;
    value_range results, parameters;
} ptx_symbol;

typedef struct {
    span name;
    const ptx_symbol *symbol; /* NULL for a label or a special register */
    u32 value;
} reference;

typedef struct {
    span text;
    LIST_OF(reference) names;
    bool is_bracketed; /* an address */
    bool is_sum;       /* it is `constant` plus its name, if it has one */
    i64 constant;
} operand;

typedef struct {
    const char *file;
    u32 line, column;
} source_place;

typedef struct {
    statement_kind kind;
    span text;
    const ptx_symbol *function; /* that it is in, or starts */
    source_place place;
    span guard; /* the predicate's name */
    bool is_guard_negated;
    span opcode, modifiers;
    LIST_OF(operand) operands;
} statement;

/* What holds for a value wherever it is used. */
typedef struct {
    const ptx_symbol *origin; /* the variable whose address it is worked out from, if only one */
    bool has_several_origins;
    bool is_loaded;              /* it depends on what a read gave */
    bool is_used;                /* some instruction reads it */
    u32 definitions;             /* how many statements set it */
    const statement *definition; /* the last of them */
} value_facts;

/* The statement behind a ptx_access. An asynchronous copy is behind two. */
typedef struct {
    const statement *statement;
    const operand *address;
    const operand *data;      /* what a plain load or store moves; else NULL */
    const operand *condition; /* of a copy's read: a size that is not 0, or a false predicate */
    u32 lanes;                /* that give an address, from the first; 0 for all */
    state_space space;        /* of the address */
    const ptx_symbol *origin;
} access_site;

struct ptx_kernel {
    arena *memory;
    span text;
    u32 version, architecture;          /* 87 for 8.7, and 90 for sm_90a */
    span target_suffix;                 /* as the "a" of sm_90a */
    LIST_OF(ptx_symbol) module_symbols; /* in order of name */
    const ptx_symbol *entry;
    LIST_OF(statement) statements; /* without settings and debug information */
    u32 value_count;
    value_facts *values;
    access_site *sites;
    ptx_facts facts;
    bool hides_addresses; /* it uses addresses in ways that the sites leave out */
    bool has_clusters;
    span missing; /* a name that it needs from another module */
};

/* The steps of ptx_kernel_open, in order. */
lw_status outline_module(ptx_kernel *k, const char *symbol);
lw_status parse_statements(ptx_kernel *k);
void follow_values(ptx_kernel *k);
void gather_facts(ptx_kernel *k);

/* Both take a setting, and leave `*number` alone if it is another. */
void read_version(span setting, u32 *number);
span read_target(span setting, u32 *number); /* gives the suffix */

ptx_symbol *module_symbol(const ptx_kernel *k, span name);

/* Describes the next name that `rest` declares. False if there are no more. */
bool take_symbol(span declaration, span *rest, ptx_symbol *symbol);

/* Gives the symbol's names their numbers. */
lw_status number_values(ptx_kernel *k, ptx_symbol *symbol);

/* True if the text is integer arithmetic, to which names are only added. They count as 0. */
bool evaluate_constant(span text, i64 *value);

/* The first space, and the last type's size, that the words name. */
state_space space_named(span words);
u32 type_bits(span words);
u32 vector_length(span words);

/* The operand that an instruction sets; or NULL. */
const operand *destination_of(const statement *s);

/* The function that a call names, with its arguments; NULL for a call through a pointer. */
const ptx_symbol *callee_of(const statement *call, const operand **arguments);

static inline bool is_opcode(const statement *s, const char *opcodes) {
    return s->kind == PTX_INSTRUCTION && is_among(s->opcode, opcodes);
}

static inline bool has_modifier(const statement *s, const char *modifiers) {
    return ptx_has(s->modifiers, modifiers);
}

/* An instruction that has fewer operands gives an empty one. */
static inline const operand *operand_at(const statement *s, size_t number) {
    static const char nothing[] = "";
    static const operand empty = {{nothing, nothing}};
    return number < s->operands.count ? &s->operands.items[number] : &empty;
}

/* Its first name; or an empty one. */
static inline reference base_of(const operand *o) {
    return o->names.count ? o->names.items[0] : (reference){{o->text.at, o->text.at}};
}

static inline bool is_number(const operand *o) {
    return o->is_sum && !o->names.count;
}

static inline bool is_register(reference r) {
    return r.symbol && r.symbol->space == IN_REGISTER;
}

static inline bool can_run(const statement *s) {
    return s->kind == PTX_INSTRUCTION && s->function && s->function->is_called;
}

static inline bool is_block_barrier(const statement *s) {
    return is_opcode(s, "bar barrier") && has_modifier(s, ".sync .red") &&
           !has_modifier(s, ".warp");
}
