/* NVIDIA publishes no encoding. These were read off what nvcc makes for sm_80 to sm_120. */
#include "binary/machine_code.h"

#include "binary/elf_file.h"

typedef struct {
    u64 low, high;
} instruction;

/* Empty if the cubin lacks the function. */
static cuda_image code_of(cuda_image cubin, const char *symbol) {
    elf_file elf;
    Elf64_Sym function;
    if (elf_open(cubin, &elf) != LW_OK || !elf_find_function(&elf, symbol, &function))
        return (cuda_image){"", 0};
    return image_part(elf_section_at(&elf, function.st_shndx).contents, function.st_value,
                      function.st_size);
}

bool cubin_increments_at(cuda_image cubin, const char *symbol, u64 offset) {
    enum { OPCODE_MASK = 0xfff, ATOMS = 0xf8c };
    enum { OPERATION_SHIFT = 23, OPERATION_MASK = 0xe, POPC_INC = 0xa };
    instruction found;
    return image_read(code_of(cubin, symbol), offset, &found, sizeof found) &&
           (found.low & OPCODE_MASK) == ATOMS &&
           (found.high >> OPERATION_SHIFT & OPERATION_MASK) == POPC_INC;
}

bool cubin_copies_tensors(cuda_image cubin, const char *symbol) {
    /* The opcode's top bits only tell the form of the operands. */
    enum { OPCODE_MASK = 0x1ff, UTMALDG = 0x1b4, UTMASTG = 0x1b5, UTMAREDG = 0x1b6 };
    const cuda_image code = code_of(cubin, symbol);
    instruction found;
    for (u64 offset = 0; image_read(code, offset, &found, sizeof found); offset += sizeof found) {
        const u64 opcode = found.low & OPCODE_MASK;
        if (opcode == UTMALDG || opcode == UTMASTG || opcode == UTMAREDG) return true;
    }
    return false;
}
