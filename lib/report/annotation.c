#include "lib/report/annotation.h"

#include "lib/base/text.h"
#include "lib/report/figures.h"
#include "lib/report/sentences.h"
#include "lib/symbols/java.h"

#include <math.h>
#include <sys/param.h>

enum { LONGEST_LABEL = 40, LEAST_LABEL = 16, LEAST_SOURCE = 20 };

struct summary_row {
	const char *label, *other; /* `other` is shown after the figures */
	struct usage usage;
	const struct result *result;
};

typedef VECTOR(struct summary_row) summary;

static double share_of(const struct analysis *analysis, uint64_t time)
{
	return analysis->cpu ? (double)time / (double)analysis->cpu : NAN;
}

static void print_verdict(const struct terminal *terminal, const struct result *result, int width)
{
	terminal_style(terminal, result ? verdict_style(result->verdict) : STYLE_PLAIN);
	print_gain(terminal, result);
	if (width)
		fprintf(terminal->out, "  %-*s", width, result ? marked_verdict(result) : "");
	terminal_style(terminal, STYLE_PLAIN);
}

static void print_summary(const struct view *view, const summary *rows, const char *label,
			  const char *other)
{
	const struct terminal *terminal = &view->terminal;
	int width = (int)strlen(label),
	    room = terminal->width - 1 - (4 * GAP + SAMPLES_WIDTH + 2 * CPU_WIDTH);
	bool has_gains = false, has_other = false;

	EACH (row, rows) {
		width = MAX(width, MIN(text_width(row->label), LONGEST_LABEL));
		has_gains |= row->result != NULL;
		has_other |= row->other && *row->other;
	}
	room -= has_gains ? GAP + GAIN_WIDTH : 0;

	const int verdict =
		has_gains && room > LEAST_LABEL + GAP + VERDICT_WIDTH ? VERDICT_WIDTH : 0;

	room -= verdict ? GAP + verdict : 0;
	width = MAX(MIN(width, room), 8);
	room -= width + GAP;
	has_other &= room >= 10;
	terminal_style(terminal, STYLE_BOLD);
	fprintf(terminal->out, "  %-*s  %*s  %*s  %*s%s%s%s%s", width, label, SAMPLES_WIDTH,
		"SAMPLES", CPU_WIDTH, "OWN", CPU_WIDTH, "TOTAL",
		has_gains ? "    GAIN AT 50%  " : "", verdict ? "  VERDICT    " : "",
		has_other ? "  " : "", has_other ? other : "");
	terminal_style(terminal, STYLE_PLAIN);
	EACH (row, rows) {
		fputs("\n  ", terminal->out);
		terminal_cell(terminal, row->label, width);
		fprintf(terminal->out, "  %*s  ", SAMPLES_WIDTH,
			count_format(row->usage.samples).text);
		print_share(terminal, share_of(view->analysis, row->usage.own));
		fputs("  ", terminal->out);
		print_share(terminal, share_of(view->analysis, row->usage.total));
		if (has_gains) {
			fputs("  ", terminal->out);
			print_verdict(terminal, row->result, verdict);
		}
		if (has_other && row->other) {
			fputs("  ", terminal->out);
			text_print_clipped(terminal->out, row->other, room);
		}
	}
	fputs("\n\n", terminal->out);
}

static const char *place_of(const struct analysis *analysis, const struct function *function)
{
	if (!function->file)
		return NULL;
	return location_label(analysis, function->line ?
						location_of(function->file, function->line) :
						function->file);
}

static void print_hottest_functions(struct excerpts *excerpts, size_t count)
{
	AUTO_FREE summary rows = { 0 };
	bool has_names = false;

	EACH (each, &excerpts->list) {
		const struct excerpt *excerpt = *each;
		const char *name = excerpt->function.name ?
					   without_package(excerpt->function.name) :
					   NULL,
			   *place = place_of(excerpts->view->analysis, &excerpt->function);

		if (rows.count == count || !excerpt->usage.own)
			break;
		has_names |= name != NULL;
		PUSH(&rows,
		     (struct summary_row){ name		 ?:
						   place ?:
							   "?",
					   name ? place : NULL, excerpt->usage, excerpt->result });
	}
	if (rows.count) {
		fprintf(excerpts->view->terminal.out, "Hottest %s\n",
			has_names ? "functions" : "files");
		print_summary(excerpts->view, &rows, has_names ? "FUNCTION" : "FILE", "AT");
	}
}

