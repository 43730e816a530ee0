/* Ends at a SIGURG, which nobody sends. It is often in another handler, where a sample must wait.
 */
#include "target.h"

#include <signal.h>
#include <sys/syscall.h>

static void take(int number)
{
	MUST(number != SIGURG);
	WORK(20);
}

static void set_mask(uint64_t mask)
{
	MUST(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask) == 0);
}

static NOINLINE void finish_request(void)
{
	WORK(40);
}

/* Keeps a sample blocked while it sleeps, so that a release finds one there. */
static void *hold_a_sample(void *nothing)
{
	for (;;) {
		WORK(20000);
		set_mask(UINT64_MAX);
		WORK(20000);
		usleep(100000);
		set_mask(0);
	}
	return nothing;
}

static void *await_end(void *nothing)
{
	while (getchar() != EOF)
		continue;
	usleep(200000); /* for a sample that is still blocked */
	_exit(0);
	return nothing;
}

int main(void)
{
	struct sigaction action = { .sa_handler = take };

	sigfillset(&action.sa_mask);
	sigaction(SIGURG, &action, NULL);
	sigaction(SIGUSR1, &action, NULL);
	spawn(hold_a_sample, NULL);
	spawn(await_end, NULL);
	puts("ready");
	fflush(stdout);
	for (;;) {
		finish_request();
		set_mask(UINT64_MAX);
		WORK(40);
		syscall(SYS_tgkill, getpid(), getpid(), SIGUSR1);
		set_mask(0);
	}
}
