/* Gains that a time profile gets wrong in other ways. */
#include "truth.h"
#include <fcntl.h>

#ifndef __GLIBC__
#define PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP PTHREAD_RWLOCK_INITIALIZER
#endif

static pthread_rwlock_t table = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

/* The faster it gets round, the more it keeps the main thread from the table. */
static void *keep_house(void *unused)
{
	for (;;) {
		WORK(about(target(6000))); /* target: contention */
		pthread_rwlock_wrlock(&table);
		WORK(about(2000));
		pthread_rwlock_unlock(&table);
	}
	return unused;
}

static void contend(void)
{
	spawn(keep_house);
	do {
		pthread_rwlock_rdlock(&table);
		WORK(about(400));
		pthread_rwlock_unlock(&table);
	} while (truth_progress());
}

/* A fixed amount of work, of which only the first part runs the line. */
static void run_in_phases(void)
{
	const int units = (truth_deadline - truth_began) / 4e6;

	for (int unit = 0; unit < units; unit++) {
		if (unit < units / 2)
			WORK(about(target(3000))); /* target: phases */
		WORK(about(unit < units / 2 ? 1000 : 4000));
		truth_progress();
	}
}

static void read_from_disk(void)
{
	enum { BLOCK = 4096, BLOCKS = 256 };
	static char block[BLOCK] __attribute__((aligned(BLOCK)));
	const int file = open("/var/tmp", O_TMPFILE | O_RDWR | O_DIRECT, 0600);
	unsigned at = 0;

	for (int i = 0; i < BLOCKS; i++)
		MUST(write(file, block, BLOCK) == BLOCK);
	truth_deadline += now_ns() - truth_began;
	truth_began = now_ns();
	do {
		for (int reads = (int)(2 * about(target(32)) + 1) / 2; reads > 0; reads--)
			MUST(pread(file, block, BLOCK, (at += 37) % BLOCKS * BLOCK) == BLOCK); /* target: disk */
		WORK(about(2000));
	} while (truth_progress());
}

int main(int argc, char **argv)
{
	truth_start(argc, argv);
	if (is_case("contention"))
		contend();
	else if (is_case("phases"))
		run_in_phases();
	else
		read_from_disk();
	truth_finish();
}
