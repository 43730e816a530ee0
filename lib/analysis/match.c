#include "lib/analysis/match.h"

#include "lib/base/text.h"

enum side { BEFORE, AFTER, SIDES };

struct line {
	const struct subject *subject;
	uint32_t text;
	uint64_t time;
	const struct group *group;
	struct line *partner;
};

/* The lines of one function, or of one file if functions are unknown. */
struct group {
	VECTOR(struct line) lines[SIDES];
	int starts[SIDES]; /* where the function is declared, or 0 */
};

struct matching {
	const struct analysis *analyses[SIDES];
	struct table places[SIDES]; /* by a file's last part and a function */
	struct table groups;
	VECTOR(struct group *) list;
	enum subject_kind by;
	bool knows_functions;
};

static uint64_t time_of(const struct analysis *analysis, const struct subject *subject)
{
	return usage_time(&analysis->totals[subject->index].usage);
}

static uint64_t base_key(const struct subject *subject)
{
	return subject->line ? KEY(name_of(path_base(subject->file))) : 0;
}

/* A function that is not in the same file on both sides is matched by its name alone. */
static struct group *group_of(struct matching *matching, const struct subject *subject)
{
	const uint64_t function = matching->knows_functions ? KEY(subject->function) : 0,
		       base = base_key(subject);
	const bool stayed = table_get(&matching->places[BEFORE], base, function) &&
			    table_get(&matching->places[AFTER], base, function);
	const size_t known = matching->groups.count;
	struct group *group = table_ensure(&matching->groups, stayed || !function ? base : 0,
					   function, sizeof *group);

	if (matching->groups.count > known)
		PUSH(&matching->list, group);
	return group;
}

static void add_side(struct matching *matching, enum side side)
{
	const struct analysis *analysis = matching->analyses[side];
	AUTO_FREE bool *was_tested =
		allocate(analysis->profile->subjects.count, sizeof *was_tested);

	EACH (result, &analysis->ranked[matching->by])
		was_tested[result->subject->index] = true;
	EACH (each, &analysis->profile->subjects) {
		const struct subject *subject = *each;
		const uint64_t time = time_of(analysis, subject);

		if (!subject_is_code(subject) || (!time && !was_tested[subject->index]))
			continue;

		struct group *group = group_of(matching, subject);

		if (subject->kind == matching->by)
			PUSH(&group->lines[side],
			     (struct line){ subject, analysis->totals[subject->index].text, time,
					    group, NULL });
		else if (subject->kind == SUBJECT_FUNCTION && matching->knows_functions)
			group->starts[side] = subject->line;
	}
}

static int compare_lines(const void *a, const void *b)
{
	return ORDER(((const struct line *)a)->subject->line,
		     ((const struct line *)b)->subject->line);
}

static void pair(struct line *before, struct line *after)
{
	before->partner = after;
	after->partner = before;
}

static long shift_of(const struct line *before, const struct line *after)
{
	return (long)after->subject->line - before->subject->line;
}

/* Among equal texts, the one that moved as the lines above it did. */
static void pair_equal_texts(struct group *group)
{
	long shift = (long)group->starts[AFTER] - group->starts[BEFORE];

	EACH (before, &group->lines[BEFORE]) {
		struct line *best = NULL;

		EACH (after, &group->lines[AFTER])
			if (before->text && after->text == before->text && !after->partner &&
			    (!best || labs(shift_of(before, after) - shift) <
					      labs(shift_of(before, best) - shift)))
				best = after;
		if (best) {
			pair(before, best);
			shift = shift_of(before, best);
		}
	}
}

static bool is_anchor(const struct line *line)
{
	return line->partner && line->partner->group == line->group;
}

/* A rewritten line keeps its place among its neighbours: it is the hottest new one between theirs.
 */
static void pair_by_place(struct group *group, struct line *before)
{
	const struct line *first = group->lines[BEFORE].items,
			  *end = first + group->lines[BEFORE].count;
	const struct line *above = before, *below = before;
	struct line *best = NULL;

	while (above > first && !is_anchor(above))
		above--;
	while (below + 1 < end && !is_anchor(below))
		below++;
	EACH (after, &group->lines[AFTER]) {
		if (after->partner || (is_anchor(above) && after < above->partner) ||
		    (is_anchor(below) && after > below->partner))
			continue;
		if (!best || after->time > best->time)
			best = after;
	}
	if (best)
		pair(before, best);
}

