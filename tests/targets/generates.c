/* Runs code that it has generated. With an argument it names that in a perf map. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	/* Counts its argument down to 0. */
#ifdef __x86_64__
	static const unsigned char loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#else
	static const unsigned loop[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#endif
	void *code = mmap(NULL, sizeof loop, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	(void)argv;
	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());

	FILE *map = argc > 1 ? fopen(path, "w") : NULL;

	if (map) {
		fprintf(map, "%p 100 freed\nno entry\n%p c JS:*count down.js:3\r\n%p c half a li",
			code, code, code);
		fclose(map);
	}
	memcpy(code, loop, sizeof loop);
	__builtin___clear_cache(code, (char *)code + sizeof loop);
	((void (*)(long))code)(2000000000);
	unlink(path);
	return 0;
}
