/* Writes the patches that a running thread could be caught inside, as only a tracer can. */
#ifndef COZ_WIDE_PATCHES_H
#define COZ_WIDE_PATCHES_H

#include "lib/control/patcher.h"
#include "lib/control/processes.h"

/* What is left unwritten, the runtime applies or refuses. */
void wide_patches_write(const struct patcher *patcher, const struct process *process);

#endif
