/* The commands that change settings. */
#include "gdbext/commands/steps.h"
#include "gdbext/gdb/script.h"
#include "gdbext/state/settings.h"

#include <string.h>

void start_speedup(const struct words *input)
{
	if (*input->items[1])
		settings_set("fixed-speedup", input->items[1]);
	else
		fail("coz: \"coz speedup\" needs a value\n  Give a number from 0 to 100, or auto.\n");
}

void start_scope(const struct words *input)
{
	static const char *const kinds[][2] = { { "binary ", "binary-scope" },
						{ "source ", "source-scope" },
						{ "exclude ", "exclude" },
						{ "under ", "under" },
						{ "thread ", "thread" } };

	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		const char *pattern = after(input->items[1], kinds[i][0]);

		if (pattern) {
			settings_set(kinds[i][1], unquoted(pattern));
			return;
		}
	}
	fail("coz: \"coz scope\" needs a kind and a pattern\n"
	     "  Usage: coz scope binary|source|exclude|under|thread PATTERN\n");
}

void start_output(const struct words *input)
{
	if (*input->items[1])
		settings_set("output", unquoted(input->items[1]));
	else
		show("The profile is %s.\n", settings_output());
}

void start_set(const struct words *input)
{
	static const char *const own_commands[][2] = {
		{ "progress", "progress" },
		{ "begin", "begin" },
		{ "end", "end" },
		{ "fixed-line", "line" },
		{ "fixed-function", "function" },
	};
	const char *text = input->items[1] + strspn(input->items[1], "-");
	const size_t size = strcspn(text, " ");
	const char *name = scratch_format("%.*s", (int)size, text);

	for (size_t i = 0; i < COUNT_OF(own_commands); i++) {
		if (same(name, own_commands[i][0])) {
			fail("coz: %s has a command of its own\n  Use \"coz %s\".\n", name,
			     own_commands[i][1]);
			return;
		}
	}
	if (same(name, "repeat"))
		fail("coz: repeat is for the shell\n  In GDB each \"coz run\" adds to the results.\n");
	else if (size == 0 || !text[size])
		fail("coz: \"coz set\" needs an option and a value\n"
		     "  coz-run(1) lists the options. A flag takes on or off.\n");
	else
		settings_set(name, unquoted(text + size + 1));
}

void start_reset(const struct words *input)
{
	(void)input;
	settings_reset();
	show("Reports leave out the runs so far. %s keeps them.\n", settings_output());
}
