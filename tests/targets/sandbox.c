/* Runs a command with one system call denied, as a container does. Argument: its number. */
#include "filter.h"

int main(int argc, char **argv)
{
	filter_call(argument(argc, argv, 1, -1), SECCOMP_RET_ERRNO | EPERM);
	return execvp(argv[2], argv + 2);
}
