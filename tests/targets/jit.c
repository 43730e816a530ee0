/* Registers code with GDB's JIT interface. Argument: an object file to pass off as that code. */
#include "target.h"

#include <fcntl.h>

static struct entry {
	struct entry *next, *previous;
	const char *file;
	uint64_t size;
} entry;

struct {
	uint32_t version, action;
	struct entry *relevant, *first;
} __jit_debug_descriptor = { .version = 1 };

void __jit_debug_register_code(void);

NOINLINE void __jit_debug_register_code(void)
{
	__asm__ volatile("" ::: "memory");
}

static NOINLINE void finish_round(void)
{
	WORK(100);
}

int main(int argc, char **argv)
{
	static char file[1 << 20];

	for (int round = 0; round < 10; round++)
		finish_round();
	entry = (struct entry){ .file = file,
				.size = read(open(argv[argc - 1], O_RDONLY), file, sizeof file) };
	__jit_debug_descriptor.relevant = __jit_debug_descriptor.first = &entry;
	__jit_debug_descriptor.action = 1;
	__jit_debug_register_code();
	for (;;)
		finish_round();
}
