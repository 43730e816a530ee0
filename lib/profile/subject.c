#include "lib/profile/subject.h"

#include <string.h>

static const char *const kind_names[SUBJECT_KINDS] = { "line", "function" };

const char *subject_kind_name(enum subject_kind kind)
{
	return kind_names[kind];
}

enum subject_kind subject_kind_named(const char *name)
{
	enum subject_kind kind = 0;

	while (kind < SUBJECT_KINDS && strcmp(name, kind_names[kind]) != 0)
		kind++;
	return kind;
}
