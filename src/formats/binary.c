/* NumPy's .npy, versions 1 to 3, and raw integers. */
#include "base/units.h"
#include "formats/readers.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIMENSIONS = 64, LONGEST_HEADER = 1 << 16 };

typedef struct {
    size_t bytes;
    bool is_signed, big_endian;
} integer_type;

static inline __attribute__((always_inline)) lw_status append_each(const char *at, u64 count,
                                                                   u64 stride, integer_type type,
                                                                   size_t bytes, index_list *list) {
    const unsigned spare = 64 - 8 * (unsigned)bytes;
    /* A copy that no store can alias stays in registers. */
    index_list local = *list;
    lw_status status = LW_OK;
    for (u64 i = 0; i < count && status == LW_OK; i++, at += stride) {
        u64 bits = 0;
        memcpy(&bits, at, bytes);
        bits = type.big_endian ? __builtin_bswap64(bits) : bits << spare;
        i64 value = type.is_signed ? (i64)bits >> spare : (i64)(bits >> spare);
        if (value < 0 && !type.is_signed)
            status = FAIL(LW_ERROR_INPUT, "index %" PRIu64 " at position %" PRIu64 " is too large",
                          bits, local.count);
        else
            status = indices_append(&local, value);
    }
    *list = local;
    return status;
}

/* `stride` is in elements. Each width gets a loop of its own. */
static lw_status append_integers(const char *at, u64 count, u64 stride, integer_type type,
                                 index_list *list) {
    stride *= type.bytes;
    if (type.bytes == 4) return append_each(at, count, stride, type, 4, list);
    if (type.bytes == 8) return append_each(at, count, stride, type, 8, list);
    return append_each(at, count, stride, type, type.bytes, list);
}

static bool is_integer_width(size_t bytes) {
    return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
}

lw_status read_raw(span file, const char *name, index_list *list) {
    const char *digits = name + strcspn(name, "0123456789");
    span family = {name, digits};
    char *end;
    size_t bits = strtoul(digits, &end, 10);
    integer_type type = {bits / 8, span_is(family, "int") || span_is(family, "i"), false};
    if ((*end && strcmp(end, "_t") != 0) || bits % 8 || !is_integer_width(type.bytes) ||
        !(type.is_signed || span_is(family, "uint") || span_is(family, "u")))
        return FAIL(LW_ERROR_INPUT,
                    "--index-type is '%s': it must be one of int8, uint8, ... int64, uint64", name);
    if (span_length(file) % type.bytes)
        return FAIL(LW_ERROR_INPUT,
                    "its %s bytes are no whole number of %s: it is cut off, or of another type",
                    show_count(span_length(file)).text, name);
    TRY(indices_reserve(list, span_length(file) / type.bytes, false));
    return append_integers(file.at, span_length(file) / type.bytes, 1, type, list);
}

typedef struct {
    integer_type type;
    bool fortran_order;
    u64 shape[MOST_DIMENSIONS], count;
    size_t dimensions;
} npy_header;

/* The header is a Python dict. Returns where the key's value begins. */
static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, " ") : "";
}

static lw_status parse_type(const char *descr, integer_type *type) {
    if (*descr != '\'' && *descr != '"')
        return FAIL(LW_ERROR_INPUT,
                    "its elements are records, or its header is damaged: indices must be integers");
    span name = {descr + 1, descr + 1 + strcspn(descr + 1, "'\"")};
    const char *kind = name.at + strspn(name.at, "<>|=");
    *type = (integer_type){*kind ? strtoul(kind + 1, NULL, 10) : 0, *kind == 'i', *name.at == '>'};
    if ((*kind == 'i' || *kind == 'u') && is_integer_width(type->bytes)) return LW_OK;
    return FAIL(LW_ERROR_INPUT,
                "its elements are '%s'%s, not integers: save it after .astype('int64')",
                excerpt_of(name).text, *kind == 'f' ? " (floats)" : "");
}

