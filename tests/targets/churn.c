/* Threads that do nothing but malloc and dlopen. Argument: a library. */
#include "target.h"

#include <dlfcn.h>

static const char *library;
static volatile long rounds;

static NOINLINE void finish_round(void)
{
	rounds = rounds + 1;
}

static void *allocate(void *unused)
{
	for (void *volatile blocks[64] = { 0 };; finish_round()) {
		for (size_t i = 0; i < 64; i++) {
			free(blocks[i]);
			MUST((blocks[i] = malloc(2000 + 100 * i)));
		}
	}
	return unused;
}

static void *load(void *unused)
{
	for (;; finish_round()) {
		void *handle = dlopen(library, RTLD_NOW);

		MUST(handle && dlsym(handle, "library_work") && dlclose(handle) == 0);
	}
	return unused;
}

int main(int argc, char **argv)
{
	MUST(argc == 2);
	library = argv[1];
	spawn(allocate, NULL);
	spawn(load, NULL);
	puts("ready");
	fflush(stdout);
	load(NULL);
}
