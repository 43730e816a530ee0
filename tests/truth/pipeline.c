/* Two stages with a queue between them. Once the slower one is halved, the other sets the pace. So
 * a queue that was empty fills, or one that was full empties. */
#include "truth.h"
#include <semaphore.h>

static sem_t items, room;

static void take(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		continue;
}

static void *produce(void *unused)
{
	for (;;) {
		if (is_case("full-queue")) {
			WORK(about(750));
		} else {
			WORK(about(target(1000))); /* target: queue deep-queue */
		}
		take(&room);
		sem_post(&items);
	}
	return unused;
}

int main(int argc, char **argv)
{
	truth_start(argc, argv);
	sem_init(&items, 0, 0);
	sem_init(&room, 0, is_case("deep-queue") ? 1024 : 32);
	spawn(produce);
	do {
		take(&items);
		sem_post(&room);
		if (is_case("full-queue")) {
			WORK(about(target(1000))); /* target: full-queue */
		} else {
			WORK(about(750));
		}
	} while (truth_progress());
	truth_finish();
}
