#include "lib/report/view.h"

#include "lib/base/text.h"

struct view view_of(const struct analysis *analysis, FILE *out, const char *source_folder)
{
	struct view view = { analysis, terminal_for(out), .sources.folder = source_folder };

	EACH (binary, &analysis->binaries)
		if ((*binary)->kind == BINARY_CLASSES)
			sources_look_beside(&view.sources, (*binary)->path);
	EACH_VALUE (const struct run_source, source, &analysis->sources)
		sources_use_copy(&view.sources, source->path, source->digest);
	return view;
}

void view_clear(struct view *view)
{
	sources_clear(&view->sources);
	table_clear(&view->seen, NULL);
	for (int state = 0; state < SOURCE_STATES; state++)
		CLEAR(&view->files[state]);
	CLEAR(&view->warnings);
}

enum source_state view_source_state(struct view *view, const char *path)
{
	const struct source_file *source = sources_file(&view->sources, path);
	const struct run_source *recorded = table_get(&view->analysis->sources, KEY(path), 0);
	const struct run *newest = view->analysis->newest;

	if (!source->path)
		return SOURCE_MISSING;
	if (recorded && recorded->digest != source->digest)
		return SOURCE_CHANGED;
	if (recorded ? recorded->was_newer :
		       newest && newest->started && source->modified > newest->started)
		return SOURCE_NEWER;
	return source->is_guessed && !recorded ? SOURCE_GUESSED : SOURCE_SAME;
}

const struct source_file *view_file(struct view *view, const char *path)
{
	if (!table_get(&view->seen, KEY(path), 0)) {
		const enum source_state state = view_source_state(view, path);

		table_set(&view->seen, KEY(path), 0, path);
		PUSH(&view->files[state], path);
	}
	return sources_file(&view->sources, path);
}

/* An edit may have moved the line. */
static int find_line(const struct source_file *source, int line, uint32_t hash)
{
	enum { FARTHEST = 2000 };

	for (int distance = 0; distance < FARTHEST && line < INT32_MAX - FARTHEST; distance++)
		for (int sign = 1; sign >= -1; sign -= 2)
			if (source_line_hash(source, line + sign * distance) == hash)
				return line + sign * distance;
	return 0;
}

const char *view_text(struct view *view, const struct subject *subject)
{
	if (!subject->line)
		return NULL;

	const struct source_file *source = view_file(view, subject->file);
	const uint32_t index = (subject->code ?: subject)->index;
	const uint32_t hash = index == NO_SUBJECT ? 0 : view->analysis->totals[index].text;
	const char *text =
		source_line(source, hash && source->path ? find_line(source, subject->line, hash) :
							   subject->line);

	return text ? text + strspn(text, " \t") : NULL;
}

void view_warn(struct view *view, const char *code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	AUTO_FREE char *text = text_vformat(format, arguments);

	va_end(arguments);
	PUSH(&view->warnings, (struct warning){ name_of(code), name_of(text) });
}

void view_warn_of_no_samples(struct view *view)
{
	view_warn(view, "no-samples",
		  "The profile holds no samples.\n`coz run` and `coz prof COMMAND` add some.");
}

static void add_source_warning(const name_list *files, enum source_state state,
			       warning_list *warnings)
{
	static const struct {
		const char *code, *opening, *rest;
	} texts[] = {
		[SOURCE_MISSING] = { "source-missing", "Source not found",
				     "Start coz in the source's folder, or name that with --source-dir." },
		[SOURCE_CHANGED] = { "source-changed", "Source changed since it was profiled",
				     "Line numbers are the old ones. Build and profile again." },
		[SOURCE_NEWER] = { "source-newer",
				   "Source is newer than the program that was profiled",
				   "If it has changed, figures may stand beside the wrong lines. Build and profile again." },
		[SOURCE_GUESSED] = { "source-guessed",
				     "Source found in this folder by its name alone",
				     "If that is another file, name the right folder with --source-dir." },
	};
	AUTO_FREE char *others =
		text_format(", and %zu more file%s", files->count - 1, plural(files->count - 1));
	AUTO_FREE char *message =
		text_format("%s: %s%s.\n%s", texts[state].opening, files->items[0],
			    files->count > 1 ? others : "", texts[state].rest);

	PUSH(warnings, (struct warning){ name_of(texts[state].code), name_of(message) });
}

static bool concerns_gains(const char *code)
{
	static const char *const patterns[] = { "no-experiments",
						"no-function-experiments",
						"no-comparison",
						"needs-more-data",
						"never-ran",
						"%point%",
						"%-pace",
						"run-too-short",
						"too-few-visits",
						"condition-%",
						"latency-%",
						"unmatched-%",
						"%-requests",
						"unseen-waits",
						"fine-grain",
						"busy-machine",
						"debugger-stops",
						"costly-calls",
						"wrapped-durations",
						"outside-scope",
						"unsettled",
						"one-phase",
						"ambiguous-name",
						"no-stacks",
						"location-unresolved",
						"check-failed",
						"stolen-time",
						"slow-link",
						"dilation-distorts",
						"outside-time",
						"lone-rank",
						"within-method-error" };

	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		if (matches_pattern(patterns[i], code))
			return true;
	return false;
}

static void add_warnings(const warning_list *from, bool of_gains, warning_list *warnings)
{
	EACH (warning, from)
		if (of_gains || !concerns_gains(warning->code))
			PUSH(warnings, *warning);
}

warning_list view_warnings(struct view *view, bool of_gains)
{
	warning_list warnings = { 0 };

	add_warnings(&view->analysis->warnings, of_gains, &warnings);
	add_warnings(&view->warnings, of_gains, &warnings);
	for (enum source_state state = SOURCE_MISSING; state < SOURCE_STATES; state++)
		if (view->files[state].count)
			add_source_warning(&view->files[state], state, &warnings);
	return warnings;
}

void view_print_warnings(struct view *view, const struct terminal *terminal, bool of_gains)
{
	AUTO_FREE warning_list warnings = view_warnings(view, of_gains);

	fflush(view->terminal.out);
	EACH (warning, &warnings) {
		terminal_gap(terminal);
		terminal_style(terminal, STYLE_NOTICE);
		terminal_paragraph(terminal, 2, "Note: %s", warning->message);
		terminal_style(terminal, STYLE_PLAIN);
	}
}
