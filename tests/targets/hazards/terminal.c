/* Echoes lines from the terminal between rounds. With an argument it ignores Ctrl-Z. */
#include "hazard.h"

static void say_interrupted(int number)
{
	_exit(write(STDOUT_FILENO, "INTERRUPTED\n", 12) == 12 ? number : 99);
}

int main(int argc, char **argv)
{
	char line[100];

	(void)argv;
	signal(SIGINT, say_interrupted);
	if (argc > 1)
		signal(SIGTSTP, SIG_IGN);
	puts("READY");
	while (fgets(line, sizeof line, stdin)) {
		make_rounds(400);
		printf("GOT %s", line);
	}
	return 0;
}
