#include "gdbext/state/edits.h"

#include "gdbext/gdb/script.h"
#include "gdbext/gdb/tables.h"

#include <stdlib.h>
#include <string.h>

/* Marks the conditions of our counting breakpoints. It is never true of a count. */
#define NEVER "$_coz_never"

enum { KIND, ADDRESS, FIRST, SECOND, WORDS };

static size_t from_hex(const char *digits, unsigned char *out)
{
	const size_t size = strlen(digits) / 2;

	for (size_t i = 0; i < size; i++)
		out[i] = strtoul((char[]){ digits[2 * i], digits[2 * i + 1], '\0' }, NULL, 16);
	return size;
}

static void emit_write(const char *address, const char *digits, const char *expected)
{
	unsigned char *bytes = scratch_allocate(strlen(digits) / 2 + 1), was[8] = { 0 };
	const size_t size = bytes ? from_hex(digits, bytes) : 0;
	const long offset = spare_file_append(bytes, size);
	const size_t known = strlen(expected) / 2;
	const bool is_guarded = known >= 4 && known <= sizeof was;

	if (size == 0 || offset < 0)
		return;
	if (is_guarded) {
		from_hex(expected, was);
		emit("if *(unsigned int *)%s == %#x && *(unsigned char *)(%s + %#zx) == %#x",
		     address, was[0] | was[1] << 8 | was[2] << 16 | (unsigned)was[3] << 24, address,
		     known - 1, was[known - 1]);
	}
	emit("restore %s binary %s-%#lx %#lx %#lx", spare_file_path(), address, offset, offset,
	     offset + size);
	if (is_guarded)
		emit("end");
}

static bool is_counted_again(const struct words *data, size_t at)
{
	for (size_t later = at + WORDS; later + WORDS <= data->count; later += WORDS)
		if (same(data->items[later + KIND], "count") &&
		    same(data->items[later + ADDRESS], data->items[at + ADDRESS]))
			return true;
	return false;
}

/* After a signal there, GDB meets a breakpoint twice. The runtime notes that, and the last
 * counter at the address clears the note. */
static void emit_counter(const char *address, bool is_last, const char *places, int number,
			 const char *breakpoints)
{
	const struct words words = words_split(places);
	const char *counter = word_at(&words, 0), *interrupted = word_at(&words, 1);
	struct breakpoint marked = { .condition = "" };

	find_breakpoint(breakpoints, number, &marked);
	emit("tbreak *%s if *(unsigned long *)%s == %s ? %s : "
	     "((%s) && ++*(unsigned long *)%s == " NEVER ")",
	     address, interrupted, address,
	     is_last ? scratch_format("(*(unsigned long *)%s = 0)", interrupted) : "0",
	     *marked.condition ? marked.condition : "1", counter);
}

void edits_apply(const struct words *data, size_t first, const char *breakpoints)
{
	if (data->count < first + WORDS)
		return;
	spare_file_text();
	aside_begin();
	emit("set var " NEVER " = 0");
	emit("set var $_coz_saved = $bpnum");
	for (size_t at = first; at + WORDS <= data->count; at += WORDS) {
		const char *const *words = data->items + at;

		if (same(words[KIND], "write"))
			emit_write(words[ADDRESS], words[FIRST], words[SECOND]);
		else
			emit_counter(words[ADDRESS], !is_counted_again(data, at), words[FIRST],
				     number_of(words[SECOND]), breakpoints);
	}
	emit("set var $bpnum = $_coz_saved");
	aside_finish("");
}

void edits_delete_counters(const char *breakpoints)
{
	const struct words rows = lines_of(breakpoints);

	for (size_t i = 1; i < rows.count; i++)
		if (after(rows.items[i], "\tstop only if ") && strstr(rows.items[i], NEVER))
			emit("delete %ld", strtol(rows.items[i - 1], NULL, 10));
}
