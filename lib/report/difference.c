#include "lib/report/difference.h"

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/report/figures.h"
#include "lib/report/report.h"
#include "lib/report/sentences.h"
#include "lib/report/values.h"

#include <math.h>
#include <sys/param.h>

enum { SPEEDUP_WIDTH = 7, LONGEST_LABEL = 30 };

void difference_warn(const struct comparison *comparison, struct view *view)
{
	bool spans_runs = true, is_measured = true;

	EACH (change, &comparison->points) {
		spans_runs &= change->spans_runs;
		is_measured &= !isnan(change->gain.value);
	}
	for (int i = 0; i < 2; i++) {
		EACH (total, i ? &comparison->after->points : &comparison->before->points) {
			bool is_matched = false;

			EACH (change, &comparison->points)
				is_matched |= (i ? change->after : change->before) == total;
			if (!is_matched)
				view_warn(
					view, "point-unmatched",
					"Only %s has the point %s.\nGive it the same name in both: -p NAME=LOCATION",
					i ? "AFTER" : "BEFORE", total->point->name);
		}
	}
	EACH (change, &comparison->points)
		if (strcmp(change->before->point->name, change->after->point->name) != 0)
			view_warn(view, "point-renamed",
				  "The point %s of BEFORE is taken to be %s.",
				  change->before->point->name, change->after->point->name);
	EACH (warning, &comparison->before->warnings)
		if (strcmp(warning->code, "busy-machine") == 0 || ends_with(warning->code, "-pace"))
			view_warn(view, warning->code, "In BEFORE: %s", warning->message);
	for (int i = 0; i < 2; i++) {
		AUTO_FREE char *assumed =
			assumption_sentence(i ? comparison->after : comparison->before);

		if (assumed)
			view_warn(
				view, "assumed-changes",
				"In %s: %s\nFor the whole real change, compare runs that were made without --assume.",
				i ? "AFTER" : "BEFORE", assumed);
	}
	if (!is_measured)
		view_warn(
			view, "no-baselines",
			"A point has no baseline with visits on one side.\nProfile that one for longer.");
	else if (!spans_runs)
		view_warn(
			view, "few-runs",
			"The intervals cannot tell how much one run differs from the next.\nMake three runs of each build, or more: --repeat 3");
}

/* A share, with its interval in brackets. */
static char *percent_text(struct estimate share, bool is_signed)
{
	AUTO_FREE char *value = text_format(is_signed ? "%+.1f%%" : "%.1f%%", 100 * share.value);

	return isnan(share.low) ?
		       copy_string(value) :
		       text_format("%s (%.1f to %.1f)", value, 100 * share.low, 100 * share.high);
}

char *outcome_sentence(const struct point_change *change)
{
	const struct estimate gain = change->gain;
	const bool is_flat = gain.low <= 0 && gain.high >= 0;
	AUTO_FREE char *cost = point_cost_name(change->after->point, change->after->metric);
	AUTO_FREE char *amount = percent_text(
		gain.value < 0 && !is_flat ? estimate_scaled(gain, -1) : gain, is_flat);

	if (isnan(gain.value))
		return text_format("The %s was not measured on both sides.", cost);
	return text_format("The %s %s %s.", cost,
			   is_flat	  ? "did not change measurably: the gain is" :
			   gain.value > 0 ? "fell by" :
					    "rose by",
			   amount);
}

char *prediction_sentence(const struct comparison *comparison, const struct point_change *change)
{
	AUTO_FREE char *amount = percent_text(change->predicted, change->predicted.value < 0);

	if (change->set)
		return text_format("For %s together, BEFORE predicted a gain of %s.",
				   subject_label(comparison->before, change->set), amount);
	if (!isnan(change->predicted.value))
		return text_format("For the lines that changed, BEFORE predicted a gain of %s.",
				   amount);
	EACH (line, &change->lines)
		if (line->has_changed)
			return copy_string("BEFORE has no prediction for the lines that changed.");
	return copy_string("No line is measurably faster or slower.");
}

