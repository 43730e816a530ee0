/* The handlers of COZ_SIGNAL and SIGTRAP, and the program's own use of them. */
#ifndef COZ_RUNTIME_HANDLER_H
#define COZ_RUNTIME_HANDLER_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* As rt_sigaction takes it. */
struct kernel_action {
	void (*handler)(int, siginfo_t *, void *);
	uint64_t flags;
	void (*restorer)(void);
	uint64_t mask;
};

/* What the program believes to be installed. */
extern struct sigaction program_actions[NSIG] __attribute__((visibility("hidden")));

bool program_handles(int number);
/* Those of ours that the program only believes it blocks. After a release a pretence could not be
 * kept up, so a program that has a use for the signal gets none while it is attached to. Nor does
 * it under the bare runtime, which does not see each mask that is set for the time of a call. */
uint64_t signals_kept_open(void);
/* Sends the calling thread the program's own COZ_SIGNAL, if one has been held back. */
void signal_let_in(void);

/* The host has this one. It unblocks the signal in the calling thread alone. */
void signals_take(int number, void (*handler)(int, siginfo_t *, void *));

void handle_signal(int number, siginfo_t *info, void *context);
void handle_fault(int number, siginfo_t *info, void *context);

#endif
