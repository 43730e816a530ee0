#include "lib/arch/registers.h"

#include "lib/base/memory.h"

static const struct {
	const char *name, *short_name;
	uint64_t dwarf;
} registers[] = {
	{ "rax", "eax", 0 },   { "rbx", "ebx", 3 },   { "rcx", "ecx", 2 },   { "rdx", "edx", 1 },
	{ "rsi", "esi", 4 },   { "rdi", "edi", 5 },   { "rbp", "ebp", 6 },   { "rsp", "esp", 7 },
	{ "r8", "r8d", 8 },    { "r9", "r9d", 9 },    { "r10", "r10d", 10 }, { "r11", "r11d", 11 },
	{ "r12", "r12d", 12 }, { "r13", "r13d", 13 }, { "r14", "r14d", 14 }, { "r15", "r15d", 15 },
};

int register_of_dwarf(uint64_t number)
{
	for (size_t i = 0; i < COUNT_OF(registers); i++)
		if (registers[i].dwarf == number)
			return (int)i;
	return -1;
}

int register_named(const char *name, bool *is_short)
{
	for (size_t i = 0; i < COUNT_OF(registers); i++) {
		*is_short = strcmp(name, registers[i].short_name) == 0;
		if (*is_short || strcmp(name, registers[i].name) == 0)
			return (int)i;
	}
	return -1;
}

const char *register_of_argument(bool is_short)
{
	return is_short ? "edi" : "rdi";
}
