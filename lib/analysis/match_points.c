/* Finds a point of one build in another. */
#include "lib/analysis/match.h"

#include "lib/base/text.h"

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
