/* Lists a kernel's accesses, and what else in it limits the changes that can be made. */
#include "ptx/kernel.h"

/* Ways to reach memory that have no address for each lane. The first row that fits counts. */
static const struct {
    const char *opcodes, *modifiers, *words;
    enum { READS, WRITES, WRITES_IF_GLOBAL_COMES_FIRST } effect;
} unseen_accesses[] = {
    {"tex tld4", NULL, "texture reads", READS},
    {"suld", NULL, "surface accesses", READS},
    {"sust sured", NULL, "surface accesses", WRITES},
    {"cp st", ".bulk", "bulk copies (TMA)", WRITES_IF_GLOBAL_COMES_FIRST},
    {"tensormap", NULL, "bulk copies (TMA)", WRITES},
    {"st red", ".async", "asynchronous stores", WRITES},
    {"ld st atom red", ".shared::cluster", "accesses to a cluster's shared memory", READS},
    {"wmma", ".load", "tensor cores' own accesses", READS},
    {"wmma", ".store", "tensor cores' own accesses", WRITES},
    {"wgmma tcgen05", ".mma_async .mma .cp", "tensor cores' own accesses", READS},
    {"multimem", NULL, "accesses to several GPUs at once", WRITES},
    {"discard", NULL, "discarded cache lines", WRITES},
};

static void note_unseen(ptx_kernel *k, const char *words, bool may_write) {
    const char *before = k->facts.unseen ? k->facts.unseen : "";
    k->facts.traits.has_unseen_writes |= may_write;
    if (strstr(before, words)) return;
    char *joined = arena_allocate(k->memory, strlen(before) + strlen(words) + sizeof ", ", 1);
    stpcpy(stpcpy(stpcpy(joined, before), *before ? ", " : ""), words);
    k->facts.unseen = joined;
}

static bool note_if_unseen(ptx_kernel *k, const statement *s) {
    for (size_t i = 0; i < COUNT_OF(unseen_accesses); i++) {
        const __typeof__(*unseen_accesses) *row = &unseen_accesses[i];
        if (!is_opcode(s, row->opcodes) || (row->modifiers && !has_modifier(s, row->modifiers)))
            continue;
        note_unseen(k, row->words,
                    row->effect == WRITES || (row->effect == WRITES_IF_GLOBAL_COMES_FIRST &&
                                              space_named(s->modifiers) == IN_GLOBAL));
        k->hides_addresses |= !is_opcode(s, "tex tld4 suld sust sured");
        return true;
    }
    return false;
}

static void add_access(ptx_kernel *k, access_site site, ptx_access access) {
    const statement *s = site.statement;
    const reference base = base_of(site.address);
    const value_facts *value = &k->values[base.value];
    const bool names_variable = base.symbol && !is_register(base);
    if (names_variable) site.space = base.symbol->space;
    if (site.space > IN_LOCAL) return;
    if (!site.address->is_bracketed || !site.address->is_sum || !access.bytes ||
        (site.address->names.count && !base.symbol)) {
        note_unseen(k, "accesses written in an unusual way", access.kind != ACCESS_READ);
        k->hides_addresses = true;
        return;
    }
    site.origin = names_variable ? base.symbol : value->has_several_origins ? NULL : value->origin;
    if (site.origin && site.space != IN_GENERIC && site.space != site.origin->space)
        site.origin = NULL;
    if (site.origin && site.origin->space == IN_SHARED) {
        const span name = site.origin->name;
        access.shared_symbol = arena_extend(k->memory, name.at, span_length(name), 1);
    }
    access.is_dependent = value->is_loaded;
    access.file = s->place.file, access.line = s->place.line, access.column = s->place.column;
    k->sites[k->facts.access_count] = site;
    ((ptx_access *)k->facts.accesses)[k->facts.access_count++] = access;
}

static void add_copy(ptx_kernel *k, const statement *s) {
    const operand *size = operand_at(s, 2), *condition = operand_at(s, 3);
    const u32 bytes = is_number(size) && (u64)size->constant <= 16 ? (u32)size->constant : 0;
    if (s->operands.count < 4U + has_modifier(s, ".L2::cache_hint")) condition = NULL;
    add_access(k, (access_site){s, operand_at(s, 1), .condition = condition, .space = IN_GLOBAL},
               (ptx_access){ACCESS_READ, bytes});
    add_access(k, (access_site){s, operand_at(s, 0), .space = IN_SHARED},
               (ptx_access){ACCESS_STORE, bytes});
}

/* These are the spellings that ptxas turns into one count for the warp. */
static bool is_increment(const ptx_kernel *k, const statement *s) {
    const bool has_result = is_opcode(s, "atom");
    const operand *value = operand_at(s, has_result + 1);
    if (space_named(s->modifiers) != IN_SHARED || !has_modifier(s, ".u32") || !is_number(value) ||
        (has_result && k->values[base_of(operand_at(s, 0)).value].is_used))
        return false;
    return has_modifier(s, ".add") ? value->constant == 1
                                   : has_modifier(s, ".inc") && (u32)value->constant == UINT32_MAX;
}

