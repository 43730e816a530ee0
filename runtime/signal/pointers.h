/* Follows a pointer that may be bad, for a condition or a key. It touches no vector register.
 *
 * The kernel can read anything safely, but a call takes hundreds of nanoseconds. So where the
 * runtime handles the signals of faults, it asks the kernel only once for each page. A page that is
 * unmapped after that faults, and the handler makes the load fail. */
#ifndef COZ_RUNTIME_POINTERS_H
#define COZ_RUNTIME_POINTERS_H

#include <stdbool.h>
#include <stdint.h>

/* `size` is 1, 2, 4 or 8. `is_alone` means that no other thread could unmap a page meanwhile. */
bool pointer_follow(uint64_t address, uint64_t size, bool is_alone, uint64_t *value);
/* The program may have blocked or taken those signals, so the kernel reads all from now on. */
void pointers_distrust_handlers(void);
/* For memory that is known to be there. */
uint64_t pointer_load(uint64_t address, uint64_t size);

#endif
