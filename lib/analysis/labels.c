/* Short names for locations. */
#include "lib/analysis/analysis.h"

#include "lib/base/text.h"

void analysis_index_files(struct analysis *analysis)
{
	struct table seen = { 0 };

	EACH (each, &analysis->profile->subjects) {
		const struct subject *subject = *each;
		const struct usage *usage = &analysis->totals[subject->index].usage;

		/* Another build may lie in another folder. */
		if (table_get(&seen, KEY(subject->file), 0) ||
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

const char *subject_label(const struct analysis *analysis, const struct subject *subject)
{
	return subject->kind == SUBJECT_FUNCTION && subject->function ?
		       subject->function :
		       location_label(analysis, subject->location);
}
