#include "gdbext/state/started.h"

#include "gdbext/gdb/script.h"
#include "gdbext/gdb/tables.h"
#include "gdbext/gdb/undo.h"
#include "runtime/abi.h"

/* On a remote target the runtime is injected, and this is the first safe moment. */
#define REMOTE_START "__libc_start_main"

static enum { OFF, LOCAL, REMOTE } started;

bool is_started(void)
{
	return started != OFF;
}

bool is_started_locally(void)
{
	return started == LOCAL;
}

void note_started(bool is_remote)
{
	started = is_remote ? REMOTE : LOCAL;
}

const char *first_function(void)
{
	return started == REMOTE ? REMOTE_START : COZ_READY_FUNCTION;
}

void disarm_next_run(const char *breakpoints)
{
	const char *number =
		started == OFF ? NULL : find_own_breakpoint(breakpoints, "keep", first_function());

	if (number)
		emit("delete %s", number);
	undo_emit(UNDO_AT_STOP);
	started = OFF;
}
