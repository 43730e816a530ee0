/* Uses the condition variables of glibc 2.2.5, whose layout differs from today's. */
#include "hazard.h"

#define FIRST(name) __asm__(".symver " #name "," #name "@GLIBC_2.2.5")

FIRST(pthread_cond_init);
FIRST(pthread_cond_wait);
FIRST(pthread_cond_timedwait);
FIRST(pthread_cond_signal);
FIRST(pthread_cond_broadcast);
FIRST(pthread_cond_destroy);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
static volatile int is_done;

static void *work(void *unused)
{
	make_rounds(400);
	pthread_mutex_lock(&mutex);
	is_done = 1;
	MUST(pthread_cond_signal(&changed) == 0 && pthread_cond_broadcast(&changed) == 0);
	pthread_mutex_unlock(&mutex);
	return unused;
}

int main(void)
{
	pthread_cond_init(&changed, NULL);
	pthread_mutex_lock(&mutex);
	MUST(pthread_cond_timedwait(&changed, &mutex, &(struct timespec){ 1, 0 }) == ETIMEDOUT);
	spawn(work, NULL);
	while (!is_done)
		MUST(pthread_cond_wait(&changed, &mutex) == 0);
	return pthread_cond_destroy(&changed);
}
