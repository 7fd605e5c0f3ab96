#include "binary/machine_code.h"

#include "binary/elf_file.h"

/* NVIDIA publishes no encoding. These were read off what nvcc makes for sm_80 to sm_120. */
enum { OPCODE_MASK = 0xfff, SHARED_ATOMIC = 0xf8c };
enum { OPERATION_SHIFT = 23, OPERATION_MASK = 0xe, COUNT_AND_INCREMENT = 0xa };

bool cubin_increments_at(cuda_image cubin, const char *symbol, u64 offset) {
    elf_file elf;
    Elf64_Sym function;
    u64 halves[2];
    return elf_open(cubin, &elf) == LW_OK && elf_find_function(&elf, symbol, &function) &&
           image_read(elf_section_at(&elf, function.st_shndx).contents, function.st_value + offset,
                      halves, sizeof halves) &&
           (halves[0] & OPCODE_MASK) == SHARED_ATOMIC &&
           (halves[1] >> OPERATION_SHIFT & OPERATION_MASK) == COUNT_AND_INCREMENT;
}
