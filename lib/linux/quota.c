#include "lib/linux/quota.h"

#include "lib/base/clock.h"
#include "lib/base/system.h"
#include "lib/base/table.h"
#include "lib/base/text.h"

#define GROUPS "/sys/fs/cgroup"
/* A group gets its file only when it is first given a limit. */
#define FRESH_FOR (5 * SECOND)

static const char *limit_name(struct quota_group group)
{
	return group.is_first_version ? "cpu.cfs_quota_us" : "cpu.max";
}

/* Version 2 has both figures in one file. "max" and -1 mean that there is no quota. */
static void read_group(struct quota_group group, struct cpu_quota *tightest)
{
	AUTO_FREE char *limit = read_small_file("%s/%s", group.folder, limit_name(group));
	char *rest = NULL;
	const double quota = limit ? strtod(limit, &rest) : 0;

	if (!rest || quota <= 0)
		return;

	AUTO_FREE char *own_period = group.is_first_version ?
					     read_small_file("%s/cpu.cfs_period_us", group.folder) :
					     NULL;
	AUTO_FREE char *totals = read_small_file("%s/cpu.stat", group.folder);
	const char *throttlings = totals ? strstr(totals, "nr_throttled ") : NULL;
	const double period = strtod(own_period ?: rest, NULL);

	if (period > 0 && (!tightest->period || quota / period < tightest->cpus))
		*tightest = (struct cpu_quota){
			quota / period, (uint64_t)period * MICROSECOND,
			throttlings ? strtoull(strchr(throttlings, ' '), NULL, 10) : 0
		};
}

/* In a container, only the top may be there. */
static void add_with_parents(struct quota_groups *groups, const char *path, bool is_first_version)
{
	AUTO_FREE char *folder = text_format(GROUPS "%s%s/", is_first_version ? "/cpu" : "", path);

	for (char *slash; (slash = strrchr(folder + strlen(GROUPS), '/'));) {
		*slash = '\0';

		const struct quota_group group = { name_of(folder), is_first_version };
		AUTO_FREE char *limit = text_format("%s/%s", folder, limit_name(group));

		if (groups->count < COUNT_OF(groups->list) && is_regular_file(limit))
			groups->list[groups->count++] = group;
	}
}

static void find_groups(struct quota_groups *groups, char *membership)
{
	*groups = (struct quota_groups){ .membership = name_of(membership), .found = clock_now() };
	for (char *path; (path = strsep(&membership, "\n"));) {
		strsep(&path, ":");

		AUTO_FREE char *controllers = text_format(",%s,", strsep(&path, ":") ?: "");
		const bool is_first_version = strstr(controllers, ",cpu,");

		if (path && (is_first_version || strcmp(controllers, ",,") == 0))
			add_with_parents(groups, path, is_first_version);
	}
}

struct cpu_quota cpu_quota_of(pid_t pid, struct quota_groups *groups)
{
	AUTO_FREE char *membership = read_small_file("/proc/%d/cgroup", pid);
	struct cpu_quota tightest = { 0 };

	if (!membership)
		return tightest;
	if (name_of(membership) != groups->membership || clock_now() > groups->found + FRESH_FOR)
		find_groups(groups, membership);
	for (size_t i = 0; i < groups->count; i++)
		read_group(groups->list[i], &tightest);
	return tightest;
}
