#include "lib/control/selection.h"

#include <sys/param.h>

typedef VECTOR(struct coz_range) range_list;

static void add_ranges(const struct candidate *candidate, range_list *ranges)
{
	EACH (file, &candidate->files) {
		AUTO_FREE span_list spans = { 0 };

		(*file)->source->add_spans(*file, candidate->kind, &candidate->source, &spans);
		EACH (span, &spans)
			PUSH(ranges,
			     (struct coz_range){ coz_place_make((*file)->number, span->begin),
						 coz_place_make((*file)->number, span->end) });
	}
}

static bool set_code(struct coz_code *code, range_list *ranges, bool is_required)
{
	uint32_t count = 0;

	SORT(ranges, compare_addresses);
	EACH (range, ranges) {
		struct coz_range *last = count ? &code->ranges[count - 1] : NULL;

		if (last && range->begin <= last->end)
			last->end = range->end > last->end ? range->end : last->end;
		else if (count < COZ_MAX_RANGES)
			code->ranges[count++] = *range;
		else
			return false;
	}
	code->count = count;
	code->is_required = is_required;
	return true;
}

static uint64_t thread_kinds_of(const struct kinds *kinds, const struct subject *subject)
{
	const struct focus *focus = &kinds->sites->code->options->focus;
	const struct live_kind *only = subject->thread ? kinds_find(kinds, subject->thread) : NULL;
	uint64_t mask = 0;

	if (!subject->thread && focus->threads.count == 0)
		return UINT64_MAX;
	for (const struct live_kind *kind = kinds->list; kind < kinds->list + kinds->count; kind++)
		if ((!subject->thread || kind == only) &&
		    focus_has_thread(focus, &kind->description))
			mask |= UINT64_C(2) << kind->id;
	return mask;
}

static void set_stage(struct coz_selection *selection, const struct live_stage *stage)
{
	static const enum coz_sample_kind sample_kinds[] = { COZ_SAMPLE_RUNNING, COZ_SAMPLE_HOLDING,
							     COZ_SAMPLE_WAIT };

	selection->sample_kinds =
		stage ? 1 << sample_kinds[stage->activity] : ~(1 << COZ_SAMPLE_IDLE);
	selection->has_step = stage != NULL;
	selection->step = stage ? stage->step : 0;
}

static void add_code(const struct sites *sites, const struct subject *subject, range_list *ranges)
{
	const struct candidate *code = subject->code ? sites_candidate(sites, subject->code) : NULL;

	if (code)
		add_ranges(code, ranges);
	EACH (member, &subject->members)
		add_code(sites, *member, ranges);
}

static bool set_assumptions(struct coz_selection *selection, const struct sites *sites, int speedup)
{
	const struct options *options = sites->code->options;
	double left = COZ_FULL_SPEEDUP - speedup;

	for (size_t i = 0; i < options->assumed.count; i++) {
		AUTO_FREE range_list ranges = { 0 };

		EACH (candidate, &sites->candidates)
			if ((*candidate)->assumptions >> i & 1)
				add_ranges(*candidate, &ranges);
		if (!set_code(&selection->assumptions[i].code, &ranges, true))
			return false;
		selection->assumptions[i].speedup = options->assumed.items[i].percent;
		left *= 1 - (double)options->assumed.items[i].percent / COZ_FULL_SPEEDUP;
	}
	selection->speedup = speedup;
	selection->scale = MAX(COZ_FULL_SPEEDUP - (uint32_t)left, 1);
	selection->assumption_count = options->assumed.count;
	return true;
}

bool select_subject(const struct collector *collector, const struct subject *subject, int speedup)
{
	const struct sites *sites = collector->sites;
	struct coz_plan *plan = sites->code->segment->plan;
	struct coz_selection *selection = &plan->selections[(plan->selection + 1) % 2];
	AUTO_FREE range_list ranges = { 0 }, under = { 0 };

	if (subject)
		add_code(sites, subject, &ranges);
	EACH (candidate, &sites->candidates)
		if ((*candidate)->is_under)
			add_ranges(*candidate, &under);
	if (!set_code(&selection->code, &ranges,
		      subject && (subject->code || subject->members.count)) ||
	    !set_code(&selection->under, &under, sites->code->options->focus.under.count) ||
	    !set_assumptions(selection, sites, speedup))
		return false;
	selection->thread_kinds = subject ? thread_kinds_of(collector->kinds, subject) : 0;
	set_stage(selection, subject && subject->stage ?
				     collector_find_stage(collector, subject->stage) :
				     NULL);
	plan->selection++;
	return true;
}

static bool is_recent(const struct sightings *sightings, uint64_t now)
{
	return now == 0 || sightings_are_recent(sightings, now);
}

static bool has_worked(const struct collector *collector, const struct subject *subject,
		       uint64_t now)
{
	const struct live_kind *kind = kinds_find(collector->kinds, subject->thread);
	const struct live_stage *only =
		subject->stage ? collector_find_stage(collector, subject->stage) : NULL;

	EACH (stage, &collector->stages)
		if ((*stage)->kind == kind && activity_can_be_sped_up((*stage)->activity) &&
		    (!subject->stage || *stage == only) && is_recent(&(*stage)->sightings, now))
			return true;
	return false;
}

bool subject_is_at_hand(const struct collector *collector, const struct subject *subject,
			uint64_t now)
{
	const struct candidate *code =
		subject->code ? sites_candidate(collector->sites, subject->code) : NULL;

	EACH (member, &subject->members)
		if (subject_is_at_hand(collector, *member, now))
			return true;
	return !subject->members.count &&
	       (!subject->code || (code && is_recent(&code->sightings, now))) &&
	       (!subject->thread || has_worked(collector, subject, now));
}
