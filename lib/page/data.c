/* The figures and source text that the page draws. */
#include "lib/page/page.h"

#include "lib/base/text.h"
#include "lib/report/sentences.h"
#include "lib/report/values.h"

#include <math.h>
#include <sys/param.h>

/* These keep the page quick to open, whatever the profile. */
enum { MOST_RESULTS = 6000, MOST_UNTESTED = 20000, MOST_SOURCE_BYTES = 6 << 20 };
enum { LONGEST_WHOLE_FILE = 2000, CONTEXT = 15, LONGEST_LINE = 400 };
enum { KNEE_BAND_STEPS = 20 };

struct page_file {
	const char *path;
	size_t number;
	VECTOR(int) lines;
};

struct page {
	struct view *view;
	result_choice listed[2]; /* by line, and by function */
	struct json_writer writer;
	VECTOR(const struct result *) results;
	VECTOR(const struct subject *) subjects;
	size_t *subject_numbers; /* one more than its place in `subjects`, or 0 */
	size_t *point_numbers;
	VECTOR(struct page_file *) files;
	struct table file_index;
	size_t source_bytes;
	bool is_cut;
};

static void add_subject(struct page *page, const struct subject *subject)
{
	if (page->subject_numbers[subject->index])
		return;
	PUSH(&page->subjects, subject);
	page->subject_numbers[subject->index] = page->subjects.count;
	if (!subject->line)
		return;

	struct page_file *file =
		table_ensure(&page->file_index, KEY(subject->file), 0, sizeof *file);

	if (!file->path) {
		*file = (struct page_file){ subject->file, .number = page->files.count };
		PUSH(&page->files, file);
	}
	PUSH(&file->lines, subject->line);
}

/* The sets that the user has fixed are listed with the lines. */
static void choose_results(struct page *page, enum subject_kind kind)
{
	const struct analysis *analysis = page->view->analysis;
	const enum subject_kind by = kind == SUBJECT_SET ? SUBJECT_LINE : kind;
	AUTO_FREE size_t *taken = allocate(analysis->profile->points.count, sizeof *taken);

	EACH (result, &analysis->ranked[kind]) {
		if (result->total->is_redundant || result_is_mere_call(result) ||
		    (kind == SUBJECT_SET && !result->total->is_fixed))
			continue;
		PUSH(&page->listed[by], result);
		if (taken[result->point->index]++ > MOST_RESULTS / analysis->points.count &&
		    !result_is_decoy(result)) {
			page->is_cut = true;
			continue;
		}
		PUSH(&page->results, result);
		add_subject(page, result->subject);
	}
}

static int compare_heat(const void *a, const void *b, void *context)
{
	const struct subject_total *totals = context;

	return ORDER(totals[(*(struct subject *const *)b)->index].usage.total,
		     totals[(*(struct subject *const *)a)->index].usage.total);
}

static void choose_hottest(struct page *page)
{
	const struct analysis *analysis = page->view->analysis;
	AUTO_FREE VECTOR(const struct subject *) sampled = { 0 };

	EACH (subject, &analysis->profile->subjects)
		if (subject_is_code(*subject) && analysis->totals[(*subject)->index].usage.total)
			PUSH(&sampled, *subject);
	if (sampled.count)
		qsort_r(sampled.items, sampled.count, sizeof(const struct subject *), compare_heat,
			analysis->totals);
	page->is_cut |= sampled.count > MOST_UNTESTED;
	for (size_t i = 0; i < MIN(sampled.count, MOST_UNTESTED); i++)
		add_subject(page, sampled.items[i]);
}

static json_t *sentence_value(char *text)
{
	json_t *value = text_value(text);

	free(text);
	return value;
}

static char *conclusion_of(const struct page *page, enum subject_kind by, const struct point *point)
{
	const struct analysis *analysis = page->view->analysis;
	const struct change_plan *plan = analysis_plan(analysis, point);
	AUTO_FREE char *alone = ranking_conclusion(analysis, &page->listed[by], by, point);
	AUTO_FREE char *together = plan ? plan_sentence(analysis, plan) : NULL;
	AUTO_FREE char *tail = tail_sentence(analysis, point);

	return text_format("%s%s%s%s%s", alone, together ? " " : "", together ?: "",
			   tail ? " " : "", tail ?: "");
}

static void write_points(struct page *page)
{
	const struct analysis *analysis = page->view->analysis;

	write_list(&page->writer, "points");
	EACH (total, &analysis->points) {
		page->point_numbers[total->point->index] = total - analysis->points.items;
		write_item(
			&page->writer,
			json_pack("{so so so s{so so}}", "title",
				  sentence_value(point_title(total->point, total->metric)),
				  "visits", count_value(total->visits), "place",
				  text_value(total->place ?: total->point->name), "conclusions",
				  "line",
				  sentence_value(conclusion_of(page, SUBJECT_LINE, total->point)),
				  "function",
				  sentence_value(
					  conclusion_of(page, SUBJECT_FUNCTION, total->point))));
	}
}

static json_t *subject_value(const struct page *page, const struct subject *subject)
{
	const struct analysis *analysis = page->view->analysis;
	const struct subject_total *total = &analysis->totals[subject->index];
	const struct page_file *file =
		subject->line ? table_get(&page->file_index, KEY(subject->file), 0) : NULL;

	return json_pack(
		"{ss so so so si so so}", "unit",
		subject_kind_name(subject->kind == SUBJECT_SET ? SUBJECT_LINE : subject->kind),
		"label", text_value(subject_label(analysis, subject)), "detail",
		text_value(subject->kind == SUBJECT_LINE ? subject->function ?: "" :
			   subject->line ? location_label(analysis, subject->location) :
					   ""),
		"file", file ? count_value(file->number) : json_null(), "line", subject->line,
		"own", real_value(total->own_share), "cpu", real_value(total->cpu_share));
}

