/* The handler of COZ_SIGNAL, and the program's own use of that signal. */
#ifndef COZ_RUNTIME_HANDLER_H
#define COZ_RUNTIME_HANDLER_H

#include <signal.h>

/* What the program believes to be installed. */
extern struct sigaction program_action __attribute__((visibility("hidden")));

void handle_signal(int number, siginfo_t *info, void *context);

#endif
