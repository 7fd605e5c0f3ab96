#include "report/workload.h"

#include "base/units.h"
#include "pattern/evaluate.h"
#include "report/terminal.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

shown_access show_access(const pattern *p, int number) {
    const pattern_access *access = &p->accesses[number];
    shown_access out;
    if (snprintf(out.text, sizeof out.text, "%.*s", access->length, p->text + access->offset) >=
        (int)sizeof out.text)
        memcpy(out.text + sizeof out.text - sizeof "...", "...", sizeof "...");
    for (char *c = out.text; *c; c++)
        if (isspace((unsigned char)*c)) *c = ' ';
    return out;
}

/* NaN where the facts would take long to find: for many generated indices. */
static void describe_indices(const index_list *list, double *highest, double *distinct) {
    u64 count;
    *highest = *distinct = NAN;
    if (list->generated && list->count > EXACT_ACCESSES) return;
    *highest = list->generated ? 0 : (double)list->highest;
    for (u64 i = 0; list->generated && i < list->count; i++)
        *highest = fmax(*highest, (double)indices_at(list, i));
    if (indices_count_distinct(list, &count) == LW_OK) *distinct = (double)count;
}

void print_workload(FILE *out, const workload *w) {
    const pattern *p = &w->pattern;
    fprintf(out, "  %s threads in blocks of %s",
            w->dimensions > 1 ? show_extents(w->threads[0], w->threads[1], w->threads[2]).text
                              : show_count(w->threads[0]).text,
            show_extents(w->block[0], w->block[1], w->block[2]).text);
    if (w->turns > 1) fprintf(out, ", %s turns each", show_count(w->turns).text);
    fputc('\n', out);
    for (int i = 0; i < p->array_count; i++) {
        const array_shape *array = &w->arrays[i];
        fprintf(out, "  %s: %s %s, %s", p->arrays[i].name,
                p->arrays[i].is_2d ? show_extents(array->width, array->height, 1).text
                                   : show_count(array->width).text,
                array->type.name, show_bytes(array_bytes(array)).text);
        double highest = NAN, distinct = NAN;
        if (i == p->idx) describe_indices(&w->indices, &highest, &distinct);
        if (!isnan(distinct))
            fprintf(out, "; %s distinct, up to %s", show_count((u64)distinct).text,
                    show_count((u64)highest).text);
        fputc('\n', out);
    }
}

void json_add_extents(json *parent, const char *key, u64 x, u64 y, u64 z) {
    json *extents = json_add_array(parent, key);
    json_add_integer(extents, NULL, (i64)x);
    json_add_integer(extents, NULL, (i64)y);
    json_add_integer(extents, NULL, (i64)z);
}

void workload_to_json(const workload *w, json *document) {
    const pattern *p = &w->pattern;
    json_add_text(document, "pattern", p->text);
    json_add_extents(document, "threads", w->threads[0], w->threads[1], w->threads[2]);
    json_add_extents(document, "block", w->block[0], w->block[1], w->block[2]);
    json_add_integer(document, "loop", (i64)w->turns);
    json *arrays = json_add_array(document, "arrays");
    for (int i = 0; i < p->array_count; i++) {
        json *array = json_add_object(arrays, NULL);
        json_add_text(array, "name", p->arrays[i].name);
        json_add_text(array, "type", w->arrays[i].type.name);
        json_add_integer(array, "width", (i64)w->arrays[i].width);
        json_add_integer(array, "height", (i64)w->arrays[i].height);
        json_add_integer(array, "size_bytes", (i64)array_bytes(&w->arrays[i]));
    }
    if (p->idx == NOWHERE) {
        json_add_null(document, "indices");
        return;
    }
    double highest, distinct;
    describe_indices(&w->indices, &highest, &distinct);
    json *indices = json_add_object(document, "indices");
    json_add_integer(indices, "count", (i64)w->indices.count);
    if (w->indices.generated)
        json_add_number(indices, "max", highest);
    else
        json_add_integer(indices, "max", w->indices.highest);
    json_add_number(indices, "distinct", distinct);
}
