/* `coz save`: the points and settings, as commands. */
#include "gdbext/commands/steps.h"
#include "gdbext/gdb/script.h"
#include "gdbext/gdb/tables.h"
#include "gdbext/state/marks.h"
#include "gdbext/state/settings.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define HEADING "# Written by \"coz save\". Load it with \"source\".\n"

enum { PATH = 1, BREAKPOINTS };

void start_save(const struct words *input)
{
	if (!*input->items[1]) {
		fail("coz: \"coz save\" needs a file's name\n");
		return;
	}
	continue_with("save-write");
	pass_on(path_as_typed(input->items[1]));
	capture_breakpoints();
}

/* So that GDB hands it over as one word, with its spaces as they are. */
static const char *quoted(const char *text)
{
	const char quote = strchr(text, '"') ? '\'' : '"';

	return strpbrk(text, " \t\"'") && !strchr(text, quote) ?
		       scratch_format("%c%s%c", quote, text, quote) :
		       text;
}

static void write_mark(FILE *out, const struct mark *mark, const char *breakpoints)
{
	struct breakpoint breakpoint = { .condition = "" };

	find_breakpoint(breakpoints, mark->number, &breakpoint);
	if (mark_is_point(mark))
		fprintf(out, "coz %s -name %s %s%s%s%s%s\n", mark->kind, quoted(mark->name),
			number_of(mark->location) ? breakpoint.place : mark->location,
			*mark->key ? " key " : "", mark->key, *breakpoint.condition ? " if " : "",
			breakpoint.condition);
	else
		fprintf(out, "coz %s %s\n", mark->kind, mark->location);
}

static bool holds_something_else(const char *path)
{
	struct stat status;
	/* Reading a terminal or a pipe would wait. */
	FILE *in = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
	char line[sizeof HEADING] = "";

	if (!in)
		return false;

	const bool has_text = fgets(line, sizeof line, in);

	fclose(in);
	return has_text && !same(line, HEADING);
}

void step_save_write(const struct words *input)
{
	const char *path = word_at(input, PATH);
	struct words settings = { 0 };

	if (holds_something_else(path)) {
		fail("coz: %s was not written by \"coz save\", so it stays as it is\n  Choose another name, or remove it.\n",
		     path);
		return;
	}

	FILE *out = fopen(path, "we");

	marks_prune(word_at(input, BREAKPOINTS));
	settings_list(&settings);
	if (out) {
		fputs(HEADING, out);
		for (size_t i = 0; i + 1 < settings.count; i += 2)
			fprintf(out, "coz set %s %s\n", settings.items[i],
				quoted(settings.items[i + 1]));
		for (const struct mark *mark = first_mark(); mark; mark = mark->next)
			write_mark(out, mark, word_at(input, BREAKPOINTS));
	}
	if (out && fclose(out) == 0)
		show("Saved to %s.\n", path);
	else
		fail("coz: cannot write %s: %s\n  Choose another file.\n", path, strerror(errno));
}
