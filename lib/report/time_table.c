#include "lib/report/time_table.h"

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/report/binaries.h"
#include "lib/report/figures.h"
#include "lib/report/values.h"
#include "lib/symbols/java.h"
#include "lib/symbols/paths.h"

#include <math.h>
#include <sys/param.h>

enum { LONGEST_NAME = 48, LEAST_NAME = 12, LEAST_SOURCE = 20 };
enum column { COLUMN_LINE, COLUMN_FUNCTION, COLUMN_MODULE, COLUMNS };

struct layout {
	const struct times *times;
	struct view *view;
	bool with_files;
	int widths[COLUMNS]; /* 0 for one that is left out */
	int source;
};

static void add_zeros_of(struct times *times, struct module *module, const char *path)
{
	size_t count;
	const struct symbol *symbols = module_symbols(module, &count);

	if (times->request->by == SUBJECT_LINE && module_has_debug_info(module)) {
		AUTO_FREE source_frame_list lines = module_lines(module);

		EACH (frame, &lines)
			if (!is_toolchain_source(frame->file))
				times_add(times,
					  (struct time_row){ location_of(frame->file, frame->line),
							     frame->function.name, path, 0, 0 });
		return;
	}
	for (size_t i = 0; i < count; i++) {
		struct source_frame frames[MOST_INLINED_FRAMES];
		const size_t depth = module_frames_at(module, symbols[i].span.begin, frames);
		const struct function function =
			depth ? frames[depth - 1].function : (struct function){ 0 };

		times_add(times, (struct time_row){ location_of(function.file, function.line),
						    symbol_name(&symbols[i]), path, 0, 0 });
	}
}

void times_add_zeros(struct times *times, struct view *view)
{
	const struct analysis *analysis = times->analysis;
	AUTO(binaries_clear) struct binaries binaries = { .view = view };

	EACH (each, &analysis->binaries) {
		const struct run_binary *recorded = *each;

		if (recorded->path[0] != '/' || !times_wants_module(times, recorded->path) ||
		    (recorded->kind == BINARY_SYSTEM &&
		     !binary_is_named(recorded->path, &times->request->modules)))
			continue;

		const struct binary *binary = binaries_open(&binaries, recorded);

		if (binary_is_usable(binary))
			add_zeros_of(times, binary->module, recorded->path);
	}
	if (analysis->binaries.count == 0)
		EACH (subject, &analysis->profile->subjects)
			times_add_subject(times, *subject, &(struct usage){ 0 });
}

static const char *file_of(const struct time_row *row)
{
	int line;

	return row->location ? location_file(row->location, &line) : NULL;
}

static const char *cell(const struct layout *layout, const struct time_row *row, enum column column)
{
	const bool by_function = layout->times->request->by == SUBJECT_FUNCTION;
	const char *place = row->location;

	if (column == COLUMN_FUNCTION)
		return layout->with_files ? row->function ?: "" :
					    without_package(row->function ?: "");
	if (column == COLUMN_MODULE)
		return path_base(row->module ?: "");
	if (!place || (by_function && row->function && !layout->with_files))
		return "";
	return layout->with_files ? place : location_label(layout->times->analysis, place);
}

static const char *heading(const struct layout *layout, enum column column)
{
	static const char *const headings[] = { "LINE", "FUNCTION", "MODULE" };

	return column == COLUMN_LINE && layout->times->request->by == SUBJECT_FUNCTION ?
		       "FILE" :
		       headings[column];
}

static int used_width(const struct layout *layout)
{
	int used = GAP + CPU_WIDTH + GAP + SAMPLES_WIDTH;

	for (int i = 0; i < COLUMNS; i++)
		used += layout->widths[i] ? GAP + layout->widths[i] : 0;
	return used;
}

static void plan_columns(struct layout *layout, size_t rows)
{
	const int width = layout->view->terminal.width - 1;
	int *const widths = layout->widths;

	for (enum column column = 0; column < COLUMNS; column++) {
		for (size_t i = 0; i < rows; i++)
			widths[column] =
				MAX(widths[column],
				    text_width(cell(layout, layout->times->rows.items[i], column)));
		if (widths[column])
			widths[column] = MAX(widths[column], (int)strlen(heading(layout, column)));
	}
	if (layout->times->request->by == SUBJECT_LINE)
		widths[COLUMN_FUNCTION] = MIN(widths[COLUMN_FUNCTION], LONGEST_NAME);
	while (used_width(layout) > width) {
		int *widest = &widths[COLUMN_FUNCTION];

		/* A path that was asked for is never cut. */
		for (enum column column = layout->with_files; column < COLUMNS; column++)
			widest = widths[column] > *widest ? &widths[column] : widest;
		if (*widest <= LEAST_NAME)
			break;
		--*widest;
	}
	layout->source = layout->times->request->by == SUBJECT_FUNCTION ?
				 0 :
				 width - used_width(layout) - GAP;
	if (layout->source < LEAST_SOURCE)
		layout->source = 0;
}

