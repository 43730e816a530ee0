/* Keeps signals for the runtime, and shows the program what it would see alone. */
#ifndef COZ_RUNTIME_SIGNALS_H
#define COZ_RUNTIME_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/* A mask for the time of one call, in which a handler may run into a trap or a fault of ours. */
const sigset_t *signals_allow_traps(const sigset_t *mask, sigset_t *copy);
#define ALLOWING_TRAPS(mask) signals_allow_traps(mask, &(sigset_t){ 0 })

/* To the end of the scope, lets the program's own signal through if the call's mask does. */
bool signals_open_for_call(const sigset_t *mask);
void signals_close_after_call(const bool *was_opened);
#define UNDER_MASK(mask)                                                                \
	__attribute__((cleanup(signals_close_after_call), unused)) const bool opened_ = \
		signals_open_for_call(mask)

#endif
