#include "gdbext/state/architecture.h"

#include <stddef.h>
#include <string.h>

static const struct architecture all[] = {
	{ .name = "x86_64",
	  .gdb_name = "x86-64",
	  .system_call = "$orig_rax",
	  .futex = 202,
	  .second_argument = "$rsi",
	  .frame_pointer = "$rbp",
	  /* It is only of use after an x87 exception. */
	  .idle_register = "$fioff",
	  .trap_unit = "b",
	  .trap = "0xcc" },
	{ .name = "aarch64",
	  .gdb_name = "aarch64\"",
	  /* The kernel may have put the thread back before its svc. */
	  .system_call =
		  "(*(unsigned *)$pc == 0xd4000001 || *(unsigned *)($pc - 4) == 0xd4000001 ? $x8 : -1L)",
	  .futex = 98,
	  .second_argument = "$x1",
	  .frame_pointer = "$x29",
	  .trap_unit = "w",
	  .trap = "0xd4207d00" },
};

static const struct architecture *chosen = all;

bool architecture_choose(const char *shown)
{
	const char *present = strrchr(shown, '(') ?: shown;

	for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
		if (strstr(present, all[i].gdb_name)) {
			chosen = &all[i];
			return true;
		}
	}
	return false;
}

const struct architecture *architecture(void)
{
	return chosen;
}

const char *architectures_known(void)
{
	return "x86-64 or AArch64";
}
