/* A library whose pages are guarded, so that an indirect call must land on `bti` or `paciasp`, and
 * its user. */
#include "tests/targets/target.h"

void leaf(void);
void signs(void);

#ifdef LIBRARY
NOINLINE void leaf(void)
{
	WORK(100); /* guarded */
}

void signs(void)
{
	leaf();
	__asm__ volatile("");
}
#else
static int is_guarded(uintptr_t address)
{
	FILE *maps = fopen("/proc/self/smaps", "r");
	char line[512], *rest;
	int is_inside = 0;

	while (maps && fgets(line, sizeof line, maps)) {
		const uintptr_t begin = strtoul(line, &rest, 16);

		if (*rest == '-')
			is_inside = begin <= address && address < strtoul(rest + 1, NULL, 16);
		if (is_inside && strncmp(line, "VmFlags:", strlen("VmFlags:")) == 0)
			return strstr(line, " bt") != NULL;
	}
	return 0;
}

int main(void)
{
	void (*volatile const calls[])(void) = { leaf, signs };

	for (int i = 0; i < 1000; i++)
		calls[i % 2](); /* calls */
	MUST(is_guarded((uintptr_t)leaf));
	return 0;
}
#endif
