/* The process that got the runtime while it ran, and has to be left as it was. */
#ifndef COZ_GDBEXT_INJECTED_H
#define COZ_GDBEXT_INJECTED_H

#include "gdbext/gdb/tables.h"

enum injection { NOT_INJECTED, INJECTED_BY_CALLS, INJECTED_BY_CONTROLLER };

/* Also sets the hooks that release it, or takes them away. `hooks` is from capture_hooks(). */
void note_injection(enum injection injection, int pid, const char *hooks);
enum injection injection_of(const struct inferior *inferior);

#endif
