/* Locks a mutex while the loader is still relocating it. */
#include "hazard.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static int usual_rounds(void)
{
	return 400;
}

__attribute__((used)) static int (*choose_rounds(void))(void)
{
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
	return usual_rounds;
}

int chosen_rounds(void) __attribute__((ifunc("choose_rounds")));

int main(void)
{
	make_rounds(chosen_rounds());
	return 0;
}
