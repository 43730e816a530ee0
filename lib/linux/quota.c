#include "lib/linux/quota.h"

#include "lib/base/clock.h"
#include "lib/base/system.h"
#include "lib/base/text.h"

#define GROUPS "/sys/fs/cgroup"

/* Version 2 has both figures in one file. "max" and -1 mean that there is no quota. */
static void read_group(const char *folder, struct cpu_quota *tightest)
{
	AUTO_FREE char *limit = read_small_file("%s/cpu.max", folder) ?:
					read_small_file("%s/cpu.cfs_quota_us", folder);
	char *rest = NULL;
	const double quota = limit ? strtod(limit, &rest) : 0;

	if (!rest || quota <= 0)
		return;

	AUTO_FREE char *own_period = read_small_file("%s/cpu.cfs_period_us", folder);
	AUTO_FREE char *totals = read_small_file("%s/cpu.stat", folder);
	const char *throttlings = totals ? strstr(totals, "nr_throttled ") : NULL;
	const double period = strtod(own_period ?: rest, NULL);

	if (period > 0 && (!tightest->period || quota / period < tightest->cpus))
		*tightest = (struct cpu_quota){
			quota / period, (uint64_t)period * MICROSECOND,
			throttlings ? strtoull(strchr(throttlings, ' '), NULL, 10) : 0
		};
}

struct cpu_quota cpu_quota_of(pid_t pid)
{
	AUTO_FREE char *groups = read_small_file("/proc/%d/cgroup", pid);
	struct cpu_quota tightest = { 0 };

	for (char *rest = groups, *path; (path = strsep(&rest, "\n"));) {
		strsep(&path, ":");

		AUTO_FREE char *controllers = text_format(",%s,", strsep(&path, ":") ?: "");
		const bool is_first_version = strstr(controllers, ",cpu,");

		if (!path || (!is_first_version && strcmp(controllers, ",,") != 0))
			continue;

		/* In a container, only the top may be there. */
		AUTO_FREE char *folder =
			text_format(GROUPS "%s%s/", is_first_version ? "/cpu" : "", path);

		for (char *slash; (slash = strrchr(folder + strlen(GROUPS), '/'));) {
			*slash = '\0';
			read_group(folder, &tightest);
		}
	}
	return tightest;
}
