/* The reports for people: the outline, and the rankings. */
#include "lib/report/report.h"

#include "lib/base/text.h"
#include "lib/report/figures.h"
#include "lib/report/listing.h"
#include "lib/report/sentences.h"

enum { MOST_ROWS = 3 * DEFAULT_ROWS, FEWEST_HELPING = 3, USUAL_PATHS = 18 };
/* With a note and the prompt, the outline of one point fits a screen of 24 lines. */
enum { OUTLINE_LINES = 19, FEWEST_PICKS = 3, FEWEST_LINES = 2 };

/* Each also leaves out what the one before it does. */
enum brevity { IN_FULL, WITHOUT_LATER_NOTES, WITHOUT_SMALL_LINES, WITHOUT_SMALL_PICKS };

/* Another profiler tests hundreds of tiny lines once each, whose narrow intervals rank first. */
static bool is_telling(const struct result *result)
{
	if (!result->is_pooled)
		return result->verdict != VERDICT_UNSURE ||
		       !(result->curve.half.high - result->curve.half.low < NEGLIGIBLE_GAIN / 4) ||
		       result_is_decoy(result);
	return !result_is_mere_call(result) && !result->total->is_redundant &&
	       (result->verdict != VERDICT_UNSURE || result->is_upper_bound ||
		result_is_telling(result));
}

/* What hurts or misleads ranks last, and what is sure may rank below guesses. */
static bool is_notable(const struct result *result, const result_choice *chosen)
{
	size_t helping = 0;

	if (result->verdict != VERDICT_HELPS)
		return (result->verdict == VERDICT_HURTS && !result->is_pooled) ||
		       result_is_decoy(result);
	EACH (row, chosen)
		helping += (*row)->verdict == VERDICT_HELPS;
	return helping < FEWEST_HELPING;
}

static void print_sentence(const struct terminal *terminal, char *text)
{
	if (text)
		terminal_paragraph(terminal, 2, "%s", text);
	free(text);
}

static void print_rows(struct view *view, struct listing *rows)
{
	view->has_inferred |= listing_print(rows, &view->terminal);
}

void report_ranking(struct view *view, const struct point *point, size_t most,
		    enum listing_choice choice)
{
	const struct analysis *analysis = view->analysis;
	const enum subject_kind by = analysis->options.by;
	AUTO_FREE result_choice chosen = { 0 };
	struct listing rows = { .wants_curves = true };
	size_t hidden = 0;

	EACH (each, &analysis->results) {
		if ((*each)->point != point)
			continue;
		if (by == SUBJECT_PATH || (by == SUBJECT_THREAD && chosen.count < most) ||
		    ((choice == LIST_ALL || is_telling(*each)) &&
		     (chosen.count < most || (choice == LIST_NOTABLE && chosen.count < MOST_ROWS &&
					      is_notable(*each, &chosen)))))
			PUSH(&chosen, *each);
		else
			hidden++;
	}
	if (by == SUBJECT_PATH)
		hidden = listing_add_paths(&rows, analysis, &chosen, most);
	else if (by == SUBJECT_THREAD)
		listing_add_threads(&rows, analysis, &chosen);
	else
		(by == SUBJECT_LINE ? listing_add_lines : listing_add_functions)(&rows, view,
										 &chosen);
	print_rows(view, &rows);
	if (hidden)
		print_more(&view->terminal, hidden, "coz report");
	EACH (result, &chosen)
		if (by <= SUBJECT_FUNCTION && !((*result)->is_pooled && result_passes_on(*result)))
			print_sentence(&view->terminal, decoy_sentence(analysis, *result));
}

static void print_title(const struct terminal *terminal, const struct point_total *total)
{
	AUTO_FREE char *title = point_title(total->point, total->metric);

	terminal_gap(terminal);
	terminal_paragraph(terminal, 2, "%s: %s visit%s", title, count_format(total->visits).text,
			   plural(total->visits));
	print_sentence(terminal, latency_sentence(total));
}

static void print_conclusion(const struct view *view, const char *conclusion)
{
	terminal_styled(&view->terminal, STYLE_BOLD, "%s", conclusion);
	EACH (total, &view->analysis->points) {
		AUTO_FREE char *plan = plan_sentence(view->analysis, &total->plan);
		AUTO_FREE char *tail = tail_sentence(view->analysis, total->point);

		if (plan && strcmp(plan, conclusion) != 0 && !view->analysis->is_filtered)
			terminal_styled(&view->terminal, STYLE_BOLD, "%s", plan);
		if (tail)
			terminal_styled(&view->terminal, STYLE_BOLD, "%s", tail);
	}
}

static void print_evidence(struct view *view)
{
	const struct terminal *terminal = &view->terminal;
	AUTO_FREE char *evidence = evidence_sentence(view->analysis);

	if (view->analysis->experiments) {
		terminal_gap(terminal);
		terminal_styled(terminal, STYLE_DIM, "%s%s", evidence,
				view->has_inferred ? " * Inferred, not tested." : "");
	}
}

