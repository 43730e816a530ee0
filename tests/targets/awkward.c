/* Makes attaching hard, in the way that its argument names. It ends when its input does. */
#include "filter.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>

static volatile long served, beats, wants_thread;
static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static struct {
	volatile char guard[4096];
	char stack[192];
} coroutine;

static NOINLINE void finish_request(void)
{
	served = served + 1;
}

static void ignore(int number)
{
	(void)number;
}

static void *wait_for_lock(void *unused)
{
	pthread_mutex_lock(&held);
	return unused;
}

static void *raise_signals(void *unused)
{
	for (;; beats = beats + 1) {
		usleep(300);
		raise(SIGUSR2);
	}
	return unused;
}

static int has_runtime(void)
{
	static char maps[1 << 16];
	FILE *file = fopen("/proc/self/maps", "r");
	const size_t size = fread(maps, 1, sizeof maps, file);

	fclose(file);
	return memmem(maps, size, "libcoz", strlen("libcoz")) != NULL;
}

static void block_faults(void)
{
	sigset_t faults;

	while (!has_runtime())
		continue;
	sigemptyset(&faults);
	sigaddset(&faults, SIGSEGV);
	pthread_sigmask(SIG_BLOCK, &faults, NULL);
	for (;;)
		pause();
}

static void watch_guard(void)
{
	for (size_t i = 0;; i = (i + 1) % sizeof coroutine.guard)
		if (coroutine.guard[i])
			__builtin_trap();
}

static void move_to_coroutine(void)
{
	ucontext_t task;

	getcontext(&task);
	task.uc_stack = (stack_t){ .ss_sp = coroutine.stack, .ss_size = sizeof coroutine.stack };
	makecontext(&task, watch_guard, 0);
	while (!has_runtime())
		continue;
	setcontext(&task);
}

/* Inside libc it may hold a lock, so it has to run while the runtime is loaded. */
static void *run_inside_libc(void *body)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, (void (*)(void))body);
	return NULL;
}

static void *announce(void *unused)
{
	puts("begun");
	fflush(stdout);
	for (;;)
		pause();
	return unused;
}

static void *serve(void *program)
{
	while (read(STDIN_FILENO, &(char){ 0 }, 1) != 0) {
		WORK(200);
		finish_request();
		usleep(200);
		if (wants_thread) {
			wants_thread = 0;
			spawn(announce, NULL);
		}
		if (program && unlink("/proc/self/cwd/exec") == 0)
			execl(program, program, "exec", NULL);
	}
	exit(0);
}

int main(int argc, char **argv)
{
	const char *way = argc > 1 ? argv[1] : "";

	signal(SIGSEGV, _exit);
	signal(SIGUSR2, ignore);
	fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
	if (strcmp(way, "signals") == 0) {
		pthread_mutex_lock(&held);
		spawn(wait_for_lock, NULL);
		spawn(raise_signals, NULL);
	}
	if (strcmp(way, "blocks") == 0)
		spawn(run_inside_libc, (void *)block_faults);
	if (strcmp(way, "moves") == 0)
		spawn(run_inside_libc, (void *)move_to_coroutine);
	if (strcmp(way, "seccomp") == 0)
		filter_call(SYS_socket, SECCOMP_RET_KILL_PROCESS);
	if (strcmp(way, "descriptors") == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 3, 100 });
	puts("ready");
	fflush(stdout);
	if (strcmp(way, "leaves") == 0) {
		spawn(serve, NULL);
		pthread_exit(NULL);
	}
	serve(strcmp(way, "exec") == 0 ? argv[0] : NULL);
	return 0;
}
