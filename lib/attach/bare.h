/* Gets the bare runtime into a process, by ptrace. */
#ifndef COZ_ATTACH_BARE_H
#define COZ_ATTACH_BARE_H

#include "lib/control/processes.h"

/* One that is running. */
MUST_CHECK struct error *bare_attach(struct processes *processes, pid_t pid);

/* A thread that waits to run a program. */
struct awaited_exec {
	const struct segment *segment;
	pid_t tid;
	bool is_in_child; /* it will spawn one for that */
	bool is_load;
	bool is_essential; /* a program that gets no runtime is killed before it starts */
	/* Called once it is traced. */
	void (*let_go_on)(void *context);
	void *context;
};

/* An exec that fails is no error here. */
MUST_CHECK struct error *bare_follow_exec(const struct awaited_exec *exec);
/* Does that for a profiled thread, if one has asked. */
void bare_answer_request(const struct segment *segment);

#endif