/* `row` is NULL for the headings. */
static void print_names(const struct layout *layout, const struct time_row *row, const char *source)
{
	static const enum column orders[][COLUMNS] = {
		{ COLUMN_LINE, COLUMN_FUNCTION, COLUMN_MODULE },
		{ COLUMN_FUNCTION, COLUMN_MODULE, COLUMN_LINE }
	};
	const struct terminal *terminal = &layout->view->terminal;
	int owed = 0;

	for (int i = 0; i < COLUMNS; i++) {
		const enum column column =
			orders[layout->times->request->by == SUBJECT_FUNCTION][i];
		const char *text = row ? cell(layout, row, column) : heading(layout, column);

		if (!layout->widths[column])
			continue;
		owed += GAP + (*text ? 0 : layout->widths[column]);
		if (!*text)
			continue;
		fprintf(terminal->out, "%*s", owed, "");
		owed = layout->widths[column] -
		       text_print_label(terminal->out, text, layout->widths[column]);
	}
	if (source && *source) {
		fprintf(terminal->out, "%*s", owed + GAP, "");
		terminal_style(terminal, row ? STYLE_DIM : STYLE_BOLD);
		text_print_clipped(terminal->out, source, layout->source);
	}
	terminal_style(terminal, STYLE_PLAIN);
	fputc('\n', terminal->out);
}

static const char *source_of(const struct layout *layout, const struct time_row *row)
{
	const struct subject *subject =
		table_get(&layout->times->analysis->profile->subject_index, KEY(row->location), 0);
	struct subject unsampled = { .index = NO_SUBJECT };

	if (!layout->source || !row->location)
		return NULL;
	unsampled.file = location_file(row->location, &unsampled.line);
	return view_text(layout->view, subject ?: &unsampled);
}

static double share_of(const struct times *times, const struct time_row *row)
{
	return times->time ? (double)row->time / (double)times->time : 0;
}

static void print_total(const struct times *times, const struct terminal *terminal)
{
	const struct analysis *analysis = times->analysis;
	uint64_t shown = 0;

	EACH (row, &times->rows)
		shown += (*row)->time;

	AUTO_FREE char *part = text_format(" These modules have %.1f%% of it.",
					   100 * (double)shown / fmax((double)times->time, 1));

	fputc('\n', terminal->out);
	terminal_styled(terminal, STYLE_DIM, "%s sample%s in %zu run%s, for %s of CPU time.%s",
			count_format(times->samples).text, plural(times->samples), analysis->runs,
			plural(analysis->runs), duration_format((double)times->time).text,
			shown < times->time ? part : "");
}

void times_table(const struct times *times, struct view *view, size_t rows, bool with_files)
{
	const struct terminal *terminal = &view->terminal;
	struct layout layout = { times, view, .with_files = with_files };
	bool has_source = false;

	rows = MIN(rows, times->rows.count);
	plan_columns(&layout, rows);
	for (size_t i = 0; i < rows; i++)
		has_source |= source_of(&layout, times->rows.items[i]) != NULL;
	if (rows) {
		terminal_style(terminal, STYLE_BOLD);
		fprintf(terminal->out, "  %*s  %*s", CPU_WIDTH, "CPU", SAMPLES_WIDTH, "SAMPLES");
		print_names(&layout, NULL, has_source ? "SOURCE" : NULL);
	}
	for (size_t i = 0; i < rows; i++) {
		const struct time_row *row = times->rows.items[i];

		fputs("  ", terminal->out);
		print_share(terminal, share_of(times, row));
		fprintf(terminal->out, "  %*s", SAMPLES_WIDTH, count_format(row->samples).text);
		print_names(&layout, row, source_of(&layout, row));
	}
	if (rows < times->rows.count)
		print_more(terminal, times->rows.count - rows, "coz prof");
	if (times->samples)
		print_total(times, terminal);
}

void times_json(const struct times *times, struct view *view, size_t rows)
{
	struct json_writer writer = { .out = view->terminal.out };
	AUTO_FREE warning_list warnings = view_warnings(view, false);
	const bool by_function = times->request->by == SUBJECT_FUNCTION;

	write_field(&writer, "version", json_integer(JSON_VERSION));
	write_field(&writer, "by", text_value(by_function ? "function" : "line"));
	write_field(&writer, "samples", count_value(times->samples));
	write_field(&writer, "cpu", count_value(times->time));
	write_field(&writer, "warnings", warnings_value(&warnings));
	write_list(&writer, "rows");
	for (size_t i = 0; i < MIN(rows, times->rows.count); i++) {
		const struct time_row *row = times->rows.items[i];

		write_item(&writer,
			   json_pack("{so so so so so so}", "location", text_value(row->location),
				     "file", text_value(file_of(row)), "function",
				     text_value(row->function), "module", text_value(row->module),
				     "samples", count_value(row->samples), "share",
				     real_value(share_of(times, row))));
	}
	write_end(&writer);
}
