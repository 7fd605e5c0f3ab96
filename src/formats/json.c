#include "formats/json.h"

#include "base/file.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <string.h>

static _Thread_local bool ran_out;

static json *attach(json *parent, const char *key, json *value, bool is_null) {
    bool made = parent && (value || is_null);
    if (made && (key ? json_object_object_add(parent, key, value)
                     : json_object_array_add(parent, value)) == 0)
        return value;
    ran_out = true;
    json_object_put(value);
    return NULL;
}

json *json_document(void) {
    json *document = json_object_new_object();
    json_add_integer(document, "schema", 1);
    return document;
}

json *json_add_object(json *parent, const char *key) {
    return attach(parent, key, json_object_new_object(), false);
}

json *json_add_array(json *parent, const char *key) {
    return attach(parent, key, json_object_new_array(), false);
}

void json_adopt(json *parent, const char *key, json *value) {
    attach(parent, key, value, false);
}

void json_add_null(json *parent, const char *key) {
    attach(parent, key, NULL, true);
}

void json_add_text(json *parent, const char *key, const char *text) {
    attach(parent, key, text ? json_object_new_string(text) : NULL, !text);
}

void json_add_integer(json *parent, const char *key, i64 value) {
    attach(parent, key, json_object_new_int64(value), false);
}

void json_add_flag(json *parent, const char *key, bool value) {
    attach(parent, key, json_object_new_boolean(value), false);
}

void json_add_number(json *parent, const char *key, double value) {
    char text[32];
    snprintf(text, sizeof text, "%.6g", value);
    if (!isfinite(value))
        json_add_null(parent, key);
    else if (value == floor(value) && fabs(value) < 0x1p63)
        json_add_integer(parent, key, (i64)value);
    else
        attach(parent, key, json_object_new_double_s(value, text), false);
}

json *json_member(const json *object, const char *key) {
    return json_object_object_get(object, key);
}

double json_number(const json *object, const char *key) {
    json *value = json_member(object, key);
    return json_object_is_type(value, json_type_int) || json_object_is_type(value, json_type_double)
               ? json_object_get_double(value)
               : NAN;
}

const char *json_text(const json *object, const char *key) {
    json *value = json_member(object, key);
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

size_t json_count(const json *array) {
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

json *json_item(const json *array, size_t place) {
    return place < json_count(array) ? json_object_array_get_idx(array, place) : NULL;
}

json *json_named(const json *array, const char *name) {
    for (size_t i = 0; i < json_count(array); i++) {
        const char *own = json_text(json_item(array, i), "name");
        if (own && strcmp(own, name) == 0) return json_item(array, i);
    }
    return NULL;
}

lw_status json_parse(const char *source, const char *text, size_t length, json **parsed) {
    if (length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) text += 3, length -= 3;
    if (length > INT_MAX)
        return FAIL(LW_ERROR_INPUT, "%s is over 2 GiB, too large for JSON", source);
    if (memchr(text, '\0', length))
        return FAIL(LW_ERROR_INPUT, "%s is not UTF-8 text: save UTF-16 text as UTF-8", source);
    struct json_tokener *reader = json_tokener_new();
    if (!reader) return FAIL_NO_MEMORY();
    *parsed = json_tokener_parse_ex(reader, text, (int)length);
    enum json_tokener_error cause = json_tokener_get_error(reader);
    size_t end = json_tokener_get_parse_end(reader), line = 1;
    json_tokener_free(reader);
    while (cause == json_tokener_success && end < length && isspace((unsigned char)text[end]))
        end++;
    if (cause == json_tokener_success && end == length) return LW_OK;
    json_object_put(*parsed);
    *parsed = NULL;
    for (size_t i = 0; i < end; i++)
        line += text[i] == '\n';
    return FAIL(LW_ERROR_INPUT, "%s, line %zu: it is not JSON: %s", source, line,
                cause == json_tokener_continue ? "it is empty or cut off"
                : cause                        ? json_tokener_error_desc(cause)
                                               : "more follows its end");
}

lw_status json_load(const char *path, json **parsed) {
    file_contents file;
    TRY(file_load(path, &file));
    lw_status status = json_parse(path, file.bytes, file.length, parsed);
    file_unload(&file);
    return status;
}

lw_status json_print(FILE *out, json *document) {
    const char *text =
        json_object_to_json_string_ext(document, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                     JSON_C_TO_STRING_NOSLASHESCAPE);
    if (ran_out || !text) return FAIL_NO_MEMORY();
    fprintf(out, "%s\n", text);
    return LW_OK;
}
