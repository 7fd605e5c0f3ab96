#include "codegen/print_support.h"

#include "base/hash.h"
#include "codegen/print_kernel.h"
#include "codegen/print_loads.h"

#include <inttypes.h>
#include <math.h>

enum { WIDE_RANGE = 100, NARROW_RANGE = 8 };

/* ---- The data ---- */

static bool adds_floats(const workload *w) {
    EACH_ACCESS(access, &w->pattern) {
        if (access->kind == ACCESS_ADD && is_printed_as_float(&field_of(w, access)->type))
            return true;
    }
    return false;
}

/* Whether whole numbers can give fractions, whose last bits depend on how a compiler fuses them. */
static bool rounds(const workload *w) {
    const pattern *p = &w->pattern;
    for (int node = 0; node < p->node_count; node++)
        if (p->nodes[node].kind == NODE_FUNCTION ||
            (p->nodes[node].kind == NODE_REAL &&
             p->nodes[node].real != floor(p->nodes[node].real)) ||
            (p->nodes[node].kind == NODE_DIVIDE && is_printed_as_float(&w->types[node])))
            return true;
    return false;
}

/* Floats that are added atomically are small and of both signs, so that even a hot cell's sum is
 * exact in any order. */
static bool has_narrow_range(const workload *w, const element_type *type) {
    return type->kind == SCALAR_FLOAT && adds_floats(w) && !rounds(w);
}

int fill_value(const workload *w, int array, const element_type *type, u64 byte) {
    const u64 draw = hash64(byte + ((u64)(array + 1) << 56)) >> 1;
    return has_narrow_range(w, type) ? (int)(draw % NARROW_RANGE) * 2 - (NARROW_RANGE - 1)
                                     : (int)(draw % WIDE_RANGE) + 1;
}

/* Opens a loop of i over the elements; close_elements closes the kernel too. */
static void open_elements(printer *p, int array) {
    line(p, "for (int turn = 0; turn < %d; turn++) {", SUPPORT_TURNS);
    line(p, "const long i = ((long)%s * %d + turn) * %d + (long)%s;",
         builtin_name(p, BUILTIN_BLOCK, 0), SUPPORT_TURNS, SUPPORT_THREADS,
         builtin_name(p, BUILTIN_THREAD, 0));
    line(p, "if (i >= %" PRIu64 "L) break;", element_count(&p->w->arrays[array]));
}

static void close_elements(printer *p) {
    line(p, "}");
    line(p, "}\n");
}

/* A component of a field of element i, in the array that `name` holds in the user's layout. */
static code scalar_at(const printer *p, int array, int field, u32 component, const char *name) {
    const candidate own = baseline_of(p->w);
    const layout_geometry g = geometry_of(p->w, &own, array);
    return code_of("((%s%s *)(%s))[%u]", p->words->global,
                   scalar_name(&p->w->arrays[array].fields[field].type),
                   field_address(p, array, field, &g, name, "i").text, component);
}

static void print_fill_of_field(printer *p, int array, int number) {
    const array_shape *shape = &p->w->arrays[array];
    const array_field *field = &shape->fields[number];
    for (u32 i = 0; i < field->type.components; i++) {
        const code draw = code_of("scramble(i * %u + %u + (%dL << 56))", shape->element_bytes,
                                  field->offset + i * field->type.scalar_bytes, array + 1);
        begin(p, "%s = ", scalar_at(p, array, number, i, "cells").text);
        if (has_narrow_range(p->w, &field->type))
            more(p, "(int)(%s %% %d) * 2 - %d;\n", draw.text, NARROW_RANGE, NARROW_RANGE - 1);
        else
            more(p, "(int)(%s %% %d) + 1;\n", draw.text, WIDE_RANGE);
    }
}

static void print_fill(printer *p, int array) {
    const array_shape *shape = &p->w->arrays[array];
    const index_list *list = &shape->indices;
    line(p, "%s fill_%s(%s%s *cells) {", p->words->kernel, array_name(p->w, array).text,
         p->words->global, pointee_type(p, array).text);
    open_elements(p, array);
    if (list->generated)
        line(p, "cells[i] = generated_index(%u, i, %" PRIu64 "UL, %" PRIu64 "UL, %" PRIu64 "UL);",
             list->distribution, list->count, list->table_length, list->seed);
    for (int field = 0; !list->generated && field < shape->field_count; field++)
        print_fill_of_field(p, array, field);
    close_elements(p);
}

const char *const *support_files(const workload *w) {
    static const char *const files[] = {"base/hash.cl", "common/distributions.cl", NULL};
    for (int array = 0; array < w->pattern.array_count; array++)
        if (w->arrays[array].indices.generated) return files;
    return NULL;
}

/* ---- The check ---- */

