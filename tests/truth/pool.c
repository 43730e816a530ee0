/* Requests go through a queue to a pool of workers. In idle-pool, 64 of them
 * share one request at a time. In latency, two clients queue for one worker and
 * think in between, and the program prints its mean latency. */
#include "truth.h"
#include <semaphore.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static sem_t *queue[2];
static unsigned queued, taken;
static double waited;

static void *serve(void *unused)
{
	for (;;) {
		pthread_mutex_lock(&lock);
		while (taken == queued)
			pthread_cond_wait(&has_work, &lock);

		sem_t *done = queue[taken++ % 2];

		pthread_mutex_unlock(&lock);
		WORK(about(target(2000))); /* target: idle-pool latency */
		WORK(about(1000));
		sem_post(done);
	}
	return unused;
}

static void request(sem_t *done)
{
	const double began = now_ns(); /* begins */

	pthread_mutex_lock(&lock);
	queue[queued++ % 2] = done;
	pthread_mutex_unlock(&lock);
	pthread_cond_signal(&has_work);
	while (sem_wait(done))
		continue;
	pthread_mutex_lock(&lock);
	waited += now_ns() - began; /* ends */
	pthread_mutex_unlock(&lock);
}

static void *ask(void *unused)
{
	static __thread sem_t done;

	sem_init(&done, 0, 0);
	do {
		if (is_case("latency")) {
			usleep(about(2500));
			COZ_BEGIN("wait");
			request(&done);
			COZ_END("wait");
		} else {
			WORK(about(1500));
			request(&done);
		}
	} while (truth_progress());
	return unused;
}

int main(int argc, char **argv)
{
	truth_start(argc, argv);
	for (int i = 0; i < (is_case("latency") ? 1 : 64); i++)
		spawn(serve);
	if (!is_case("latency")) {
		ask(NULL);
		truth_finish();
	}

	const pthread_t other = spawn(ask);

	ask(NULL);
	pthread_join(other, NULL);
	printf("%.0f\n", waited / truth_units);
	return 0;
}
