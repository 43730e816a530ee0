/* Calls library_work 20 times in each of five ways: after loading the library,
 * after loading it again, in a forked child, in a new image, and with a thread
 * running. The argument is the library. */
#include "target.h"

#include <dlfcn.h>
#include <sys/wait.h>

static void use(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*work)(void) = library ? (void (*)(void))dlsym(library, "library_work") : NULL;

	MUST(work);
	for (int i = 0; i < 20; i++)
		work();
	MUST(dlclose(library) == 0);
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	int status;

	use(argv[1]);
	if (argc > 2)
		return 0;
	use(argv[1]);
	for (int execs = 0; execs < 2; execs++) {
		if (fork() == 0) {
			MUST(!execs || execl(argv[0], argv[0], argv[1], "once", NULL) == 0);
			use(argv[1]);
			_exit(0);
		}
		MUST(wait(&status) > 0 && status == 0);
	}
	spawn(idle, NULL);
	use(argv[1]);
	/* RTLD_NEXT still goes by who asks. */
	MUST(dlsym(RTLD_NEXT, "read") == dlsym(RTLD_DEFAULT, "read"));
	return 0;
}
