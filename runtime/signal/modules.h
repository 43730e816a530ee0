/* Gives each ELF file a number that is the same in every profiled process. */
#ifndef COZ_RUNTIME_MODULES_H
#define COZ_RUNTIME_MODULES_H

#include <link.h>
#include <stdint.h>

/* `header` is where the file's first byte is mapped, `name` is the loader's
 * name for it. Returns 0 if the table is full. */
uint32_t module_number(const ElfW(Ehdr) * header, uintptr_t bias, const char *name);

/* Tells the controller that this process has the module at `bias`. */
void module_announce(uint32_t number, uintptr_t bias);

/* The executable has no name in the loader's list. */
void module_learn_executable(void);

#endif
