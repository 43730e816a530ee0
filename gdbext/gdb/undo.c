#include "gdbext/gdb/undo.h"

#include "gdbext/gdb/script.h"

#include <stdlib.h>
#include <string.h>

static char *lists[UNDO_LISTS];

void undo_add(enum undo_list list, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	char *longer = strdup(
		scratch_format("%s%s\n", lists[list] ?: "", scratch_vformat(format, arguments)));

	va_end(arguments);
	if (longer) {
		free(lists[list]);
		lists[list] = longer;
	}
}

void undo_emit(enum undo_list list)
{
	const struct words lines = lines_of(lists[list] ?: "");

	for (size_t i = 0; i < lines.count; i++)
		emit("%s", lines.items[i]);
	free(lists[list]);
	lists[list] = NULL;
}
