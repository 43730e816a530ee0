/* The general registers, by their numbers in runtime/abi.h. Each gives -1 for any other. */
#ifndef COZ_REGISTERS_H
#define COZ_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>

int register_of_dwarf(uint64_t number);
/* By the name of the whole, or of its low half. */
int register_named(const char *name, bool *is_short);
/* The one that holds a first argument. */
const char *register_of_argument(bool is_short);

#endif
