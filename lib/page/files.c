/* The source text that the page holds. */
#include "lib/page/parts.h"

#include "lib/base/text.h"

#include <sys/param.h>

/* These keep the page quick to open, whatever the profile. */
enum { MOST_SOURCE_BYTES = 6 << 20, LONGEST_WHOLE_FILE = 2000, CONTEXT = 15, LONGEST_LINE = 400 };

static json_t *lines_value(const struct page_file *file, const struct source_file *source,
			   size_t *bytes)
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

		*bytes += strlen(text) + strlen(number);
		json_object_set_new(lines, number, text_value(text));
	}
	return lines;
}

static json_t *file_value(struct page *page, const struct page_file *file, bool with_source,
			  size_t *bytes)
{
	static const char *const states[] = { "same", "missing", "changed", "newer", "guessed" };
	const bool fits = *bytes < MOST_SOURCE_BYTES;

	page->is_cut |= !fits;
	if (!with_source || !fits)
		return json_pack("{so ss s{}}", "path", text_value(file->path), "state", "omitted",
				 "lines");
	return json_pack("{so ss so}", "path", text_value(file->path), "state",
			 states[view_source_state(page->view, file->path)], "lines",
			 lines_value(file, view_file(page->view, file->path), bytes));
}

void page_write_files(struct page *page, bool with_source)
{
	size_t bytes = 0;

	write_list(&page->writer, "files");
	EACH (file, &page->files)
		write_item(&page->writer, file_value(page, *file, with_source, &bytes));
}
