/* Goes past the limits on stack depth and on points. */
#include "hazard.h"

#include <dlfcn.h>

static NOINLINE void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		make_rounds(400);
	__asm__ volatile("");
}

int main(void)
{
	void *(*const get_counter)(int, const char *) = dlsym(RTLD_DEFAULT, "_coz_get_counter");
	char name[16];

	descend(1000);
	for (int i = 0; i < 1100; i++) {
		snprintf(name, sizeof name, "p%d", i);
		++*(size_t *)get_counter(1, name);
	}
	return 0;
}
