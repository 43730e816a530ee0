/* Two threads meet after each round, and one of them then works alone. Arguments: the case, and the
 * marked lines that TRUTH_FASTER shortens. In "halves" the two take as long as each other, and in
 * "knee" the second takes over once the first is a fifth faster. */
#include "truth.h"

static pthread_barrier_t barrier;

/* The same in both threads, so that neither half is the longer by chance. */
static double length_of(long round)
{
	return 2000 + 100 * (double)(round % 11);
}

static void *work_beside(void *unused)
{
	for (long round = 0;; round++) {
		const double length = length_of(round) * (is_case("knee") ? 0.8 : 1);

		WORK(line_amount("right", length)); /* right */
		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
	}
	return unused;
}

int main(int argc, char **argv)
{
	long round = 0;

	truth_start(argc, argv);
	pthread_barrier_init(&barrier, NULL, 2);
	spawn(work_beside);
	do {
		WORK(line_amount("left", length_of(round++))); /* left */
		pthread_barrier_wait(&barrier);
		if (is_case("three"))
			WORK(about(line_amount("merge", 1500))); /* merge */
		pthread_barrier_wait(&barrier);
	} while (truth_progress());
	truth_finish();
}
