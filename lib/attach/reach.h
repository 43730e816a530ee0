/* Bridges the namespaces of a process that is to be attached. */
#ifndef COZ_REACH_H
#define COZ_REACH_H

#include "lib/control/code.h"

/* Lets it reach our socket, and us its files. Gives a path, as a name, by which it can
 * load the runtime; that may be a copy, which lasts until reach_end(). */
MUST_CHECK struct error *reach_process(struct segment *segment, struct code *code, pid_t pid,
				       const char **library);
void reach_end(void);
/* Files that are new from now on are looked for as that process sees them. */
void reach_files(struct code *code, pid_t pid);

#endif
