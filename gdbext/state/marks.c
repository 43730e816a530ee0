#include "gdbext/state/marks.h"

#include "gdbext/gdb/script.h"

#include <stdlib.h>
#include <string.h>

static struct mark *marks;

const struct mark *first_mark(void)
{
	return marks;
}

bool is_point_kind(const char *kind)
{
	return !same(kind, "line") && !same(kind, "function");
}

bool mark_is_point(const struct mark *mark)
{
	return is_point_kind(mark->kind);
}

void marks_add(int number, bool is_ours, const char *kind, const char *name, const char *location,
	       const char *key)
{
	struct mark *mark = malloc(sizeof *mark + strlen(kind) + strlen(name) + strlen(location) +
				   strlen(key) + 4);
	struct mark **link = &marks;

	if (!mark) {
		fail("coz: out of memory\n");
		return;
	}

	char *name_at = stpcpy(mark->text, kind) + 1;
	char *location_at = stpcpy(name_at, name) + 1;
	char *key_at = stpcpy(location_at, location) + 1;

	stpcpy(key_at, key);
	mark->next = NULL;
	mark->number = number;
	mark->is_ours = is_ours;
	mark->kind = mark->text;
	mark->name = name_at;
	mark->location = location_at;
	mark->key = key_at;
	while (*link)
		link = &(*link)->next;
	*link = mark;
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

bool refuse_selective(const struct breakpoint *breakpoint)
{
	if (breakpoint->is_selective)
		fail("coz: breakpoint %d has a thread or an ignore count, but a point counts every visit\n"
		     "  Set it without one.\n",
		     breakpoint->number);
	return breakpoint->is_selective;
}

bool needs_compiling(const char *kind, const struct breakpoint *breakpoint)
{
	return is_point_kind(kind) && *breakpoint->condition && breakpoint->locations;
}

void capture_bytecode(const char *location, const struct breakpoint *breakpoint)
{
	capture("maint agent-eval -at %s, %s",
		strchr("-*+", *location) ? breakpoint->place : location, breakpoint->condition);
}

void marks_compile(const char *breakpoints)
{
	struct breakpoint breakpoint;

	for (const struct mark *mark = marks; mark; mark = mark->next)
		if (find_breakpoint(breakpoints, mark->number, &breakpoint) &&
		    needs_compiling(mark->kind, &breakpoint))
			capture_bytecode(mark->location, &breakpoint);
}

bool marks_describe(const char *breakpoints, const char *const *bytecodes, size_t count,
		    struct words *request)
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
		if (refuse_selective(&breakpoint))
			return false;
		words_add(request, "point");
		words_add(request, mark->kind);
		words_add(request, mark->name);
		words_add(request, mark->location);
		words_add(request, scratch_format("%d", mark->number));
		words_add(request, breakpoint.addresses);
		if (needs_compiling(mark->kind, &breakpoint) && count) {
			words_add(request, *bytecodes++);
			count--;
		} else {
			words_add(request, breakpoint.condition);
		}
		words_add(request, mark->key);
		if (*breakpoint.condition && !breakpoint.locations)
			show("The condition of \"%s\" can be compiled only once its library is loaded. It counts "
			     "from the next \"coz run\" after that.\n",
			     mark->name);
	}
	return true;
}

bool marks_give_back(int number)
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
