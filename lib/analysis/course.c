#include "lib/analysis/course.h"

#include "lib/base/clock.h"

#include <math.h>

enum { MOST_PERIODS = 160, FEWEST_PERIODS = 16, MOST_RUNS = 20 };
/* One more or less then moves a throughput by 5%. */
enum { VISITS_IN_A_PERIOD = 20 };
/* Over half of a run is trials, which come in turns of some 50 to 150 ms. */
#define SHORTEST_PERIOD (250 * MILLISECOND)
/* With less of a period outside trials, its figures would be chance. */
#define LEAST_SEEN 0.05

/* Slices, by their places, and how far their run's lists have been read. */
struct cursor {
	const struct run_slices *slices;
	size_t begin, end;
	size_t thread, point;
};

typedef VECTOR(const struct run_slices *) slices_list;

static uint64_t time_before(const struct run_slices *slices, size_t place)
{
	return place ? slices->list.items[place - 1].until : 0;
}

static double period_length(const slices_list *runs)
{
	double time = 0, visits = 0;

	EACH (slices, runs) {
		time += (double)time_before(*slices, (*slices)->list.count);
		EACH (point, &(*slices)->points)
			visits += (double)point->visits;
	}
	return fmax(time / MOST_PERIODS,
		    fmin(fmax(visits > 0 ? time * VISITS_IN_A_PERIOD / visits : 0, SHORTEST_PERIOD),
			 time / FEWEST_PERIODS));
}

/* Each time is 0 if there was too little of it. */
static thread_counts *count_threads(const struct profile *profile, struct cursor *cursor,
				    double sampled, double watched)
{
	const struct run_slices *slices = cursor->slices;
	thread_counts *counts =
		watched > 0 ? allocate(profile->threads.count, sizeof *counts) : NULL;

	for (; cursor->thread < slices->threads.count &&
	       slices->threads.items[cursor->thread].slice < cursor->end;
	     cursor->thread++) {
		const struct slice_thread *thread = &slices->threads.items[cursor->thread];

		for (enum activity activity = 0; counts && activity < ACTIVITIES; activity++)
			counts[thread->kind->index][activity] +=
				(double)thread->times[activity] /
				(activity_uses_cpu(activity) ? sampled ?: INFINITY : watched);
	}
	return counts;
}

static struct period_point measure_point(const struct profile *profile, const struct cursor *cursor,
					 size_t end, const struct point *point, double length)
{
	struct period_point measured = { .rate = NAN };
	struct histogram histogram = { 0 };

	for (size_t i = cursor->point; i < end; i++) {
		const struct slice_point *sliced = &cursor->slices->points.items[i];

		if (sliced->point != point->index || !(length > 0))
			continue;
		measured.rate = fmax(measured.rate, 0) + (double)sliced->visits * SECOND / length;
		histogram_merge(&histogram, &profile->bins, sliced->latencies);
	}
	metrics_of(&histogram, measured.latencies);
	return measured;
}

static struct period_point *measure_points(const struct profile *profile, struct cursor *cursor,
					   double length)
{
	const struct run_slices *slices = cursor->slices;
	struct period_point *points = allocate(profile->points.count, sizeof *points);
	size_t end = cursor->point;

	while (end < slices->points.count && slices->points.items[end].slice < cursor->end)
		end++;
	EACH (point, &profile->points)
		points[(*point)->index] = measure_point(profile, cursor, end, *point, length);
	cursor->point = end;
	return points;
}

static struct period period_at(const struct profile *profile, struct cursor *cursor,
			       uint64_t offset)
{
	struct period period = { offset + time_before(cursor->slices, cursor->begin),
				 offset + time_before(cursor->slices, cursor->end),
				 .starts_run = cursor->begin == 0 };
	const double least = LEAST_SEEN * (double)(period.end - period.begin);
	double length = 0, sampled = 0, watched = 0;

	for (size_t i = cursor->begin; i < cursor->end; i++) {
		const struct slice *slice = &cursor->slices->list.items[i];

		length += (double)slice->length;
		sampled += (double)slice->sampled;
		watched += (double)slice->watched;
		period.is_warm_up |= slice->is_warm_up;
	}
	period.points = measure_points(profile, cursor, length > least ? length : 0);
	period.threads = count_threads(profile, cursor, sampled > least ? sampled : 0,
				       watched > least ? watched : 0);
	return period;
}

static void add_run(const struct profile *profile, const struct run_slices *slices, double length,
		    period_list *course)
{
	const uint64_t offset = course->count ? course->items[course->count - 1].end : 0;
	const size_t count = slices->list.count;

	for (struct cursor cursor = { .slices = slices }; cursor.end < count;) {
		const uint64_t begin = time_before(slices, cursor.begin = cursor.end++);

		/* A short rest of the run joins the last period. */
		while (cursor.end < count &&
		       ((double)(time_before(slices, cursor.end) - begin) < length ||
			(double)(time_before(slices, count) - time_before(slices, cursor.end)) <
				length / 2))
			cursor.end++;
		PUSH(course, period_at(profile, &cursor, offset));
	}
}

/* A long wait is noted in the period in which it ends. What does not fit there came before. */
static void spread_waits(const period_list *course, uint32_t kind, double threads)
{
	double carried[ACTIVITIES] = { 0 };

	for (size_t i = course->count; i--;) {
		const struct period *period = &course->items[i];
		const double length = fmax((double)(period->end - period->begin), 1);
		double *counts = period->threads ? period->threads[kind] : NULL, room = threads;

		for (enum activity activity = 0; counts && activity < ACTIVITIES; activity++)
			room -= activity_uses_cpu(activity) ? counts[activity] : 0;
		for (enum activity activity = 0; counts && activity < ACTIVITIES; activity++) {
			if (activity_uses_cpu(activity))
				continue;

			const double wanted = counts[activity] + carried[activity] / length;

			counts[activity] = fmin(wanted, fmax(room, 0));
			carried[activity] = (wanted - counts[activity]) * length;
			room -= counts[activity];
		}
		if (period->starts_run || !counts)
			memset(carried, 0, sizeof carried);
	}
}

period_list course_of(const struct analysis *analysis)
{
	AUTO_FREE slices_list runs = { 0 };
	period_list course = { 0 };

	EACH (run, &analysis->profile->runs)
		if (analysis->included[(*run)->index] && (*run)->slices.list.count)
			PUSH(&runs, &(*run)->slices);

	const size_t skipped = runs.count > MOST_RUNS ? runs.count - MOST_RUNS : 0;
	const slices_list latest = { runs.items ? runs.items + skipped : NULL,
				     .count = runs.count - skipped };
	const double length = period_length(&latest);

	EACH (slices, &latest)
		add_run(analysis->profile, *slices, length, &course);
	for (uint32_t kind = 0; kind < analysis->profile->threads.count; kind++)
		spread_waits(&course, kind, analysis->threads[kind].count);
	return course;
}

void course_clear(period_list *course)
{
	EACH (period, course) {
		free(period->points);
		free(period->threads);
	}
	CLEAR(course);
}
