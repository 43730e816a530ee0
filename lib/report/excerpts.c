#include "lib/report/excerpts.h"

#include "lib/base/text.h"
#include "lib/symbols/java.h"
#include "lib/symbols/paths.h"

#include <sys/param.h>

enum { CONTEXT = 3, LONGEST_WHOLE = 60, MOST_ASKED_LINES = 10000 };

typedef VECTOR(struct excerpt *) excerpt_list;

static struct excerpt *excerpt_of(struct excerpts *excerpts, struct function function)
{
	const uint64_t key = hash_pair(KEY(function.name), function.line);
	struct excerpt *excerpt = table_get(&excerpts->index, KEY(function.file), key);

	if (excerpt)
		return excerpt;
	excerpt = *PUSH(&excerpts->list, NEW(struct excerpt));
	excerpt->function = function;
	table_put(&excerpts->index, KEY(function.file), key, excerpt);

	excerpt_list *namesakes = table_ensure(&excerpts->by_name, KEY(function.file),
					       KEY(function.name), sizeof *namesakes);

	PUSH(namesakes, excerpt);
	return excerpt;
}

static uint64_t base_key(const char *file)
{
	return KEY(name_of(path_base(file)));
}

void excerpts_add_code(struct excerpts *excerpts, struct module *module)
{
	AUTO_FREE source_frame_list lines = module_lines(module);

	EACH (frame, &lines)
		if (frame->function.file == frame->file && !is_toolchain_source(frame->file))
			table_set(&excerpts->owners, base_key(frame->file), frame->line,
				  excerpt_of(excerpts, frame->function));
}

void excerpts_add_place(struct excerpts *excerpts, struct module *module,
			const struct location *location)
{
	AUTO(search_clear)
	struct search search = { .location = *location, .purpose = FOR_EXPERIMENT };
	size_t count = 0;
	const struct symbol *symbols = location->function ? module_symbols(module, &count) : NULL;

	for (size_t i = 0; i < count; i++)
		if (function_name_matches(symbol_name(&symbols[i]), location->function))
			excerpt_of(excerpts, (struct function){ .name = symbol_name(&symbols[i]) });
	if (location->kind == LOCATION_LINE)
		search_module(&search, module, false);
	EACH (match, &search.matches)
		if (match->source.file && match->source.function.file == match->source.file)
			excerpt_of(excerpts, match->source.function);
}

/* Overloads share a name, so it is the last one that starts at or before the line. */
static struct excerpt *find_named(const struct excerpts *excerpts, const struct subject *subject)
{
	const excerpt_list *namesakes =
		table_get(&excerpts->by_name, KEY(subject->file), KEY(subject->function));
	struct excerpt *found = NULL;

	for (size_t i = 0; namesakes && i < namesakes->count; i++) {
		const int line = namesakes->items[i]->function.line;

		if (line <= subject->line && (!found || line > found->function.line))
			found = namesakes->items[i];
	}
	return found;
}

static struct excerpt *find_owner(const struct excerpts *excerpts, const char *file, int line)
{
	struct excerpt *owner = table_get(&excerpts->owners, base_key(file), line);

	return owner && path_ends_with(owner->function.file, file) ? owner : NULL;
}

static struct line_figures *add_line(struct excerpts *excerpts, struct excerpt *excerpt, int line)
{
	PUSH(&excerpt->lines, line);
	return table_ensure(&excerpts->figures, KEY(excerpt->function.file), line,
			    sizeof(struct line_figures));
}

/* A search infers that hundreds of lines help, of which its outline has the few that matter. */
static bool is_notable(const struct analysis *analysis, const struct result *result)
{
	EACH (total, &analysis->points)
		EACH (line, &total->outline.lines)
			if (*line == result)
				return true;
	return !analysis->is_pooled && result->verdict == VERDICT_HELPS;
}

