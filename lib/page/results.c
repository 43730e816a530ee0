/* The gains that the page holds, with their curves. */
#include "lib/page/parts.h"

#include <math.h>

/* Of each kind. This keeps the page quick to open, whatever the profile. */
enum { MOST_RESULTS = 6000 };
/* Past that number, code is still shown if it has this much of the CPU time. */
#define NOTICEABLE_SHARE 0.005

enum { KNEE_BAND_STEPS = 20 };

/* `path` is its place among the paths, or null. */
static json_t *result_value(struct page *page, const struct page_point *point,
			    const struct result *result, json_t *path)
{
	const struct curve *curve = &result->curve;
	const struct subject *subject = result->subject;
	const int steps = isnan(curve->knee) ? 2 : KNEE_BAND_STEPS;
	json_t *fit = json_array(), *measured = json_array(), *counts = json_array();

	for (int step = 0; step <= steps; step++)
		json_array_append_new(fit, gain_value((double)step / steps,
						      curve_predict(curve, (double)step / steps)));
	EACH (level, &curve->points) {
		if (level->experiments == 0)
			continue;
		json_array_append_new(measured, gain_value(level->speedup, level->raw));
		json_array_append_new(counts, count_value(level->experiments));
	}
	return json_pack("{so so so ss so so sb sb so so so}", "subject",
			 subject_number(page, subject->kind == SUBJECT_PATH ? NULL : subject),
			 "path", path, "point", count_value(point - page->points.items), "verdict",
			 verdict_name(result->verdict), "half", gain_value(0.5, curve->half),
			 "knee", real_value(curve->knee), "isBound", result->is_upper_bound,
			 "isDecoy", result_is_decoy(result), "fit", fit, "measured", measured,
			 "counts", counts);
}

static void write_ranked(struct page *page, const struct page_point *point, enum subject_kind kind)
{
	size_t taken = 0;

	EACH (result, &point->analysis->ranked[kind]) {
		if (result->point != point->total->point)
			continue;
		if (taken++ <= MOST_RESULTS / page->points.count ||
		    result->total->cpu_share >= NOTICEABLE_SHARE)
			write_item(&page->writer, result_value(page, point, result, json_null()));
		else
			page->is_cut = true;
	}
}

/* The page estimates the gain of a path with less time than this. */
static uint64_t least_path_time(const call_tree *paths, size_t most)
{
	for (uint64_t least = 1;; least += least / 2 + 1) {
		size_t count = 0;

		EACH (path, paths)
			count += usage_time(&(*path)->total.usage) >= least;
		if (count <= most || least > UINT64_MAX / 2)
			return least;
	}
}

static void write_paths(struct page *page, const struct page_point *point)
{
	const call_tree *paths = &point->analysis->paths;
	const uint64_t least = least_path_time(paths, MOST_RESULTS / page->points.count);

	EACH (result, &point->analysis->ranked[SUBJECT_PATH])
		if (result->point == point->total->point &&
		    usage_time(&result->total->usage) >= least)
			write_item(&page->writer,
				   result_value(page, point, result,
						count_value(call_path_of(result->subject)->place)));
}

void page_write_results(struct page *page)
{
	static const enum subject_kind kinds[] = { SUBJECT_SET, SUBJECT_LINE, SUBJECT_FUNCTION,
						   SUBJECT_THREAD };

	write_list(&page->writer, "results");
	EACH (point, &page->points) {
		for (size_t i = 0; i < COUNT_OF(kinds); i++)
			write_ranked(page, point, kinds[i]);
		write_paths(page, point);
	}
}
