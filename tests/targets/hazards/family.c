/* Forks, vforks, spawns, runs a shell, daemonizes, drops privileges and execs. */
#include "hazard.h"

#include <spawn.h>

int main(int argc, char **argv)
{
	char again[] = "again", command[4200];
	char *const words[] = { argv[0], again, NULL };
	int ends[2];
	pid_t child;

	make_rounds(50);
	if (argc > 1)
		return 0;
	if ((child = fork()) == 0) {
		make_rounds(50);
		_exit(0);
	}
	MUST(succeeds(child));
	if ((child = vfork()) == 0) { /* NOLINT: that is the test */
		execv(argv[0], words);
		_exit(1);
	}
	MUST(succeeds(child));
	MUST(posix_spawn(&child, argv[0], NULL, NULL, words, environ) == 0 && succeeds(child));
	snprintf(command, sizeof command, "'%s' again; true", argv[0]);
	MUST(system(command) == 0 && pipe(ends) == 0); /* NOLINT: likewise */
	if ((child = fork()) == 0) {
		MUST(daemon(1, 1) == 0 && (getuid() != 0 || setuid(65534) == 0));
		make_rounds(50);
		execv(argv[0], words);
	}
	close(ends[1]);
	MUST(succeeds(child) && read(ends[0], command, 1) == 0);
	execv(argv[0], words);
	return 1;
}