static int compare_figures(const void *a, const void *b, void *context)
{
	const struct subject *first = ((const struct line_figures *)a)->subject,
			     *second = ((const struct line_figures *)b)->subject;
	const struct analysis *analysis = ((const struct view *)context)->analysis;

	return ORDER(analysis->totals[second->index].usage.own, analysis->totals[first->index].usage.own) ?:
		       strcmp(first->location, second->location);
}

static void print_hottest_lines(struct excerpts *excerpts, size_t count)
{
	struct view *view = excerpts->view;
	AUTO_FREE VECTOR(struct line_figures) lines = { 0 };
	AUTO_FREE summary rows = { 0 };

	for (size_t i = 0; i < excerpts->figures.capacity; i++) {
		const struct line_figures *figures = excerpts->figures.entries[i].value;

		if (figures && figures->subject &&
		    view->analysis->totals[figures->subject->index].usage.own)
			PUSH(&lines, *figures);
	}
	if (lines.count == 0)
		return;
	qsort_r(lines.items, lines.count, sizeof *lines.items, compare_figures, view);
	lines.count = MIN(lines.count, count);
	EACH (line, &lines)
		PUSH(&rows,
		     (struct summary_row){ subject_label(view->analysis, line->subject),
					   view_text(view, line->subject),
					   view->analysis->totals[line->subject->index].usage,
					   line->result });
	fputs("Hottest lines\n", view->terminal.out);
	print_summary(view, &rows, "LINE", "SOURCE");
}

void annotate_summary(struct excerpts *excerpts, const struct point *point, size_t rows)
{
	const struct analysis *analysis = excerpts->view->analysis;
	const struct terminal *terminal = &excerpts->view->terminal;
	AUTO_FREE char *conclusion = conclusion_sentence(analysis, point);
	AUTO_FREE char *evidence = evidence_sentence(analysis);

	if (analysis->results.count) {
		terminal_styled(terminal, STYLE_BOLD, "%s", conclusion);
		fputc('\n', terminal->out);
	}
	print_hottest_functions(excerpts, rows);
	print_hottest_lines(excerpts, rows);
	EACH (total, &analysis->points) {
		AUTO_FREE char *title = point_title(total->point, total->metric);

		terminal_paragraph(terminal, 2, "%s: %s visit%s%s", title,
				   count_format(total->visits).text, plural(total->visits),
				   analysis->points.count > 1 && total->point == point ?
					   " (the gains shown are for this point)" :
					   "");
	}
	terminal_styled(terminal, STYLE_DIM, "%s", evidence);
}

/* The columns of one excerpt. */
struct columns {
	struct excerpts *excerpts;
	const char *file;
	bool has_gains;
	int visits, number; /* widths; `visits` is 0 if there is no point */
};

static struct columns plan_columns(struct excerpts *excerpts, const char *file,
				   const range_list *ranges)
{
	struct columns columns = { excerpts, file, .number = (int)strlen("LINE") };

	EACH (range, ranges) {
		for (long line = range->first; line <= range->last; line++) {
			const struct line_figures figures =
				excerpts_figures(excerpts, file, (int)line);

			columns.has_gains |= figures.result != NULL;
			if (figures.point)
				columns.visits =
					MAX(MAX(columns.visits, (int)strlen("VISITS")),
					    (int)strlen(count_format(figures.point->visits).text));
		}
		columns.number = MAX(columns.number, snprintf(NULL, 0, "%d", range->last));
	}
	return columns;
}

static int margin_of(const struct columns *columns)
{
	return SAMPLES_WIDTH + GAP + CPU_WIDTH + (columns->has_gains ? GAP + GAIN_WIDTH : 0) +
	       (columns->visits ? GAP + columns->visits : 0) + GAP + columns->number;
}

