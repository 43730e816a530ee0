#include "lib/analysis/match.h"

#include "lib/base/text.h"

enum side { BEFORE, AFTER, SIDES };

struct line {
	const struct subject *subject;
	uint32_t text;
	uint64_t time;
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
	bool knows_functions, by_function;
};

static uint64_t time_of(const struct analysis *analysis, const struct subject *subject)
{
	const struct usage *usage = &analysis->totals[subject->index].usage;

	return usage->total + usage->total_wait;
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

	EACH (result, &analysis->results)
		was_tested[result->subject->index] = true;
	EACH (each, &analysis->profile->subjects) {
		const struct subject *subject = *each;
		const uint64_t time = time_of(analysis, subject);

		if (!time && !was_tested[subject->index])
			continue;

		struct group *group = group_of(matching, subject);

		if (subject->is_function == matching->by_function)
			PUSH(&group->lines[side],
			     (struct line){ subject, analysis->totals[subject->index].text, time,
					    NULL });
		else if (subject->is_function && matching->knows_functions)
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

/* A rewritten line keeps its place among its neighbours. It is the hottest new line between
 * theirs, or without texts to go by, the one at the same distance. */
static void pair_by_place(struct group *group, struct line *before)
{
	const struct line *first = group->lines[BEFORE].items,
			  *end = first + group->lines[BEFORE].count;
	const struct line *above = before, *below = before;
	struct line *best = NULL;

	while (above > first && !above->partner)
		above--;
	while (below + 1 < end && !below->partner)
		below++;

	const long shift = above->partner ? shift_of(above, above->partner) :
					    (long)group->starts[AFTER] - group->starts[BEFORE];

	EACH (after, &group->lines[AFTER]) {
		if (after->partner || (above->partner && after < above->partner) ||
		    (below->partner && after > below->partner))
			continue;
		if (before->text && after->text ? !best || after->time > best->time :
						  shift_of(before, after) == shift)
			best = after;
	}
	if (best)
		pair(before, best);
}

static int compare_heat(const void *a, const void *b)
{
	return ORDER((*(struct line *const *)b)->time, (*(struct line *const *)a)->time);
}

static void match_group(struct group *group, bool by_function, match_list *matches)
{
	AUTO_FREE VECTOR(struct line *) left = { 0 };

	SORT(&group->lines[BEFORE], compare_lines);
	SORT(&group->lines[AFTER], compare_lines);
	pair_equal_texts(group);
	if (by_function && group->lines[BEFORE].count == 1 && group->lines[AFTER].count == 1)
		pair(group->lines[BEFORE].items, group->lines[AFTER].items);
	EACH (line, &group->lines[BEFORE])
		if (!line->partner)
			PUSH(&left, line);
	SORT(&left, compare_heat);
	EACH (line, &left)
		pair_by_place(group, *line);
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
				     .by_function = before->options.by_function,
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
		match_group(*group, matching.by_function, &matches);
	table_clear(&matching.places[BEFORE], NULL);
	table_clear(&matching.places[AFTER], NULL);
	table_clear(&matching.groups, free_group);
	CLEAR(&matching.list);
	return matches;
}

static const struct point_total *find_named(const struct analysis *analysis,
					    const struct point *point)
{
	EACH (total, &analysis->points)
		if (total->point->name == point->name && total->point->kind == point->kind)
			return total;
	return NULL;
}

/* The line of a point that is named after its place and has no namesake, or else 0. */
static int loose_line(const struct point_total *total, const struct point_total *like,
		      const struct analysis *other)
{
	int line, unused;
	const char *base = path_base(location_file(total->point->name, &line));

	return total->point->kind == like->point->kind && !find_named(other, total->point) &&
			       strcmp(base, path_base(location_file(like->point->name, &unused))) ==
				       0 ?
		       line :
		       0;
}

/* How many such points there are in the file of `like`, before `line`. */
static size_t count_loose(const struct analysis *analysis, const struct point_total *like,
			  const struct analysis *other, long line)
{
	size_t count = 0;

	EACH (total, &analysis->points)
		count += loose_line(total, like, other) && loose_line(total, like, other) < line;
	return count;
}

const struct point_total *match_point(const struct analysis *before,
				      const struct point_total *point, const struct analysis *after)
{
	const int line = loose_line(point, point, after);

	if (find_named(after, point->point))
		return find_named(after, point->point);
	/* Points that an edit has moved keep their order. */
	if (line && count_loose(before, point, after, INT64_MAX) ==
			    count_loose(after, point, before, INT64_MAX))
		EACH (total, &after->points)
			if (loose_line(total, point, before) &&
			    count_loose(after, point, before, loose_line(total, point, before)) ==
				    count_loose(before, point, after, line))
				return total;
	if (before->points.count == 1 && after->points.count == 1 &&
	    after->points.items->point->kind == point->point->kind)
		return after->points.items;
	return NULL;
}
