/* Prints the nanoseconds that a call takes. Arguments: calls in a batch, threads, and the
 * microseconds of work after each. */
#include "../targets/target.h"

#include <coz.h>

enum { BATCHES = 9 };

struct request {
	int status;
};

static long calls, gap;
static __thread volatile long served;

NOINLINE void serve(const struct request *request, int status)
{
#ifdef WITH_MACRO
	COZ_PROGRESS;
#endif
#ifdef WITH_KEYS
	COZ_BEGIN_KEYED("request", request);
#endif
	served = served * 3 + status + request->status;
#ifdef WITH_KEYS
	COZ_END_KEYED("request", request);
#endif
}

NOINLINE void finish(const struct request *request)
{
	served = served * 5 + request->status;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* The quickest batch, since noise only ever adds. */
static void *measure(void *result)
{
	struct request *request = calloc(1, sizeof *request);
	double *best = result;

	request->status = 200;
	for (int batch = 0; batch < BATCHES; batch++) {
		const double began = now();

		for (long call = 0; call < calls; call++) {
			serve(request, 200);
			finish(request);
			WORK(gap);
		}

		const double each = (now() - began) / (double)calls;

		*best = batch == 0 || each < *best ? each : *best;
	}
	free(request);
	return NULL;
}

int main(int argc, char **argv)
{
	double own, other;

	calls = argument(argc, argv, 1, 1000000);
	gap = argument(argc, argv, 3, 0);
	if (argument(argc, argv, 2, 1) > 1)
		spawn(measure, &other);
	measure(&own);
	printf("ns %.2f\n", own);
	fflush(stdout);
	_exit(0);
}
