/* Each unlock finds the mutex marked as waited for, and nobody else ever gets it. */
#include "hazard.h"

int main(void)
{
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	const struct timespec long_ago = { 0 };

	for (int round = 0; round < 10000; round++) {
		MUST(pthread_mutex_lock(&mutex) == 0);
		MUST(pthread_mutex_timedlock(&mutex, &long_ago) == ETIMEDOUT);
		WORK(100); /* holds */
		MUST(pthread_mutex_unlock(&mutex) == 0);
		finish_round();
	}
}
