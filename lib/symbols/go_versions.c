/* The one table of Go's versions. Each also has what runtime/bare/go.c takes for granted: arguments
 * in registers, frame pointers, and the start of a goroutine's record. */
#include "lib/symbols/go_tables.h"

#include "lib/base/text.h"

#define LAYOUT_SINCE_20                                                                     \
	0xfffffff1, .function_size = 44, .start_line = 36, .call_size = 16, .call_name = 4, \
		    .call_place = 8, .call_start_line = 12, .function_data = 320

static const struct go_version versions[] = {
	{ 19, 19, 0xfffffff0, .function_size = 40, .call_size = 20, .call_id = 2, .call_name = 12,
	  .call_place = 16, .function_data = 304, .spoils_frames = true },
	{ 20, 20, LAYOUT_SINCE_20, .spoils_frames = true },
	{ 21, 26, LAYOUT_SINCE_20 },
};

const struct go_version *go_version_of(const char *text)
{
	const char *number = strstr(text, "go1.");
	const long minor = number ? strtol(number + strlen("go1."), NULL, 10) : 0;

	for (size_t i = 0; i < COUNT_OF(versions); i++)
		if (minor >= versions[i].first && minor <= versions[i].last)
			return &versions[i];
	return NULL;
}

char *go_versions_known(void)
{
	return text_format("1.%d to 1.%d", versions[0].first,
			   versions[COUNT_OF(versions) - 1].last);
}
