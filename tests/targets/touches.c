/* touches MODE COUNT PAGES: COUNT threads or children, each of which touches PAGES fresh pages.
 * MODE is threads, burst (all at once), forks, linger (they then wait for stdin to end), deserts
 * (as linger, and main's thread ends) or exec (a thread runs the remaining arguments). */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, MOST_AT_ONCE = 2000 };

static long pages;
static int lingers;
static char **next_program;

__attribute__((noinline)) void touch(long count)
{
	volatile char *memory = mmap(NULL, count * PAGE + 1, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((char *)memory, count * PAGE, MADV_NOHUGEPAGE);
	for (long i = 0; i < count; i++)
		memory[i * PAGE] = 1;
	munmap((char *)memory, count * PAGE + 1);
}

static void *work(void *unused)
{
	touch(pages);
	prctl(PR_SET_NAME, "toucher");
	if (next_program)
		execvp(next_program[0], next_program);
	if (lingers)
		dprintf(STDERR_FILENO, "touched %d\n", gettid()); /* touched */
	while (lingers && read(STDIN_FILENO, &(char){ 0 }, 1) > 0)
		touch(pages);
	return unused;
}

int main(int argc, char **argv)
{
	static pthread_t threads[MOST_AT_ONCE];
	const char *mode = argc > 3 ? argv[1] : "";
	const long count = argc > 3 ? strtol(argv[2], NULL, 10) : 0;
	const int deserts = strcmp(mode, "deserts") == 0;

	pages = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
	lingers = deserts || strcmp(mode, "linger") == 0;
	next_program = strcmp(mode, "exec") == 0 ? argv + 4 : NULL;

	const int at_once = lingers || strcmp(mode, "burst") == 0;

	touch(300);			   /* first */
	touch(700);			   /* second */
	for (long i = 0; i < count; i++) { /* third */
		if (strcmp(mode, "forks") != 0) {
			pthread_create(&threads[i % MOST_AT_ONCE], NULL, work, NULL);
			if (!at_once)
				pthread_join(threads[i % MOST_AT_ONCE], NULL);
		} else if (fork() == 0) {
			_exit(work(NULL) != NULL);
		} else {
			wait(NULL);
		}
	}
	if (deserts)
		pthread_exit(NULL);
	for (long i = 0; at_once && i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
