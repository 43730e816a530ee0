/* The ranking as a table. */
#include "lib/report/report.h"

#include "lib/base/text.h"
#include "lib/report/figures.h"
#include "lib/report/sentences.h"

#include <math.h>
#include <sys/param.h>

enum { CURVE_WIDTH = 4, MOST_ROWS = 3 * DEFAULT_ROWS, FEWEST_HELPING = 3 };
enum { LONGEST_LABEL = 36, LEAST_SOURCE = 24, LEAST_CURVE_TERMINAL = 72 };

struct layout {
	const struct analysis *analysis;
	const struct terminal *terminal;
	struct view *view;
	VECTOR(const struct result *) rows;
	int label, other; /* the widths of the first two columns */
	int source;	  /* 0 if the source goes on a line of its own */
	bool has_curve;
	double largest_gain;
};

static const char *other_label(const struct analysis *analysis, const struct subject *subject)
{
	return subject->kind == SUBJECT_FUNCTION ? location_label(analysis, subject->location) :
	       subject->function		 ?:
						   "";
}

static void plan_columns(struct layout *layout)
{
	const int width = layout->terminal->width - 1;
	bool has_source = false, has_sure_scale = false;

	EACH (row, &layout->rows)
		has_sure_scale |= (*row)->verdict == VERDICT_HELPS;
	layout->has_curve = width >= LEAST_CURVE_TERMINAL;
	layout->label = (int)strlen("FUNCTION");
	layout->largest_gain = NEGLIGIBLE_GAIN;
	EACH (row, &layout->rows) {
		const struct subject *subject = (*row)->subject;

		layout->label =
			MAX(layout->label, text_width(subject_label(layout->analysis, subject)));
		layout->other =
			MAX(layout->other, text_width(other_label(layout->analysis, subject)));
		if ((*row)->verdict == VERDICT_HELPS || !has_sure_scale)
			layout->largest_gain = fmax(layout->largest_gain, (*row)->curve.whole.low);
		has_source |= view_text(layout->view, subject) != NULL;
	}
	/* Other profilers name no functions. */
	layout->other = layout->other ? MAX(layout->other, (int)strlen("FUNCTION")) : 0;

	const int room = width - (CPU_WIDTH + GAIN_WIDTH + VERDICT_WIDTH + 5 * GAP) -
			 (layout->has_curve ? CURVE_WIDTH + 1 + GAP : 0);

	layout->label = MAX(
		MIN(MIN(layout->label, LONGEST_LABEL), MAX(room * 3 / 5, room - layout->other)), 8);
	layout->other = MAX(MIN(MIN(layout->other, LONGEST_LABEL), room - layout->label), 0);
	layout->source = room - layout->label - layout->other - GAP;
	if (layout->source < LEAST_SOURCE || !has_source)
		layout->source = 0;
}

/* The fitted gain at 25, 50, 75 and 100%, unless the doubt is larger than the scale. */
static void print_curve(const struct layout *layout, const struct result *result)
{
	static const char *const bars[] = { "\u2581", "\u2582", "\u2583", "\u2584",
					    "\u2585", "\u2586", "\u2587", "\u2588" };
	const struct curve *curve = &result->curve;

	for (int i = 1; i <= CURVE_WIDTH; i++) {
		const double gain = curve_predict(curve, (double)i / CURVE_WIDTH).value;
		const int height = (int)lround(7 * fmin(fmax(gain / layout->largest_gain, 0), 1));

		if (result->verdict == VERDICT_UNSURE &&
		    !(curve->half.high - curve->half.low < layout->largest_gain))
			fputc(' ', layout->terminal->out);
		else if (result->verdict == VERDICT_HURTS)
			fputc('\\', layout->terminal->out);
		else if (layout->terminal->has_unicode)
			fputs(bars[height], layout->terminal->out);
		else
			fputc("_.,-=+*#"[height], layout -> terminal -> out);
	}
}

static void print_source(struct layout *layout, const struct subject *subject)
{
	const struct terminal *terminal = layout->terminal;
	const char *text = view_text(layout->view, subject);

	if (!text || !*text)
		return;
	fputs(layout->source ? "   " : "\n      ", terminal->out);
	terminal_style(terminal, STYLE_DIM);
	text_print_clipped(terminal->out, text, layout->source ?: terminal->width - 7);
	terminal_style(terminal, STYLE_PLAIN);
}

