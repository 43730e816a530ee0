/* Has a thread that an attach could harm, of the kind that its argument names, and checks itself
 * when its input ends. */
#include "target.h"

#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <ucontext.h>

enum { GUARD = 65536, SMALL_STACK = 4096 };

static volatile long served;
static volatile int is_over;
static int ends[2];

static NOINLINE void finish_request(void)
{
	served = served + 1;
}

static void serve(void)
{
	while (!is_over) {
		WORK(200);
		finish_request();
	}
}

/* Its stack lies just above other data. */
static void *run_coroutine(void *unused)
{
	char *block = memset(malloc(GUARD + SMALL_STACK), 'g', GUARD);
	ucontext_t caller, task;

	getcontext(&task);
	task.uc_stack = (stack_t){ .ss_sp = block + GUARD, .ss_size = SMALL_STACK };
	task.uc_link = &caller;
	makecontext(&task, serve, 0);
	swapcontext(&caller, &task);
	for (int i = 0; i < GUARD; i++)
		MUST(block[i] == 'g');
	return unused;
}

static void *receive_whole(void *unused)
{
	MUST(recv(ends[0], (char[8]){ 0 }, 8, MSG_WAITALL) == 8);
	return unused;
}

static void *drain(void *unused)
{
	static char data[65536];

	while (read(ends[0], data, sizeof data) != 0)
		continue;
	return unused;
}

static void write_blocks(void)
{
	static const char block[1 << 20];

	if (fork() == 0) {
		close(ends[1]);
		_exit(drain(NULL) != NULL);
	}
	for (; !is_over; finish_request()) {
		MUST(write(ends[1], block, sizeof block) == sizeof block);
		WORK(5);
	}
}

/* It shares the main thread's thread-local storage. */
static int run_raw(void *unused)
{
	serve();
	return unused != NULL;
}

static void *wait_for_end(void *unused)
{
	while (poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, -1) < 0)
		continue;
	is_over = 1;
	MUST(write(ends[1], "half", 4) == 4);
	return unused;
}

int main(int argc, char **argv)
{
	static _Alignas(16) char raw_stack[GUARD];
	const char *kind = argc > 1 ? argv[1] : "";

	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[1], "half", 4) == 4);

	const pthread_t waiter = spawn(wait_for_end, NULL);
	pthread_t fragile = 0;

	if (strcmp(kind, "coroutine") == 0)
		fragile = spawn(run_coroutine, NULL);
	if (strcmp(kind, "transfer") == 0)
		fragile = spawn(receive_whole, NULL);
	if (strcmp(kind, "clone") == 0)
		MUST(clone(run_raw, raw_stack + GUARD,
			   CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD,
			   NULL) > 0);
	usleep(100000);
	puts("ready");
	fflush(stdout);
	if (strcmp(kind, "writer") == 0)
		write_blocks();
	if (strcmp(kind, "coroutine") != 0)
		serve();
	return pthread_join(waiter, NULL) || (fragile && pthread_join(fragile, NULL));
}
