/* The controller on the program's machine, which is another one if the target is remote. */
#ifndef COZ_GDBEXT_REMOTE_H
#define COZ_GDBEXT_REMOTE_H

#include "gdbext/gdb/tables.h"

bool is_remote(const struct inferior *inferior);

void remote_begin(const struct inferior *inferior, int controller_pid);
void remote_end(void);
/* The process that the remote controller was started for, or 0. Forgets one that is out of reach.
 */
int remote_process(const struct inferior *inferior);

/* controller_ask(), of whichever controller has the program. Only GDB can reach a remote
 * one, so this may drop the step's script and return false. The step is then taken again
 * with the same input, and gets the reply: so change nothing first, and ask once in a step. */
bool target_ask(const struct words *input, const struct words *request, struct words *data);
/* The step that follows such a request. */
void remote_await_reply(void (*take_again)(struct words input));

#endif
