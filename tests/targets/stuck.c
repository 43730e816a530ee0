/* One thread keeps the loader's lock for good, in a library's constructor. */
#include "target.h"

#include <dlfcn.h>

#ifdef LIBRARY
__attribute__((constructor)) static void keep_lock(void)
{
	puts("ready");
	fflush(stdout);
	for (;;)
		pause();
}
#else
static void *load(void *path)
{
	return dlopen(path, RTLD_NOW);
}

int main(int argc, char **argv)
{
	char byte;

	spawn(load, argv[argc - 1]);
	MUST(read(STDIN_FILENO, &byte, 1) == 0);
	_exit(0);
}
#endif
