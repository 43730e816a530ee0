#include "lib/arch/registers.h"

#include "lib/aarch64/decode.h"

#include <stdio.h>

enum { FRAME_POINTER = 29 };

int register_of_dwarf(uint64_t number)
{
	return number <= A64_SP ? (int)number : -1;
}

int register_named(const char *name, bool *is_short)
{
	char own[16];

	*is_short = name[0] == 'w';
	for (int i = 0; i < A64_SP; i++) {
		snprintf(own, sizeof own, "%c%d", *is_short ? 'w' : 'x', i);
		if (strcmp(name, own) == 0)
			return i;
	}
	return strcmp(name, "fp") == 0 ? FRAME_POINTER :
	       strcmp(name, "lr") == 0 ? A64_LINK :
	       strcmp(name, "sp") == 0 ? A64_SP :
					 -1;
}

const char *register_of_argument(bool is_short)
{
	return is_short ? "w0" : "x0";
}
