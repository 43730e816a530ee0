#include "gdbext/state/calls.h"

#include "gdbext/gdb/script.h"
#include "gdbext/gdb/tables.h"
#include "gdbext/gdb/undo.h"
#include "gdbext/state/architecture.h"
#include "gdbext/state/remote.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static long ignore_count(const struct words *rows, size_t row)
{
	const char *count = NULL;

	while (!count && ++row < rows->count && rows->items[row][0] == '\t')
		count = after(rows->items[row], "\tignore next ");
	return count ? strtol(count, NULL, 10) : 0;
}

void calls_prepare(const char *breakpoints)
{
	const struct words rows = lines_of(breakpoints);

	for (size_t i = 0; i < rows.count; i++) {
		const struct words words = words_split(rows.items[i]);
		const size_t enabled = is_hardware_type(word_at(&words, 1)) ? 4 : 3;

		if (!number_of(word_at(&words, 0)) || !same(word_at(&words, enabled), "y"))
			continue;
		/* A watchpoint on a local could not be enabled again from another frame. */
		if (strstr(word_at(&words, enabled - 2), "watchpoint")) {
			emit_quietly("ignore %s %#x", words.items[0], INT_MAX);
			undo_add(UNDO_SOON, "pipe ignore %s %#lx | cat >/dev/null", words.items[0],
				 ignore_count(&rows, i));
		} else {
			emit("disable %s", words.items[0]);
			undo_add(UNDO_SOON, "enable %s", words.items[0]);
		}
	}
}

void calls_pass_signals(const char *signal_table)
{
	/* A fault in our own call must not reach the program, and the others are how we stop it. */
	static const char kept[] = " SIGSEGV SIGBUS SIGILL SIGFPE SIGABRT SIGTRAP SIGINT SIGSTOP ";
	const struct words rows = lines_of(signal_table);
	const char *names = "";

	for (size_t i = 0; i < rows.count; i++) {
		const struct words words = words_split(rows.items[i]);

		if (after(word_at(&words, 0), "SIG") && same(word_at(&words, 1), "Yes") &&
		    same(word_at(&words, 3), "Yes") &&
		    !strstr(kept, scratch_format(" %s ", words.items[0])))
			names = scratch_format("%s %s", names, words.items[0]);
	}
	if (!*names)
		return;
	emit("handle%s nostop", names);
	undo_add(UNDO_SOON, "handle%s stop", names);
}

void calls_capture_pending(void)
{
	capture("maint print dummy-frames");
}

size_t calls_count_pending(const char *captured)
{
	size_t count = 0;

	for (; (captured = strstr(captured, "id=")); captured += strcspn(captured, "\n"))
		count++;
	return count;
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

/* GDB writes only what has changed. */
void calls_capture_writable(void)
{
	const char *idle = architecture()->idle_register;

	if (!idle) {
		pass_on("0");
		return;
	}
	emit("set var $_coz_thread = $_thread");
	emit("set var $_coz_writing = 0");
	aside_begin();
	emit("set var $_coz_writing = %s | 1", idle);
	emit("set var %s = %s ^ 1", idle, idle);
	emit("set var %s = %s ^ 1", idle, idle);
	emit("set var $_coz_writing = 0");
	aside_finish("thread apply $_coz_thread -s -q -- frame apply 1 -s -q --");
	capture("printf \"%%d\", $_coz_writing");
}

bool calls_cannot_return(const char *captured)
{
	return !same(captured, "0");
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
	/* Any code that reads as a trap will do. */
	emit("find /%s1 (char *)&getpid, +0x40000, %s", architecture()->trap_unit,
	     architecture()->trap);
	emit("call ((void (*)(void))$_)()");
}
