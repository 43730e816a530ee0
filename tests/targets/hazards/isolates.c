/* Enters a user namespace, which needs it to have one thread, and execs with no environment. */
#include "hazard.h"

#include <sched.h>

int main(int argc, char **argv)
{
	char again[] = "again";

	if (argc > 1) {
		MUST(!environ[0]);
		return 0;
	}
	make_rounds(200);
	MUST(unshare(CLONE_NEWUSER) == 0 || errno != EINVAL);
	make_rounds(200);
	execve(argv[0], (char *[]){ argv[0], again, NULL }, (char *[]){ NULL });
	return 1;
}
