/* One thread keeps the loader's lock, in a library's constructor, until stdin ends.
 * Arguments: the library, and then any word if the main thread is to be that one. */
#include "target.h"

#include <dlfcn.h>
#include <poll.h>

static void wait_for_end_of_input(void)
{
	while (poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, -1) != 1)
		continue;
}

#ifdef LIBRARY
__attribute__((constructor)) static void keep_lock(void)
{
	puts("ready");
	fflush(stdout);
	wait_for_end_of_input();
}
#else
static void *load(void *path)
{
	MUST(dlopen(path, RTLD_NOW));
	return NULL;
}

static void *stand_by(void *unused)
{
	wait_for_end_of_input();
	return unused;
}

int main(int argc, char **argv)
{
	const pthread_t other = spawn(argc > 2 ? stand_by : load, argv[1]);

	(argc > 2 ? load : stand_by)(argv[1]);
	MUST(pthread_join(other, NULL) == 0);
	return 0;
}
#endif
