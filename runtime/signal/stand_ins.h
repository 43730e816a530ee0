/* A handler reads the thread's mask in its context, and its return sets the mask from there. Our
 * signal is never really blocked, so these show it the mask that the program believes in. */
#ifndef COZ_RUNTIME_STAND_INS_H
#define COZ_RUNTIME_STAND_INS_H

#include "runtime/signal/state.h"

typedef void signal_handler(int number, siginfo_t *info, void *context);

void run_handler(signal_handler *handler, int number, siginfo_t *info, ucontext_t *context);

/* What to install in its place: itself, once the stand-ins have run out. */
signal_handler *stand_in_for(signal_handler *handler);
/* The reverse. */
signal_handler *handler_behind(signal_handler *handler);

#endif
