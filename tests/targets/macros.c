/* Two threads that use the macros which every version of coz.h has. */
#include "target.h"

#include <coz.h>

static void *work(void *rounds)
{
	for (long round = 0; round < *(long *)rounds; round++) {
		COZ_BEGIN("request");
		WORK(784); /* inside */
		COZ_END("request");
		WORK(336); /* outside */
		COZ_PROGRESS_NAMED("odd\tname=100%");
		COZ_PROGRESS; /* plain */
	}
	return NULL;
}

int main(int argc, char **argv)
{
	long rounds = argument(argc, argv, 1, 1000);
	const pthread_t other = spawn(work, &rounds);

	work(&rounds);
	pthread_join(other, NULL);
	return 0;
}
