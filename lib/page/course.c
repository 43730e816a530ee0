/* The figures of the strip over time. */
#include "lib/page/parts.h"

#include "lib/analysis/course.h"
#include "lib/base/clock.h"

static json_t *threads_value(const struct analysis *analysis, const struct period *period)
{
	json_t *threads = period->threads ? json_array() : json_null();

	EACH (thread, &analysis->profile->threads)
		if (period->threads && analysis->threads[(*thread)->index].count)
			json_array_append_new(
				threads,
				reals_value(period->threads[(*thread)->index], ACTIVITIES));
	return threads;
}

static json_t *period_value(const struct page *page, const struct period *period)
{
	json_t *points = json_array();

	EACH (point, &page->points) {
		const struct period_point *measured = &period->points[point->total->point->index];

		json_array_append_new(points, json_pack("{so so}", "rate",
							real_value(measured->rate), "metrics",
							reals_value(measured->latencies, METRICS)));
	}
	return json_pack("{so so sb sb so so}", "begin", count_value(period->begin / MILLISECOND),
			 "end", count_value(period->end / MILLISECOND), "startsRun",
			 period->starts_run, "isWarmUp", period->is_warm_up, "points", points,
			 "threads", threads_value(page->view->analysis, period));
}

void page_write_course(struct page *page)
{
	const struct analysis *analysis = page->view->analysis;
	AUTO(course_clear) period_list course = course_of(analysis);

	write_field(&page->writer, "runs", count_value(analysis->runs));
	write_list(&page->writer, "threads");
	EACH (thread, &analysis->profile->threads) {
		const struct thread_total *total = &analysis->threads[(*thread)->index];

		if (total->count)
			write_item(&page->writer,
				   json_pack("{so so sb}", "label", text_value(total->name),
					     "count", count_value(total->count), "isLoad",
					     (*thread)->is_load));
	}
	write_list(&page->writer, "periods");
	EACH (period, &course)
		write_item(&page->writer, period_value(page, period));
}
