/* Short ways to build and read JSON with json-c.
 *
 * Running out of memory here ends the command with a message, so callers need not test each step.
 * Readers take NULL for an object. */
#pragma once

#include "base/error.h"
#include "base/numbers.h"

#include <json-c/json.h>
#include <stdio.h>

typedef struct json_object json;

/* An object with "schema": 1. */
json *json_document(void);

/* With a NULL key, these append to an array. */
json *json_add_object(json *parent, const char *key);
json *json_add_array(json *parent, const char *key);
void json_adopt(json *parent, const char *key, json *value);
void json_add_null(json *parent, const char *key);
void json_add_text(json *parent, const char *key, const char *text); /* null for NULL */
void json_add_integer(json *parent, const char *key, i64 value);
void json_add_flag(json *parent, const char *key, bool value);
/* Null for NaN. Whole numbers stay whole; others keep six digits. */
void json_add_number(json *parent, const char *key, double value);

/* The object under the key, which is added if there is none. */
json *json_ensure_object(json *parent, const char *key);
void json_remove(json *object, const char *key);
json *json_copy(json *original);

json *json_member(const json *object, const char *key);
double json_number(const json *object, const char *key);    /* NaN if it is not one */
double json_as_number(const json *value);                   /* likewise */
const char *json_text(const json *object, const char *key); /* NULL if it is not one */
const char *json_text_or(const json *object, const char *key, const char *otherwise);
size_t json_count(const json *array);
json *json_item(const json *array, size_t place);

/* The item of an array whose `name` is this. */
json *json_named(const json *array, const char *name);

void json_print(FILE *out, json *document);
