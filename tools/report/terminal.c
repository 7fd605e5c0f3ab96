#include "report/terminal.h"

#include "common/printable.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

/* Every character that is printed takes one column. */
static size_t columns_of(const char *text, size_t bytes) {
    size_t columns = 0;
    for (size_t i = 0; i < bytes; i++)
        columns += (text[i] & 0xc0) != 0x80;
    return columns;
}

void table_cell(table *t, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (t->rows < TABLE_ROWS) {
        vsnprintf(t->cells[t->rows][t->column], CELL_BYTES, format, arguments);
        blank_controls(t->cells[t->rows][t->column]);
    }
    va_end(arguments);
    if (t->alignment[++t->column]) return;
    t->column = 0;
    t->rows += t->rows < TABLE_ROWS;
}

void table_row(table *t, const char *format, ...) {
    char row[TABLE_COLUMNS * CELL_BYTES], *rest = row;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(row, sizeof row, format, arguments);
    va_end(arguments);
    do
        table_cell(t, "%s", rest ? strsep(&rest, "\t") : "");
    while (t->column);
}

void table_print(FILE *out, const table *t) {
    size_t widths[TABLE_COLUMNS] = {0};
    for (size_t row = 0; row < t->rows; row++)
        for (size_t column = 0; t->alignment[column]; column++)
            widths[column] = max_u64(
                widths[column], columns_of(t->cells[row][column], strlen(t->cells[row][column])));
    for (size_t row = 0; row < t->rows; row++) {
        size_t owed = 0; /* blanks, which are written only if something follows them */
        for (size_t column = 0; t->alignment[column]; column++) {
            const char *cell = t->cells[row][column];
            size_t gap = widths[column] - columns_of(cell, strlen(cell)),
                   before = t->alignment[column] == 'r' ? gap : 0;
            owed += (widths[column] ? 2 : 0) + before;
            if (*cell) fprintf(out, "%*s%s", (int)owed, "", cell), owed = 0;
            owed += gap - before;
        }
        fputc('\n', out);
    }
}

void table_make_room(FILE *out, table *t) {
    if (t->rows < TABLE_ROWS) return;
    table_print(out, t);
    t->rows = 1;
}

void paragraph(FILE *out, int hanging, const char *format, ...) {
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    blank_controls(text);
    size_t used = 0;
    for (const char *at = text; *at;) {
        size_t blanks = strspn(at, " "), bytes = strcspn(at + blanks, " "),
               columns = columns_of(at + blanks, bytes);
        if (used > (size_t)hanging && used + blanks + columns > SCREEN_WIDTH) {
            fprintf(out, "\n%*s", hanging, "");
            at += blanks, blanks = 0, used = (size_t)hanging;
        }
        if (bytes) fwrite(at, 1, blanks + bytes, out);
        at += blanks + bytes;
        used += blanks + columns;
    }
    fputc('\n', out);
}

void show_progress(const char *step) {
    char text[77];
    snprintf(text, sizeof text, "%s", step ? step : "");
    blank_controls(text);
    /* Written straight to the descriptor, since the filter on stderr would blank these control
     * codes. */
    if (isatty(STDERR_FILENO)) dprintf(STDERR_FILENO, "\r\033[K%s%s", text, step ? "..." : "");
}

shown_extents show_extents(u64 x, u64 y, u64 z) {
    shown_extents out;
    int length = snprintf(out.text, sizeof out.text, "%" PRIu64, x);
    if (y > 1 || z > 1)
        length += snprintf(out.text + length, sizeof out.text - (size_t)length, "x%" PRIu64, y);
    if (z > 1) snprintf(out.text + length, sizeof out.text - (size_t)length, "x%" PRIu64, z);
    return out;
}
