#include "lib/code/inlined_lines.h"

#include <ctype.h>

static uint32_t number_after(const char **at, char mark, uint32_t otherwise)
{
	char *end;

	if (**at != mark)
		return otherwise;

	const uint32_t number = strtoul(*at + 1, &end, 10);

	*at = end;
	return number;
}

/* Each line is CALLER#FILE,COUNT:FIRST,COUNT. Kotlin 1.5 moved from one count to the other. */
inlined_lines inlined_lines_read(const char *class_file, size_t size)
{
	static const char heading[] = "\n*S KotlinDebug\n";
	const char *stratum = memmem(class_file, size, heading, strlen(heading));
	const char *at = stratum ? strstr(stratum, "\n*L\n") : NULL;
	inlined_lines lines = { 0 };

	for (at = at ? at + strlen("\n*L") : NULL; at && isdigit((unsigned char)at[1]);
	     at = strchr(at, '\n')) {
		struct inlined_range *range = PUSH(
			&lines, (struct inlined_range){ .caller = number_after(&at, '\n', 0) });

		number_after(&at, '#', 0);
		range->size = number_after(&at, ',', 1);
		range->first = number_after(&at, ':', 0);
		range->size *= number_after(&at, ',', 1);
	}
	return lines;
}

uint32_t inlined_lines_resolve(const inlined_lines *lines, uint32_t line)
{
	EACH (range, lines)
		if (line - range->first < range->size)
			return range->caller;
	return line;
}