static json_t *gain_value(double speedup, struct estimate gain)
{
	return json_pack("[oooo]", real_value(speedup), real_value(gain.value),
			 real_value(gain.low), real_value(gain.high));
}

static json_t *result_value(const struct page *page, const struct result *result)
{
	const struct curve *curve = &result->curve;
	const int steps = isnan(curve->knee) ? 2 : KNEE_BAND_STEPS;
	json_t *fit = json_array(), *measured = json_array(), *counts = json_array();

	for (int step = 0; step <= steps; step++)
		json_array_append_new(fit, gain_value((double)step / steps,
						      curve_predict(curve, (double)step / steps)));
	EACH (point, &curve->points) {
		if (point->experiments == 0)
			continue;
		json_array_append_new(measured, gain_value(point->speedup, point->raw));
		json_array_append_new(counts, count_value(point->experiments));
	}
	return json_pack("{so so ss so so sb so so so so}", "subject",
			 count_value(page->subject_numbers[result->subject->index] - 1), "point",
			 count_value(page->point_numbers[result->point->index]), "verdict",
			 verdict_name(result->verdict), "half", gain_value(0.5, curve->half),
			 "knee", real_value(curve->knee), "isBound", result->is_upper_bound,
			 "decoy", sentence_value(decoy_sentence(page->view->analysis, result)),
			 "fit", fit, "measured", measured, "counts", counts);
}

static json_t *lines_value(struct page *page, const struct page_file *file,
			   const struct source_file *source)
{
	const long count = (long)source->lines.count;
	AUTO_FREE bool *is_near = allocate(count + 1, sizeof *is_near);
	json_t *lines = json_object();

	EACH (line, &file->lines)
		for (long near = MAX(*line - CONTEXT, 1); near <= MIN((long)*line + CONTEXT, count);
		     near++)
			is_near[near] = true;
	for (int line = 1; line <= count; line++) {
		if (count > LONGEST_WHOLE_FILE && !is_near[line])
			continue;

		AUTO_FREE char *text = must_exist(strndup(source_line(source, line), LONGEST_LINE));
		AUTO_FREE char *number = text_format("%d", line);

		page->source_bytes += strlen(text) + strlen(number);
		json_object_set_new(lines, number, text_value(text));
	}
	return lines;
}

static json_t *file_value(struct page *page, const struct page_file *file, bool with_source)
{
	static const char *const states[] = { "same", "missing", "changed", "newer", "guessed" };
	const bool fits = page->source_bytes < MOST_SOURCE_BYTES;

	page->is_cut |= !fits;
	if (!with_source || !fits)
		return json_pack("{so ss s{}}", "path", text_value(file->path), "state", "omitted",
				 "lines");
	return json_pack("{so ss so}", "path", text_value(file->path), "state",
			 states[view_source_state(page->view, file->path)], "lines",
			 lines_value(page, file, view_file(page->view, file->path)));
}

static void write_summary(struct page *page)
{
	const struct analysis *analysis = page->view->analysis;

	if (page->is_cut)
		view_warn(
			page->view, "page-cut",
			"The page holds only the best and the hottest lines, and their source.\n`coz report --top 0` lists them all.");
	if (page->subjects.count == 0)
		view_warn_of_no_samples(page->view);

	AUTO_FREE warning_list warnings = view_warnings(page->view, analysis->experiments);

	write_field(&page->writer, "command",
		    text_value(analysis->newest ? analysis->newest->command : NULL));
	write_field(&page->writer, "evidence", sentence_value(evidence_sentence(analysis)));
	write_field(&page->writer, "warnings", warnings_value(&warnings));
}

void page_write_data(struct view *view, bool with_source, FILE *out)
{
	const struct profile *profile = view->analysis->profile;
	AUTO_FREE size_t *subject_numbers =
		allocate(profile->subjects.count, sizeof *subject_numbers);
	AUTO_FREE size_t *point_numbers = allocate(profile->points.count, sizeof *point_numbers);
	struct page page = { view, .writer = { .out = out, .is_for_page = true },
			     .subject_numbers = subject_numbers, .point_numbers = point_numbers };

	choose_results(&page, SUBJECT_SET);
	choose_results(&page, SUBJECT_LINE);
	choose_results(&page, SUBJECT_FUNCTION);
	choose_hottest(&page);
	write_points(&page);
	write_list(&page.writer, "subjects");
	EACH (subject, &page.subjects)
		write_item(&page.writer, subject_value(&page, *subject));
	write_list(&page.writer, "results");
	EACH (result, &page.results)
		write_item(&page.writer, result_value(&page, *result));
	write_list(&page.writer, "files");
	EACH (file, &page.files) {
		write_item(&page.writer, file_value(&page, *file, with_source));
		CLEAR(&(*file)->lines);
	}
	write_summary(&page);
	write_end(&page.writer);
	table_clear(&page.file_index, free);
	CLEAR(&page.files);
	CLEAR(&page.subjects);
	CLEAR(&page.results);
	CLEAR(&page.listed[SUBJECT_LINE]);
	CLEAR(&page.listed[SUBJECT_FUNCTION]);
}
