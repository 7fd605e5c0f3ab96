#include "formats/json.h"

#include "common/arena.h"
#include "common/printable.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static json *attach(json *parent, const char *key, json *value, bool is_null) {
    if (!is_null) or_exit(value);
    or_exit(parent);
    if ((key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value)) !=
        0)
        or_exit(NULL);
    return value;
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

json *json_ensure_object(json *parent, const char *key) {
    json *member = json_member(parent, key);
    return json_object_is_type(member, json_type_object) ? member : json_add_object(parent, key);
}

void json_remove(json *object, const char *key) {
    if (json_object_is_type(object, json_type_object)) json_object_object_del(object, key);
}

json *json_copy(json *original) {
    json *copy = NULL;
    json_object_deep_copy(original, &copy, NULL);
    return or_exit(copy);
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
    return json_as_number(json_member(object, key));
}

double json_as_number(const json *value) {
    return json_object_is_type(value, json_type_int) || json_object_is_type(value, json_type_double)
               ? json_object_get_double(value)
               : NAN;
}

const char *json_text(const json *object, const char *key) {
    json *value = json_member(object, key);
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

const char *json_text_or(const json *object, const char *key, const char *otherwise) {
    const char *text = json_text(object, key);
    return text ? text : otherwise;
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

void json_print(FILE *out, json *document) {
    const char *text =
        json_object_to_json_string_ext(document, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                     JSON_C_TO_STRING_NOSLASHESCAPE);
    /* json-c escapes only the control codes below the blank. */
    const char *end = text + strlen(or_exit((void *)text)), *unwritten = text;
    for (character c; text < end; text += c.bytes) {
        c = first_character(text, (size_t)(end - text));
        if (!c.is_unsafe || c.code == '\n') continue;
        fprintf(out, "%.*s\\u%04x", (int)(text - unwritten), unwritten, c.code);
        unwritten = text + c.bytes;
    }
    fprintf(out, "%s\n", unwritten);
}