char *costs_sentence(const struct point_change *change)
{
	const struct estimate gain = change->gain;
	const double before = change->cost_before.value, after = change->cost_after.value;
	const bool is_latency = change->after->point->kind == POINT_LATENCY;
	AUTO_FREE char *title = point_title(change->after->point, change->after->metric);
	AUTO_FREE char *growth =
		percent_text(is_latency ? estimate_scaled(gain, -1) :
					  (struct estimate){ gain.value / (1 - gain.value),
							     gain.low / (1 - gain.low),
							     gain.high / (1 - gain.high) },
			     true);
	const int decimals = before < SECOND / 1e3 ? 0 : before < SECOND / 10.0 ? 1 : 3;

	if (isnan(gain.value))
		return NULL;
	if (is_latency)
		return text_format("%s: from %s to %s, %s", title, duration_format(before).text,
				   duration_format(after).text, growth);
	return text_format("%s: from %.*f to %.*f a second, %s", title, decimals, SECOND / before,
			   decimals, SECOND / after, growth);
}

static void print_percentiles(const struct point_change *change, const struct terminal *terminal)
{
	if (isnan(change->percentiles[METRIC_P50].gain.value))
		return;
	terminal_styled_line(terminal, STYLE_BOLD, "       %8s  %8s  %*s%*s", "BEFORE", "AFTER",
			     GAP + (int)strlen("  GAIN"), "GAIN", GAIN_WIDTH + GAP + 3,
			     "PREDICTED");
	for (enum metric metric = METRIC_P50; metric < METRICS; metric++) {
		const struct percentile_change *row = &change->percentiles[metric];

		if (isnan(row->gain.value))
			continue;
		fprintf(terminal->out, "  %s  %8s  %8s  ", metric_name(metric),
			duration_format(row->before.value).text,
			duration_format(row->after.value).text);
		print_change(terminal, row->gain);
		if (!isnan(row->predicted.value)) {
			fputs("  ", terminal->out);
			print_change(terminal, row->predicted);
		}
		fputc('\n', terminal->out);
	}
}

const char *label_before(const struct comparison *comparison, const struct line_change *line)
{
	return line->match.before ? subject_label(comparison->before, line->match.before) : "(new)";
}

const char *label_after(const struct comparison *comparison, const struct line_change *line)
{
	if (!line->match.after)
		return "(gone)";

	AUTO_FREE char *label =
		text_format("%s%s", subject_label(comparison->after, line->match.after),
			    line->match.is_edited ? " (edited)" : "");

	return name_of(label);
}

static void print_lines(const struct comparison *comparison, const struct point_change *change,
			const struct terminal *terminal, size_t rows)
{
	const int figures = 4 * GAP + SPEEDUP_WIDTH + GAIN_WIDTH,
		  room = MAX(terminal->width - 1 - figures, 16);
	int before = (int)strlen("BEFORE"), after = before;

	rows = MIN(rows, change->lines.count);
	for (size_t i = 0; i < rows; i++) {
		before = MAX(before,
			     MIN(text_width(label_before(comparison, &change->lines.items[i])),
				 MIN(LONGEST_LABEL, room / 2)));
		after = MAX(after, text_width(label_after(comparison, &change->lines.items[i])));
	}
	after = MIN(after, room - before);

	const bool has_room = room - before - after >= GAP + GAIN_WIDTH;

	if (rows)
		terminal_styled_line(terminal, STYLE_BOLD, "  %-*s  %-*s  SPEEDUP    PREDICTED%s",
				     before, "BEFORE", after, "AFTER",
				     has_room ? "        WAS AT 50%" : "");
	for (const struct line_change *line = change->lines.items;
	     rows && line < change->lines.items + rows; line++) {
		fputs("  ", terminal->out);
		terminal_cell(terminal, label_before(comparison, line), before);
		fputs("  ", terminal->out);
		terminal_cell(terminal, label_after(comparison, line), after);
		if (line->has_changed && line->speedup >= -1)
			fprintf(terminal->out, "  %*.0f%%  ", SPEEDUP_WIDTH - 1,
				100 * line->speedup);
		else
			fprintf(terminal->out, "  %*s  ", SPEEDUP_WIDTH,
				isnan(line->speedup) ? "-" :
				line->has_changed    ? "slower" :
						       "none");
		if (isnan(line->predicted.value))
			print_gain(terminal, NULL);
		else
			print_change(terminal, line->predicted);
		if (has_room && line->before) {
			fputs("  ", terminal->out);
			print_gain(terminal, line->before);
		}
		fputc('\n', terminal->out);
	}
	if (rows < change->lines.count)
		print_more(terminal, change->lines.count - rows, "coz diff");
}

