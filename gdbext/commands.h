/* Defines the commands, and takes each step. */
#ifndef COZ_GDBEXT_COMMANDS_H
#define COZ_GDBEXT_COMMANDS_H

#include "gdbext/gdb/scratch.h"

/* With no input, defines the commands. */
void commands_take_step(struct words input);

#endif
