/* One thread under ptrace. If we die at any moment, it goes on as it was. */
#ifndef COZ_TRACEE_H
#define COZ_TRACEE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

struct tracee {
	pid_t tid;
	struct user_regs_struct registers;
};

/* Every `deadline` is on clock_now(). This one sets errno if it fails. */
bool tracee_stop(struct tracee *tracee, pid_t tid, uint64_t deadline);
void tracee_let_go(const struct tracee *tracee);

/* Lets it run until it gets there or the time is up, and stops it again. */
bool tracee_run_to(struct tracee *tracee, uint64_t address, uint64_t deadline);

struct call {
	uint64_t function, arguments[2];
	const char *text;	/* if set, a copy of it on the stack is the first argument */
	bool has_result;	/* the second argument is room on the stack */
	bool may_abandon;	/* it holds nothing while it waits */
	uint64_t signal_return; /* the address of libc's rt_sigreturn stub */
};

enum { TRACEE_CALL_ROOM = 24 * 1024 };

/* Returns whether it returned in time. If not, the thread is either as it was, or will be
 * once the call returns; make no other call with it. */
bool tracee_call(struct tracee *tracee, const struct call *call, uint64_t deadline);

/* Given a process's memory, the stub in `code`, or 0. */
uint64_t tracee_find_signal_return(int memory, uint64_t begin, uint64_t end);
/* Where its errno lies, by the code of __errno_location, or 0. */
uint64_t tracee_find_errno(const struct tracee *tracee, int memory, uint64_t errno_location);

#endif