static void add_accesses(ptx_kernel *k, const statement *s) {
    if (is_opcode(s, "cp") && has_modifier(s, ".ca .cg")) add_copy(k, s);
    if (!is_opcode(s, "ld ldu ldmatrix st stmatrix atom red")) return;
    const bool has_result = !is_opcode(s, "st stmatrix red");
    access_site site = {s, operand_at(s, has_result), .space = space_named(s->modifiers)};
    ptx_access access = {is_opcode(s, "atom red") ? ACCESS_ADD
                         : has_result             ? ACCESS_READ
                                                  : ACCESS_STORE,
                         type_bits(s->modifiers) / 8 * vector_length(s->modifiers),
                         .is_read_only = has_modifier(s, ".nc"),
                         .is_increment = is_increment(k, s)};
    if (is_opcode(s, "ld ldu st")) site.data = operand_at(s, !has_result);
    if (is_opcode(s, "ldmatrix stmatrix")) { /* A lane gives the address of one row. */
        const u32 matrices = has_modifier(s, ".x4") ? 4 : has_modifier(s, ".x2") ? 2 : 1;
        site.lanes = matrices * (has_modifier(s, ".m16n16") ? 16 : 8) % RECORDED_LANES;
        access.bytes = 16;
    }
    if (access.kind == ACCESS_ADD && has_modifier(s, ".add"))
        access.float_bytes = has_modifier(s, ".f64")                        ? 8
                             : has_modifier(s, ".f32")                      ? 4
                             : has_modifier(s, ".f16 .bf16 .f16x2 .bf16x2") ? 2
                                                                            : 0;
    add_access(k, site, access);
}

static void note_name(ptx_kernel *k, reference r) {
    code_traits *traits = &k->facts.traits;
    if (!r.symbol) {
        k->has_clusters |=
            span_begins(r.name, span_of("%cluster")) || span_begins(r.name, span_of("%ncluster"));
        traits->has_warp_operations |=
            is_among(r.name, "%laneid %warpid") || span_begins(r.name, span_of("%lanemask"));
    } else if (r.symbol->space == IN_SHARED) {
        traits->has_barriers = true;
    } else if (r.symbol->space == IN_CODE ? !r.symbol->has_body : r.symbol->is_extern) {
        if (is_among(r.name, "vprintf __assertfail malloc free"))
            return; /* The driver has these. */
        k->missing = r.name;
        if (r.symbol->space == IN_CODE) note_unseen(k, "calls to other modules", true);
    }
}

static void note_traits(ptx_kernel *k, const statement *s) {
    code_traits *traits = &k->facts.traits;
    const bool is_barrier = is_opcode(s, "bar barrier"), is_for_warp = has_modifier(s, ".warp");
    const bool uses_barrier_in_memory = is_opcode(s, "mbarrier") || has_modifier(s, ".mbarrier");
    traits->has_barriers |= (is_barrier && !is_for_warp) || space_named(s->modifiers) == IN_SHARED;
    traits->has_warp_operations |=
        is_for_warp || is_opcode(s, "shfl vote match redux activemask elect mma wmma wgmma tcgen05 "
                                    "ldmatrix stmatrix movmatrix");
    traits->limits_registers &= !is_opcode(s, "setmaxnreg");
    k->has_clusters |= (is_barrier && has_modifier(s, ".cluster")) ||
                       is_opcode(s, "mapa getctarank clusterlaunchcontrol");
    k->hides_addresses |= uses_barrier_in_memory || is_opcode(s, "mapa");
    k->facts.reads_textures |= is_opcode(s, "tex tld4");
    EACH(o, s->operands)
        EACH(name, o->names)
            note_name(k, *name);
}

static bool calls_through_pointers(const ptx_kernel *k) {
    const operand *arguments;
    EACH(s, k->statements)
        if (can_run(s) && is_opcode(s, "call") && !callee_of(s, &arguments)) return true;
    return false;
}

void gather_facts(ptx_kernel *k) {
    k->facts.traits = (code_traits){
        .load_styles = (1U << LOAD_STYLES) - 1, .limits_registers = true, .sets_carveout = true};
    if (calls_through_pointers(k)) {
        note_unseen(k, "calls through pointers", true);
        k->hides_addresses = true;
        EACH(function, k->module_symbols)
            function->is_called |= function->is_kept && !function->is_entry;
    }
    size_t most = 0;
    EACH(s, k->statements)
        EACH(o, s->operands)
            most += o->is_bracketed;
    k->sites = arena_allocate(k->memory, most, sizeof *k->sites);
    k->facts.accesses = arena_allocate(k->memory, most, sizeof *k->facts.accesses);
    EACH(s, k->statements) {
        if (s->kind == PTX_FUNCTION && s->function == k->entry)
            k->has_clusters |= ptx_has(s->text, ".explicitcluster .reqnctapercluster");
        if (!can_run(s)) continue;
        note_traits(k, s);
        if (!note_if_unseen(k, s)) add_accesses(k, s);
    }
    k->facts.traits.has_barriers |= k->has_clusters;
}
