#include "gdbext/state/architecture.h"

#include <stddef.h>
#include <string.h>

static const struct architecture all[] = {
	{ .name = "x86_64",
	  .gdb_name = "x86-64",
	  .system_call = "$orig_rax",
	  .futex = 202,
	  .mmap = 9,
	  .mprotect = 10,
	  .call_registers = "$rax $rdi $rsi $rdx $r10 $r8 $r9",
	  .result = "$rax",
	  .general_registers =
		  "$rsp $rbp $rax $rbx $rcx $rdx $rsi $rdi $r8 $r9 $r10 $r11 $r12 $r13 $r14 $r15 $eflags $pc $orig_rax",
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
	  .mmap = 222,
	  .mprotect = 226,
	  .call_registers = "$x8 $x0 $x1 $x2 $x3 $x4 $x5",
	  .result = "$x0",
	  .general_registers =
		  "$sp $x29 $x30 $x0 $x1 $x2 $x3 $x4 $x5 $x6 $x7 $x8 $x9 $x10 $x11 $x12 $x13 $x14 $x15 $x16 $x17 $x18 $x19 $cpsr $pc",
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
