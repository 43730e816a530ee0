#include "lib/profile/subject.h"

#include "lib/base/text.h"

static const char *const kind_names[] = {
	"line", "function", "path", "thread", "stage", "set", NULL
};
static const char *const activity_names[] = { "running",  "holding", "waiting",
					      "spinning", "idle",    NULL };

struct subject subject_path(const struct subject *code, const struct thread_kind *thread,
			    const struct subject *caller)
{
	struct subject path = *code;

	path.kind = SUBJECT_PATH;
	path.thread = thread;
	path.caller = caller;
	path.index = NO_SUBJECT;
	return path;
}

bool subject_has_member(const struct subject *set, const struct subject *member)
{
	EACH (each, &set->members)
		if (*each == member)
			return true;
	return false;
}

const char *activity_name(enum activity activity)
{
	return activity_names[activity];
}

enum activity activity_named(const char *name)
{
	return find_word(activity_names, name);
}

const char *subject_kind_name(enum subject_kind kind)
{
	return kind_names[kind];
}

enum subject_kind subject_kind_named(const char *name)
{
	return find_word(kind_names, name);
}
