/* Follows addresses and loaded values through a kernel's registers and calls. It ignores the order
 * of statements, which costs little, since compilers seldom use a register for two things. */
#include "ptx/kernel.h"

static bool is_list(const operand *o) {
    return span_begins(o->text, span_of("("));
}

const operand *destination_of(const statement *s) {
    const operand *first = operand_at(s, 0);
    if (is_opcode(s, "call")) return is_list(first) ? first : NULL;
    if (is_opcode(s, "st") && space_named(s->modifiers) == IN_PARAMETER) return first;
    return first->is_bracketed || !s->operands.count ? NULL : first;
}

const ptx_symbol *callee_of(const statement *call, const operand **arguments) {
    const size_t at = is_list(operand_at(call, 0));
    const ptx_symbol *callee = base_of(operand_at(call, at)).symbol;
    *arguments = operand_at(call, at + 1);
    return callee && callee->space == IN_CODE ? callee : NULL;
}

/* Each of these gives true if it has learnt something. */
static bool pass_on(value_facts from, bool with_origin, value_facts *to) {
    const value_facts before = *to;
    to->is_loaded |= from.is_loaded;
    if (with_origin && from.origin) {
        to->has_several_origins |=
            from.has_several_origins || (to->origin && to->origin != from.origin);
        if (!to->origin) to->origin = from.origin;
    }
    return to->is_loaded != before.is_loaded || to->origin != before.origin ||
           to->has_several_origins != before.has_several_origins;
}

static value_facts facts_of(const ptx_kernel *k, reference r) {
    const state_space space = r.symbol ? r.symbol->space : IN_REGISTER;
    if (space == IN_REGISTER || space == IN_PARAMETER) return k->values[r.value];
    return (value_facts){r.symbol};
}

static bool follow_call(ptx_kernel *k, const statement *s) {
    const operand *arguments, *results = destination_of(s);
    const ptx_symbol *callee = callee_of(s, &arguments);
    bool has_learnt = false;
    for (u32 i = 0; callee && i < callee->parameters.count && i < arguments->names.count; i++)
        has_learnt |= pass_on(facts_of(k, arguments->names.items[i]), true,
                              &k->values[callee->parameters.first + i]);
    for (u32 i = 0; callee && results && i < callee->results.count && i < results->names.count; i++)
        if (results->names.items[i].value)
            has_learnt |= pass_on(k->values[callee->results.first + i], true,
                                  &k->values[results->names.items[i].value]);
    return has_learnt;
}

/* Constants and a thread's own stack do not count: they hold sizes and pointers, not indices. */
static bool reads_data(const ptx_kernel *k, const statement *s) {
    if (!is_opcode(s, "ld ldu")) return is_opcode(s, "atom tex tld4 suld ldmatrix");
    const ptx_symbol *origin = facts_of(k, base_of(operand_at(s, 1))).origin;
    state_space space = space_named(s->modifiers);
    if (space == IN_GENERIC && origin) space = origin->space;
    return space == IN_GENERIC || space == IN_GLOBAL || space == IN_SHARED;
}

static bool follow_instruction(ptx_kernel *k, const statement *s, bool knows_origins) {
    if (is_opcode(s, "call")) return follow_call(k, s);
    const operand *destination = destination_of(s);
    if (!destination) return false;
    const bool keeps_origin = is_opcode(s, "mov add mad sub cvt cvta selp and or xor") ||
                              (is_opcode(s, "ld st") && space_named(s->modifiers) == IN_PARAMETER);
    /* One address less another is not an address. */
    const bool is_distance = is_opcode(s, "sub") && facts_of(k, base_of(operand_at(s, 2))).origin;
    value_facts made = {.is_loaded = knows_origins && reads_data(k, s)};
    for (size_t i = 1; i < s->operands.count; i++)
        EACH(name, s->operands.items[i].names)
            pass_on(facts_of(k, *name), keeps_origin && !is_distance, &made);
    bool has_learnt = false;
    EACH(name, destination->names)
        if (name->value) has_learnt |= pass_on(made, true, &k->values[name->value]);
    return has_learnt;
}

void follow_values(ptx_kernel *k) {
    k->values = arena_allocate(k->memory, k->value_count, sizeof *k->values);
    EACH(s, k->statements) {
        const operand *destination = destination_of(s);
        EACH(o, s->operands)
            EACH(name, o->names)
                k->values[name->value].is_used |= o != destination;
        if (!destination) continue;
        EACH(name, destination->names)
            if (name->value) {
                k->values[name->value].definitions++;
                k->values[name->value].definition = s;
            }
    }
    /* Origins come first, since they tell which generic loads read the stack. */
    for (int round = 0; round < 2; round++)
        for (bool has_learnt = true; has_learnt;) {
            has_learnt = false;
            EACH(s, k->statements)
                if (s->kind == PTX_INSTRUCTION) has_learnt |= follow_instruction(k, s, round > 0);
        }
}