static void print_names(const struct layout *layout, const char *label, const char *other)
{
	fputs("  ", layout->terminal->out);
	terminal_cell(layout->terminal, label, layout->label);
	fputs(layout->other ? "  " : "", layout->terminal->out);
	terminal_cell(layout->terminal, other, layout->other);
}

static void print_row(struct layout *layout, const struct result *result)
{
	const struct terminal *terminal = layout->terminal;
	const double share = layout->analysis->totals[result->subject->index].cpu_share;

	print_names(layout, subject_label(layout->analysis, result->subject),
		    other_label(layout->analysis, result->subject));
	fputs("  ", terminal->out);
	print_share(terminal, share);
	fputs("  ", terminal->out);
	terminal_style(terminal, verdict_style(result->verdict));
	print_gain(terminal, result);
	fprintf(terminal->out, "  %-*s", layout->has_curve ? VERDICT_WIDTH + GAP : 0,
		verdict_name(result->verdict));
	if (layout->has_curve)
		print_curve(layout, result);
	terminal_style(terminal, STYLE_PLAIN);
	print_source(layout, result->subject);
	fputc('\n', terminal->out);
}

static void print_header(const struct layout *layout)
{
	const bool by_function = layout->analysis->options.by == SUBJECT_FUNCTION;

	terminal_style(layout->terminal, STYLE_BOLD);
	print_names(layout, by_function ? "FUNCTION" : "LINE", by_function ? "AT" : "FUNCTION");
	fprintf(layout->terminal->out, "  %*s  %-*s  VERDICT%s%s", CPU_WIDTH, "CPU", GAIN_WIDTH,
		"  GAIN AT 50%", layout->has_curve ? "    CURVE" : "",
		layout->source ? "  SOURCE" : "");
	terminal_style(layout->terminal, STYLE_PLAIN);
	fputc('\n', layout->terminal->out);
}

static void print_decoys(const struct layout *layout)
{
	EACH (row, &layout->rows) {
		AUTO_FREE char *text = decoy_sentence(layout->analysis, *row);

		if (text)
			terminal_paragraph(layout->terminal, 2, "%s", text);
	}
}

/* What hurts or misleads ranks last, and what is sure may rank below guesses. */
static bool is_notable(const struct analysis *analysis, const struct result *result,
		       const struct layout *layout)
{
	size_t helping = 0;

	if (result->verdict != VERDICT_HELPS)
		return result->verdict == VERDICT_HURTS || result_is_decoy(analysis, result);
	EACH (row, &layout->rows)
		helping += (*row)->verdict == VERDICT_HELPS;
	return helping < FEWEST_HELPING;
}

void report_ranking(struct view *view, const struct point *point, size_t rows, bool with_notable)
{
	const struct analysis *analysis = view->analysis;
	struct layout layout = { analysis, &view->terminal, view, .label = 0 };
	size_t hidden = 0;

	EACH (result, &analysis->results) {
		if (result->point != point)
			continue;
		if (layout.rows.count < rows || (with_notable && layout.rows.count < MOST_ROWS &&
						 is_notable(analysis, result, &layout)))
			PUSH(&layout.rows, result);
		else
			hidden++;
	}
	plan_columns(&layout);
	if (layout.rows.count)
		print_header(&layout);
	EACH (row, &layout.rows)
		print_row(&layout, *row);
	if (hidden)
		print_more(&view->terminal, hidden, "coz report");
	print_decoys(&layout);
	CLEAR(&layout.rows);
}

void report_table(struct view *view, size_t rows)
{
	const struct analysis *analysis = view->analysis;
	const struct terminal *terminal = &view->terminal;
	AUTO_FREE char *conclusion = conclusion_sentence(analysis, NULL);
	AUTO_FREE char *evidence = evidence_sentence(analysis);

	terminal_styled(terminal, STYLE_BOLD, "%s", conclusion);
	EACH (total, &analysis->points) {
		AUTO_FREE char *title = point_title(total->point);

		fputc('\n', terminal->out);
		terminal_paragraph(terminal, 2, "%s: %s visit%s", title,
				   count_format(total->visits).text, plural(total->visits));
		report_ranking(view, total->point, rows ?: DEFAULT_ROWS, rows == 0);
	}
	if (analysis->experiments) {
		fputc('\n', terminal->out);
		terminal_styled(terminal, STYLE_DIM, "%s", evidence);
	}
	view_print_warnings(view, terminal, true);
}
