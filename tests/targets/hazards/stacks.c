/* Works on the smallest stacks, on a small signal stack, in a coroutine, and leaves by longjmp. */
#include "hazard.h"

#include <limits.h>
#include <setjmp.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { PAGE = 4096 };

static sigjmp_buf way_out;

static stack_t guarded_stack(size_t size)
{
	char *pages =
		mmap(NULL, size + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(mprotect(pages, PAGE, PROT_NONE) == 0);
	return (stack_t){ pages + PAGE, 0, size };
}

static void work(void)
{
	make_rounds(100);
}

static void *work_near_the_end(void *unused)
{
	volatile char most[6000];

	most[0] = 0;
	work();
	usleep(20000 + most[0]);
	return unused;
}

static void work_and_jump(int number)
{
	work();
	siglongjmp(way_out, number);
}

int main(void)
{
	const stack_t small = guarded_stack((getauxval(AT_MINSIGSTKSZ) ?: PAGE) + 512);
	ucontext_t coroutine, back;
	pthread_attr_t smallest;
	pthread_t thread;
	stack_t seen;

	pthread_attr_init(&smallest);
	pthread_attr_setstacksize(&smallest, PTHREAD_STACK_MIN);
	MUST(pthread_create(&thread, &smallest, work_near_the_end, NULL) == 0);
	pthread_join(thread, NULL);

	MUST(sigaltstack(&small, &seen) == 0 && seen.ss_flags == SS_DISABLE);
	MUST(sigaltstack(NULL, &seen) == 0 && seen.ss_sp == small.ss_sp &&
	     seen.ss_size == small.ss_size);
	sigaction(SIGALRM,
		  &(struct sigaction){ .sa_handler = work_and_jump, .sa_flags = SA_ONSTACK }, NULL);
	if (!sigsetjmp(way_out, 1))
		raise(SIGALRM);
	work();

	getcontext(&coroutine);
	coroutine.uc_stack = guarded_stack(PAGE);
	coroutine.uc_link = &back;
	makecontext(&coroutine, work, 0);
	return swapcontext(&back, &coroutine);
}