static void add_line_subject(struct excerpts *excerpts, const struct subject *subject,
			     const struct result *result)
{
	const struct usage *usage = &excerpts->view->analysis->totals[subject->index].usage;
	struct excerpt *excerpt = subject->function ?
					  find_named(excerpts, subject) :
					  find_owner(excerpts, subject->file, subject->line);

	excerpt = excerpt ?:
			    excerpt_of(excerpts,
				       (struct function){ subject->function, subject->file, 0 });
	*add_line(excerpts, excerpt, subject->line) =
		(struct line_figures){ subject, result, NULL };
	excerpt->is_notable |= result && is_notable(excerpts->view->analysis, result);
	if (excerpt->subject)
		return;
	excerpt->usage.samples += usage->samples;
	excerpt->usage.own += usage->own;
	excerpt->usage.total += usage->own;
}

static void add_function_subject(struct excerpts *excerpts, const struct subject *subject,
				 const struct result *result)
{
	struct excerpt *excerpt = excerpt_of(
		excerpts, (struct function){ subject->function,
					     subject->line ? subject->file : NULL, subject->line });

	excerpt->subject = subject;
	excerpt->result = result;
	excerpt->usage = excerpts->view->analysis->totals[subject->index].usage;
}

static int start_of(struct excerpts *excerpts, const struct excerpt *excerpt)
{
	const struct function *function = &excerpt->function;

	return function->line && function->name && is_java_source(function->file) ?
		       source_method_head(sources_file(&excerpts->view->sources, function->file),
					  function->name, function->line) :
		       function->line;
}

static int end_of(struct excerpts *excerpts, const struct excerpt *excerpt)
{
	const int start = start_of(excerpts, excerpt);

	return start ? source_block_end(
			       sources_file(&excerpts->view->sources, excerpt->function.file),
			       start) :
		       0;
}

/* The innermost function whose text holds the line, or else the file. */
static struct excerpt *excerpt_at(struct excerpts *excerpts, const char *file, int line)
{
	struct excerpt *found = find_owner(excerpts, file, line);

	EACH (each, &excerpts->list) {
		const struct function *function = &(*each)->function;

		if (function->file == file && function->line <= line &&
		    (!found || function->line > found->function.line) &&
		    end_of(excerpts, *each) >= line)
			found = *each;
	}
	return found ?: excerpt_of(excerpts, (struct function){ NULL, file, 0 });
}

/* The profile's whole name for a file, or NULL. */
static const char *file_ending_in(const struct excerpts *excerpts, const char *tail)
{
	EACH (each, &excerpts->list)
		if ((*each)->function.file && path_ends_with((*each)->function.file, tail))
			return (*each)->function.file;
	return NULL;
}

static void add_point(struct excerpts *excerpts, const struct point_total *total)
{
	int line;
	const char *file = location_file(total->place ?: total->point->name, &line);

	if (!line)
		return;

	struct excerpt *excerpt =
		excerpt_at(excerpts, file_ending_in(excerpts, file) ?: file, line);

	add_line(excerpts, excerpt, line)->point = total;
	excerpt->is_notable = true;
}

static int compare_excerpts(const void *a, const void *b)
{
	const struct excerpt *first = *(struct excerpt *const *)a,
			     *second = *(struct excerpt *const *)b;

	return ORDER(second->usage.own, first->usage.own)	      ?:
		       ORDER(second->usage.total, first->usage.total) ?:
		       strcmp(first->function.file ?: "", second->function.file ?: "") ?:
		       ORDER(first->function.line, second->function.line);
}

static void add_subjects(struct excerpts *excerpts, enum subject_kind kind,
			 const struct table *results)
{
	const struct analysis *analysis = excerpts->view->analysis;

	EACH (subject, &analysis->profile->subjects) {
		const struct usage *usage = &analysis->totals[(*subject)->index].usage;
		const struct result *result = table_get(results, KEY(*subject), 0);

		if ((*subject)->kind == kind && (result || usage->total || usage->total_wait))
			(kind == SUBJECT_LINE ? add_line_subject :
						add_function_subject)(excerpts, *subject, result);
	}
}

