#include "lib/report/listing.h"

#include "lib/base/text.h"
#include "lib/report/figures.h"

#include <math.h>
#include <sys/param.h>

enum { CURVE_WIDTH = 4, INDENT = 2, DEEPEST_INDENT = 12 };
enum { LONGEST_SERVICE = 16 };
enum { LONGEST_LABEL = 36, LONGEST_TREE = 64, LEAST_NOTE = 24, LEAST_CURVE_TERMINAL = 72 };

struct layout {
	const struct terminal *terminal;
	int label, other, service, verdict; /* widths */
	int note;			    /* 0 if notes go on lines of their own */
	bool has_own, has_curve, has_inferred;
	double largest_gain;
};

static int indent_of(const struct listed *row)
{
	return MIN(INDENT * row->depth, DEEPEST_INDENT);
}

static void measure_rows(struct layout *layout, const struct listing *rows)
{
	bool has_sure_scale = false;

	EACH (row, &rows->list)
		has_sure_scale |= row->result->verdict == VERDICT_HELPS;
	EACH (row, &rows->list) {
		const struct result *result = row->result;

		layout->label = MAX(layout->label, indent_of(row) + text_width(row->label));
		layout->other = MAX(layout->other, row->other ? text_width(row->other) : 0);
		if (rows->names_services)
			layout->service = MAX(layout->service, text_width(service_cell(row)));
		layout->verdict = MAX(layout->verdict, (int)strlen(marked_verdict(result)));
		layout->note |= row->note != NULL;
		layout->has_own |= result->total->cpu_share - result->total->own_share >= 0.001;
		layout->has_inferred |= result->experiments == 0;
		if (result->verdict == VERDICT_HELPS || !has_sure_scale)
			layout->largest_gain = fmax(layout->largest_gain, result->curve.whole.low);
	}
}

static struct layout plan_columns(const struct listing *rows, const struct terminal *terminal)
{
	struct layout layout = { terminal, (int)strlen(rows->label),
				 .verdict = (int)strlen("VERDICT"),
				 .largest_gain = NEGLIGIBLE_GAIN };

	measure_rows(&layout, rows);
	layout.has_curve = rows->wants_curves &&
			   terminal->width > LEAST_CURVE_TERMINAL +
						     (layout.has_own ? 3 * (GAP + CPU_WIDTH) : 0);
	layout.other = layout.other ? MAX(layout.other, (int)strlen(rows->other)) : 0;
	if (layout.service)
		layout.service = MIN(MAX(layout.service, (int)strlen("SERVICE")), LONGEST_SERVICE);

	const int room = terminal->width - 1 - (CPU_WIDTH + GAIN_WIDTH + layout.verdict + 4 * GAP) -
			 (layout.service ? GAP + layout.service : 0) - (layout.other ? GAP : 0) -
			 (layout.has_own ? GAP + CPU_WIDTH : 0) -
			 (layout.has_curve ? CURVE_WIDTH + 1 + GAP : 0);

	layout.label = MAX(MIN(MIN(layout.label, layout.other ? LONGEST_LABEL : LONGEST_TREE),
			       MAX(room * 3 / 5, room - layout.other)),
			   8);
	layout.other = MAX(MIN(MIN(layout.other, LONGEST_LABEL), room - layout.label), 0);
	layout.note = layout.note ? room - layout.label - layout.other - GAP : 0;
	layout.note = layout.note < LEAST_NOTE ? 0 : layout.note;
	return layout;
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

static void print_note(const struct layout *layout, const struct listed *row)
{
	const struct terminal *terminal = layout->terminal;
	const int margin = 6 + indent_of(row);

	if (!row->note || !*row->note || (!layout->note && row->note_can_go))
		return;
	if (layout->note)
		fputs(layout->has_curve ? "   " : "  ", terminal->out);
	else
		fprintf(terminal->out, "\n%*s", margin, "");
	terminal_style(terminal, STYLE_DIM);
	text_print_clipped(terminal->out, row->note, layout->note ?: terminal->width - 1 - margin);
	terminal_style(terminal, STYLE_PLAIN);
}

static void print_names(const struct layout *layout, int indent, const char *label,
			const char *other, const char *service)
{
	indent = MIN(indent, layout->label / 2);
	fprintf(layout->terminal->out, "  %*s", indent, "");
	terminal_cell(layout->terminal, label, layout->label - indent);
	fputs(layout->other ? "  " : "", layout->terminal->out);
	terminal_cell(layout->terminal, other ?: "", layout->other);
	fputs(layout->service ? "  " : "", layout->terminal->out);
	terminal_cell(layout->terminal, service, layout->service);
}

static void print_row(const struct layout *layout, const struct listed *row)
{
	const struct terminal *terminal = layout->terminal;
	const struct result *result = row->result;

	print_names(layout, indent_of(row), row->label, row->other, service_cell(row));
	fputs("  ", terminal->out);
	print_share(terminal, result->total->cpu_share);
	if (layout->has_own) {
		fputs("  ", terminal->out);
		print_share(terminal, result->total->own_share);
	}
	fputs("  ", terminal->out);
	terminal_style(terminal, verdict_style(result->verdict));
	print_gain(terminal, result);
	fprintf(terminal->out, "  %-*s",
		layout->has_curve	  ? layout->verdict + GAP :
		layout->note && row->note ? layout->verdict :
					    0,
		marked_verdict(result));
	if (layout->has_curve)
		print_curve(layout, result);
	terminal_style(terminal, STYLE_PLAIN);
	print_note(layout, row);
	fputc('\n', terminal->out);
}

static void print_header(const struct layout *layout, const struct listing *rows)
{
	FILE *out = layout->terminal->out;

	terminal_style(layout->terminal, STYLE_BOLD);
	print_names(layout, 0, rows->label, rows->other, "SERVICE");
	fprintf(out, "  %s    GAIN AT 50%%    %-*s", layout->has_own ? "TOTAL    OWN" : "  CPU",
		layout->has_curve || layout->note ? layout->verdict : 0, "VERDICT");
	fprintf(out, "%s%s%s", layout->has_curve ? "  CURVE" : "", layout->note ? "  " : "",
		layout->note ? rows->note : "");
	terminal_style(layout->terminal, STYLE_PLAIN);
	fputc('\n', out);
}

bool listing_print(struct listing *rows, const struct terminal *terminal)
{
	const struct layout layout = plan_columns(rows, terminal);

	if (rows->list.count && terminal->is_markdown) {
		listing_print_markdown(rows, terminal, layout.has_own);
	} else if (rows->list.count) {
		print_header(&layout, rows);
		EACH (row, &rows->list)
			print_row(&layout, row);
	}
	CLEAR(&rows->list);
	return layout.has_inferred;
}
