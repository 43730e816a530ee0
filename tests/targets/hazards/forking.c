/* Forks from a signal handler, from fork handlers that call dlsym, and beside threads that
 * keep the loader busy. */
#include "hazard.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

enum { FORKS = 150 };

static volatile sig_atomic_t forks_by_handler;

static void look_up(void)
{
	MUST(dlsym(RTLD_DEFAULT, "puts") || !getauxval(AT_BASE)); /* unless it is static */
}

static void fork_once(void)
{
	const pid_t child = fork();

	if (child == 0) {
		look_up();
		_exit(0);
	}
	MUST(succeeds(child));
}

static void fork_in_handler(int number)
{
	(void)number;
	if (forks_by_handler < FORKS) {
		forks_by_handler = forks_by_handler + 1;
		fork_once();
	}
}

static int linger(struct dl_phdr_info *module, size_t size, void *unused)
{
	(void)module, (void)size, (void)unused;
	return usleep(200);
}

static void *use_loader(void *unused)
{
	for (;;) {
		dl_iterate_phdr(linger, NULL);
		look_up();
		usleep(200);
	}
	return unused;
}

/* Registered before the runtime's own, so it runs inside them. */
static void register_handlers(void)
{
	pthread_atfork(look_up, NULL, look_up);
}

__attribute__((section(".preinit_array"),
	       used)) static void (*const early)(void) = register_handlers;

int main(void)
{
	sigaction(SIGCHLD,
		  &(struct sigaction){ .sa_handler = fork_in_handler, .sa_flags = SA_RESTART },
		  NULL);
	while (forks_by_handler < FORKS)
		fork_once();
	signal(SIGCHLD, SIG_DFL);
	spawn(use_loader, NULL);
	for (int i = 0; i < FORKS / 5; i++)
		fork_once();
	make_rounds(400);
	return 0;
}
