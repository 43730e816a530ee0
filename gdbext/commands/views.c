#include "gdbext/commands/views.h"

#include "gdbext/commands/steps.h"
#include "gdbext/gdb/script.h"
#include "gdbext/gdb/tables.h"
#include "gdbext/state/helper.h"
#include "gdbext/state/marks.h"
#include "gdbext/state/remote.h"
#include "gdbext/state/settings.h"
#include "gdbext/state/started.h"
#include "gdbext/state/surroundings.h"
#include "runtime/abi.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool has_front_end(void)
{
	char words[8192] = "";
	const int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
	const ssize_t size = file < 0 ? 0 : read(file, words, sizeof words - 1);

	close(file);
	for (const char *word = words; word < words + size; word += strlen(word) + 1) {
		const char *option = word + strspn(word, "-");

		if (same(option, "args"))
			break;
		if (option > word &&
		    (same(option, "i") || after(option, "i=") || after(option, "interp")))
			return true;
	}
	return false;
}

/* The TUI is drawn by curses, which GDB has loaded if it has a TUI at all. */
static bool is_tui_active(void)
{
	void *const *screen = dlsym(RTLD_DEFAULT, "stdscr");
	bool (*has_ended)(void) = (bool (*)(void))dlsym(RTLD_DEFAULT, "isendwin");

	return screen && *screen && has_ended && !has_ended();
}

bool is_plain_terminal(void)
{
	return isatty(STDOUT_FILENO) && !has_front_end() && !is_tui_active();
}

void view(const char *command, const char *arguments)
{
	continue_with("view");
	pass_on(command);
	pass_on(arguments);
	capture("show width");
	capture("show style enabled");
}

void start_view(const struct words *input)
{
	if (!is_started()) {
		view(input->items[0], input->items[1]);
		return;
	}
	look_around("view-flush", input->items[1]);
	pass_on(input->items[0]);
}

void step_view_flush(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const struct words request = request_for("flush");

	if (!remote_process(&inferior))
		record_slowing_breakpoint(input);
	if (target_ask(input, &request, NULL))
		view(word_at(input, LOOKED_AROUND), word_at(input, PLAN));
}

void start_threads(const struct words *input)
{
	(void)input;
	look_around("threads-show", "");
}

void step_threads(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const struct words threads = read_threads(word_at(input, THREADS));
	struct words request = request_for("threads");

	for (size_t i = 0; i < threads.count; i++)
		words_add(&request, threads.items[i]);
	if (!remote_process(&inferior) && is_remote(&inferior))
		fail("coz: the program has not been profiled yet\n  Type \"coz run\" or \"coz start\".\n");
	else
		target_ask(input, &request, NULL);
}

static long width_from(const char *shown)
{
	const char *digits = strpbrk(shown, "0123456789");
	struct winsize size = { 0 };

	if (digits)
		return strtol(digits, NULL, 10);
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return size.ws_col;
}

void step_view(const struct words *input)
{
	const struct words typed = words_split(word_at(input, 2));
	const long width = width_from(word_at(input, 3));
	struct words arguments = { 0 }, variables = { 0 };

	words_add(&arguments, word_at(input, 1));
	/* A comparison needs the runs that `coz reset` has put behind it. */
	if (*settings_since() && !same(word_at(input, 1), "diff") &&
	    !same(word_at(input, 1), "track"))
		words_add(&arguments, scratch_format("--since=%s", settings_since()));
	for (size_t i = 0; i < typed.count; i++)
		words_add(&arguments, expand_home(typed.items[i]));
	words_add(&variables, COZ_VIEW_VARIABLE "=1");
	words_add(&variables, scratch_format(COZ_PROFILE_VARIABLE "=%s", settings_output()));
	if (width > 0)
		words_add(&variables, scratch_format("COLUMNS=%ld", width));
	if (is_plain_terminal() && strstr(word_at(input, 4), "enabled"))
		words_add(&variables, COZ_COLOUR_VARIABLE "=1");
	helper_show(&arguments, &variables);
}

void start_info(const struct words *input)
{
	(void)input;
	look_around("info-show", "");
}

static const char *counting(const struct words *points, size_t at)
{
	const char *visits = word_at(points, at + POINT_VISITS);

	return scratch_format("%s, %s visit%s%s", word_at(points, at + POINT_MECHANISM), visits,
			      same(visits, "1") ? "" : "s", word_at(points, at + POINT_REMARKS));
}

static void show_point(const struct mark *mark, const struct words *points, const char *breakpoints)
{
	const char *state = "not run yet, 0 visits";
	struct breakpoint breakpoint = { .place = "" };

	for (size_t at = 0; at < points->count; at += POINT_WORDS)
		if (same(word_at(points, at + POINT_NAME), mark->name) &&
		    same(word_at(points, at + POINT_KIND), "throughput") ==
			    same(mark->kind, "progress"))
			state = counting(points, at);
	find_breakpoint(breakpoints, mark->number, &breakpoint);
	show("%-3d %-9s \"%s\" at %s%s%s: %s\n", mark->number, mark->kind, mark->name,
	     *breakpoint.place ? breakpoint.place : mark->location, *mark->key ? " key " : "",
	     mark->key, state);
}

void step_info(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const struct words request = request_for("points");
	struct words points = { 0 }, settings = { 0 };

	marks_prune(word_at(input, BREAKPOINTS));
	if ((remote_process(&inferior) || controller_is_running()) &&
	    !target_ask(input, &request, &points))
		return;
	if (is_started())
		show("Profiling whenever the program runs, until \"coz stop\".\n");
	else if (inferior.pid)
		show("Not profiling. \"coz run\" continues process %d.\n", inferior.pid);
	else
		show("Not profiling. \"coz run\" starts the program.\n");
	for (const struct mark *mark = first_mark(); mark; mark = mark->next) {
		if (mark_is_point(mark))
			show_point(mark, &points, word_at(input, BREAKPOINTS));
		else
			show("%-3d %-9s %s\n", mark->number, mark->kind, mark->location);
	}
	for (size_t at = 0; at < points.count; at += POINT_WORDS)
		if (same(word_at(&points, at + POINT_MECHANISM), "macro"))
			show("-   %-9s \"%s\": %s\n",
			     same(word_at(&points, at + POINT_KIND), "latency") ? "latency" :
										  "progress",
			     points.items[at], counting(&points, at));
	if (!settings_value("output"))
		show("    %-9s %s\n", "output", settings_output());
	settings_list(&settings);
	for (size_t at = 0; at + 1 < settings.count; at += 2)
		show("    %-9s %s\n", settings.items[at], settings.items[at + 1]);
}
