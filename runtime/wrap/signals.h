/* Keeps signals for the runtime, and shows the program what it would see alone. */
#ifndef COZ_RUNTIME_SIGNALS_H
#define COZ_RUNTIME_SIGNALS_H

#include <signal.h>

/* Only while no other thread runs, since each would have to unblock it. */
void signals_take(int number, void (*handler)(int, siginfo_t *, void *));

#endif
