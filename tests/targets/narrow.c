/* Lines of one short instruction each, run by several threads that check the result. */
#include "target.h"

static NOINLINE unsigned mix(unsigned a, unsigned b, unsigned c)
{
	a += b; /* first */
	a ^= c; /* second */
	a *= b; /* third */
	a -= c;
	return a ^ b;
}

static void *check(void *unused)
{
	for (unsigned i = 0, state = 1;; i++) {
		const volatile unsigned part = (state + (i | 1)) ^ i;

		state = mix(state, i | 1, i);
		MUST(state == ((part * (i | 1) - i) ^ (i | 1)));
	}
	return unused;
}

int main(void)
{
	for (int i = 0; i < 7; i++)
		spawn(check, NULL);
	check(NULL);
}
