/* Creates, cancels and exits threads by the 10,000, and looks for leaks. */
#include "hazard.h"

static void *end_somehow(void *way)
{
	WORK(10);
	if ((intptr_t)way == 1)
		pthread_exit(NULL);
	while ((intptr_t)way == 2)
		sleep(100);
	return NULL;
}

static void churn(int count)
{
	for (intptr_t i = 0; i < count; i++) {
		const pthread_t thread = spawn(end_somehow, (void *)(i % 3));
		void *result;

		if (i % 3 == 2)
			pthread_cancel(thread);
		MUST(pthread_join(thread, &result) == 0 &&
		     (result == PTHREAD_CANCELED) == (i % 3 == 2));
	}
}

static long count_lines(const char *path)
{
	FILE *in = fopen(path, "r");
	long count = 0;

	for (int byte; in && (byte = fgetc(in)) != EOF;)
		count += byte == '\n';
	if (in)
		fclose(in);
	return count;
}

static long holdings(void)
{
	const int lowest_free = dup(0);

	close(lowest_free);
	return count_lines("/proc/self/maps") + count_lines("/proc/self/timers") + lowest_free;
}

int main(void)
{
	churn(100);

	const long before = holdings();

	churn(10000);
	MUST(holdings() < before + 16);
	make_rounds(400);
	return 0;
}
