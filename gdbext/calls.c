#include "gdbext/calls.h"

#include "gdbext/remote.h"
#include "gdbext/script.h"
#include "gdbext/undo.h"

#include <string.h>

void calls_prepare(const char *breakpoints)
{
	const struct words rows = lines_of(breakpoints);

	for (size_t i = 0; i < rows.count; i++) {
		const struct words words = words_split(rows.items[i]);
		const size_t enabled = same(word_at(&words, 1), "hw") ? 4 : 3;

		/* A watchpoint on a local could not be enabled again from another frame. */
		if (!number_of(word_at(&words, 0)) || !same(word_at(&words, enabled), "y") ||
		    strstr(word_at(&words, enabled - 2), "watchpoint"))
			continue;
		emit("disable %s", words.items[0]);
		undo_add(UNDO_SOON, "enable %s", words.items[0]);
	}
}

void calls_finish(const char *thread, unsigned manner)
{
	aside_finish(scratch_format(
		"thread apply %s -s -q -- with scheduler-locking %s -- with unwindonsignal %s --",
		thread, manner & CALL_ALONE ? "on" : "off", manner & CALL_GIVES_UP ? "on" : "off"));
}

void calls_emit_settling(const struct inferior *inferior)
{
	if (!is_remote(inferior))
		return;
	/* Any byte of code that reads as int3 will do. */
	emit("find /b1 (char *)&getpid, +0x40000, 0xcc");
	emit("call ((void (*)(void))$_)()");
}
