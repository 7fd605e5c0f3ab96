/* Whether a column of text is decimal or hexadecimal. One value cannot tell, since 10000000 and
 * 00001e05 are both, so the whole column decides. Private to tools/formats. */
#pragma once

#include "formats/indices.h"
#include "formats/values.h"

typedef enum { NOTATION_UNKNOWN, NOTATION_DECIMAL, NOTATION_HEX } notation;

/* What --index-type says. */
notation notation_of(const index_options *options);

/* Starts as zeros, and is shown each value of a column. */
typedef struct {
    u64 values, with_letters, with_prefix, letters;
    size_t first_digits, least_digits, most_digits; /* the last two are of the other values */
    bool first_has_letters, has_non_decimal;
} hex_evidence;

void weigh_hex(hex_evidence *evidence, span text, const hex_number *number);

/* False where the letters could be typing errors or exponents. */
bool is_clearly_hex(const hex_evidence *evidence);

/* True when so many values look decimal that it is not worth reading on. */
bool is_clearly_not_hex(const hex_evidence *evidence);

/* Whether the first value may be the column's name, as "C1" is above ids of eight digits. */
bool may_begin_with_name(const hex_evidence *evidence);
