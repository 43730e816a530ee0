#include "gdbext/calls.h"

#include "gdbext/remote.h"
#include "gdbext/script.h"
#include "gdbext/undo.h"

#include <signal.h>
#include <stdlib.h>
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

void calls_capture_masks(const char *threads)
{
	enum { ENOUGH = 32 };
	const struct words words = read_threads(threads);

	aside_begin();
	for (size_t at = 0; at < words.count && at / THREAD_WORDS < ENOUGH; at += THREAD_WORDS) {
		emit("echo \\nGDB: %s\\n", word_at(&words, at + THREAD_NUMBER));
		emit("thread apply %s -s -q info proc status %s",
		     word_at(&words, at + THREAD_NUMBER), word_at(&words, at + THREAD_ID));
	}
	aside_capture();
}

struct words calls_sturdy_threads(const char *captured)
{
	const unsigned long used = 1 << (SIGSEGV - 1) | 1 << (SIGTRAP - 1);
	const struct words rows = lines_of(captured);
	struct words sturdy = { 0 };
	const char *number = "", *value;
	unsigned long blocked = 0;

	for (size_t i = 0; i < rows.count; i++) {
		number = after(rows.items[i], "GDB: ") ?: number;
		if ((value = after(rows.items[i], "SigBlk:")))
			blocked = strtoul(value, NULL, 16);
		if ((value = after(rows.items[i], "SigCgt:")) &&
		    !(strtoul(value, NULL, 16) & blocked & used))
			words_add(&sturdy, number);
	}
	return sturdy;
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