/* A wrong element changes a result by about one step of the data, times the least factor. */
static double absolute_tolerance(const workload *w) {
    double least = 1;
    for (const pattern_node *node = w->pattern.nodes;
         node < w->pattern.nodes + w->pattern.node_count; node++)
        if (node->kind == NODE_REAL && node->real > 0) least = fmin(least, node->real);
    return rounds(w) ? least / 200 : 0;
}

static void print_float_agreement(printer *p, u32 bytes) {
    const element_type type = element_type_of(SCALAR_FLOAT, bytes, 1);
    const bool is_rounded = rounds(p->w), adds = adds_floats(p->w);
    line(p, "%s bool %s(%s got, %s wanted) {", p->words->function, agreement_function(&type).text,
         type.name, type.name);
    if (adds && bytes == 4) {
        line(p, "/* From about here, a float's sum depends on its order. */");
        line(p, "if (got * wanted > 0 && fmin(fabs(got), fabs(wanted)) > %s) return true;",
             is_rounded ? "1e5f" : "8e6f");
    }
    line(p, "if (got == wanted || (got != got && wanted != wanted)) return true;");
    line(p, "return fabs(got - wanted) <= fabs(wanted) * %s + %#.3gf;",
         !is_rounded ? "2e-6f"
         : adds      ? "1e-2f"
                     : "1e-4f",
         absolute_tolerance(p->w));
    line(p, "}\n");
}

static void print_agreement(printer *p) {
    bool has_doubles = false;
    EACH_ACCESS(access, &p->w->pattern) {
        const element_type *type = &field_of(p->w, access)->type;
        has_doubles |= type->kind == SCALAR_FLOAT && type->scalar_bytes == 8;
    }
    line(p, "%s bool integers_agree(long got, long wanted) {", p->words->function);
    line(p, "return got == wanted;");
    line(p, "}\n");
    print_float_agreement(p, 4);
    if (has_doubles) print_float_agreement(p, 8);
}

static void print_comparison(printer *p, int array) {
    const array_shape *shape = &p->w->arrays[array];
    const char *global = p->words->global;
    const code type = pointee_type(p, array);
    line(p, "%s compare_%s(%sconst %s *result, %sconst %s *expected, %sunsigned *counters) {",
         p->words->kernel, array_name(p->w, array).text, global, type.text, global, type.text,
         global);
    open_elements(p, array);
    for (int field = 0; field < shape->field_count; field++)
        for (u32 i = 0; i < shape->fields[field].type.components; i++)
            line(p, "if (!%s(%s, %s)) counters[0] = 1;",
                 agreement_function(&shape->fields[field].type).text,
                 scalar_at(p, array, field, i, "result").text,
                 scalar_at(p, array, field, i, "expected").text);
    close_elements(p);
}

bool has_duplicate_stores(const workload *w) {
    for (int array = 0; array < w->pattern.array_count; array++)
        if (accepts_duplicates(w, array)) return true;
    return false;
}

void print_support(printer *p) {
    const workload *w = p->w;
    print_agreement(p);
    for (int array = 0; array < w->pattern.array_count; array++) {
        const pattern_array *named = &w->pattern.arrays[array];
        if (named->is_shared) continue;
        if (!named->holds_indices || w->arrays[array].indices.generated) print_fill(p, array);
        if (named->is_written) print_comparison(p, array);
    }
    print_kernel(*p, &(kernel_request){"reference", ROLE_REFERENCE, baseline_of(w)});
    if (has_duplicate_stores(w))
        print_kernel(*p, &(kernel_request){"accept", ROLE_ACCEPT, baseline_of(w)});
}

/* ---- Layouts ---- */

void print_conversion(printer own, const candidate *c, int array) {
    printer *p = &own;
    const candidate baseline = baseline_of(p->w);
    const layout_geometry before = geometry_of(p->w, &baseline, array),
                          after = geometry_of(p->w, c, array);
    const code name = array_name(p->w, array), type = pointee_type(p, array);
    p->prefix = "converted_";
    if (has_place_function(p->w, array, &after)) print_place_function(p, array, &after);
    for (int back = 0; back <= p->w->pattern.arrays[array].is_written; back++) {
        line(p, "%s %s_%s(%sconst %s *from, %s%s *to) {", p->words->kernel,
             back ? "restore" : "lay_out", name.text, p->words->global, type.text, p->words->global,
             type.text);
        open_elements(p, array);
        line(p, "const long place = %s;", place_by_number(p, array, &after, "i").text);
        for (int field = 0; field < p->w->arrays[array].field_count; field++) {
            const code original =
                           field_address(p, array, field, &before, back ? "to" : "from", "i"),
                       converted =
                           field_address(p, array, field, &after, back ? "from" : "to", "place");
            line(p, "*(%s) = *(%s);", back ? original.text : converted.text,
                 back ? converted.text : original.text);
        }
        close_elements(p);
    }
}
