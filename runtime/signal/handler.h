/* The handlers of COZ_SIGNAL and SIGTRAP, and the program's own use of them. */
#ifndef COZ_RUNTIME_HANDLER_H
#define COZ_RUNTIME_HANDLER_H

#include <signal.h>

/* What the program believes to be installed. */
extern struct sigaction program_actions[NSIG] __attribute__((visibility("hidden")));

void handle_signal(int number, siginfo_t *info, void *context);
void handle_trap(int number, siginfo_t *info, void *context);

#endif
