/* Says what several changes would gain together. */
#include "lib/report/sentences.h"

#include "lib/base/text.h"

/* "a, b and c". The caller frees it. `left_out` may be NULL. */
static char *list_members(const struct analysis *analysis, const struct subject *set,
			  const struct subject *left_out)
{
	size_t left = set->members.count - subject_has_member(set, left_out);
	struct text text = { 0 };

	EACH (member, &set->members) {
		if (*member == left_out)
			continue;
		left--;
		fprintf(text_stream(&text), "%s%s", subject_label(analysis, *member),
			left > 1 ? ", " :
			left	 ? " and " :
				   "");
	}
	return text_finish(&text);
}

char *set_advice(const struct analysis *analysis, const struct result *set, double speedup,
		 struct estimate gain)
{
	AUTO_FREE char *members = list_members(analysis, set->subject, NULL);
	AUTO_FREE char *cost = point_cost_name(set->point, set->metric);

	return text_format(
		"Make %s %.0f%% faster together, and the %s falls by %s%.1f%% (%.1f to %.1f).",
		members, 100 * speedup, cost, set->is_upper_bound ? "at most " : "",
		100 * gain.value, 100 * gain.low, 100 * gain.high);
}

char *plan_sentence(const struct analysis *analysis, const struct change_plan *plan)
{
	if (!plan->set)
		return NULL;

	const struct subject *set = plan->set->subject;
	AUTO_FREE char *advice = set_advice(analysis, plan->set, plan->speedup, plan->gain);

	if (!plan->leader)
		return text_format("Some changes gain little alone. %s", advice);

	AUTO_FREE char *others = list_members(analysis, set, plan->leader);

	return text_format("Then %s take%s over. %s", others, set->members.count == 2 ? "s" : "",
			   advice);
}

char *assumption_sentence(const struct analysis *analysis)
{
	struct text text = { 0 };

	if (!analysis->newest || !analysis->newest->assumptions.count)
		return NULL;
	EACH (assumption, &analysis->newest->assumptions)
		fprintf(text_stream(&text), "%s%s were already %d%% faster",
			assumption == analysis->newest->assumptions.items ? "All is as if " :
									    ", and ",
			assumption->location, assumption->percent);
	fputc('.', text_stream(&text));
	return text_finish(&text);
}
