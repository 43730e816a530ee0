/* Puts the page's data together, and numbers its subjects. */
#include "lib/page/parts.h"

#include "lib/base/clock.h"
#include "lib/report/sentences.h"

#include <sys/param.h>

/* This keeps the page quick to open, whatever the profile. */
enum { MOST_UNTESTED = 20000 };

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

json_t *subject_number(struct page *page, const struct subject *subject)
{
	if (!subject)
		return json_null();
	add_subject(page, subject);
	return count_value(page->subject_numbers[subject->index] - 1);
}

json_t *sentence_value(char *text)
{
	json_t *value = text_value(text);

	free(text);
	return value;
}

void add_sentence(json_t *list, char *text)
{
	if (text)
		json_array_append_new(list, sentence_value(text));
}

json_t *gain_value(double speedup, struct estimate gain)
{
	return json_pack("[oooo]", real_value(speedup), real_value(gain.value),
			 real_value(gain.low), real_value(gain.high));
}

static int compare_heat(const void *a, const void *b, void *context)
{
	const struct subject_total *totals = context;

	return ORDER(usage_time(&totals[(*(struct subject *const *)b)->index].usage),
		     usage_time(&totals[(*(struct subject *const *)a)->index].usage));
}

static void add_hottest(struct page *page)
{
	const struct analysis *analysis = page->view->analysis;
	AUTO_FREE subject_list sampled = { 0 };

	EACH (subject, &analysis->profile->subjects)
		if (subject_is_code(*subject) &&
		    usage_time(&analysis->totals[(*subject)->index].usage))
			PUSH(&sampled, *subject);
	if (sampled.count)
		qsort_r(sampled.items, sampled.count, sizeof(const struct subject *), compare_heat,
			analysis->totals);
	page->is_cut |= sampled.count > MOST_UNTESTED;
	for (size_t i = 0; i < MIN(sampled.count, MOST_UNTESTED); i++)
		add_subject(page, sampled.items[i]);
}

/* Whether its gain is mostly that of what it calls, so that it tells nobody where to look. */
static bool passes_on(const struct analysis *analysis, const struct subject *subject)
{
	const struct subject_total *total = &analysis->totals[subject->index];

	return total->is_redundant ||
	       result_is_mere_call(&(struct result){ subject, .total = total,
						     .is_pooled = analysis->is_pooled });
}

static json_t *subject_value(const struct page *page, const struct subject *subject)
{
	const struct analysis *analysis = page->view->analysis;
	const struct subject_total *total = &analysis->totals[subject->index];
	const struct page_file *file =
		subject->line ? table_get(&page->file_index, KEY(subject->file), 0) : NULL;
	/* The sets that the user has fixed are listed with the lines. */
	const bool is_line = subject->kind == SUBJECT_SET && total->is_fixed;

	return json_pack("{ss so so so so si so so so sb}", "unit",
			 subject_kind_name(is_line ? SUBJECT_LINE : subject->kind), "label",
			 text_value(subject_label(analysis, subject)), "detail",
			 text_value(subject->kind == SUBJECT_LINE ? subject->function ?: "" :
				    subject->line ? location_label(analysis, subject->location) :
						    ""),
			 "fullName",
			 text_value(subject->kind == SUBJECT_FUNCTION ? subject->function : NULL),
			 "file", file ? count_value(file->number) : json_null(), "line",
			 subject->line, "own", real_value(total->own_share), "cpu",
			 real_value(total->cpu_share), "time",
			 count_value(usage_time(&total->usage) / MICROSECOND), "passesOn",
			 passes_on(analysis, subject));
}

static void write_subjects(struct page *page)
{
	write_list(&page->writer, "subjects");
	EACH (subject, &page->subjects)
		write_item(&page->writer, subject_value(page, *subject));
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
	write_field(&page->writer, "cpu", count_value(analysis->cpu / MICROSECOND));
	write_field(&page->writer, "isPooled", json_boolean(analysis->is_pooled));
	write_field(&page->writer, "warnings", warnings_value(&warnings));
}

static bool has_results(const struct analysis *analysis, const struct point *point)
{
	for (enum subject_kind kind = 0; kind < SUBJECT_KINDS; kind++)
		EACH (result, &analysis->ranked[kind])
			if (result->point == point)
				return true;
	return false;
}

static void list_points(struct page *page)
{
	const struct analysis *analysis = page->view->analysis, *tail = analysis->tail;

	EACH (total, &analysis->points) {
		PUSH(&page->points, (struct page_point){ analysis, total });
		if (!tail || total->point->kind != POINT_LATENCY ||
		    !has_results(tail, total->point))
			continue;
		EACH (same, &tail->points)
			if (same->point == total->point)
				PUSH(&page->points, (struct page_point){ tail, same });
	}
}

void page_write_data(struct view *view, const struct comparison *comparison, bool with_source,
		     FILE *out)
{
	AUTO_FREE size_t *subject_numbers =
		allocate(view->analysis->profile->subjects.count, sizeof *subject_numbers);
	struct page page = { view, comparison, .writer = { .out = out, .is_for_page = true },
			     .subject_numbers = subject_numbers };

	list_points(&page);
	page_write_results(&page);
	page_write_points(&page);
	add_hottest(&page);
	page_write_stacks(&page);
	page_write_course(&page);
	write_subjects(&page);
	page_write_files(&page, with_source);
	write_summary(&page);
	write_end(&page.writer);
	EACH (file, &page.files)
		CLEAR(&(*file)->lines);
	table_clear(&page.file_index, free);
	CLEAR(&page.files);
	CLEAR(&page.subjects);
	CLEAR(&page.points);
}
