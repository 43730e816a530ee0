#include "gdbext/gdb/tables.h"

#include "gdbext/gdb/script.h"
#include "runtime/abi.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void capture_breakpoints(void)
{
	capture("with print address on -- with filename-display absolute -- info breakpoints");
}

void capture_inferior(void)
{
	capture("info inferiors");
}

void capture_runtime(void)
{
	capture("info sharedlibrary libcoz");
}

bool has_runtime(const char *captured)
{
	return strstr(captured, COZ_RUNTIME_FILE);
}

/* "... at FILE:LINE", perhaps followed by "inf 1" or "thread 2". */
static const char *place_in(const char *what)
{
	const char *start = strstr(what, " at /") ?: strstr(what, " at ");
	const char *colon = start ? strrchr(start, ':') : NULL;

	if (!colon || !isdigit((unsigned char)colon[1]))
		return "";
	start += strlen(" at ");
	return scratch_format("%.*s", (int)(colon + 1 + strspn(colon + 1, "0123456789") - start),
			      start);
}

/* " in NAME(PARAMETERS) at ...", or " <NAME+4>" without debug info. */
static const char *function_in(const char *what)
{
	const char *name = after(what, " in ") ?: after(what, " <") ?: "";
	const char *end = strstr(name, " at ") ?: strrchr(name, '+') ?: strrchr(name, '>') ?: name;
	const char *parameters = *name ? strchr(name + 1, '(') : NULL;

	if (parameters && parameters < end && !strstr(name, "operator()") && parameters[-1] != ':')
		end = parameters;
	return scratch_format("%.*s", (int)(end - name), name);
}

static void add_location(struct breakpoint *breakpoint, const char *row)
{
	const char *address = strstr(row, " 0x"), *marker = strchr(row, '<');

	/* GDB has not split the condition off yet. */
	if (marker && after(marker, "<PENDING>") && strstr(marker, " if "))
		breakpoint->condition = strstr(marker, " if ") + strlen(" if ");
	/* <PENDING> or <MULTIPLE> stands where the address would. */
	if (!address || (marker && marker < address))
		return;
	breakpoint->locations++;
	breakpoint->addresses = scratch_format("%s %.*s", breakpoint->addresses,
					       (int)strcspn(address + 1, " "), address + 1);
	if (breakpoint->locations == 1) {
		breakpoint->place = place_in(address);
		breakpoint->function = function_in(address + 1 + strcspn(address + 1, " "));
	}
}

/* With a remote target GDB adds who evaluates it, as in "x > 1 (host evals)". */
static const char *without_evaluator(const char *condition)
{
	const char *note = strrchr(condition, '(');

	return note && note > condition && strstr(note, " evals)") ?
		       scratch_format("%.*s", (int)(note - 1 - condition), condition) :
		       condition;
}

static void add_detail(struct breakpoint *breakpoint, const char *row)
{
	const char *condition = after(row, "\tstop only if ");
	const struct words words = words_split(row);

	breakpoint->is_selective |=
		after(row, "\tstop only in thread") || after(row, "\tignore next");
	breakpoint->has_commands |= after(row, "        ") && !same(word_at(&words, 0), "silent");
	if (condition)
		breakpoint->condition = without_evaluator(condition);
	/* One location of several. "y-" means that only the whole is disabled. */
	else if (isdigit((unsigned char)row[0]) && word_at(&words, 1)[0] == 'y')
		add_location(breakpoint, row);
}

bool find_breakpoint(const char *table, int number, struct breakpoint *found)
{
	const struct words rows = lines_of(table);
	bool is_inside = false;
	int code_index = 0;

	found->number = 0;
	for (size_t i = 0; i < rows.count; i++) {
		const char *row = rows.items[i];
		const size_t digits = strspn(row, "0123456789");

		if (digits == 0 || row[digits] != ' ') {
			if (is_inside)
				add_detail(found, row);
			continue;
		}

		const char *type = row + digits + strspn(row + digits, " ");
		const bool is_code = after(type, "breakpoint ") || after(type, "hw breakpoint ");
		const int own = (int)strtol(row, NULL, 10);

		is_inside = number == 0 || own == number;
		if (is_inside)
			*found = (struct breakpoint){ own,	     is_code,
						      code_index,    .addresses = "",
						      .place = "",   .condition = "",
						      .function = "" };
		if (is_inside && is_code)
			add_location(found, row);
		code_index += is_code;
	}
	return found->number > 0;
}

static bool is_enabled(const char *row)
{
	return isdigit((unsigned char)row[0]) && strstr(row, " y ");
}

bool has_enabled_breakpoint(const char *table)
{
	const struct words rows = lines_of(table);

	for (size_t i = 0; i < rows.count; i++)
		if (is_enabled(rows.items[i]) &&
		    rows.items[i][strspn(rows.items[i], "0123456789")] == ' ')
			return true;
	return false;
}

