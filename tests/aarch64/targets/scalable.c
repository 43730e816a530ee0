/* Keeps values in the whole of an SVE register and a predicate, across `visited`, until its input
 * ends. No system call is made meanwhile, since one would drop them. */
#include "tests/targets/target.h"

static volatile int is_done;

static long count_changed_lanes(long round)
{
	register long number __asm__("x0") = round;
	long changed;

	__asm__ volatile(".arch_extension sve\n"
			 "index z3.d, %1, #1; ptrue p2.d, vl3\n"
			 ".globl visited; visited: mov x9, 60000\n"
			 "1: sub x9, x9, 1; cbnz x9, 1b\n"
			 "index z4.d, %1, #1; ptrue p0.d; cmpne p1.d, p0/z, z3.d, z4.d\n"
			 "cntp %0, p0, p1.d; cntp x9, p0, p2.d; eor x9, x9, 3; add %0, %0, x9"
			 : "=&r"(changed)
			 : "r"(number)
			 : "x9", "v3", "v4", "cc");
	return changed;
}

static void *await_the_end(void *unused)
{
	while (getchar() != EOF)
		continue;
	is_done = 1;
	return unused;
}

int main(void)
{
	spawn(await_the_end, NULL);
	puts("ready");
	fflush(stdout);
	for (long round = 0; round < 100 || !is_done; round++)
		MUST(count_changed_lanes(round) == 0);
	return 0;
}
