/* Prints plain CUDA or OpenCL C, which is both what is timed and what --emit writes. Nothing that
 * the user typed is printed: arrays and variables get names of their own. */
#pragma once

#include "codegen/candidate.h"
#include "device/info.h"

#include <stdio.h>

/* How a language spells what kernels need. */
typedef struct {
    const char *kernel, *function, *global, *shared, *to_shared, *barrier, *atomic_add;
    const char *builtins[4][3]; /* threadIdx, blockIdx, blockDim and gridDim */
} language;

typedef struct {
    FILE *out;
    const workload *w;
    const device_info *device;
    const language *words;
    bool is_cuda;
    int depth;
    const char *prefix; /* of the current kernel's functions */
    const char *item; /* after each variable: "[item]" where a thread does several threads' work */
    bool wide_only;   /* 64-bit arithmetic throughout */
} printer;

printer printer_for(FILE *out, const workload *w, const device_info *device);

/* Prints an indented line. A line that ends with { opens a level, and one that starts with } closes
 * one. `begin` leaves the line open for `more`. */
void line(printer *p, const char *format, ...) __attribute__((format(printf, 2, 3)));
void begin(printer *p, const char *format, ...) __attribute__((format(printf, 2, 3)));
void more(printer *p, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A short piece of code. */
typedef struct {
    char text[200];
} code;

code code_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Only a half's size matters here, so it is handled as a short. */
element_type as_printed(const element_type *type);
bool is_printed_as_float(const element_type *type);

code array_name(const workload *w, int array);
code local_name(const printer *p, int local);
code type_name(const printer *p, const element_type *type);
const char *scalar_name(const element_type *type);
const char *zero_of(const printer *p, const element_type *type);
const char *builtin_name(const printer *p, pattern_builtin group, int axis);

/* ".y" for a vector's second component; "" for a scalar. */
const char *component_of(const element_type *type, u32 component);

/* int, or long for a count past 2^31. */
const char *counter_type(const printer *p, u64 count);
const char *range_type(const printer *p, interval range);

/* The type of x, y or z, which leaves room for the threads past the grid's end. */
const char *axis_type(const printer *p, int axis);

/* What any of the pattern's kernels may use: vector types and the hash. */
void print_preamble(printer *p);

/* The function by which the support kernels tell whether two scalars of a type agree. */
code agreement_function(const element_type *type);
