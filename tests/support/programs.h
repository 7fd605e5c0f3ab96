/* Programs of the library that between them use every kernel file. */
#pragma once

#include "support/testing.h"

enum { VARIED_PROGRAMS = 20 };

/* The whole text of one of them, for that device. The caller frees it. */
char *varied_program(const char *prelude, const device_info *info, size_t number);
