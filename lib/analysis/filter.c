#include "lib/analysis/filter.h"

#include "lib/base/suggest.h"
#include "lib/base/text.h"
#include "lib/symbols/location.h"

/* `typed` is FILE or FILE:LINE, where FILE is the end of a path. */
static bool subject_is_at(const struct subject *subject, const char *typed)
{
	while (starts_with(typed, "./"))
		typed += 2;
	return path_ends_with(subject->location, typed) || path_ends_with(subject->file, typed);
}

static bool subject_is_in(const struct subject *subject, const char *typed)
{
	return subject->function && function_name_matches(subject->function, typed);
}

static struct error *check_point(const struct analysis *analysis, const char *typed)
{
	enum { MOST_LISTED = 8 };

	EACH (total, &analysis->points)
		if (path_ends_with(total->point->name, typed))
			return NULL;

	struct error *error = error_new("the profile has no point \"%s\"", typed);

	for (size_t i = 0; i < analysis->points.count && i < MOST_LISTED; i++)
		error_advise(error, "%s %s", i ? "and" : "It has",
			     analysis->points.items[i].point->name);
	return error->remedy ? error :
			       error_advise(error, "It has none. `coz run -p LOCATION` sets one.");
}

static struct error *check_subject(const struct analysis *analysis, const char *typed,
				   bool is_function)
{
	struct suggestions suggestions = { .wanted = typed };
	bool has_functions = false;

	EACH (subject, &analysis->profile->subjects)
		if (is_function ? subject_is_in(*subject, typed) : subject_is_at(*subject, typed))
			return NULL;
	EACH (subject, &analysis->profile->subjects) {
		if (!subject_is_code(*subject))
			continue;
		has_functions |= (*subject)->function != NULL;
		if (!is_function)
			suggestions_offer(&suggestions,
					  path_base(strchr(typed, ':') ? (*subject)->location :
									 (*subject)->file));
		else if ((*subject)->function)
			suggestions_offer(&suggestions, (*subject)->function);
	}
	if (is_function && !has_functions)
		return error_advise(error_new("the profile names no functions"),
				    "Other profilers record lines alone. Use --line FILE.");
	return error_advise(
		suggestions_advise(&suggestions, error_new("the profile has nothing %s %s",
							   is_function ? "in" : "at", typed)),
		"`coz report --top 0` lists what was tested.");
}

static bool wants_point(const struct filter *filter, const struct point *point)
{
	EACH (typed, &filter->points)
		if (path_ends_with(point->name, *typed))
			return true;
	return filter->points.count == 0;
}

static bool wants_subject(const struct filter *filter, const struct subject *subject)
{
	EACH (member, &subject->members)
		if (wants_subject(filter, *member))
			return true;
	EACH (typed, &filter->lines)
		if (subject_is_at(subject, *typed))
			return true;
	EACH (typed, &filter->functions)
		if (subject_is_in(subject, *typed))
			return true;
	return filter->lines.count + filter->functions.count == 0;
}

static void filter_results(struct analysis *analysis, const struct filter *filter)
{
	AUTO_FREE long *taken = allocate(analysis->profile->points.count, sizeof *taken);
	const size_t before = analysis->results.count;

	analysis->results.count = 0;
	for (size_t i = 0; i < before; i++) {
		const struct result *result = analysis->results.items[i];

		if (wants_point(filter, result->point) && wants_subject(filter, result->subject) &&
		    (long)result->experiments >= filter->fewest_experiments &&
		    (!filter->top || taken[result->point->index]++ < filter->top))
			analysis->results.items[analysis->results.count++] = result;
	}
	if (before && !analysis->results.count)
		analysis_warn(
			analysis, "filtered-out",
			"The filters leave none of the %zu result%s.\nWiden them, or test that code with --fixed-line or --fixed-function.",
			before, plural(before));
	analysis->is_filtered = analysis->results.count < before;
}

static struct error *check_thread(const struct analysis *analysis, const char *pattern)
{
	struct text known = { 0 };

	EACH (thread, &analysis->profile->threads)
		if (analysis->threads[(*thread)->index].count && thread_matches(*thread, pattern))
			return NULL;
	EACH (thread, &analysis->profile->threads)
		if (analysis->threads[(*thread)->index].count)
			fprintf(text_stream(&known), ", %s",
				analysis->threads[(*thread)->index].name);

	AUTO_FREE char *list = text_finish(&known);

	return error_advise(error_new("no thread matches \"%s\"", pattern),
			    "These were sampled: %s. %% is the wildcard.",
			    *list ? list + 2 : "none");
}

static struct error *check_under(const struct analysis *analysis, const char *typed)
{
	struct suggestions suggestions = { .wanted = typed };

	EACH (run, &analysis->profile->runs) {
		EACH (frame, &(*run)->sampled.frames) {
			if (!analysis->included[(*run)->index])
				break;
			if (function_name_matches(frame->name, typed))
				return NULL;
			suggestions_offer(&suggestions, frame->name);
		}
	}
	return error_advise(
		suggestions_advise(&suggestions, error_new("no sample fell beneath %s", typed)),
		"`coz report --by path` shows the calls that were sampled.");
}

struct error *analysis_check_focus(const struct analysis *analysis, const struct focus *focus)
{
	if ((focus_narrows(focus) || focus->excluded.count) && analysis->samples &&
	    !analysis->traces->list.count)
		return error_advise(
			error_new(
				"the profile does not say which threads and calls its time was in"),
			"Profile the program again with this version of coz, or leave out --under, --thread and --exclude.");
	EACH (pattern, &focus->threads)
		TRY(check_thread(analysis, *pattern));
	EACH (typed, &focus->under)
		TRY(check_under(analysis, *typed));
	return NULL;
}

struct error *analysis_filter(struct analysis *analysis, const struct filter *filter)
{
	size_t kept = 0;

	TRY(analysis_check_focus(analysis, analysis->options.focus));
	EACH (typed, &filter->points)
		TRY(check_point(analysis, *typed));
	EACH (typed, &filter->lines)
		TRY(check_subject(analysis, *typed, false));
	EACH (typed, &filter->functions)
		TRY(check_subject(analysis, *typed, true));
	filter_results(analysis, filter);
	EACH (total, &analysis->points) {
		if (wants_point(filter, total->point))
			analysis->points.items[kept++] = *total;
		else
			point_total_clear(total);
	}
	analysis->points.count = kept;
	return NULL;
}

bool filter_is_narrow(const struct filter *filter)
{
	return filter->lines.count || filter->functions.count || filter->fewest_experiments;
}

void filter_clear(struct filter *filter)
{
	CLEAR(&filter->points);
	CLEAR(&filter->lines);
	CLEAR(&filter->functions);
}
