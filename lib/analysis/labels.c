/* Short names for locations and for kinds of thread. */
#include "lib/analysis/analysis.h"

#include "lib/base/text.h"
#include "lib/symbols/java.h"

static void index_files(struct analysis *analysis)
{
	struct table seen = { 0 };

	EACH (each, &analysis->profile->subjects) {
		const struct subject *subject = *each;
		const struct usage *usage = &analysis->totals[subject->index].usage;

		/* Another build may lie in another folder. */
		if (!subject_is_code(subject) || table_get(&seen, KEY(subject->file), 0) ||
		    (analysis->has_other_builds && !usage->total && !usage->total_wait))
			continue;
		table_set(&seen, KEY(subject->file), 0, subject);

		name_list *files =
			table_ensure(&analysis->files_by_base,
				     KEY(name_of(path_base(subject->file))), 0, sizeof *files);

		PUSH(files, subject->file);
	}
	table_clear(&seen, NULL);
}

static void name_thread(struct analysis *analysis, const struct thread_kind *thread)
{
	bool has_other_program = false, has_namesake = false;

	EACH (each, &analysis->profile->threads) {
		const struct thread_kind *other = *each;

		if (other == thread || !analysis->threads[other->index].count ||
		    other->is_load != thread->is_load || other->service != thread->service)
			continue;
		has_other_program |= other->program != thread->program;
		has_namesake |= other->program == thread->program && thread->name &&
				other->name == thread->name;
	}

	AUTO_FREE char *plain = text_format(has_namesake ? "%s (%s)" : "%s",
					    thread->name ?: thread->entry, thread->entry);
	AUTO_FREE char *qualified = text_format("%s/%s", thread->program, plain);
	const char *within = has_other_program || thread->is_load ? qualified : plain;
	AUTO_FREE char *whole = text_format("%s/%s", thread->service ?: "", within);

	analysis->threads[thread->index].name =
		name_of(thread->service && !thread->is_load ? whole : within);
}

void analysis_index_names(struct analysis *analysis)
{
	index_files(analysis);
	EACH (thread, &analysis->profile->threads)
		if (analysis->threads[(*thread)->index].count)
			name_thread(analysis, *thread);
}

const char *location_label(const struct analysis *analysis, const char *location)
{
	int line;
	const char *file = location_file(location, &line), *tail = path_base(file);
	const name_list *others = table_get(&analysis->files_by_base, KEY(name_of(tail)), 0);

	for (size_t i = 0; others && i < others->count; i++)
		while (others->items[i] != file && tail > file &&
		       path_ends_with(others->items[i], tail))
			for (tail--; tail > file && tail[-1] != '/';)
				tail--;
	return location + (tail - file);
}

static const char *set_label(const struct analysis *analysis, const struct subject *set)
{
	struct text text = { 0 };

	EACH (member, &set->members)
		fprintf(text_stream(&text), "%s%s", member == set->members.items ? "" : " + ",
			subject_label(analysis, *member));

	AUTO_FREE char *label = text_finish(&text);

	return name_of(label);
}

const char *subject_label(const struct analysis *analysis, const struct subject *subject)
{
	if (subject->kind == SUBJECT_SET)
		return set_label(analysis, subject);
	if (subject->kind == SUBJECT_THREAD || subject->kind == SUBJECT_STAGE)
		return analysis->threads[subject->thread->index].name ?: subject->location;
	return subject->kind != SUBJECT_LINE && subject->function ?
		       without_package(subject->function) :
		       location_label(analysis, subject->location);
}

const char *result_thread_name(const struct analysis *analysis, const struct result *result)
{
	return result->thread ? analysis->threads[result->thread->index].name : NULL;
}
