/* Works on under a seccomp filter that kills for the given system call, or in strict mode. */
#include "hazard.h"

#include "../filter.h"

int main(int argc, char **argv)
{
	make_rounds(200);
	if (argc > 1)
		filter_call(argument(argc, argv, 1, 0), SECCOMP_RET_KILL_PROCESS);
	else
		MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
	make_rounds(200);
	return (int)syscall(SYS_exit, 0);
}
