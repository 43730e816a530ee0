#include "gdbext/gdb/bodies.h"

#include "gdbext/gdb/plugin.h"
#include "gdbext/gdb/script.h"
#include "runtime/abi.h"

#include <string.h>

/* Only the environment takes text as it is: `echo` would eat backslashes. */
#define ARGUMENTS_VARIABLE "COZ_ARGUMENTS"
#define SET_ARGUMENTS "set environment " ARGUMENTS_VARIABLE "=+"

/* Loading a reader resets the selected frame; `thread apply` puts it back. */
static void emit_call(void)
{
	emit("set var $_coz_uncalled = 1");
	emit("if $_thread");
	emit("eval \"thread apply %%d -q source /proc/self/fd/%d\", $_thread",
	     script_reload_descriptor());
	emit("end");
	emit("if $_coz_uncalled");
	emit("source /proc/self/fd/%d", script_reload_descriptor());
	emit("end");
}

const char *typed_arguments(const char *captured)
{
	const char *text = after(captured, ARGUMENTS_VARIABLE " = +");

	return text ? scratch_format("%.*s", (int)strcspn(text + (*text == ' '), "\n"),
				     text + (*text == ' ')) :
		      NULL;
}

static void emit_if_shell(const char *test, const char *line)
{
	emit("pipe echo | %s", test);
	emit("if $_shell_exitcode");
	emit("else");
	emit("%s", line);
	emit("end");
}

void emit_hook_body(const char *step, void (*capture_all)(void))
{
	emit_step_name(step);
	capture_all();
	emit_if_shell(scratch_format("grep -q ^jit-reader-unload /proc/self/fd/%d",
				     script_reload_descriptor()),
		      "jit-reader-unload");
	emit("jit-reader-load %s", plugin_path());
	emit_if_shell(scratch_format("test -s /proc/self/fd/%d", COZ_GDB_SCRIPT_DESCRIPTOR),
		      scratch_format("source /proc/self/fd/%d", COZ_GDB_SCRIPT_DESCRIPTOR));
}

static void emit_steps(const char *first)
{
	emit_step_name(first);
	capture("show environment " ARGUMENTS_VARIABLE);
	emit("unset environment " ARGUMENTS_VARIABLE);
	emit("set var $_coz_again = 1");
	emit("set var $_coz_failed = 0");
	emit("while $_coz_again");
	emit("set var $_coz_again = 0");
	emit_call();
	emit("source /proc/self/fd/%d", COZ_GDB_SCRIPT_DESCRIPTOR);
	emit("end");
	emit("if $_coz_failed");
	emit(FAILING_COMMAND);
	emit("end");
}

/* GDB has no name for all the arguments, so a shell spells out $arg0 and the rest; it sees only
 * their number. GDB fills them in within an `if`. A branch for each number would slow every start
 * of GDB, which reads scripts a byte at a time. */
void emit_command_body(const char *step)
{
	emit("dont-repeat");
	emit("pipe echo | a=;i=0;while [ $i -lt $argc ];do a=\"$a \\$\"arg$i;i=$((i+1));done;"
	     "printf 'if 1\\n" SET_ARGUMENTS "%%s\\nend\\n' \"$a\" >/proc/self/fd/%d",
	     script_arguments_descriptor());
	emit("source /proc/self/fd/%d", script_arguments_descriptor());
	emit_steps(step);
}

void emit_event_body(const char *step)
{
	emit(SET_ARGUMENTS " $arg0");
	emit_steps(step);
}
