/* What a cubin's instructions are, where the Sanitizer library does not tell. */
#pragma once

#include "binary/cuda_image.h"

/* Whether the instruction at that offset in the function is ATOMS.POPC.INC. From sm_80 that adds 1
 * to a word of shared memory, and lanes that name one word are counted and served together. */
bool cubin_increments_at(cuda_image cubin, const char *symbol, u64 offset);

/* Whether the function moves a tensor's tiles in bulk (TMA). Only for code from sm_90. */
bool cubin_copies_tensors(cuda_image cubin, const char *symbol);