static lw_status parse_shape(const char *at, npy_header *header) {
    header->count = 1;
    if (*at != '(') return FAIL(LW_ERROR_INPUT, "its header has no shape");
    for (at++; *(at += strspn(at, " ,L")) != ')';) {
        char *end;
        if (!isdigit((unsigned char)*at) || header->dimensions == MOST_DIMENSIONS)
            return FAIL(LW_ERROR_INPUT, "the shape in its header is damaged");
        u64 extent = header->shape[header->dimensions++] = strtoull(at, &end, 10);
        if (__builtin_mul_overflow(header->count, extent, &header->count))
            header->count = UINT64_MAX;
        at = end;
    }
    return LW_OK;
}

static lw_status parse_header(span *file, npy_header *header) {
    enum { VERSION_AT = 6, LENGTH_AT = 8 };
    size_t size = span_length(*file), length = 0;
    int version = size > VERSION_AT ? file->at[VERSION_AT] : 1;
    if (version < 1 || version > 3)
        return FAIL(LW_ERROR_INPUT, "it is version %d of .npy, and versions 1 to 3 are known",
                    version);
    size_t length_bytes = version == 1 ? 2 : 4, start = LENGTH_AT + length_bytes;
    if (size >= start) memcpy(&length, file->at + LENGTH_AT, length_bytes);
    if (size < start + length) return FAIL(LW_ERROR_INPUT, "it is cut off within its header");
    if (length >= LONGEST_HEADER) return FAIL(LW_ERROR_INPUT, "its header is over 64 KiB long");
    char text[LONGEST_HEADER];
    snprintf(text, sizeof text, "%.*s", (int)length, file->at + start);
    file->at += start + length;
    header->fortran_order = strncmp(value_of(text, "fortran_order"), "True", 4) == 0;
    TRY(parse_type(value_of(text, "descr"), &header->type));
    return parse_shape(value_of(text, "shape"), header);
}

/* Takes a Fortran array in C's order, as NumPy's ravel does. */
static lw_status append_transposed(const char *at, const npy_header *header, size_t axis,
                                   u64 stride, index_list *list) {
    u64 extent = header->shape[axis];
    if (axis + 1 == header->dimensions)
        return append_integers(at, extent, stride, header->type, list);
    for (u64 i = 0; i < extent; i++)
        TRY(append_transposed(at + i * stride * header->type.bytes, header, axis + 1,
                              stride * extent, list));
    return LW_OK;
}

static lw_status append_column(const char *at, const npy_header *header, const char *name,
                               index_list *list) {
    u64 rows = header->shape[0], columns = header->dimensions == 2 ? header->shape[1] : 1;
    i64 column;
    if (header->dimensions < 1 || header->dimensions > 2)
        return FAIL(LW_ERROR_INPUT, "--column needs a 2D array");
    if (scan_integer((span){name, name + strlen(name)}, &column) != IS_INTEGER || column < 1 ||
        (u64)column > columns)
        return FAIL(LW_ERROR_INPUT, "it has no column '%s': give a number from 1 to %" PRIu64, name,
                    columns);
    at += ((u64)column - 1) * (header->fortran_order ? rows : 1) * header->type.bytes;
    return append_integers(at, rows, header->fortran_order ? 1 : columns, header->type, list);
}

lw_status read_npy(span file, const index_options *options, index_list *list) {
    npy_header header = {0};
    TRY(parse_header(&file, &header));
    u64 present = span_length(file) / header.type.bytes;
    if (header.count > present)
        return FAIL(LW_ERROR_INPUT, "it is cut off: its header promises %s indices, and %s follow",
                    show_count(header.count).text, show_count(present).text);
    if (header.count == 0) return LW_OK;
    if (options->column) return append_column(file.at, &header, options->column, list);
    TRY(indices_reserve(list, header.count, false));
    if (header.fortran_order && header.dimensions > 1)
        return append_transposed(file.at, &header, 0, 1, list);
    return append_integers(file.at, header.count, 1, header.type, list);
}
