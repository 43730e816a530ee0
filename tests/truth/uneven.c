/* Two threads meet after each round. One has slack, but now and then a long chore holds it up.
 * Its lines are all in one stage, yet only the chore matters: their stage's worth is wrong for
 * both. */
#include "truth.h"

enum { ROUNDS_PER_CHORE = 20 };

static pthread_barrier_t barrier;

static void *keep_up(void *unused)
{
	for (long round = 1;; round++) {
		WORK(about(is_case("routine") ? target(1000) : 1000)); /* target: routine */
		if (round % ROUNDS_PER_CHORE == 0)
			WORK(about(is_case("chore") ? target(24000) : 24000)); /* target: chore */
		pthread_barrier_wait(&barrier);
	}
	return unused;
}

int main(int argc, char **argv)
{
	truth_start(argc, argv);
	pthread_barrier_init(&barrier, NULL, 2);
	spawn(keep_up);
	do {
		WORK(about(2000));
		pthread_barrier_wait(&barrier);
	} while (truth_progress());
	truth_finish();
}
