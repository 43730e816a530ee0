/* Native code: an address is the ELF file's own. */
#ifndef COZ_CODE_ELF_H
#define COZ_CODE_ELF_H

#include "lib/code/file.h"

extern const struct code_source elf_source;

/* NULL if it is no ELF file, cannot be read, or is no longer the one that was loaded. */
struct module *code_module(struct code_file *file);
/* Likewise. The map then answers for the function at that address. */
const struct code_map *code_map_around(struct code_file *file, uint64_t address);
/* With nothing studied for the purpose. */
struct code_map *code_map_of(struct code_file *file);

#endif