int find_passing_breakpoint(const char *table)
{
	const struct words rows = lines_of(table);
	int enabled = 0;

	for (size_t i = 0; i < rows.count; i++) {
		const char *row = rows.items[i];
		const struct words words = words_split(row);
		const bool is_first_row =
			isdigit((unsigned char)row[0]) && number_of(word_at(&words, 0));

		if (is_first_row)
			enabled = is_enabled(row) && !strstr(row, "coz_runtime") &&
						  !strstr(row, "__libc_start_main") ?
					  number_of(words.items[0]) :
					  0;
		if (enabled && !strstr(row, "$_coz") &&
		    (is_first_row ? same(word_at(&words, 1), "dprintf") ||
					    same(word_at(&words, 1), "watchpoint") :
				    after(row, "\tstop only ") || after(row, "\tignore next") ||
					    same(word_at(&words, 0), "continue") ||
					    same(word_at(&words, 0), "c")))
			return enabled;
	}
	return 0;
}

int stopping_breakpoint(const char *reason)
{
	static const char stopped[] = "stopped at breakpoint ";
	const char *at = strstr(reason, stopped);

	return at ? (int)strtol(at + strlen(stopped), NULL, 10) : 0;
}

bool is_hardware_type(const char *word)
{
	return same(word, "hw") || same(word, "read") || same(word, "acc");
}

bool uses_debug_registers(const char *table)
{
	const struct words rows = lines_of(table);

	for (size_t i = 0; i < rows.count; i++) {
		const struct words words = words_split(rows.items[i]);

		if (isdigit((unsigned char)rows.items[i][0]) &&
		    is_hardware_type(word_at(&words, 1)))
			return true;
	}
	return false;
}

bool stops_at_any(const char *table, const char *addresses)
{
	const struct words rows = lines_of(table), wanted = words_split(addresses);

	for (size_t i = 0; i < rows.count; i++)
		for (size_t j = 0; is_enabled(rows.items[i]) && j < wanted.count; j++)
			if (strstr(rows.items[i], wanted.items[j]))
				return true;
	return false;
}

const char *find_own_breakpoint(const char *table, const char *disposition, const char *text)
{
	const struct words rows = lines_of(table);

	for (size_t i = 0; i < rows.count; i++) {
		const struct words words = words_split(rows.items[i]);

		if (number_of(word_at(&words, 0)) && same(word_at(&words, 2), disposition) &&
		    strstr(rows.items[i], text))
			return words.items[0];
	}
	return NULL;
}

const char *typed_location(const char *saved, const struct breakpoint *breakpoint)
{
	static const char *const commands[] = { "break ", "tbreak ", "hbreak ", "thbreak " };
	const struct words lines = lines_of(saved);
	int index = 0;

	for (size_t i = 0; i < lines.count; i++) {
		for (size_t j = 0; j < COUNT_OF(commands); j++) {
			const char *location =
				after(after(lines.items[i], "with breakpoint pending on -- ") ?:
					      lines.items[i],
				      commands[j]);

			if (location && index++ == breakpoint->code_index)
				return after(location, "-qualified ") ?: location;
		}
	}
	return breakpoint->place;
}

static const char *trimmed(const char *text, size_t size)
{
	while (size && text[size - 1] == ' ')
		size--;
	return scratch_format("%.*s", (int)size, text);
}

struct inferior read_inferior(const char *table)
{
	const struct words rows = lines_of(table);
	const char *header = word_at(&rows, 0);
	const char *program = strstr(header, "Executable"),
		   *connection = strstr(header, "Connection");
	struct inferior inferior = { 0, "", "" };

	for (size_t i = 1; program && connection && i < rows.count; i++) {
		const char *row = rows.items[i], *process = strstr(row, " process ");
		const size_t size = strlen(row), program_at = program - header;
		const size_t connection_at = connection - header;

		if (row[0] != '*' || size < program_at || connection_at > program_at)
			continue;
		inferior.program = trimmed(row + program_at, size - program_at);
		inferior.connection = trimmed(row + connection_at, program_at - connection_at);
		if (process && process < row + connection_at)
			inferior.pid = (int)strtol(process + strlen(" process "), NULL, 10);
	}
	return inferior;
}

/* GDB writes "Thread 0x7f... (LWP 12)", "LWP 12", "process 12" or, remotely, "Thread 10.12". */
static long tid_in(const char *target_id)
{
	const char *id = scratch_format("%.*s", (int)strcspn(target_id, "\")"), target_id);
	const char *light = strstr(id, "LWP "), *digits = id + strcspn(id, "0123456789");
	const size_t size = strspn(digits, "0123456789");

	return strtol(light		  ? light + strlen("LWP ") :
		      digits[size] == '.' ? digits + size + 1 :
					    digits,
		      NULL, 10);
}

struct words read_threads(const char *table)
{
	const struct words rows = lines_of(table);
	struct words words = { 0 };

	for (size_t i = 0; i < rows.count; i++) {
		const char *number = rows.items[i] + strspn(rows.items[i], "* ");
		const size_t size = strspn(number, "0123456789.");

		if (size == 0 || number[size] != ' ' || number - rows.items[i] > 2)
			continue;
		words_add(&words, rows.items[i][0] == '*' ? "*" : "");
		words_add(&words, scratch_format("%.*s", (int)size, number));
		words_add(&words, scratch_format("%ld", tid_in(number + size)));
	}
	return words;
}