static int compare_heat(const void *a, const void *b)
{
	return ORDER((*(struct line *const *)b)->time, (*(struct line *const *)a)->time);
}

/* Without texts to go by, a line keeps its distance from the start of its function. */
static void pair_by_number(struct group *group)
{
	const long shift = (long)group->starts[AFTER] - group->starts[BEFORE];
	struct line *after = group->lines[AFTER].items;
	size_t at = 0;

	EACH (before, &group->lines[BEFORE]) {
		while (at < group->lines[AFTER].count && shift_of(before, &after[at]) < shift)
			at++;
		if (at < group->lines[AFTER].count && shift_of(before, &after[at]) == shift)
			pair(before, &after[at++]);
	}
}

static bool has_texts(const struct group *group)
{
	return group->lines[BEFORE].count && group->lines[BEFORE].items->text &&
	       group->lines[AFTER].count && group->lines[AFTER].items->text;
}

static void pair_unchanged(struct group *group, enum subject_kind by)
{
	SORT(&group->lines[BEFORE], compare_lines);
	SORT(&group->lines[AFTER], compare_lines);
	if (by == SUBJECT_FUNCTION && group->lines[BEFORE].count == 1 &&
	    group->lines[AFTER].count == 1)
		pair(group->lines[BEFORE].items, group->lines[AFTER].items);
	else if (has_texts(group))
		pair_equal_texts(group);
	else
		pair_by_number(group);
}

/* For a function that was renamed, or split. A text that is there twice tells nothing. */
static void pair_across_functions(struct matching *matching)
{
	struct table loose = { 0 };
	struct namesakes {
		struct line *lines[SIDES];
		size_t count;
	};

	EACH (group, &matching->list) {
		for (enum side side = 0; side < SIDES; side++) {
			EACH (line, &(*group)->lines[side]) {
				if (line->partner || !line->text)
					continue;

				struct namesakes *found =
					table_ensure(&loose, line->text, 0, sizeof *found);

				found->lines[side] = line;
				found->count++;
			}
		}
	}
	for (size_t i = 0; i < loose.capacity; i++) {
		const struct namesakes *found = loose.entries[i].value;

		if (found && found->count == SIDES && found->lines[BEFORE] && found->lines[AFTER])
			pair(found->lines[BEFORE], found->lines[AFTER]);
	}
	table_clear(&loose, free);
}

static void pair_rewritten(struct group *group)
{
	AUTO_FREE VECTOR(struct line *) left = { 0 };

	EACH (line, &group->lines[BEFORE])
		if (!line->partner && has_texts(group))
			PUSH(&left, line);
	SORT(&left, compare_heat);
	EACH (line, &left)
		pair_by_place(group, *line);
}

static void list_matches(const struct group *group, match_list *matches)
{
	EACH (line, &group->lines[BEFORE])
		PUSH(matches, (struct line_match){
				      line->subject, line->partner ? line->partner->subject : NULL,
				      line->partner && line->text && line->partner->text &&
					      line->text != line->partner->text });
	EACH (line, &group->lines[AFTER])
		if (!line->partner)
			PUSH(matches, (struct line_match){ NULL, line->subject, false });
}

static void free_group(void *value)
{
	struct group *group = value;

	CLEAR(&group->lines[BEFORE]);
	CLEAR(&group->lines[AFTER]);
	free(group);
}

match_list match_lines(const struct analysis *before, const struct analysis *after)
{
	struct matching matching = { { before, after },
				     .by = before->options.by,
				     .knows_functions = true };
	match_list matches = { 0 };

	for (enum side side = 0; side < SIDES; side++) {
		EACH (subject, &matching.analyses[side]->profile->subjects)
			if ((*subject)->function && time_of(matching.analyses[side], *subject))
				table_set(&matching.places[side], base_key(*subject),
					  KEY((*subject)->function), *subject);
		matching.knows_functions &= matching.places[side].count > 0;
	}
	add_side(&matching, BEFORE);
	add_side(&matching, AFTER);
	EACH (group, &matching.list)
		pair_unchanged(*group, matching.by);
	pair_across_functions(&matching);
	EACH (group, &matching.list) {
		pair_rewritten(*group);
		list_matches(*group, &matches);
	}
	table_clear(&matching.places[BEFORE], NULL);
	table_clear(&matching.places[AFTER], NULL);
	table_clear(&matching.groups, free_group);
	CLEAR(&matching.list);
	return matches;
}
