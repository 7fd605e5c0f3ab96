#include "report/page.h"

#include "base/embedded.h"
#include "report/html.h"

lw_status page_add_result(page *p, const char *source, const json *document, saved_kind kind) {
    const record_reader reader = {source, p->memory};
    if (kind == SAVED_EXPLANATION)
        return explain_record_read(&reader, document, LIST_ADD(p->memory, p->explanations));
    const record_type *type = &trial_record_type;
    void *record;
    if (kind == SAVED_SUITE)
        type = &suite_record_type, record = LIST_ADD(p->memory, p->suites);
    else if (kind == SAVED_TRACE)
        type = &trace_record_type, record = LIST_ADD(p->memory, p->traces);
    else if (kind == SAVED_TUNING)
        type = &tune_record_type, record = LIST_ADD(p->memory, p->tunings);
    else
        record = LIST_ADD(p->memory, p->trials);
    record_clear(type, record);
    return record_read(&reader, type, document, record);
}

static void write_one_advice(FILE *out, const char *text, const workload_record *w,
                             const char *device, const char *kind, size_t number) {
    HTML(out,
         "<p class=\"advice\">$<br><small><a href=\"#$$\"><code>$</code></a> on $</small></p>\n",
         text, kind, show_count(number).text, w->pattern, device);
}

static void write_advice(FILE *out, const page *p) {
    if (p->trials.count || p->explanations.count || p->traces.count || p->tunings.count)
        fputs("<h2>What to do</h2>\n", out);
    write_kernel_advice(out, p);
    for (size_t i = 0; i < p->trials.count; i++) {
        const trial_record *t = &p->trials.items[i];
        write_one_advice(out, t->advice, &t->workload, t->device.name, "trial", i);
    }
    for (size_t i = 0; i < p->explanations.count; i++) {
        const explain_record *e = &p->explanations.items[i];
        write_one_advice(out, e->verdict.count ? e->verdict.items[0] : NULL, &e->workload, e->card,
                         "explanation", i);
    }
}

static void write_results(FILE *out, const page *p) {
    if (p->trials.count || p->suites.count) fputs("<h2>Ways to serve a pattern</h2>\n", out);
    for (size_t i = 0; i < p->trials.count; i++)
        write_trial(out, &p->trials.items[i], i);
    EACH(suite, p->suites) {
        write_suite(out, suite);
    }
    if (p->explanations.count) fputs("<h2>What each access costs</h2>\n", out);
    for (size_t i = 0; i < p->explanations.count; i++)
        write_explanation(out, &p->explanations.items[i], i);
}

static const char *first_subject(const page *p) {
    if (p->device_count) return p->devices[0].profile.device.name;
    if (p->tunings.count && p->tunings.items[0].kernels.count)
        return p->tunings.items[0].kernels.items[0].kernel.name;
    if (p->traces.count && p->traces.items[0].kernels.count)
        return p->traces.items[0].kernels.items[0].kernel.name;
    if (p->trials.count) return p->trials.items[0].device.name;
    if (p->explanations.count) return p->explanations.items[0].card;
    return p->suites.count && p->suites.items[0].device ? p->suites.items[0].device->name : NULL;
}

void write_page(FILE *out, const page *p) {
    HTML(out,
         "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
         "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
         "'unsafe-inline'\">\n"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
         "<title>$$: memory report</title>\n",
         first_subject(p), p->device_count > 1 ? " and others" : "");
    fprintf(out, "<style>\n%s</style>\n</head>\n<body>\n<main>\n<h1>Memory report</h1>\n",
            embedded_text("report/page.css"));
    write_advice(out, p);
    write_kernels(out, p);
    write_results(out, p);
    if (p->device_count)
        fputs("<h2>The hierarchy</h2>\n<p class=\"note\">* marks a driver's figure, and ~ a "
              "modelled one. Hover over a figure for its source.</p>\n",
              out);
    fputs("<div class=\"devices\">\n", out);
    for (size_t i = 0; i < p->device_count; i++)
        write_hierarchy(out, &p->devices[i], i);
    fputs("</div>\n", out);
    write_curves(out, p);
    HTML(out, "<footer>Written by lanewise $.</footer>\n</main>\n</body>\n</html>\n", lw_version());
}
