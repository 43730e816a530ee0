/* The CPU quota of a process's control group, as in most containers. */
#ifndef COZ_QUOTA_H
#define COZ_QUOTA_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct cpu_quota {
	double cpus; /* 0 if there is none */
	uint64_t period;
	uint64_t throttlings; /* periods so far in which it ran out */
};

struct quota_group {
	const char *folder;
	bool is_first_version;
};

/* The groups that can limit a process. Starts zeroed. It is kept between readings, since each look
 * for a missing file starts an RCU grace period, which slows a program that often wakes a core. */
struct quota_groups {
	const char *membership;
	uint64_t found; /* when */
	size_t count;
	struct quota_group list[32];
};

/* The tightest, of its group and those above. */
struct cpu_quota cpu_quota_of(pid_t pid, struct quota_groups *groups);

#endif
