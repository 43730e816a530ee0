/* The child does the work, until its parent has gone. */
#include "target.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static NOINLINE void finish_round(void)
{
	WORK(500);
}

int main(void)
{
	if (fork() > 0)
		return wait(NULL) < 0;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;)
		finish_round();
}
