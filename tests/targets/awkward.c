/* Makes attaching hard, in the way that its argument names. It ends when its input does. */
#include "filter.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static volatile long served, beats, wants_thread;
static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;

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

static void block_once_attached(void)
{
	sigset_t faults;

	sigemptyset(&faults);
	sigaddset(&faults, SIGSEGV);
	while (!has_runtime())
		continue;
	pthread_sigmask(SIG_BLOCK, &faults, NULL);
	for (;;)
		pause();
}

/* Inside libc it may hold a lock, so it has to run while the runtime is loaded. */
static void *block_inside_libc(void *unused)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, block_once_attached);
	return unused;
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
		spawn(block_inside_libc, NULL);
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
