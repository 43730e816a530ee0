/* What the files that write the page's data share. */
#ifndef COZ_PAGE_PARTS_H
#define COZ_PAGE_PARTS_H

#include "lib/page/page.h"
#include "lib/report/values.h"

/* An entry in the menu of points. A latency's tail is one of its own, from another analysis. */
struct page_point {
	const struct analysis *analysis;
	const struct point_total *total;
};

struct page_file {
	const char *path;
	size_t number;
	VECTOR(int) lines;
};

struct page {
	struct view *view;
	const struct comparison *comparison;
	struct json_writer writer;
	VECTOR(struct page_point) points;
	subject_list subjects;
	size_t *subject_numbers; /* one more than its place in `subjects`, or 0 */
	VECTOR(struct page_file *) files;
	struct table file_index;
	bool is_cut; /* some results, rows or source were left out */
};

/* Its place among the subjects, to which it is added. Null for NULL. */
json_t *subject_number(struct page *page, const struct subject *subject);
/* These take over the text, which may be NULL. */
json_t *sentence_value(char *text);
void add_sentence(json_t *list, char *text);
json_t *gain_value(double speedup, struct estimate gain);

/* Each writes some fields. The files come last, since any subject may add one. */
void page_write_points(struct page *page);
void page_write_results(struct page *page);
void page_write_stacks(struct page *page);
void page_write_course(struct page *page);
void page_write_files(struct page *page, bool with_source);

#endif
