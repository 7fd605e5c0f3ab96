#include "opencl_source/draft.h"

#include <stdarg.h>
#include <stdlib.h>

static void insert(source_draft *d, const source_token *token, bool is_before, const char *format,
                   va_list arguments) {
    insertion *at = &d->insertions[token - d->outline->tokens.first];
    const char **inserted = is_before ? &at->before : &at->after, *old = *inserted ? *inserted : "";
    char *added, *joined;
    if (vasprintf(&added, format, arguments) < 0 ||
        asprintf(&joined, "%s%s", is_before ? added : old, is_before ? old : added) < 0) {
        or_exit(NULL);
        return;
    }
    *inserted = arena_text(d->outline->memory, joined);
    free(added), free(joined);
}

void insert_before(source_draft *d, const source_token *token, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    insert(d, token, true, format, arguments);
    va_end(arguments);
}

void insert_after(source_draft *d, const source_token *token, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    insert(d, token, false, format, arguments);
    va_end(arguments);
}

void print_draft(FILE *out, const source_draft *d) {
    const char *printed = tokenizer_for(d->outline->source).at;
    EACH_TOKEN(token, d->outline->tokens) {
        const insertion *at = &d->insertions[token - d->outline->tokens.first];
        if (!at->before && !at->after) continue;
        fwrite(printed, 1, token->text - printed, out);
        fprintf(out, "%s%.*s%s", at->before ? at->before : "", (int)token->length, token->text,
                at->after ? at->after : "");
        printed = token->text + token->length;
    }
    fputs(printed, out);
}
