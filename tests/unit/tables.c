/* The plug-in's reading of GDB's output. */
#include "tests/unit/suites.h"

#include "gdbext/gdb/tables.h"

static const char breakpoints[] =
	"Num     Type           Disp Enb Address            What\n"
	"1       hw watchpoint  keep y                      total\n"
	"2       breakpoint     keep n   <MULTIPLE>         \n"
	"\tstop only if a > 0x10\n"
	"2.1                         y-  0x0000000000001139 in f<int>(int) at /my src/a.cc:3\n"
	"2.2                         n   0x0000000000001150 in f<long>(long) at /my src/a.cc:3\n"
	"2.3                         y-  0x0000000000001170 in f<char>(char) at /my src/a.cc:3\n"
	"3       breakpoint     keep y   <PENDING>          late\n"
	"12      breakpoint     keep y   0x0000000000001040 <puts@plt>\n";

TEST(breakpoints_are_read_with_their_enabled_locations)
{
	struct breakpoint found;

	ck_assert(find_breakpoint(breakpoints, 2, &found));
	ck_assert_str_eq(found.addresses, " 0x0000000000001139 0x0000000000001170");
	ck_assert_str_eq(found.place, "/my src/a.cc:3");
	ck_assert_str_eq(found.condition, "a > 0x10");
	ck_assert(find_breakpoint(breakpoints, 3, &found) && found.locations == 0);
	ck_assert_str_eq(
		typed_location("watch total\nbreak f\n  condition $bpnum a\nbreak late\n", &found),
		"late");
	ck_assert(find_breakpoint(breakpoints, 1, &found) && !found.is_code);
	ck_assert(find_breakpoint(breakpoints, 0, &found) && found.number == 12 &&
		  found.locations == 1);
	ck_assert(!find_breakpoint(breakpoints, 4, &found));
	ck_assert(scratch_release());
}

TEST(the_current_inferior_is_read)
{
	const struct inferior inferior =
		read_inferior("  Num  Description       Connection           Executable        \n"
			      "  1    <null>                                 /bin/other        \n"
			      "* 2    process 4242      1 (native)           /my process 7/a   \n");

	ck_assert_int_eq(inferior.pid, 4242);
	ck_assert_str_eq(inferior.program, "/my process 7/a");
	ck_assert(scratch_release());
}
