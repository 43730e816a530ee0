/* Does little but make system calls, for ever. */
#include "target.h"

#include <fcntl.h>

static volatile long finished;

static NOINLINE void finish_round(void)
{
	finished++;
}

int main(void)
{
	const int zero = open("/dev/zero", O_RDONLY);
	char byte;

	for (long reads = 1; read(zero, &byte, 1) == 1; reads++)
		if (reads % 2000 == 0)
			finish_round();
	return 1;
}
