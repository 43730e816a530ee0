// Calls C, which starts a thread that calls back.
package main

/*
#include <pthread.h>

extern void finishRound(void);

static inline void *work(void *unused)
{
	for (volatile int i = 0; i < 300000; i++) {
	}
	finishRound();
	return unused;
}

static inline void work_twice(void)
{
	pthread_t thread;

	pthread_create(&thread, 0, work, 0);
	pthread_join(thread, 0);
	work(0);
}
*/
import "C"
import "runtime"

//export finishRound
//go:noinline
func finishRound() {
	runtime.Gosched()
}

func main() {
	for i := 0; i < 500; i++ {
		C.work_twice()
	}
}
