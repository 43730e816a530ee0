/* Starts the controller on a remote target, where GDB can run nothing but the program. */
#ifndef COZ_RUNTIME_SPAWN_H
#define COZ_RUNTIME_SPAWN_H

#include <stdbool.h>

/* It is neither traced nor the program's child, and has none of its descriptors. */
bool spawn_controller(const char *ticket);

#endif
