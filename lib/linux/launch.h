/* Starts commands, with the signals and limits that we were started with. */
#ifndef COZ_LAUNCH_H
#define COZ_LAUNCH_H

#include "lib/base/error.h"
#include "lib/base/memory.h"

#include <signal.h>
#include <stdint.h>

struct variable {
	const char *name, *value; /* NULL takes it away */
};

typedef VECTOR(struct variable) variable_list;

/* Remembers the signal state and limits that children should get, then changes ours: a signal in
 * `numbers` (ended by 0) calls `handler` and adds to `*doorbell`. Either may be NULL. */
void launch_prepare(_Atomic uint32_t *doorbell, const int *numbers,
		    void (*handler)(const siginfo_t *));

/* Signals still come after the doorbell's memory is gone. */
void launch_forget_doorbell(void);

/* In a child: puts back what that changed. */
void launch_restore(void);

pid_t launch_fork(const variable_list *variables);
/* Forks a process that has only those descriptors, of which some may be -1, and no terminal. It is
 * deaf to the signals that end us, so it must end by itself. */
pid_t launch_helper(const int *kept, size_t count);
/* Makes news on the socket ring the doorbell. */
void launch_ring_for(int channel);
/* Holds the child before its exec, until a byte is written to `gate`. */
typedef struct error *launch_holder(pid_t child, int gate, void *context);

/* `holder` may be NULL. If it fails, the child must have ended or still be held. */
MUST_CHECK struct error *launch_program(const variable_list *variables, const char *path,
					char *const *arguments, launch_holder *holder,
					void *context, pid_t *pid);

#endif
