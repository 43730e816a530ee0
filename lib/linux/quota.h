/* The CPU quota of a process's control group, as in most containers. */
#ifndef COZ_QUOTA_H
#define COZ_QUOTA_H

#include <stdint.h>
#include <sys/types.h>

struct cpu_quota {
	double cpus; /* 0 if there is none */
	uint64_t period;
	uint64_t throttlings; /* periods so far in which it ran out */
};

/* The tightest, of its group and those above. */
struct cpu_quota cpu_quota_of(pid_t pid);

#endif