void excerpts_add_figures(struct excerpts *excerpts, const struct point *point)
{
	const struct analysis *analysis = excerpts->view->analysis;
	struct table results = { 0 };

	analysis_index_results(analysis, point, &results);
	add_subjects(excerpts, SUBJECT_FUNCTION, &results);
	add_subjects(excerpts, SUBJECT_LINE, &results);
	table_clear(&results, NULL);
	EACH (total, &analysis->points)
		add_point(excerpts, total);
	SORT(&excerpts->list, compare_excerpts);
}

static bool ask_for_lines(struct excerpts *excerpts, const struct location *location, int last)
{
	const char *file = file_ending_in(excerpts, location->file);
	const struct source_file *source = file ? view_file(excerpts->view, file) : NULL;
	const int first = location->line;

	if (!source || (source->path && !source_line(source, first)))
		return false;
	for (int line = first; line == first || (line <= last && line - first < MOST_ASKED_LINES);
	     line++) {
		struct excerpt *excerpt = excerpt_at(excerpts, file, line);

		/* The gaps between the functions of a range need no excerpt. */
		if (!excerpt->function.name && line > first && !excerpt->is_asked_for)
			continue;
		if (!excerpt->is_asked_for && !excerpt->function.line)
			excerpt->lines.count = 0;
		excerpt->is_asked_for = true;
		PUSH(&excerpt->lines, line);
		if (line == INT32_MAX)
			break;
	}
	return true;
}

bool excerpts_ask_for(struct excerpts *excerpts, const struct location *location, int last)
{
	bool found = false;

	if (location->kind == LOCATION_LINE)
		return ask_for_lines(excerpts, location, last);
	EACH (each, &excerpts->list) {
		const struct function *function = &(*each)->function;
		const bool is_in_file =
			!location->file || path_ends_with(function->file ?: "", location->file);

		if ((is_in_file && function->name &&
		     function_name_matches(function->name, location->function)) ||
		    path_ends_with(function->file ?: "", location->text))
			found = (*each)->is_asked_for = true;
	}
	return found;
}

static void free_excerpt(void *value)
{
	struct excerpt *excerpt = value;

	CLEAR(&excerpt->lines);
	free(excerpt);
}

void excerpts_clear(struct excerpts *excerpts)
{
	table_clear(&excerpts->index, free_excerpt);
	table_clear(&excerpts->figures, free);
	table_clear(&excerpts->by_name, free_vector);
	table_clear(&excerpts->owners, NULL);
	CLEAR(&excerpts->list);
}

struct line_figures excerpts_figures(const struct excerpts *excerpts, const char *file, int line)
{
	const struct line_figures *figures = table_get(&excerpts->figures, KEY(file), line);

	return figures ? *figures : (struct line_figures){ 0 };
}

static int compare_lines(const void *a, const void *b)
{
	return ORDER(*(const int *)a, *(const int *)b);
}

/* Ranges come in order of their first lines. A gap of one line is not worth its mark. */
static void add_range(range_list *ranges, int first, int last)
{
	struct line_range *previous = ranges->count ? &ranges->items[ranges->count - 1] : NULL;

	if (previous && first - 2 <= previous->last)
		previous->last = MAX(previous->last, last);
	else
		PUSH(ranges, (struct line_range){ first, last });
}

range_list excerpt_ranges(struct excerpts *excerpts, struct excerpt *excerpt, bool whole)
{
	const struct source_file *source = view_file(excerpts->view, excerpt->function.file);
	const int first = start_of(excerpts, excerpt), last = end_of(excerpts, excerpt),
		  count = (int)source->lines.count;
	range_list ranges = { 0 };

	SORT(&excerpt->lines, compare_lines);
	if (first && source->path)
		add_range(&ranges, first,
			  last && (whole || last - first < LONGEST_WHOLE) ? last : first);
	EACH (line, &excerpt->lines) {
		if (*line > count || *line < 1)
			PUSH(&ranges, (struct line_range){ *line, *line });
		else if (*line >= first && *line <= last)
			add_range(&ranges, MAX(*line - CONTEXT, first), MIN(*line + CONTEXT, last));
		else
			add_range(&ranges, MAX(*line - CONTEXT, 1), MIN(*line + CONTEXT, count));
	}
	return ranges;
}
