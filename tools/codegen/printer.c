#include "codegen/printer.h"

#include <stdarg.h>
#include <string.h>

#define MEMBERS(name) {name ".x", name ".y", name ".z"}
#define CALLS(name) {name "(0)", name "(1)", name "(2)"}

static const language languages[] = {
    [DIALECT_CUDA] = {"extern \"C\" __global__ void",
                      "__device__ inline",
                      "",
                      "__shared__",
                      "",
                      "__syncthreads();",
                      "atomicAdd",
                      {MEMBERS("threadIdx"), MEMBERS("blockIdx"), MEMBERS("blockDim"),
                       MEMBERS("gridDim")}},
    [DIALECT_OPENCL] = {"__kernel void",
                        "static inline",
                        "__global ",
                        "__local",
                        "__local ",
                        "barrier(CLK_LOCAL_MEM_FENCE);",
                        "atomic_add",
                        {CALLS("get_local_id"), CALLS("get_group_id"), CALLS("get_local_size"),
                         CALLS("get_num_groups")}},
};

printer printer_for(FILE *out, const workload *w, const device_info *device) {
    return (printer){out,
                     w,
                     device,
                     &languages[device->dialect],
                     device->dialect == DIALECT_CUDA,
                     .prefix = "",
                     .item = ""};
}

static void write_text(printer *p, bool starts, bool ends, const char *format, va_list arguments) {
    size_t length = strlen(format);
    p->depth -= starts && *format == '}';
    if (starts) fprintf(p->out, "%*s", 4 * p->depth, "");
    vfprintf(p->out, format, arguments);
    if (ends) fputc('\n', p->out);
    p->depth += length && format[length - 1 - (length > 1 && format[length - 1] == '\n')] == '{';
}

#define DEFINE_WRITER(name, starts, ends)               \
    void name(printer *p, const char *format, ...) {    \
        va_list arguments;                              \
        va_start(arguments, format);                    \
        write_text(p, starts, ends, format, arguments); \
        va_end(arguments);                              \
    }
DEFINE_WRITER(line, true, true)
DEFINE_WRITER(begin, true, false)
DEFINE_WRITER(more, false, false)

code code_of(const char *format, ...) {
    code made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

code array_name(const workload *w, int array) {
    static const char letters[PATTERN_MOST_ARRAYS] = "abcdefghlmnpqrsu";
    const pattern_array *named = &w->pattern.arrays[array];
    const int idx = pattern_find_array(&w->pattern, "idx", 3);
    if (named->is_implied) return code_of("%s", named->is_written ? "out" : "v");
    return array == idx ? code_of("idx")
                        : code_of("%c", letters[array - (idx != NOWHERE && idx < array)]);
}

/* A loop's counter is the same for all of a thread's items, or is declared for each in turn. */
code local_name(const printer *p, int local) {
    const pattern *tree = &p->w->pattern;
    if (tree->locals[local].loop != NOWHERE)
        return code_of(local == tree->turn ? "k" : "k%d", tree->locals[local].loop);
    if (local == tree->result || local == tree->stream)
        return code_of("%s%s", local == tree->result ? "result" : "streamed", p->item);
    return code_of("t%d%s", local, p->item);
}

const char *builtin_name(const printer *p, pattern_builtin group, int axis) {
    return p->words->builtins[group / 3 - 1][axis];
}

bool is_printed_as_float(const element_type *type) {
    return as_printed(type).kind == SCALAR_FLOAT;
}

element_type as_printed(const element_type *type) {
    return element_type_of(type->kind == SCALAR_FLOAT && type->scalar_bytes == 2 ? SCALAR_SIGNED
                                                                                 : type->kind,
                           type->scalar_bytes, type->components);
}

const char *scalar_name(const element_type *type) {
    static const char *const names[][4] = {
        [SCALAR_SIGNED] = {"signed char", "short", "int", "long"},
        [SCALAR_UNSIGNED] = {"unsigned char", "unsigned short", "unsigned", "unsigned long"},
        [SCALAR_FLOAT] = {NULL, "short", "float", "double"}};
    return names[type->kind][log2_floor(type->scalar_bytes)];
}

/* OpenCL pads its vectors of three to four. */
static bool needs_struct(const printer *p, const element_type *type) {
    return !p->is_cuda && type->components == 3;
}

code type_name(const printer *p, const element_type *type) {
    code name;
    element_type printed = as_printed(type);
    snprintf(name.text, sizeof name.text, "%s%s", needs_struct(p, type) ? "packed_" : "",
             type->components == 1 ? scalar_name(type) : printed.name);
    return name;
}

const char *zero_of(const printer *p, const element_type *type) {
    return needs_struct(p, type) ? "{0}" : p->is_cuda && type->components > 1 ? "{}" : "0";
}

const char *component_of(const element_type *type, u32 component) {
    static const char *const members[] = {".x", ".y", ".z", ".w"};
    return type->components == 1 ? "" : members[component % type->components];
}

const char *counter_type(const printer *p, u64 count) {
    return p->wide_only || count > INT32_MAX ? "long" : "int";
}

const char *range_type(const printer *p, interval range) {
    return p->wide_only || range.low < -INT32_MAX || range.high > INT32_MAX ? "long" : "int";
}

const char *axis_type(const printer *p, int axis) {
    return counter_type(p, p->w->threads[axis] + (1 << 16));
}

static bool holds_wide_numbers(const workload *w) {
    bool found = false;
    EACH_ACCESS(access, &w->pattern) {
        found |= field_of(w, access)->type.scalar_bytes == 8;
    }
    for (int local = 0; local < w->pattern.local_count; local++)
        found |= w->local_types[local].scalar_bytes == 8;
    return found;
}

static void print_vector_types(printer *p) {
    const workload *w = p->w;
    u32 printed = 0; /* a bit for each kind and size */
    for (int i = 0; i < w->pattern.access_count + w->pattern.local_count; i++) {
        const element_type type =
            as_printed(i < w->pattern.access_count ? &field_of(w, &w->pattern.accesses[i])->type
                                                   : &w->local_types[i - w->pattern.access_count]);
        const u32 bit = 1U << (4 * type.kind + log2_floor(type.scalar_bytes));
        if (!needs_struct(p, &type) || printed & bit) continue;
        printed |= bit;
        line(p, "typedef struct { %s x, y, z; } %s;", scalar_name(&type), type_name(p, &type).text);
    }
}

void print_preamble(printer *p) {
    if (!p->is_cuda && holds_wide_numbers(p->w)) {
        if (p->device->can.float64) line(p, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
        if (p->device->can.atomics64) {
            line(p, "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable");
            line(p, "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable");
        }
    }
    print_vector_types(p);
    if (pattern_has_kind(&p->w->pattern, NODE_ABS)) {
        line(p, "%s long magnitude(long number) {", p->words->function);
        line(p, "return (long)(number < 0 ? -(unsigned long)number : number);");
        line(p, "}\n");
    }
    line(p, "/* A fixed hash, not negative: the pattern's rand. */");
    line(p, "%s long scramble(unsigned long bits) {", p->words->function);
    line(p, "bits += 0x9e3779b97f4a7c15UL;");
    line(p, "bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9UL;");
    line(p, "bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebUL;");
    line(p, "return (long)((bits ^ (bits >> 31)) >> 1);");
    line(p, "}\n");
}

code agreement_function(const element_type *type) {
    return code_of("%s_agree", !is_printed_as_float(type) ? "integers"
                               : type->scalar_bytes == 4  ? "floats"
                                                          : "doubles");
}
