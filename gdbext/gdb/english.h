/* We read what GDB prints, so it must not be translated meanwhile. */
#ifndef COZ_GDBEXT_ENGLISH_H
#define COZ_GDBEXT_ENGLISH_H

#include <stdbool.h>

/* Why it is needed. An event may come in the middle of a command. */
enum english_reason { FOR_COMMAND = 1, FOR_EVENT = 2, FOR_STOPS = 4 };

void english_set(enum english_reason reason, bool is_needed);

#endif
