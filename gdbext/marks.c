#include "gdbext/marks.h"

#include "gdbext/commands.h"
#include "gdbext/helper.h"
#include "gdbext/script.h"
#include "gdbext/tables.h"

#include <stdlib.h>
#include <string.h>

static struct mark *marks;

/* The captures of the steps that make a mark. */
enum { KIND = 1, ARGUMENTS, BREAKPOINTS, INFERIOR };

struct wish {
	const char *kind, *name, *where;
	bool is_ours;
	struct breakpoint breakpoint;
};

const struct mark *first_mark(void)
{
	return marks;
}

static bool is_point_kind(const char *kind)
{
	return !same(kind, "line") && !same(kind, "function");
}

bool mark_is_point(const struct mark *mark)
{
	return is_point_kind(mark->kind);
}

static void remove_mark(struct mark **link)
{
	struct mark *mark = *link;

	*link = mark->next;
	free(mark);
}

void marks_prune(const char *breakpoints)
{
	struct breakpoint breakpoint;

	for (struct mark **link = &marks; *link;) {
		if (find_breakpoint(breakpoints, (*link)->number, &breakpoint))
			link = &(*link)->next;
		else
			remove_mark(link);
	}
}

static bool refuse_condition(const struct breakpoint *breakpoint)
{
	if (*breakpoint->condition)
		fail("coz: breakpoint %d has a condition, which a point cannot have\n"
		     "  Remove it with \"condition %d\".\n",
		     breakpoint->number, breakpoint->number);
	else if (breakpoint->is_selective)
		fail("coz: breakpoint %d has a thread or an ignore count, but a point counts every visit\n"
		     "  Set it without one.\n", breakpoint->number);
	return *breakpoint->condition || breakpoint->is_selective;
}

bool marks_describe(const char *breakpoints, struct words *request)
{
	struct breakpoint breakpoint;

	for (const struct mark *mark = marks; mark; mark = mark->next) {
		if (!find_breakpoint(breakpoints, mark->number, &breakpoint))
			continue;
		if (!mark_is_point(mark)) {
			words_add(request, scratch_format("fixed-%s", mark->kind));
			words_add(request, mark->location);
			continue;
		}
		if (refuse_condition(&breakpoint))
			return false;
		words_add(request, "point");
		words_add(request, mark->kind);
		words_add(request, mark->name);
		words_add(request, mark->location);
		words_add(request, scratch_format("%d", mark->number));
		words_add(request, breakpoint.addresses);
	}
	return true;
}

static struct wish read_wish(const char *kind, const char *arguments)
{
	struct wish wish = { kind, "", arguments, false, { 0 } };
	const char *name = is_point_kind(kind) ? after(arguments, "-name ") : NULL;

	if (name) {
		const char *end = strchr("\"'", *name) ? strchr(name + 1, *name) : NULL;
		const size_t size = end ? (size_t)(end + 1 - name) : strcspn(name, " ");
		const struct words words = words_split(scratch_format("%.*s", (int)size, name));

		wish.name = word_at(&words, 0);
		wish.where = name + size + strspn(name + size, " ");
	}
	wish.is_ours = wish.where[strspn(wish.where, "0123456789")] != '\0';
	return wish;
}

static void ask_about(const char *step, const char *kind, const char *arguments)
{
	continue_with(step);
	pass_on(kind);
	pass_on(arguments);
	capture_breakpoints();
	capture_inferior();
}

void start_marking(const struct words *input)
{
	const char *kind = input->items[0], *arguments = input->items[1];
	const struct wish wish = read_wish(kind, arguments);

	if (same(kind, "function") && !wish.is_ours) {
		fail("coz: \"coz function\" needs a function's name\n");
		return;
	}
	if (same(arguments, "-name") || (wish.where != arguments && !*wish.name)) {
		fail("coz: -name needs a name\n  Usage: coz %s [-name NAME] [WHERE]\n", kind);
		return;
	}
	if (wish.is_ours)
		emit_quietly("with breakpoint pending on -- break %s", wish.where);
	ask_about("mark-find", kind, arguments);
}

static bool find_wished(struct wish *wish, const char *table)
{
	const int number = wish->is_ours ? 0 : number_of(wish->where);

	if ((!wish->is_ours && *wish->where && number == 0) ||
	    !find_breakpoint(table, number, &wish->breakpoint)) {
		if (*wish->where)
			fail("coz: there is no breakpoint %s\n  \"info breakpoints\" lists them. "
			     "For a line, write FILE:%s.\n",
			     wish->where, wish->where);
		else
			fail("coz: there is no breakpoint yet\n"
			     "  Set one with \"break\", or give a location: coz %s FILE:LINE\n",
			     wish->kind);
		return false;
	}
	if (!wish->breakpoint.is_code) {
		fail("coz: %d is not a breakpoint on code\n  Give one that \"break\" set, or a location.\n",
		     wish->breakpoint.number);
		return false;
	}
	for (const struct mark *mark = marks; mark; mark = mark->next) {
		if (mark->number == wish->breakpoint.number && same(mark->kind, wish->kind)) {
			fail("coz: breakpoint %d is already used by \"coz %s\"\n"
			     "  Give another, or take it back with \"coz delete %d\".\n",
			     mark->number, mark->kind, mark->number);
			return false;
		}
	}
	return true;
}

static bool is_file_and_line(const char *location)
{
	const char *colon = strrchr(location, ':');

	return colon && location[0] != '-' && number_of(colon + 1);
}

static bool check_location(const struct wish *wish, const char *location, const char *program)
{
	struct words request = request_for("check-location");

	words_add(&request, program);
	words_add(&request, location);
	words_add(&request, is_point_kind(wish->kind) ? "point" : "experiment");
	return controller_ask(&request, NULL);
}

