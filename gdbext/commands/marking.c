/* The commands that make a mark: progress, begin, end, line and function. */
#include "gdbext/commands/steps.h"
#include "gdbext/gdb/script.h"
#include "gdbext/state/helper.h"
#include "gdbext/state/marks.h"
#include "gdbext/state/settings.h"

#include <string.h>

/* The captures of the steps that make a mark. */
enum { KIND = 1, ARGUMENTS, BREAKPOINTS, INFERIOR, BYTECODE, TYPED };

struct wish {
	const char *kind, *name, *where, *key;
	bool is_ours;
	struct breakpoint breakpoint;
};

/* In a condition, `key` may be a variable. It is one unless it stands between two operands. */
static const char *find_key(const char *where)
{
	const char *condition = strstr(where, " if ") ?: strstr(where, " if(");

	for (const char *at = where; (at = strstr(at, "key ")); at++) {
		const char *last = at;

		while (last > where && last[-1] == ' ')
			last--;
		if (at == where || (last < at && (!condition || at < condition ||
						  (last > condition + strlen(" if") &&
						   !strchr("!%&(*+-./:<=>?[^|~", last[-1]) &&
						   !strchr("!%&*+-/:<=>?^|", at[strlen("key ")])))))
			return at;
	}
	return NULL;
}

/* GDB's `break` must not see it. */
static void take_key(struct wish *wish)
{
	const char *key = find_key(wish->where);

	if (!key)
		return;

	const char *start = key + strlen("key ");
	const char *rest = strstr(start, " if ") ?: strstr(start, " if(") ?: strchr(start, '\0');

	wish->key = scratch_format("%.*s", (int)(rest - start), start);
	wish->where = scratch_format("%.*s%s", key > wish->where ? (int)(key - wish->where - 1) : 0,
				     wish->where, rest);
}

static struct wish read_wish(const char *kind, const char *arguments)
{
	struct wish wish = { kind, "", arguments, "", false, { 0 } };
	const char *name = is_point_kind(kind) ? after(arguments, "-name ") : NULL;

