/* Names that several parts of the page give in the same way. */
#include "report/html.h"
#include "report/page.h"

void write_device_name(FILE *out, const page_device *device) {
    HTML(out, "<i class=\"key\"></i>$", device->profile.device.name);
    if (device->ordinal > 1) fprintf(out, " (%zu)", device->ordinal);
}

void write_workload(FILE *out, const workload_record *w, const char *device, const char *anchor) {
    HTML(out, "<h3 id=\"$\"><code>$</code></h3>\n<p class=\"note\">On $. $ threads", anchor,
         w->pattern, device, show_listed_extents(w->threads).text);
    EACH(array, w->arrays) {
        HTML(out, "; $ is $ of $", array->name, show_bytes(array->size_bytes).text, array->type);
    }
    fputs(".</p>\n", out);
}
