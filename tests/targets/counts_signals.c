/* Prints how often SIGTERM came, a while after the first. */
#include "target.h"

#include <signal.h>

static volatile sig_atomic_t count;

static void note(int number)
{
	(void)number;
	count = count + 1;
}

int main(void)
{
	signal(SIGTERM, note);
	puts("ready");
	fflush(stdout);
	while (!count)
		continue;
	for (int i = 0; i < 300; i++)
		usleep(1000);
	printf("%d\n", count);
	return 0;
}
