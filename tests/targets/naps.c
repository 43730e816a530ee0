/* Does next to nothing, 250 times a second. */
#include "target.h"

static NOINLINE void finish_round(void)
{
	__asm__ volatile("");
}

int main(void)
{
	for (;; finish_round())
		usleep(4000);
}
