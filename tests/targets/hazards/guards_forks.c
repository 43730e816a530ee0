/* Its library holds one mutex across each fork, and while it loads a plug-in. */
#include "hazard.h"

#include <dlfcn.h>

void use_plugin(void);

#ifdef LIBRARY
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;

static void enter(void)
{
	pthread_mutex_lock(&guard);
}

static void leave(void)
{
	pthread_mutex_unlock(&guard);
}

/* It runs before the runtime's, so its handler runs after ours. */
__attribute__((constructor)) static void guard_forks(void)
{
	pthread_atfork(enter, leave, leave);
}

void use_plugin(void)
{
	enter();

	void *plugin = dlopen("libm.so.6", RTLD_NOW);

	MUST(plugin && dlsym(plugin, "sin") && dlclose(plugin) == 0);
	leave();
}
#else
static void *load_all_the_time(void *unused)
{
	for (; finished < 400; usleep(500))
		use_plugin();
	return unused;
}

int main(void)
{
	const pthread_t loader = spawn(load_all_the_time, NULL);

	for (int i = 0; i < 50; i++) {
		const pid_t child = fork();

		if (child == 0)
			_exit(0);
		MUST(succeeds(child));
		make_rounds(8);
	}
	return pthread_join(loader, NULL);
}
#endif
