/* What stands beside the figures of a line, a function or a kind of thread. */
#include "lib/report/listing.h"

#include "lib/analysis/context.h"
#include "lib/base/text.h"
#include "lib/symbols/java.h"

#include <math.h>

/* A caller with this much of the time is the only one worth naming. */
#define MAIN_CALLER 0.75
/* Less of a row's time than this is not remarked on. */
#define REMARKABLE 0.2
#define SECOND_CALLER 0.1

/* A longer table gives no callers to its later rows. */
enum { MOST_CONTEXTS = 200 };

static const char *finish_name(struct text *text)
{
	AUTO_FREE char *whole = text_finish(text);

	return *whole ? name_of(whole) : NULL;
}

/* The caller frees them. There is one for each result, though some may be empty. */
static struct context *contexts_of(const struct analysis *analysis, const result_choice *results)
{
	struct context *contexts = allocate(results->count, sizeof *contexts);

	for (size_t i = 0; i < results->count; i++)
		contexts[i].subject = results->items[i]->subject;
	contexts_find(analysis, contexts,
		      results->count < MOST_CONTEXTS ? results->count : MOST_CONTEXTS);
	return contexts;
}

/* Where the time goes, unless that is the code itself. Each remark ends in a separator. */
static void put_remarks(FILE *out, const struct result *result, const struct context *context)
{
	const double kernel = result_kernel_share(result), wait = result_wait_share(result);

	if (context->callee.share >= 2 * REMARKABLE && !(kernel >= REMARKABLE) &&
	    !(wait >= REMARKABLE))
		fprintf(out, "%.0f%% in %s; ", 100 * context->callee.share, context->callee.name);
	if (kernel >= REMARKABLE)
		fprintf(out, "%.0f%% in the kernel; ", 100 * kernel);
	if (wait >= REMARKABLE)
		fprintf(out, "%.0f%% waiting; ", 100 * wait);
}

static void put_callers(FILE *out, const struct context *context)
{
	const struct neighbour *chain = context->chain, *other = &context->other_caller;

	if (!chain->name)
		return;
	if (chain->share >= MAIN_CALLER) {
		for (size_t i = 0; i < MOST_CALLERS && chain[i].share >= MAIN_CALLER * chain->share;
		     i++)
			fprintf(out, "%s%s", i ? " < " : "from ", chain[i].name);
	} else {
		fprintf(out, "from %s (%.0f%%)", chain->name, 100 * chain->share);
		if (other->share >= SECOND_CALLER)
			fprintf(out, ", %s (%.0f%%)", other->name, 100 * other->share);
	}
	fputs("; ", out);
}

/* "From main" tells nothing. */
static bool is_called_by_entry(const struct result *result, const struct context *context)
{
	return result->thread && context->chain->name == result->thread->entry &&
	       context->chain->share >= MAIN_CALLER;
}

/* Without the last separator. */
static const char *finish_remarks(struct text *text)
{
	AUTO_FREE char *whole = text_finish(text);

	return *whole ? name_of_part(whole, strlen(whole) - (ends_with(whole, "; ") ? 2 : 0)) :
			NULL;
}

static bool is_pick(const struct analysis *analysis, const char *function)
{
	EACH (total, &analysis->points)
		EACH (pick, &total->outline.picks)
			if (pick->result->subject->function == function)
				return true;
	return false;
}

void listing_add_lines(struct listing *rows, struct view *view, const result_choice *lines)
{
	const struct analysis *analysis = view->analysis;
	AUTO_FREE struct context *contexts = contexts_of(analysis, lines);

	*rows = (struct listing){ "LINE",     "FUNCTION",
				  "SOURCE",   rows->wants_curves,
				  rows->list, analysis->services.count > 1 };
	for (size_t i = 0; i < lines->count; i++) {
		const struct subject *subject = lines->items[i]->subject;
		const struct neighbour *caller = contexts[i].chain;
		struct text other = { 0 }, note = { 0 };

		fputs(without_package(subject->function ?: ""), text_stream(&other));
		if (analysis->is_pooled && caller->share >= 0.5 &&
		    !is_pick(analysis, subject->function))
			fprintf(text_stream(&other), " < %s", caller->name);
		put_remarks(text_stream(&note), lines->items[i], &contexts[i]);
		fputs(view_text(view, subject) ?: "", text_stream(&note));
		PUSH(&rows->list,
		     (struct listed){ lines->items[i], subject_label(analysis, subject),
				      finish_name(&other), .note = finish_remarks(&note) });
	}
}

void listing_add_functions(struct listing *rows, struct view *view, const result_choice *functions)
{
	const struct analysis *analysis = view->analysis;
	AUTO_FREE struct context *contexts = contexts_of(analysis, functions);

	*rows = (struct listing){
		"FUNCTION",	    "AT",	analysis->traces->list.count ? "WHERE" : "SOURCE",
		rows->wants_curves, rows->list, analysis->services.count > 1
	};
	for (size_t i = 0; i < functions->count; i++) {
		const struct subject *subject = functions->items[i]->subject;
		struct text note = { 0 };

		put_remarks(text_stream(&note), functions->items[i], &contexts[i]);
		if (!is_called_by_entry(functions->items[i], &contexts[i]))
			put_callers(text_stream(&note), &contexts[i]);
		if (!analysis->traces->list.count)
			fputs(view_text(view, subject) ?: "", text_stream(&note));
		PUSH(&rows->list,
		     (struct listed){ functions->items[i], subject_label(analysis, subject),
				      subject->members.count ?
					      NULL :
					      location_label(analysis, subject->location),
				      .note = finish_remarks(&note) });
	}
}

void listing_add_threads(struct listing *rows, const struct analysis *analysis,
			 const result_choice *threads)
{
	*rows = (struct listing){ "THREAD", "", "ACTIVITY", rows->wants_curves,
				  .list = rows->list };
	EACH (each, threads) {
		const struct result *result = *each;
		const uint32_t count = analysis->threads[result->subject->thread->index].count;
		struct text note = { 0 };

		fputs(result->subject->thread->is_load ? "of the load; " : "", text_stream(&note));
		fputs(result->subject->thread->is_goroutine ? "on " : "", text_stream(&note));
		fprintf(text_stream(&note), "%u thread%s, %.0f%% busy; ", count, plural(count),
			100 * fmin(result->total->rate * (1 - result_wait_share(result)) / count,
				   1));
		put_remarks(text_stream(&note), result, &(struct context){ 0 });
		PUSH(&rows->list, (struct listed){ result, subject_label(analysis, result->subject),
						   .note = finish_remarks(&note) });
	}
}
