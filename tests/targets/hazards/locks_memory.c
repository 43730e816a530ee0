/* Locks all of its memory, which must stay small. */
#include "hazard.h"

#include <sys/mman.h>

static void *work(void *unused)
{
	make_rounds(400);
	return unused;
}

int main(void)
{
	static char page[4096] __attribute__((aligned(4096)));
	pthread_attr_t small;
	pthread_t thread;

	MUST(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
	/* Only locked memory refuses this. */
	MUST(madvise(page, sizeof page, MADV_DONTNEED) == -1 && errno == EINVAL);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	MUST(pthread_create(&thread, &small, work, NULL) == 0 && pthread_join(thread, NULL) == 0);

	FILE *pages = fopen("/proc/self/statm", "r");
	char line[100];

	MUST(pages && fgets(line, sizeof line, pages));
	MUST(strtol(strchr(line, ' '), NULL, 10) < (20 << 20) / 4096);
	return 0;
}
