#include "runtime/attach/spawn.h"

#include "config.h"
#include "runtime/signal/state.h"

#include <dlfcn.h>
#include <sched.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK = 4096, LONGEST_VARIABLE = 128 };

/* Too large for a stack that may be small. One attach runs at a time. */
static struct {
	char command[COZ_MAX_PATH + LONGEST_VARIABLE];
	char ticket[LONGEST_VARIABLE];
	const char *path;
	char stacks[2][STACK] __attribute__((aligned(16)));
} launch;

static bool find_coz(void)
{
	static const char *const folders[] = { LIB_TO_BIN, "../cli" };
	Dl_info self;
	const char *base = dladdr(&launch, &self) ? strrchr(self.dli_fname, '/') : NULL;

	for (size_t i = 0; base && i < sizeof folders / sizeof *folders; i++) {
		const size_t size = base + 1 - self.dli_fname;

		if (size + strlen(folders[i]) > COZ_MAX_PATH)
			continue;
		stpcpy(stpcpy(mempcpy(launch.command, self.dli_fname, size), folders[i]), "/coz");
		if (PATH_SYSCALL(access, faccessat, launch.command, X_OK) == 0)
			return true;
	}
	return false;
}

static int run_command(void *unused)
{
	const char *const arguments[] = { launch.command, "serve-gdb", "--remote", NULL };
	const char *const environment[] = { launch.ticket, launch.path, NULL };

	(void)unused;
	if (SYSCALL(close_range, 0, ~0U, 0) != 0)
		for (int file = 0; file < 4096; file++)
			SYSCALL(close, file);
	SYSCALL(setsid, 0);
	return (int)SYSCALL(execve, launch.command, arguments, environment);
}

/* An exec would make the end of a direct child raise SIGCHLD. */
static int orphan_command(void *unused)
{
	return clone(run_command, launch.stacks[1] + STACK, CLONE_VM | CLONE_VFORK | SIGCHLD,
		     unused) < 0;
}

bool spawn_controller(const char *ticket)
{
	if (strlen(ticket) != (size_t)2 * COZ_TICKET_PART || !find_coz())
		return false;
	stpcpy(stpcpy(launch.ticket, COZ_SESSION_VARIABLE "="), ticket);
	/* For a --load command. */
	for (char **variable = environ; variable && *variable; variable++)
		if (strncmp(*variable, "PATH=", strlen("PATH=")) == 0)
			launch.path = *variable;

	const int child = clone(orphan_command, launch.stacks[0] + STACK,
				CLONE_VM | CLONE_VFORK | CLONE_UNTRACED, NULL);

	return child > 0 && SYSCALL(wait4, child, 0, __WCLONE, 0) == child;
}
