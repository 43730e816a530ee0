/* Passes our signals on to the command, unless it has had them too. Nothing in a signal says that
 * it went to the whole group, so a witness in the group holds any that it gets. */
#ifndef COZ_RELAY_H
#define COZ_RELAY_H

#include <signal.h>
#include <stdbool.h>

bool signal_is_typed(const siginfo_t *info);
/* To a process and those of its descendants that share its group. */
void relay_as_if_typed(int number, pid_t root);

/* Call it before the command starts, and now and then. */
void relay_tend(void);
/* For the signal handler. `command` may be 0. */
void relay_signal(const siginfo_t *info, pid_t command);
/* Call it with how the command has ended. */
void relay_note_status(int wait_status);
/* A shell ends a loop only for a command that has died of Ctrl-C. So do we, if ours did. */
void relay_interruption(void);

#endif
