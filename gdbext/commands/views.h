/* The commands that only show something. */
#ifndef COZ_GDBEXT_VIEWS_H
#define COZ_GDBEXT_VIEWS_H

#include <stdbool.h>

/* Shows what the shell's `coz COMMAND ARGUMENTS` prints for this GDB's profile. */
void view(const char *command, const char *arguments);

/* Whether GDB was started with an interpreter such as MI. */
bool has_front_end(void);
/* Whether GDB's own output is a terminal with no TUI and no front end. */
bool is_plain_terminal(void);

#endif
