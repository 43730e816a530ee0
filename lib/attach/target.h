/* A running process that we trace for a moment: its symbols, its stacks and its threads. */
#ifndef COZ_TARGET_H
#define COZ_TARGET_H

#include "lib/arch/borrow.h"
#include "lib/attach/moment.h"
#include "lib/base/table.h"
#include "runtime/abi.h"

struct target {
	pid_t pid;
	enum coz_host host;
	int memory;
	mapping_list maps;
	struct Dwfl *session;
	uint64_t padding;	   /* executable, and unused */
	struct table libc_threads; /* see libc_threads.h */
	VECTOR(struct tracee) frozen;
};

MUST_CHECK struct error *target_check_access(pid_t pid);
/* Runs `work` on a thread of its own, whose end lets go of whatever it still traces. */
MUST_CHECK struct error *
target_visit(pid_t pid, struct error *(*work)(struct target *, void *context), void *context);

/* Its two halves, for a process whose memory is yet to be made. */
MUST_CHECK struct error *target_trace(struct error *(*work)(void *context), void *context);
MUST_CHECK struct error *target_visit_traced(pid_t pid,
					     struct error *(*work)(struct target *, void *context),
					     void *context);

/* Sets errno if it fails. */
bool target_stop(const struct target *target, struct tracee *tracee, pid_t tid, uint64_t deadline);

void target_read_maps(struct target *target);
/* The address of a function that the mapped file defines, or 0. `file` may be NULL. */
uint64_t target_symbol(struct target *target, const struct mapping *file, const char *name);

/* The caller frees its frames. */
struct stopped_thread target_unwind(struct target *target, const struct tracee *tracee);

/* borrow_end() follows it, unless it fails. */
MUST_CHECK struct error *target_borrow(struct target *target, const struct tracee *tracee,
				       struct borrowed *borrowed);

/* Stops every thread, or none if that would cut a transfer short. */
bool target_freeze(struct target *target, uint64_t deadline);
void target_thaw(struct target *target);

/* Says why a thread could not be traced, by errno. */
MUST_CHECK struct error *target_explain_refusal(pid_t pid);

#endif
