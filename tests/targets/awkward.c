/* Makes attaching hard, in the way that its argument names. It ends when its input does. */
#include "filter.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static volatile long served, beats;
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

static void *serve(void *program)
{
	while (read(STDIN_FILENO, &(char){ 0 }, 1) != 0) {
		WORK(200);
		finish_request();
		usleep(200);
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
