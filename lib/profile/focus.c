#include "lib/profile/focus.h"

#include "lib/base/text.h"
#include "lib/profile/profile.h"
#include "lib/symbols/java.h"
#include "lib/symbols/paths.h"

void focus_clear(struct focus *focus)
{
	CLEAR(&focus->under);
	CLEAR(&focus->threads);
	CLEAR(&focus->excluded);
}

bool focus_narrows(const struct focus *focus)
{
	return focus->under.count || focus->threads.count;
}

static bool are_same_names(const name_list *names, const name_list *others)
{
	return names->count == others->count &&
	       (!names->count ||
		memcmp(names->items, others->items, names->count * sizeof *names->items) == 0);
}

bool focus_narrows_alike(const struct focus *focus, const struct focus *other)
{
	return are_same_names(&focus->under, &other->under) &&
	       are_same_names(&focus->threads, &other->threads);
}

/* A kind has its threads' name without the number, so "worker-3" stands for all the workers. */
static bool name_matches(const char *name, const char *pattern)
{
	const char *rest = starts_with(pattern, name) ? pattern + strlen(name) : "?";

	return matches_pattern(pattern, name) || !rest[strspn(rest, "0123456789-_#/:. %")];
}

/* Takes "NAME/" off the pattern, or else returns whether the pattern is just for that name. */
static bool names_all_of(const char *name, const char **pattern)
{
	if (!starts_with(*pattern, name) || (*pattern)[strlen(name)] != '/')
		return matches_pattern(*pattern, name);
	*pattern += strlen(name) + 1;
	return false;
}

bool thread_matches(const struct thread_kind *thread, const char *pattern)
{
	if ((thread->service && names_all_of(thread->service, &pattern)) ||
	    names_all_of(thread->program, &pattern))
		return true;
	return (thread->name && name_matches(thread->name, pattern)) ||
	       matches_pattern(pattern, thread->entry) ||
	       function_name_matches(thread->entry, pattern);
}

bool focus_has_thread(const struct focus *focus, const struct thread_kind *thread)
{
	EACH (pattern, &focus->threads)
		if (thread_matches(thread, *pattern))
			return true;
	return focus->threads.count == 0;
}

bool focus_is_under(const struct focus *focus, const char *function)
{
	EACH (typed, &focus->under)
		if (function_name_matches(function, *typed))
			return true;
	return false;
}

bool focus_excludes(const struct focus *focus, const char *binary, const char *source,
		    const char *function)
{
	const name_list *patterns = &focus->excluded;

	EACH (package, patterns)
		if ((source && path_is_in_package(source, *package)) ||
		    java_name_is_in(function, *package) ||
		    (starts_with(function, *package) &&
		     starts_with(function + strlen(*package), "::")))
			return true;
	return (source && path_matches_any(patterns->items, patterns->count, source)) ||
	       binary_is_named(binary, patterns);
}

enum answer { NOT_ASKED, NO, YES };

static enum answer *answer_for(struct lens *lens, const void *first, const void *second)
{
	return table_ensure(&lens->answers, KEY(first), KEY(second), sizeof(enum answer));
}

bool lens_is_under(struct lens *lens, const struct frame *frame)
{
	if (lens->focus->under.count == 0)
		return false;

	enum answer *answer = answer_for(lens, frame->name, NULL);

	if (*answer == NOT_ASKED)
		*answer = focus_is_under(lens->focus, frame->name) ? YES : NO;
	return *answer == YES;
}

bool lens_excludes(struct lens *lens, const struct site *site, const struct frame *frame)
{
	if (lens->focus->excluded.count == 0)
		return false;

	enum answer *answer = answer_for(lens, frame, site->module);
	int line;

	if (*answer == NOT_ASKED)
		*answer = focus_excludes(lens->focus, site->module,
					 frame->location ? location_file(frame->location, &line) :
							   NULL,
					 frame->name) ?
				  YES :
				  NO;
	return *answer == YES;
}

bool lens_has_thread(struct lens *lens, const struct thread_kind *thread)
{
	if (lens->focus->threads.count == 0)
		return true;

	enum answer *answer = answer_for(lens, thread, NULL);

	if (*answer == NOT_ASKED)
		*answer = focus_has_thread(lens->focus, thread) ? YES : NO;
	return *answer == YES;
}

bool lens_has_stack(struct lens *lens, const struct run_samples *samples, const struct stack *stack)
{
	if (lens->focus->under.count == 0)
		return true;
	for (uint32_t level = 0; level < stack->depth; level++) {
		const struct site *site = stack_site(samples, stack, level);

		for (uint32_t inlined = 0; inlined < site->frame_count; inlined++)
			if (lens_is_under(lens, site_frame(samples, site, inlined)))
				return true;
	}
	return false;
}

void lens_clear(struct lens *lens)
{
	table_clear(&lens->answers, free);
}
