/* Starts threads, forks and execs without end. */
#include "hazards/hazard.h"

static void *work(void *unused)
{
	make_rounds(12);
	return unused;
}

int main(int argc, char **argv)
{
	for (long turn = 0; argc == 1; turn++) {
		const pthread_t thread = spawn(work, NULL);
		const pid_t child = fork();

		if (child == 0 && turn % 2)
			execl(argv[0], argv[0], "once", NULL);
		if (child == 0)
			break;
		MUST(succeeds(child) && pthread_join(thread, NULL) == 0);
	}
	work(NULL);
	_exit(0);
}
