/* Adds with an exclusive load and store, between which nothing may come. */
#include "tests/targets/target.h"

static long total;

static NOINLINE void add_one(void)
{
	long value;
	int failed;

	__asm__ volatile("1: ldaxr %0, %2\n"
			 ".globl between; between: add %0, %0, 1\n"
			 "stlxr %w1, %0, %2\n"
			 "cbnz %w1, 1b"
			 : "=&r"(value), "=&r"(failed), "+Q"(total));
}

int main(void)
{
	for (int i = 0; i < 1000; i++)
		add_one();
	MUST(total == 1000);
	return 0;
}