static void add_mark(const struct wish *wish, const char *name, const char *location)
{
	struct mark *mark =
		malloc(sizeof *mark + strlen(wish->kind) + strlen(name) + strlen(location) + 3);
	struct mark **link = &marks;

	if (!mark) {
		fail("coz: out of memory\n");
		return;
	}

	char *name_at = stpcpy(mark->text, wish->kind) + 1;
	char *location_at = stpcpy(name_at, name) + 1;

	stpcpy(location_at, location);
	mark->next = NULL;
	mark->number = wish->breakpoint.number;
	mark->is_ours = wish->is_ours;
	mark->kind = mark->text;
	mark->name = name_at;
	mark->location = location_at;
	while (*link)
		link = &(*link)->next;
	*link = mark;
}

static void announce(const struct wish *wish, const char *name, const char *location)
{
	const struct breakpoint *breakpoint = &wish->breakpoint;
	const char *place = *breakpoint->place	  ? scratch_format("at %s", breakpoint->place) :
			    breakpoint->locations ? scratch_format("at%s", breakpoint->addresses) :
						    "once it is loaded";

	if (breakpoint->locations > 1)
		place = scratch_format("%s (%d locations)", place, breakpoint->locations);
	if (!is_point_kind(wish->kind))
		show("Breakpoint %d: experiments will test the %s %s.\n", breakpoint->number,
		     wish->kind, location);
	else if (same(wish->kind, "progress"))
		show("Breakpoint %d counts \"%s\" %s.\n", breakpoint->number, name, place);
	else
		show("Breakpoint %d %ss \"%s\" %s.\n", breakpoint->number, wish->kind, name, place);
}

/* What the controller should look for. GDB slides to the next line with code,
 * which suits a point, but an experiment needs the very line. */
static const char *location_for(const struct wish *wish, const char *typed)
{
	if (same(wish->kind, "function") && (strchr("-*'+", *typed) || strchr(typed, '(') || is_file_and_line(typed)))
		return wish->breakpoint.function;
	if (!same(wish->kind, "line") || (wish->is_ours && is_file_and_line(typed)))
		return typed;
	return *wish->breakpoint.place || !is_file_and_line(typed) ? wish->breakpoint.place : typed;
}

static bool make_mark(const struct wish *wish, const char *typed, const struct inferior *inferior)
{
	const char *location = location_for(wish, typed);
	const char *name = *wish->name			? wish->name :
			   same(wish->kind, "progress") ? typed :
							  "latency";
	const bool is_doubtful =
		wish->breakpoint.locations == 0 || (same(wish->kind, "line") && !inferior->pid);

	if (is_point_kind(wish->kind) && refuse_condition(&wish->breakpoint))
		return false;
	if (!*location) {
		fail("coz: GDB knows no %s at %s\n"
		     "  Build it with -g, or give a plain name to \"coz function\".\n",
		     wish->kind, typed);
		return false;
	}
	if (is_doubtful && !check_location(wish, location, inferior->program))
		return false;
	add_mark(wish, name, location);
	emit("disable %d", wish->breakpoint.number);
	announce(wish, name, location);
	return true;
}

void step_mark_find(const struct words *input)
{
	struct wish wish = read_wish(word_at(input, KIND), word_at(input, ARGUMENTS));
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));

	marks_prune(word_at(input, BREAKPOINTS));
	if (!find_wished(&wish, word_at(input, BREAKPOINTS)))
		return;
	if (!wish.is_ours) {
		/* Only this command tells how a breakpoint was typed. */
		emit_quietly("save breakpoints %s", spare_file_path());
		ask_about("mark-name", wish.kind, word_at(input, ARGUMENTS));
	} else if (!make_mark(&wish, wish.where, &inferior)) {
		emit("delete %d", wish.breakpoint.number);
	}
}

void step_mark_name(const struct words *input)
{
	struct wish wish = read_wish(word_at(input, KIND), word_at(input, ARGUMENTS));
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));

	if (find_wished(&wish, word_at(input, BREAKPOINTS)))
		make_mark(&wish, typed_location(spare_file_text(), &wish.breakpoint), &inferior);
}

void start_delete(const struct words *input)
{
	continue_with("delete-marks");
	pass_on(input->items[1]);
	capture_breakpoints();
}

/* Number 0 stands for all. Returns whether there was any. */
static bool give_back(int number)
{
	bool found = false;

	for (struct mark **link = &marks; *link;) {
		const struct mark *mark = *link;
		bool is_last = true, is_ours = mark->is_ours;

		if (number && mark->number != number) {
			link = &(*link)->next;
			continue;
		}
		/* One breakpoint can have several uses. */
		for (struct mark *later = mark->next; later; later = later->next) {
			if (later->number == mark->number) {
				later->is_ours |= is_ours;
				is_last = false;
			}
		}
		if (is_last) {
			emit("%s %d", is_ours ? "delete" : "enable", mark->number);
			show("Breakpoint %d %s.\n", mark->number,
			     is_ours ? "is deleted" : "stops again");
		}
		remove_mark(link);
		found = true;
	}
	return found;
}

void step_delete(const struct words *input)
{
	const struct words numbers = words_split(word_at(input, 1));

	marks_prune(word_at(input, 2));
	if (numbers.count == 0 && !give_back(0))
		show("coz has no breakpoints.\n");
	for (size_t i = 0; i < numbers.count; i++)
		if (!number_of(numbers.items[i]) || !give_back(number_of(numbers.items[i])))
			fail("coz: breakpoint %s is not one of coz's\n  \"coz info\" lists them.\n",
			     numbers.items[i]);
}
