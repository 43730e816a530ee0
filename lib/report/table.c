/* The ranking as a table. */
#include "lib/report/report.h"

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/report/source.h"

#include <math.h>
#include <sys/param.h>

enum { CPU_WIDTH = 5, GAIN_WIDTH = 15, VERDICT_WIDTH = 9, CURVE_WIDTH = 4, GAP = 2 };
enum { LONGEST_LABEL = 36, LEAST_SOURCE = 24, LEAST_CURVE_TERMINAL = 72 };

/* A line this hot would send the reader of an ordinary profile to work on it. */
#define HOT_SHARE 0.15

struct layout {
	const struct analysis *analysis;
	const struct terminal *terminal;
	struct sources sources;
	VECTOR(const struct result *) rows;
	int label, other; /* the widths of the first two columns */
	int source;	  /* 0 if the source goes on a line of its own */
	bool has_curve;
	double largest_gain;
};

static const char *location_label(const struct analysis *analysis, const char *location)
{
	const char *label = path_base(location);

	EACH (result, &analysis->results) {
		const char *other = result->subject->location;

		while (other != location && label > location && path_ends_with(other, label))
			for (label--; label > location && label[-1] != '/';)
				label--;
	}
	return label;
}

const char *subject_label(const struct analysis *analysis, const struct subject *subject)
{
	return subject->is_function && subject->function ?
		       subject->function :
		       location_label(analysis, subject->location);
}

static const char *other_label(const struct analysis *analysis, const struct subject *subject)
{
	return subject->is_function ? location_label(analysis, subject->location) :
	       subject->function    ?:
				      "";
}

static void plan_columns(struct layout *layout)
{
	const int width = layout->terminal->width - 1;

	layout->has_curve = width >= LEAST_CURVE_TERMINAL;
	layout->label = layout->other = (int)strlen("FUNCTION");
	layout->largest_gain = NEGLIGIBLE_GAIN;
	EACH (row, &layout->rows) {
		const struct subject *subject = (*row)->subject;

		layout->label =
			MAX(layout->label, text_width(subject_label(layout->analysis, subject)));
		layout->other =
			MAX(layout->other, text_width(other_label(layout->analysis, subject)));
		layout->largest_gain = fmax(layout->largest_gain, (*row)->curve.whole.low);
	}

	const int room = width - (CPU_WIDTH + GAIN_WIDTH + VERDICT_WIDTH + 5 * GAP) -
			 (layout->has_curve ? CURVE_WIDTH + 1 + GAP : 0);

	layout->label = MAX(
		MIN(MIN(layout->label, LONGEST_LABEL), MAX(room * 3 / 5, room - layout->other)), 8);
	layout->other = MAX(MIN(MIN(layout->other, LONGEST_LABEL), room - layout->label), 0);
	layout->source = room - layout->label - layout->other - GAP;
	if (layout->source < LEAST_SOURCE)
		layout->source = 0;
}

static void print_gain(const struct terminal *terminal, const struct result *result)
{
	const struct estimate gain = result->curve.half;
	const double reach = 100 * fmax(gain.high - gain.value, gain.value - gain.low);
	const bool is_bound = result->is_upper_bound && gain.value > 0;
	AUTO_FREE char *value = text_format("%s%+.*f%%", is_bound ? "<=" : "", fabs(gain.value) < 1,
					    100 * fmax(gain.value, -99));
	AUTO_FREE char *error =
		reach < 999 ? text_format("%.*f", reach < 10, reach) : copy_string("?");

	fprintf(terminal->out, "%8s %s%-*s", value, terminal->has_unicode ? "\u00b1" : "+-",
		terminal->has_unicode ? 5 : 4, error);
}

