#include "gdbext/gdb/hooks.h"

#include "gdbext/gdb/script.h"

#include <stdlib.h>
#include <string.h>

/* Ends our part. */
#define BORDER "set var $_coz_hook = 0"

void capture_hooks(void)
{
	capture("show user");
}

static const char *body_of(const char *captured, const char *name)
{
	const char *heading = scratch_format("User command \"%s\":\n", name);
	const char *body = strstr(captured, heading);

	if (!body)
		return "";
	body += strlen(heading);
	return scratch_format(
		"%.*s",
		(int)((strstr(body - 1, "\nUser command \"") ?: strchr(body, '\0')) + 1 - body),
		body);
}

void hook_set(const char *captured, const char *name, const char *lines)
{
	const char *body = body_of(captured, name), *border = strstr(body, BORDER);
	const struct words all =
		lines_of(scratch_format("%s%s%s", lines, *lines ? "\n" BORDER "\n" : "",
					border ? border + strlen(BORDER) : body));

	if (!*lines && !border)
		return;
	aside_begin();
	emit("define %s", name);
	for (size_t i = 0; i < all.count; i++)
		emit("%s", all.items[i]);
	emit("end");
	aside_finish("with confirm off --");
}

void stop_hook_set(const char *captured, enum stop_hook_part part, const char *lines)
{
	static char *parts[STOP_HOOK_PARTS];
	const char *all = "";

	free(parts[part]);
	parts[part] = *lines ? strdup(lines) : NULL;
	for (size_t i = 0; i < STOP_HOOK_PARTS; i++)
		if (parts[i])
			all = scratch_format("%s%s%s", all, *all ? "\n" : "", parts[i]);
	hook_set(captured, "hook-stop", all);
}
