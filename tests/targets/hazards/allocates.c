/* Allocates in two threads, for any allocator. With an argument it expects a preloaded library. */
#include "hazard.h"

#include <dlfcn.h>

static void *allocate(void *unused)
{
	for (int i = 0; i < 200; i++) {
		for (size_t size = 1; size < 1 << 20; size *= 2) {
			void *volatile block = malloc(size);

			free(block);
		}
		make_rounds(1);
	}
	return unused;
}

int main(int argc, char **argv)
{
	const pthread_t other = spawn(allocate, NULL);

	MUST(argc == 1 || dlsym(RTLD_DEFAULT, argv[1]));
	allocate(NULL);
	return pthread_join(other, NULL);
}