void difference_table(const struct comparison *comparison, struct view *view, size_t rows)
{
	const struct terminal *terminal = &view->terminal;

	EACH (change, &comparison->points) {
		AUTO_FREE char *outcome = outcome_sentence(change),
			       *prediction = prediction_sentence(comparison, change);
		AUTO_FREE char *costs = costs_sentence(change);
		AUTO_FREE char *conclusion =
			conclusion_sentence(comparison->after, change->after->point);

		fputs(change > comparison->points.items ? "\n" : "", terminal->out);
		terminal_styled(terminal, STYLE_BOLD, "%s\n%s", outcome, prediction);
		if (costs) {
			fputc('\n', terminal->out);
			terminal_paragraph(terminal, 2, "%s", costs);
		}
		print_percentiles(change, terminal);
		print_lines(comparison, change, terminal, rows);
		fputc('\n', terminal->out);
		terminal_paragraph(terminal, 2, "Now on top: %s", conclusion);
		report_ranking(view, change->after->point, rows, LIST_TELLING);
	}
	if (view->has_inferred)
		terminal_styled(terminal, STYLE_DIM, "* Inferred, not tested.");
	view_print_warnings(view, terminal, true);
}

static json_t *estimate_value(struct estimate estimate)
{
	return json_pack("{so so}", "value", real_value(estimate.value), "interval",
			 interval_value(estimate));
}

static json_t *line_value(const struct line_change *line)
{
	const struct subject *before = line->match.before, *after = line->match.after;
	const char *function = before ? before->function : after ? after->function : NULL;

	return json_pack("{so so so sb sb so so so so}", "before",
			 text_value(before ? before->location : NULL), "after",
			 text_value(after ? after->location : NULL), "function",
			 text_value(function), "edited", line->match.is_edited, "changed",
			 line->has_changed, "speedup", real_value(line->speedup), "predicted",
			 estimate_value(line->predicted), "gain_before",
			 line->before ? estimate_value(line->before->curve.half) : json_null(),
			 "gain_after",
			 line->after ? estimate_value(line->after->curve.half) : json_null());
}

static json_t *percentiles_value(const struct point_change *change)
{
	json_t *list = json_array();

	for (enum metric metric = METRIC_P50; metric < METRICS; metric++) {
		const struct percentile_change *row = &change->percentiles[metric];

		if (!isnan(row->gain.value))
			json_array_append_new(
				list, json_pack("{ss so so so so}", "metric", metric_name(metric),
						"before", estimate_value(row->before), "after",
						estimate_value(row->after), "gain",
						estimate_value(row->gain), "predicted",
						estimate_value(row->predicted)));
	}
	return list;
}

static json_t *change_value(const struct comparison *comparison, const struct point_change *change)
{
	json_t *lines = json_array();
	const char *top = NULL;

	EACH (line, &change->lines)
		json_array_append_new(lines, line_value(line));
	EACH (result, &comparison->after->results)
		if (!top && (*result)->point == change->after->point &&
		    result_is_advisable(*result))
			top = (*result)->subject->location;
	return json_pack("{so ss so so so so so so ss so so}", "name",
			 text_value(change->after->point->name), "kind",
			 point_kind_name(change->after->point->kind), "before",
			 estimate_value(change->cost_before), "after",
			 estimate_value(change->cost_after), "gain", estimate_value(change->gain),
			 "predicted", estimate_value(change->predicted), "top", text_value(top),
			 "lines", lines, "metric", metric_name(change->after->metric),
			 "percentiles", percentiles_value(change), "together",
			 change->set ? members_value(change->set) : json_null());
}

void difference_json(const struct comparison *comparison, struct view *view)
{
	struct json_writer writer = { .out = view->terminal.out };
	AUTO_FREE warning_list warnings = view_warnings(view, true);

	write_field(&writer, "version", json_integer(JSON_VERSION));
	write_field(&writer, "warnings", warnings_value(&warnings));
	write_list(&writer, "points");
	EACH (change, &comparison->points)
		write_item(&writer, change_value(comparison, change));
	write_end(&writer);
}