void report_table(struct view *view, size_t rows)
{
	const struct analysis *analysis = view->analysis;
	const enum subject_kind by = analysis->options.by;
	/* The best path is always a root, which tells nobody where to look. */
	AUTO_FREE char *conclusion =
		by == SUBJECT_PATH && !analysis->is_filtered && analysis->results.count ?
			conclusion_sentence(analysis, NULL) :
			ranking_conclusion(analysis, &analysis->results, by, NULL);
	const bool wants_all = view->lists_all || (rows && rows >= analysis->results.count);

	print_conclusion(view, conclusion);
	EACH (total, &analysis->points) {
		print_title(&view->terminal, total);
		if (by == SUBJECT_THREAD)
			print_sentence(&view->terminal, pace_sentence(analysis, total->point));
		report_ranking(view, total->point,
			       rows			  ?:
				       by == SUBJECT_PATH ? USUAL_PATHS :
							    DEFAULT_ROWS,
			       wants_all ? LIST_ALL :
			       rows	 ? LIST_TELLING :
					   LIST_NOTABLE);
	}
	print_evidence(view);
	view_print_warnings(view, &view->terminal, true);
}

static bool is_small(const struct result *result)
{
	return !(result->total->cpu_share >= HOT_SHARE);
}

static void print_picks(struct view *view, const struct outline *outline, enum brevity brevity)
{
	AUTO_FREE result_choice functions = { 0 };
	AUTO_FREE VECTOR(int) depths = { 0 };
	struct listing rows = { 0 };

	EACH (pick, &outline->picks) {
		if (brevity >= WITHOUT_SMALL_PICKS && is_small(pick->result) &&
		    (pick->depth || functions.count >= FEWEST_PICKS))
			continue;
		PUSH(&functions, pick->result);
		PUSH(&depths, pick->depth);
	}
	listing_add_functions(&rows, view, &functions);
	rows.label = "WITH ITS CALLEES";
	for (size_t i = 0; i < functions.count; i++) {
		struct listed *row = &rows.list.items[i];

		row->depth = depths.items[i];
		row->other = NULL;
		row->note_can_go = row->depth > 0 || (i > 0 && brevity >= WITHOUT_LATER_NOTES);
	}
	print_rows(view, &rows);
}

static void print_lines(struct view *view, const struct point_total *total, enum brevity brevity)
{
	AUTO_FREE result_choice lines = { 0 };
	struct listing rows = { 0 };

	EACH (set, &view->analysis->ranked[SUBJECT_SET])
		if (set->point == total->point && set->total->is_fixed)
			PUSH(&lines, set);
	EACH (line, &total->outline.lines)
		if (brevity < WITHOUT_SMALL_LINES || lines.count < FEWEST_LINES || !is_small(*line))
			PUSH(&lines, *line);
	listing_add_lines(&rows, view, &lines);
	for (size_t i = 1; i < lines.count; i++)
		rows.list.items[i].note_can_go = brevity >= WITHOUT_LATER_NOTES;
	print_rows(view, &rows);
}

/* A function that is one line is named by that line, as the conclusion's is. */
static const struct result *sole_line(const struct analysis *analysis,
				      const struct result *function)
{
	EACH (line, &analysis->ranked[SUBJECT_LINE])
		if (function->subject->kind == SUBJECT_FUNCTION && line->point == function->point &&
		    result_stands_for(line, function))
			return line;
	return function;
}

/* The caller frees it. */
static char *outline_text(struct view *view, enum brevity brevity)
{
	const struct analysis *analysis = view->analysis;
	AUTO_FREE char *conclusion = conclusion_sentence(analysis, NULL);
	FILE *const out = view->terminal.out;
	struct text text = { 0 };

	view->terminal.out = text_stream(&text);
	view->has_inferred = false;
	print_conclusion(view, conclusion);
	EACH (total, &analysis->points) {
		print_title(&view->terminal, total);
		print_sentence(&view->terminal, pace_sentence(analysis, total->point));
		print_picks(view, &total->outline, brevity);
		print_lines(view, total, brevity);
		EACH (hot, &total->outline.hot) {
			const struct result *shown = sole_line(analysis, *hot);

			/* The line may have the verdict that its function lacks. */
			if (shown == *hot || shown->verdict != VERDICT_HELPS ||
			    (*hot)->verdict == VERDICT_HELPS)
				print_sentence(&view->terminal, heat_sentence(analysis, shown));
		}
		print_sentence(&view->terminal, outside_sentence(analysis, total->point));
	}
	print_evidence(view);
	view->terminal.out = out;
	return text_finish(&text);
}

static size_t count_lines(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == '\n';
	return count;
}

void report_outline(struct view *view)
{
	const struct analysis *analysis = view->analysis;

	if (!analysis->is_pooled || !analysis->ranked[SUBJECT_THREAD].count) {
		report_table(view, 0);
		return;
	}
	for (enum brevity brevity = IN_FULL;; brevity++) {
		AUTO_FREE char *text = outline_text(view, brevity);

		if (brevity == WITHOUT_SMALL_PICKS || view->terminal.is_markdown ||
		    count_lines(text) <= OUTLINE_LINES * analysis->points.count) {
			fputs(text, view->terminal.out);
			break;
		}
	}
	view_print_warnings(view, &view->terminal, true);
}