static void print_line(const struct columns *columns, const struct source_file *source, int line)
{
	const struct view *view = columns->excerpts->view;
	const struct terminal *terminal = &view->terminal;
	const struct line_figures figures =
		excerpts_figures(columns->excerpts, columns->file, line);
	const struct subject_total *total =
		figures.subject ? &view->analysis->totals[figures.subject->index] : NULL;
	const char *text = source_line(source, line) ?: "";

	fprintf(terminal->out, "%*s  ", SAMPLES_WIDTH,
		total && total->usage.samples ? count_format(total->usage.samples).text : "");
	if (total)
		print_share(terminal, total->cpu_share);
	else
		fprintf(terminal->out, "%*s", CPU_WIDTH, "");
	terminal_style(terminal,
		       figures.result ? verdict_style(figures.result->verdict) : STYLE_PLAIN);
	if (columns->has_gains) {
		fputs("  ", terminal->out);
		print_gain(terminal, figures.result);
	}
	terminal_style(terminal, STYLE_PLAIN);
	if (columns->visits)
		fprintf(terminal->out, "  %*s", columns->visits,
			figures.point ? count_format(figures.point->visits).text : "");
	terminal_style(terminal, STYLE_DIM);
	fprintf(terminal->out, "  %*d%s", columns->number, line, *text ? "  " : "");
	terminal_style(terminal, STYLE_PLAIN);
	if (total && total->cpu_share >= 0.05)
		terminal_style(terminal, STYLE_BOLD);
	terminal_source(terminal, text,
			MAX(terminal->width - 1 - margin_of(columns) - GAP, LEAST_SOURCE));
	terminal_style(terminal, STYLE_PLAIN);
	fputc('\n', terminal->out);
}

static void print_title(struct view *view, const struct excerpt *excerpt)
{
	const struct function *function = &excerpt->function;
	const char *place = place_of(view->analysis, function);
	const enum source_state state =
		function->file ? view_source_state(view, function->file) : SOURCE_SAME;
	AUTO_FREE char *samples =
		text_format(": %s sample%s", count_format(excerpt->usage.samples).text,
			    plural(excerpt->usage.samples));

	fputc('\n', view->terminal.out);
	terminal_styled(&view->terminal, STYLE_BOLD, "%s%s%s%s%s", function->name ?: "",
			function->name && place ? " at " : "", place ?: "",
			function->name || excerpt->usage.samples ? samples : "",
			!function->file		? " (no debug info: try --asm)" :
			state == SOURCE_MISSING ? " (source not found)" :
			state == SOURCE_CHANGED ? " (the source has changed)" :
						  "");
}

static void print_excerpt(struct excerpts *excerpts, struct excerpt *excerpt, bool whole)
{
	const struct terminal *terminal = &excerpts->view->terminal;
	const char *file = excerpt->function.file;

	print_title(excerpts->view, excerpt);
	if (!file)
		return;

	AUTO_FREE range_list ranges = excerpt_ranges(excerpts, excerpt, whole);
	const struct columns columns = plan_columns(excerpts, file, &ranges);
	const struct source_file *source = view_file(excerpts->view, file);

	if (ranges.count)
		terminal_styled_line(terminal, STYLE_DIM, "%*s  %*s%s%*s  %*s", SAMPLES_WIDTH,
				     "SAMPLES", CPU_WIDTH, "TOTAL",
				     columns.has_gains ? "    GAIN AT 50%  " : "",
				     columns.visits ? GAP + columns.visits : 0,
				     columns.visits ? "VISITS" : "", columns.number, "LINE");
	EACH (range, &ranges) {
		if (range > ranges.items && range->first == range[-1].last)
			continue;
		if (range > ranges.items && source->path)
			terminal_styled_line(terminal, STYLE_DIM, "%*s", margin_of(&columns),
					     "...");
		for (long line = range->first; line <= range->last; line++)
			print_line(&columns, source, (int)line);
	}
}

void annotate_source(struct excerpts *excerpts, enum coverage coverage, size_t count)
{
	for (size_t i = 0; i < excerpts->list.count; i++) {
		struct excerpt *excerpt = excerpts->list.items[i];
		const bool is_hot =
			excerpt->is_notable ||
			is_among_hottest(i, count,
					 share_of(excerpts->view->analysis, excerpt->usage.own));

		if (coverage == COVER_ALL ||
		    (coverage == COVER_ASKED ? excerpt->is_asked_for : is_hot))
			print_excerpt(excerpts, excerpt, coverage != COVER_HOTTEST);
	}
}
