/* Says which threads set the pace, and what the others do meanwhile. */
#include "lib/report/sentences.h"

#include "lib/base/text.h"

#include <math.h>

/* Threads that would gain this much of the best gain set the pace too. */
#define LEAST_PART_IN_PACE 0.33
/* A lock or a wait that has this much of its threads' gain is the reason for it. */
#define MOST_OF_GAIN 0.6
#define LEAST_NAMED_WAIT 0.1

enum { MOST_NAMED = 4 };

static const char *name_of_thread(const struct analysis *analysis, const struct thread_kind *thread)
{
	return thread->is_load ? "the load generator" : analysis->threads[thread->index].name;
}

static uint32_t count_of(const struct analysis *analysis, const struct thread_kind *thread)
{
	return analysis->threads[thread->index].count;
}

/* "the main thread", "the 4 worker threads". */
static void put_thread(FILE *out, const struct analysis *analysis, const struct thread_kind *thread,
		       bool is_first_word)
{
	const uint32_t count = count_of(analysis, thread);

	fputs(is_first_word ? "The " : "the ", out);
	if (thread->is_load)
		fputs("load generator", out);
	else if (thread->is_goroutine)
		fprintf(out, "%s goroutine%s", name_of_thread(analysis, thread),
			count > 1 ? "s" : "");
	else if (count > 1)
		fprintf(out, "%u %s threads", count, name_of_thread(analysis, thread));
	else
		fprintf(out, "%s thread", name_of_thread(analysis, thread));
}

static bool is_plural(const struct analysis *analysis, const struct thread_kind *thread)
{
	return count_of(analysis, thread) > 1 && !thread->is_load;
}

static double rate_in(const struct analysis *analysis, const struct thread_kind *thread,
		      enum activity activity)
{
	double rate = 0;

	EACH (stage, &analysis->profile->stages)
		if ((*stage)->thread == thread && (*stage)->activity == activity)
			rate += analysis->strata.stages[(*stage)->index].rate;
	return rate;
}

static void put_business(FILE *out, const struct analysis *analysis,
			 const struct thread_kind *thread)
{
	const double rate = rate_in(analysis, thread, ACTIVITY_RUNNING) +
			    rate_in(analysis, thread, ACTIVITY_HOLDING);

	if (count_of(analysis, thread) > 1)
		fprintf(out, "busy on %.1f cores", rate);
	else
		fprintf(out, "busy %.0f%% of the time", 100 * fmin(rate, 1));
}

/* The kind of thread that it waits for most, if that takes much of its time. */
static void put_wait(FILE *out, const struct analysis *analysis, const struct thread_kind *thread)
{
	const struct stage *longest = NULL;
	double rate = LEAST_NAMED_WAIT * count_of(analysis, thread);

	EACH (each, &analysis->profile->stages) {
		const struct stage *stage = *each;

		if (stage->thread == thread && stage->waker &&
		    analysis->strata.stages[stage->index].rate > rate) {
			longest = stage;
			rate = analysis->strata.stages[stage->index].rate;
		}
	}
	if (longest)
		fprintf(out, ", waiting for %s %.0f%%",
			longest->waker == thread ? "each other" :
						   name_of_thread(analysis, longest->waker),
			100 * fmin(rate / count_of(analysis, thread), 1));
}

/* Names a lock or a sleep that has most of the thread's gain. */
static bool put_cause(FILE *out, const struct analysis *analysis, const struct result *thread)
{
	EACH (result, &analysis->ranked[SUBJECT_STAGE]) {
		const struct stage *stage = result->subject->stage;

		if (result->point != thread->point || stage->thread != thread->subject->thread ||
		    stage->activity == ACTIVITY_RUNNING || result->verdict != VERDICT_HELPS ||
		    result->curve.half.value < MOST_OF_GAIN * thread->curve.half.value)
			continue;
		if (stage->activity == ACTIVITY_WAITING)
			fprintf(out, "asleep or waiting for a disk or a service %.0f%% of the time",
				100 * fmin(result->total->rate / count_of(analysis, stage->thread),
					   1));
		else
			fprintf(out, "the lock waited for at %s is held %.0f%% of the time",
				location_label(analysis, stage->place ?: "?"),
				100 * fmin(result->total->rate, 1));
		return true;
	}
	return false;
}

static void put_role(FILE *out, const struct analysis *analysis, const struct result *result,
		     const struct result *best)
{
	const struct thread_kind *thread = result->subject->thread;
	const bool many = is_plural(analysis, thread);
	const bool paces = best && result->verdict == VERDICT_HELPS &&
			   result->curve.half.value >= LEAST_PART_IN_PACE * best->curve.half.value;
	const double slack_below =
		best ? LEAST_PART_IN_PACE * best->curve.half.value : NEGLIGIBLE_GAIN;

	put_thread(out, analysis, thread, true);
	if (paces)
		fprintf(out, " %s%s the pace: ", result == best ? "set" : "also set",
			many ? "" : "s");
	else if (result->curve.half.high < slack_below || result->verdict == VERDICT_HELPS)
		fputs(many ? " have slack: " : " has slack: ", out);
	else
		fputs(many ? " are " : " is ", out);
	if (!paces || !put_cause(out, analysis, result)) {
		put_business(out, analysis, thread);
		put_wait(out, analysis, thread);
	}
	fputc('.', out);
}

char *pace_sentence(const struct analysis *analysis, const struct point *point)
{
	const struct result *best = NULL;
	struct text text = { 0 };
	size_t named = 0;

	EACH (result, &analysis->ranked[SUBJECT_THREAD]) {
		if (result->point != point)
			continue;
		best = best ?: named == 0 && result->verdict == VERDICT_HELPS ? result : NULL;
		if (named == MOST_NAMED ||
		    (!(result->total->cpu_share >= HOT_SHARE) &&
		     !(named == 0 && focus_narrows(analysis->options.focus)) &&
		     !(best && result->verdict == VERDICT_HELPS &&
		       result->curve.half.value >= LEAST_PART_IN_PACE * best->curve.half.value)))
			continue;
		fputs(named++ ? " " : "", text_stream(&text));
		put_role(text_stream(&text), analysis, result, best);
	}
	return named ? text_finish(&text) : NULL;
}

/* No scope would help with a JVM's own threads. NULL for others. */
static const char *remedy_for(const struct thread_kind *thread)
{
	if (strcmp(thread->entry, COLLECTOR_ENTRY) == 0)
		return "To shorten that, allocate less, or give the JVM a larger heap.";
	return strcmp(thread->entry, COMPILER_ENTRY) == 0 ? "That ends once the JVM is warm." :
							    NULL;
}

char *outside_sentence(const struct analysis *analysis, const struct point *point)
{
	struct text text = { 0 };
	size_t named = 0;
	bool has_code = false;

	EACH (result, &analysis->ranked[SUBJECT_THREAD]) {
		const double share = (double)result->total->outside / (double)analysis->cpu;
		const char *remedy = remedy_for(result->subject->thread);

		if (result->point != point || !(share >= HOT_SHARE))
			continue;
		fprintf(text_stream(&text), "%s%.0f%% of the CPU time is in ", named++ ? " " : "",
			100 * share);
		put_thread(text_stream(&text), analysis, result->subject->thread, false);
		fprintf(text_stream(&text), "%s%s", remedy ? ". " : ", with no caller in scope.",
			remedy ?: "");
		has_code |= !remedy;
	}
	if (has_code)
		fputs(" -s and -b widen the scope.", text_stream(&text));
	return named ? text_finish(&text) : NULL;
}
