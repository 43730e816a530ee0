/* Tells whether a stopped thread can call dlopen, whoever has stopped it. It cannot
 * if it is itself inside the allocator, the loader or most of libc. */
#ifndef COZ_MOMENT_H
#define COZ_MOMENT_H

#include "lib/arch/architecture.h"
#include "lib/linux/maps.h"

struct stack_frame {
	uint64_t pc;	      /* 0 for the frame of a signal */
	const char *function; /* a name, or NULL */
};

struct stopped_thread {
	VECTOR(struct stack_frame) frames; /* innermost first */
	enum system_call_kind call;	   /* that it is in */
	uint64_t second_argument, sp;
};

struct moment_verdict {
	enum { MOMENT_UNSAFE, MOMENT_WAITING, MOMENT_RUNNING } fitness; /* higher is better */
	bool may_hold_lock;
	uint64_t way_out; /* an address at which it will be fit, or 0 */
};

/* `allocator` is the address of the process's malloc. */
struct moment_verdict moment_judge(const mapping_list *maps, uint64_t allocator,
				   const struct stopped_thread *thread);

/* Whether it is sure to have room for the calls of a debugger, which brings no stack. */
bool moment_has_own_stack(const mapping_list *maps, const struct stopped_thread *thread);

/* Fails for a process that has no glibc to load the runtime with. */
MUST_CHECK struct error *moment_require_loader(const mapping_list *maps);
MUST_CHECK struct error *moment_never_came(void);
/* `outcome` is an enum coz_outcome other than COZ_DONE. */
MUST_CHECK struct error *moment_explain_outcome(int outcome);

#endif