/* The fitted gain at 25, 50, 75 and 100%, unless the doubt is larger than the scale. */
static void print_curve(const struct layout *layout, const struct result *result)
{
	static const char *const bars[] = { "\u2581", "\u2582", "\u2583", "\u2584",
					    "\u2585", "\u2586", "\u2587", "\u2588" };
	const struct curve *curve = &result->curve;

	for (int i = 1; i <= CURVE_WIDTH; i++) {
		const double gain = curve->slope.value * fmin((double)i / CURVE_WIDTH, curve->knee);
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
	const char *text = sources_line(&layout->sources, subject->location);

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
	fputs("  ", layout->terminal->out);
	terminal_cell(layout->terminal, other, layout->other);
}

static void print_row(struct layout *layout, const struct result *result)
{
	static const enum style styles[] = { STYLE_PLAIN, STYLE_GOOD, STYLE_BAD, STYLE_DIM };
	const struct terminal *terminal = layout->terminal;
	const double share = layout->analysis->totals[result->subject->index].cpu_share;

	print_names(layout, subject_label(layout->analysis, result->subject),
		    other_label(layout->analysis, result->subject));
	if (isnan(share))
		fprintf(terminal->out, "  %*s  ", CPU_WIDTH, "-");
	else
		fprintf(terminal->out, "  %*.*f%%  ", CPU_WIDTH - 1, share < 0.9995, 100 * share);
	terminal_style(terminal, styles[result->verdict]);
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
	const bool by_function = layout->analysis->options.by_function;

	terminal_style(layout->terminal, STYLE_BOLD);
	print_names(layout, by_function ? "FUNCTION" : "LINE", by_function ? "AT" : "FUNCTION");
	fprintf(layout->terminal->out, "  %*s  %-*s  VERDICT%s%s", CPU_WIDTH, "CPU", GAIN_WIDTH,
		"  GAIN AT 50%", layout->has_curve ? "    CURVE" : "",
		layout->source ? "  SOURCE" : "");
	terminal_style(layout->terminal, STYLE_PLAIN);
	fputc('\n', layout->terminal->out);
}

static bool is_decoy(const struct analysis *analysis, const struct result *result)
{
	const double share = analysis->totals[result->subject->index].cpu_share;

	/* Halving it would save half of its share, if CPU time were all that counted. */
	return share >= HOT_SHARE && result->verdict != VERDICT_HELPS &&
	       result->curve.half.high < share / 6;
}

static bool is_unnamed(const struct point *point)
{
	return point->kind == POINT_LATENCY && strcmp(point->name, "latency") == 0;
}

static void print_conclusion(const struct analysis *analysis, const struct terminal *terminal)
{
	EACH (result, &analysis->results) {
		const struct estimate gain = result->curve.half;

		if (result->verdict != VERDICT_HELPS)
			continue;

		AUTO_FREE char *limit =
			isnan(result->curve.knee) ?
				copy_string("") :
				text_format(" Past a speedup of about %.0f%% it gains no more.",
					    100 * result->curve.knee);

		terminal_style(terminal, STYLE_BOLD);
		terminal_paragraph(
			terminal, 0,
			"Make %s 50%% faster, and the %s%s%s falls by %.1f%% (%.1f to %.1f).%s",
			subject_label(analysis, result->subject),
			result->point->kind == POINT_LATENCY ? "latency" : "time per visit",
			is_unnamed(result->point) ? "" : " of ",
			is_unnamed(result->point) ? "" : result->point->name, 100 * gain.value,
			100 * gain.low, 100 * gain.high, limit);
		terminal_style(terminal, STYLE_PLAIN);
		return;
	}
	terminal_paragraph(terminal, 0,
			   analysis->results.count ? "No %s is sure to help." :
						     "No %s was measured.",
			   analysis->options.by_function ? "function" : "line");
}

static void print_point(const struct analysis *analysis, const struct point_total *total,
			size_t rows, const struct terminal *terminal)
{
	struct layout layout = { .analysis = analysis, .terminal = terminal };
	size_t hidden = 0;

	/* What hurts or misleads ranks last, but is worth seeing. */
	EACH (result, &analysis->results) {
		if (result->point != total->point)
			continue;
		if (layout.rows.count < rows ||
		    (rows == DEFAULT_ROWS &&
		     (result->verdict == VERDICT_HURTS || is_decoy(analysis, result))))
			PUSH(&layout.rows, result);
		else
			hidden++;
	}
	fputc('\n', terminal->out);
	terminal_paragraph(terminal, 2, "%s%s: %s visit%s",
			   is_unnamed(total->point)	       ? "Latency" :
			   total->point->kind == POINT_LATENCY ? "Latency of " :
								 "Throughput at ",
			   is_unnamed(total->point) ? "" : total->point->name,
			   count_format(total->visits).text, plural(total->visits));
	plan_columns(&layout);
	if (layout.rows.count)
		print_header(&layout);
	EACH (row, &layout.rows)
		print_row(&layout, *row);
	if (hidden)
		fprintf(terminal->out, "  and %zu more (`coz report --top 0` shows all)\n", hidden);
	EACH (row, &layout.rows)
		if (is_decoy(analysis, *row))
			terminal_paragraph(
				terminal, 2,
				"%s uses %.0f%% of the CPU time, but a speedup there would gain %s.",
				subject_label(analysis, (*row)->subject),
				100 * analysis->totals[(*row)->subject->index].cpu_share,
				(*row)->curve.half.low > NEGLIGIBLE_GAIN / 2 ? "little" :
									       "nothing");
	CLEAR(&layout.rows);
	sources_clear(&layout.sources);
}

void report_warnings(const struct analysis *analysis, const struct terminal *terminal)
{
	EACH (warning, &analysis->warnings) {
		fputc('\n', terminal->out);
		terminal_style(terminal, STYLE_NOTICE);
		terminal_paragraph(terminal, 2, "Note: %s", warning->message);
		terminal_style(terminal, STYLE_PLAIN);
	}
}

void report_table(const struct analysis *analysis, size_t rows, const struct terminal *terminal)
{
	print_conclusion(analysis, terminal);
	EACH (total, &analysis->points)
		print_point(analysis, total, rows, terminal);
	if (analysis->experiments) {
		fputc('\n', terminal->out);
		terminal_style(terminal, STYLE_DIM);
		terminal_paragraph(
			terminal, 0, "%s experiment%s in %zu run%s%s%s. Intervals are 95%%.",
			count_format(analysis->experiments).text, plural(analysis->experiments),
			analysis->runs, plural(analysis->runs), analysis->duration ? ", " : "",
			analysis->duration ? duration_format((double)analysis->duration).text : "");
		terminal_style(terminal, STYLE_PLAIN);
	}
	report_warnings(analysis, terminal);
}
