/* Writes noise all over the segment, with its own samples blocked. Argument: a seed. */
#include "target.h"

#include "runtime/abi.h"

#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static struct coz_shared *find_segment(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];

	while (fgets(line, sizeof line, maps))
		if (strstr(line, "coz-shared") && strstr(line, " 00000000 "))
			break;
	fclose(maps);
	/* A copy that takes in other processes' slots. */
	return mremap((void *)strtoul(line, NULL, 16), 0,
		      sizeof(struct coz_shared) + 4 * sizeof(struct coz_process), MREMAP_MAYMOVE);
}

static void scribble(void *start, size_t size)
{
	static const uint64_t values[] = { 0, 1, 2, 3, 0x100000001, 0x200000002, 0x7fffffff, -1 };
	uint64_t *word = (uint64_t *)start + random() % (size / sizeof *word);

	*word = random() % 2 ? values[random() % 8] : (uint64_t)random() << random() % 34;
}

static NOINLINE void finish_round(struct coz_shared *shared)
{
	struct coz_process *processes = (struct coz_process *)(shared + 1);

	scribble(shared, offsetof(struct coz_shared, process_states) + 64);
	scribble(shared->thread_owners, 64);
	scribble(shared->module_keys, sizeof shared->module_keys);
	scribble(shared->cores, 4 * sizeof *shared->cores);
	scribble(&shared->rings[random() % 2], random() % 50 ? sizeof *shared->rings : 8);
	scribble(&shared->counters[0][COZ_MAX_MACRO_POINTS - 2], 64);
	scribble(&shared->macro_points[random() % 4], 32);
	scribble(shared->threads, 4 * sizeof *shared->threads);
	scribble(&shared->modules[random() % COZ_MAX_MODULES], sizeof *shared->modules);
	scribble(shared->programs, sizeof shared->programs);
	scribble(shared->paths, 512);
	scribble(&processes[random() % 4], 128);
	scribble(processes[random() % 4].modules, 256);
}

int main(int argc, char **argv)
{
	struct coz_shared *shared = find_segment();
	const uint64_t samples = 1 << (COZ_SIGNAL - 1);

	srandom(argument(argc, argv, 1, 1));
	for (int round = 0; round < 10000; round++) {
		if (round == 2000)
			syscall(SYS_rt_sigprocmask, SIG_BLOCK, &samples, NULL, sizeof samples);
		WORK(150);
		if (round >= 2000)
			finish_round(shared);
	}
	syscall(SYS_exit_group, 0);
}
