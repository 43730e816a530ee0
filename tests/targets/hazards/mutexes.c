/* Threads queue for every kind of mutex, once in a round, so that a lost wake would hang it.
 * As a LIBRARY, it replaces glibc's mutexes with ones that wake nobody. */
#include "hazard.h"

#include <sched.h>
#include <threads.h>

#ifdef LIBRARY

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
	while (!__sync_bool_compare_and_swap(&mutex->__data.__lock, 0, 1))
		sched_yield();
	return 0;
}

int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
	MUST(__sync_bool_compare_and_swap(&mutex->__data.__lock, 1, 0));
	return 0;
}

#else

enum { THREADS = 5, ROUNDS = 400, TURNS = 8 };
enum kind { DEFAULT, NORMAL, RECURSIVE, CHECKED, SHARED, INHERITING, C11, KINDS };

static pthread_mutex_t mutexes[KINDS];
static mtx_t c11_mutex;
static pthread_barrier_t barrier;
static long kinds;
static volatile long count;

static void set_up(enum kind kind)
{
	pthread_mutexattr_t attributes;

	MUST(pthread_mutexattr_init(&attributes) == 0);
	pthread_mutexattr_settype(&attributes, kind == RECURSIVE ? PTHREAD_MUTEX_RECURSIVE :
					       kind == CHECKED	 ? PTHREAD_MUTEX_ERRORCHECK :
								   PTHREAD_MUTEX_NORMAL);
	if (kind == SHARED)
		pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	if (kind == INHERITING)
		pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	MUST(pthread_mutex_init(&mutexes[kind], &attributes) == 0);
}

static void count_under(enum kind kind)
{
	pthread_mutex_t *mutex = &mutexes[kind];

	errno = ENOTTY;
	MUST(kind == C11 ? mtx_lock(&c11_mutex) == thrd_success : pthread_mutex_lock(mutex) == 0);
	MUST(errno == ENOTTY);
	MUST(kind != CHECKED || pthread_mutex_lock(mutex) == EDEADLK);
	MUST(kind != RECURSIVE || !(pthread_mutex_lock(mutex) || pthread_mutex_unlock(mutex)));

	const long before = count;

	WORK(60); /* holds */
	count = before + 1;
	MUST(kind == C11 ? mtx_unlock(&c11_mutex) == thrd_success :
			   pthread_mutex_unlock(mutex) == 0);
}

static void *contend(void *is_first)
{
	for (int turn = 0; turn < ROUNDS * TURNS; turn++) {
		count_under(turn % kinds);
		pthread_barrier_wait(&barrier);
		if (is_first && turn % TURNS == 0)
			finish_round();
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t others[THREADS - 1];

	kinds = argument(argc, argv, 1, KINDS);
	for (enum kind kind = NORMAL; kind < C11; kind++)
		set_up(kind);
	MUST(mtx_init(&c11_mutex, mtx_plain) == thrd_success);
	MUST(pthread_barrier_init(&barrier, NULL, THREADS) == 0);
	for (int i = 0; i < THREADS - 1; i++)
		others[i] = spawn(contend, NULL);
	contend(&barrier);
	for (int i = 0; i < THREADS - 1; i++)
		MUST(pthread_join(others[i], NULL) == 0);
	MUST(count == (long)THREADS * ROUNDS * TURNS);
}

#endif
