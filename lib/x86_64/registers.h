/* The general registers, by their numbers in runtime/abi.h. Each gives -1 for any other. */
#ifndef COZ_REGISTERS_H
#define COZ_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>

int register_of_dwarf(uint64_t number);
/* As rdi, or as edi for its low half. */
int register_named(const char *name, bool *is_short);

#endif
