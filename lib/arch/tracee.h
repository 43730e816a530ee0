/* One thread under ptrace. If we die at any moment, it goes on as it was. */
#ifndef COZ_TRACEE_H
#define COZ_TRACEE_H

#include "lib/base/clock.h"
#include "lib/linux/proc.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/ptrace.h>
#include <sys/types.h>
#include <sys/user.h>

struct tracee {
	pid_t tid;
	struct blocked_call before; /* as last seen before it stopped */
	long sleeps_before;
	struct user_regs_struct registers;
	long system_call;  /* that it is in, or NO_SYSTEM_CALL */
	bool must_reenter; /* only once it is back in that call would a signal end the call */
};

struct key_registers {
	uint64_t pc, sp, result, second_argument;
};

/* The architecture's folder has this one. */
struct key_registers key_registers_of(const struct user_regs_struct *registers);

/* The architecture's folder has this too. */
bool tracee_jump(struct tracee *tracee, uint64_t address);

/* In two halves, so that many threads can stop at once. They set errno if they fail. `sample` is
 * the signal for the process's samples. Every `deadline` is on clock_now(). */
bool tracee_ask_to_stop(struct tracee *tracee, pid_t tid, int sample);
bool tracee_await_stop(struct tracee *tracee, uint64_t deadline);
void tracee_let_go(const struct tracee *tracee);

/* Likewise, for the moment after its exec, or after that of a child that it spawns. The calling
 * thread must trace nothing else. The tracee is then the process. */
bool tracee_watch_for_exec(struct tracee *tracee, pid_t tid, bool in_child);
bool tracee_await_exec(struct tracee *tracee, uint64_t deadline);

/* Lets it run until it gets there or the time is up, and stops it again. */
bool tracee_run_to(struct tracee *tracee, uint64_t address, uint64_t deadline);

/* Where its errno lies, by the code of __errno_location, or 0. */
uint64_t tracee_find_errno(const struct tracee *tracee, int memory, uint64_t errno_location);

/* The rest is for borrow.c and the architecture's folder. */

#define TRACEE_GRACE (100 * MILLISECOND)

enum { NO_STOP = -1, SYSCALL_STOP = SIGTRAP | 0x80 };

long tracee_request(enum __ptrace_request request, const struct tracee *tracee, uintptr_t address,
		    uintptr_t data);
/* A set of registers, by its ELF note. The first gives its size, or 0. */
size_t tracee_get(const struct tracee *tracee, int note, void *set, size_t room);
bool tracee_set(const struct tracee *tracee, int note, const void *set, size_t size);
bool tracee_get_registers(const struct tracee *tracee, struct user_regs_struct *registers);
bool tracee_set_registers(const struct tracee *tracee, const struct user_regs_struct *registers);
uint64_t tracee_signal_mask(const struct tracee *tracee);
bool tracee_set_signal_mask(const struct tracee *tracee, uint64_t mask);
/* Returns the stop's signal, with any event above it. */
int tracee_next_stop(const struct tracee *tracee, uint64_t deadline);
int tracee_signal_to_pass(const struct tracee *tracee, int stop);
/* Brings it from `stop`, or from running, to the one kind of stop in which its registers can all
 * be changed. */
bool tracee_interrupt(const struct tracee *tracee, int stop, uint64_t deadline);

#endif
