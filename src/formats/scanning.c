#include "formats/readers.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool next_line(line_reader *lines, span *line) {
    const char *at = lines->rest.at, *end = lines->rest.end;
    if (at == end) return false;
    line->at = at;
    while (at < end && *at != '\n' && *at != '\r')
        at++;
    line->end = at;
    if (at < end) at += at + 1 < end && at[0] == '\r' && at[1] == '\n' ? 2 : 1;
    lines->rest.at = at;
    lines->number++;
    return true;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\x1a'; /* the last ends some files from Windows */
}

span trimmed(span text) {
    while (text.at < text.end && is_blank(*text.at))
        text.at++;
    while (text.at < text.end && is_blank(text.end[-1]))
        text.end--;
    return text;
}

bool next_word(span *rest, span *word) {
    while (rest->at < rest->end && is_blank(*rest->at))
        rest->at++;
    word->at = rest->at;
    while (rest->at < rest->end && !is_blank(*rest->at))
        rest->at++;
    word->end = rest->at;
    return word->at < word->end;
}

/* A spreadsheet's error stands where a value should, so it must not be passed over. */
static bool starts_with_error_cell(span text) {
    static const char *const errors[] = {"#N/A",  "#DIV/0!", "#NAME?", "#NULL!",
                                         "#NUM!", "#REF!",   "#VALUE!"};
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (span_length(text) >= strlen(errors[i]) &&
            memcmp(text.at, errors[i], strlen(errors[i])) == 0)
            return true;
    return false;
}

bool is_comment(span line) {
    line = trimmed(line);
    return line.at < line.end && (*line.at == '#' || *line.at == '%') &&
           !starts_with_error_cell(line);
}

bool span_is(span text, const char *word) {
    return span_length(text) == strlen(word) && strncasecmp(text.at, word, span_length(text)) == 0;
}

/* A long double holds every 64-bit integer exactly. */
static number_kind scan_decimal(span text, i64 *value) {
    char copy[64], *end;
    size_t length = span_length(text);
    if (length >= sizeof copy) return IS_NO_NUMBER;
    memcpy(copy, text.at, length);
    copy[length] = '\0';
    if (strspn(copy, "0123456789+-.,eE") != length || !strpbrk(copy, "0123456789"))
        return IS_NO_NUMBER;
    /* 5,0 is five. 1,000 is one or a thousand. */
    char *comma = strchr(copy, ',');
    if (comma && strspn(comma + 1, "0123456789") == 3) return IS_OTHER_NUMBER;
    if (comma) *comma = '.';
    long double number = strtold(copy, &end);
    if (*end) return IS_NO_NUMBER;
    if (number != floorl(number) || fabsl(number) >= 0x1p63L) return IS_OTHER_NUMBER;
    *value = (i64)number;
    return IS_INTEGER;
}

number_kind scan_integer(span text, i64 *value) {
    enum { SAFE_DIGITS = 18 };
    if (text.at == text.end || span_length(text) > SAFE_DIGITS) return scan_decimal(text, value);
    i64 number = 0;
    for (const char *at = text.at; at < text.end; at++) {
        if (*at < '0' || *at > '9') return scan_decimal(text, value);
        number = number * 10 + (*at - '0');
    }
    *value = number;
    return IS_INTEGER;
}

excerpt excerpt_of(span text) {
    excerpt out = {0};
    size_t length = min_u64(span_length(text), sizeof out.text - sizeof "...");
    for (size_t i = 0; i < length; i++)
        out.text[i] = (char)(text.at[i] == '\t'                   ? ' '
                             : isprint((unsigned char)text.at[i]) ? text.at[i]
                                                                  : '?');
    if (length < span_length(text)) memcpy(out.text + length, "...", sizeof "...");
    return out;
}