	if (name) {
		const char *end = strchr("\"'", *name) ? strchr(name + 1, *name) : NULL;
		const size_t size = end ? (size_t)(end + 1 - name) : strcspn(name, " ");
		const struct words words = words_split(scratch_format("%.*s", (int)size, name));

		wish.name = word_at(&words, 0);
		wish.where = name + size + strspn(name + size, " ");
	}
	if (is_point_kind(kind))
		take_key(&wish);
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
	if (same(arguments, "-name") ||
	    (is_point_kind(kind) && after(arguments, "-name ") && !*wish.name)) {
		fail("coz: -name needs a name\n  Usage: coz %s [-name NAME] [WHERE]\n", kind);
		return;
	}
	if (*wish.key && same(kind, "progress")) {
		fail("coz: a key pairs a begin with its end\n  Leave it out, or use \"coz begin\" and \"coz end\".\n");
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
	for (const struct mark *mark = first_mark(); mark; mark = mark->next) {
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
	words_add(&request, is_point_kind(wish->kind) ? settings_value("load") ?: "" : "");
	words_add(&request, wish->key);
	words_add(&request, is_point_kind(wish->kind) && wish->breakpoint.locations ? "found" : "");
	return controller_ask(&request, NULL);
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
		show("Breakpoint %d %ss \"%s\" %s%s%s.\n", breakpoint->number, wish->kind, name,
		     place, *wish->key ? ", with the key " : "", wish->key);
}

/* What the controller should look for. GDB slides to the next line with code,
 * which suits a point, but an experiment needs the very line. */
static const char *location_for(const struct wish *wish, const char *typed)
{
	if (same(wish->kind, "function") &&
	    (strchr("-*'+", *typed) || strchr(typed, '(') || is_file_and_line(typed)))
		return wish->breakpoint.function;
	if (!same(wish->kind, "line") || (wish->is_ours && is_file_and_line(typed)))
		return typed;
	return *wish->breakpoint.place || !is_file_and_line(typed) ? wish->breakpoint.place : typed;
}

static const char *default_name(const char *typed, const struct breakpoint *breakpoint)
{
	return *breakpoint->condition ? scratch_format("%s if %s", typed, breakpoint->condition) :
					typed;
}

static bool make_mark(const struct wish *wish, const char *typed, const struct inferior *inferior)
{
	const char *location = location_for(wish, typed);
	const char *name = *wish->name			? wish->name :
			   same(wish->kind, "progress") ? default_name(typed, &wish->breakpoint) :
							  "latency";
	const bool is_doubtful =
		wish->breakpoint.locations == 0 || (same(wish->kind, "line") && !inferior->pid);

	if (is_point_kind(wish->kind) && refuse_selective(&wish->breakpoint))
		return false;
	if (!*location) {
		fail("coz: GDB knows no %s at %s\n"
		     "  Build it with -g, or give a plain name to \"coz function\".\n",
		     wish->kind, typed);
		return false;
	}
	if ((is_doubtful || *wish->key) && !check_location(wish, location, inferior->program))
		return false;
	marks_add(wish->breakpoint.number, wish->is_ours, wish->kind, name, location, wish->key);
	emit("disable %d", wish->breakpoint.number);
	announce(wish, name, location);
	return true;
}

/* The location without its condition. */
static const char *bare(const char *where)
{
	const char *condition = strstr(where, " if ")	      ?:
					strstr(where, " if(") ?:
								strchr(where, '\0');

	return scratch_format("%.*s", (int)(condition - where), where);
}

/* Nothing may be left changed if GDB refuses the condition, so our breakpoint is made again after.
 */
static void check_condition(const struct wish *wish, const char *typed, const char *arguments)
{
	show("Compiling \"%s\" to run inside the program.\n", wish->breakpoint.condition);
	if (strchr(wish->breakpoint.condition, '['))
		show("If GDB refuses p[i], write *(p + i).\n");
	if (wish->is_ours)
		emit("delete %d", wish->breakpoint.number);
	continue_with("mark-compiled");
	pass_on(wish->kind);
	pass_on(arguments);
	capture_bytecode(typed, &wish->breakpoint);
	pass_on(typed);
}

static void finish_mark(const struct words *input, const char *typed)
{
	struct wish wish = read_wish(word_at(input, KIND), word_at(input, ARGUMENTS));
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	struct words request = request_for("check-condition");

	if (!find_wished(&wish, word_at(input, BREAKPOINTS)))
		return;
	typed = typed ?: bare(typed_location(spare_file_text(), &wish.breakpoint));
	if (needs_compiling(wish.kind, &wish.breakpoint) && input->count <= BYTECODE) {
		check_condition(&wish, typed, word_at(input, ARGUMENTS));
		return;
	}
	words_add(&request, word_at(input, BYTECODE));
	words_add(&request, wish.breakpoint.addresses);
	if (((input->count > BYTECODE && !controller_ask(&request, NULL)) ||
	     !make_mark(&wish, typed, &inferior)) &&
	    wish.is_ours)
		emit("delete %d", wish.breakpoint.number);
}

void step_mark_find(const struct words *input)
{
	struct wish wish = read_wish(word_at(input, KIND), word_at(input, ARGUMENTS));

	marks_prune(word_at(input, BREAKPOINTS));
	if (wish.is_ours) {
		finish_mark(input, bare(wish.where));
	} else if (find_wished(&wish, word_at(input, BREAKPOINTS))) {
		/* Only this command tells how a breakpoint was typed. */
		emit_quietly("save breakpoints %s", spare_file_path());
		ask_about("mark-name", wish.kind, word_at(input, ARGUMENTS));
	}
}

void step_mark_compiled(const struct words *input)
{
	const struct wish wish = read_wish(word_at(input, KIND), word_at(input, ARGUMENTS));

	if (wish.is_ours)
		emit_quietly("break %s", wish.where);
	ask_about("mark-name", wish.kind, word_at(input, ARGUMENTS));
	pass_on(word_at(input, ARGUMENTS + 1));
	pass_on(word_at(input, ARGUMENTS + 2));
}

void step_mark_name(const struct words *input)
{
	finish_mark(input, input->count > TYPED ? input->items[TYPED] : NULL);
}
