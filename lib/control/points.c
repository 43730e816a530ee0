#include "lib/control/points.h"

#include "lib/base/clock.h"
#include "lib/linux/perf.h"

#include <math.h>
#include <sys/param.h>

enum { TIME_SHIFT = 8 };

struct tally *points_tally(struct points *points, const char *name, enum coz_point_kind kind,
			   struct live_point **point)
{
	const enum point_kind wanted =
		kind == COZ_POINT_THROUGHPUT ? POINT_THROUGHPUT : POINT_LATENCY;

	*point = NULL;
	EACH (known, &points->list)
		if ((*known)->name == name && (*known)->kind == wanted)
			*point = *known;
	if (!*point) {
		*point = NEW(struct live_point);
		**point = (struct live_point){ .name = name, .kind = wanted };
		PUSH(&points->list, *point);
	}
	(*point)->is_wanted = true;
	return kind == COZ_POINT_END ? &(*point)->departures : &(*point)->arrivals;
}

static void take_in_macros(struct points *points)
{
	for (; points->macros_known < COZ_MAX_MACRO_POINTS; points->macros_known++) {
		const struct coz_macro_point *shared =
			&points->segment->shared->macro_points[points->macros_known];
		struct live_point *point;

		if (shared->state != COZ_SLOT_READY)
			return;

		const struct coz_macro_point copy = *shared;

		if (copy.kind < COZ_POINT_THROUGHPUT || copy.kind > COZ_POINT_END)
			continue;

		struct tally *tally = points_tally(
			points, name_of_part(copy.name, sizeof copy.name), copy.kind, &point);

		PUSH(&tally->counters, points->macros_known);
		point->has_macro = true;
		point->mechanism = MAX(point->mechanism, MECHANISM_MACRO);
	}
}

/* Adds the times of the visits to `*times`, and clears `*is_timed` if some have none. */
static uint64_t read_tally(const struct coz_shared *shared, const struct tally *tally,
			   uint64_t *times, bool *is_timed)
{
	const uint32_t threads = shared->thread_limit;
	uint64_t count = tally->retired +
			 (tally->laneless ? shared->counters[0][tally->laneless].visits : 0);

	*is_timed &= tally->events.count == 0;
	EACH (event, &tally->events)
		count += perf_read_count(*event);
	EACH (index, &tally->counters) {
		for (uint32_t lane = 0; lane < MIN(MAX(threads, 1), COZ_LANES); lane++) {
			uint64_t visits = shared->counters[lane][*index].visits;
			const uint64_t stamped = shared->counters[lane][*index].times;

			/* Some visits may have reached `times` but not yet `visits`. */
			if (stamped) {
				visits += (stamped - visits) & ((1 << TIME_SHIFT) - 1);
				*times += stamped - visits;
			}
			*is_timed &= stamped || !visits;
			count += visits;
		}
	}
	return count;
}

static double outstanding(const struct point_reading *reading)
{
	return (double)(int64_t)(reading->arrivals - reading->departures);
}

static void note_visits(struct live_point *point, uint64_t visits, uint64_t now)
{
	const double gap = (double)(now - point->last_visit) / (double)visits;
	const double weight = fmin((double)visits / 4, 0.5);

	/* After a lull, the old pace is a better guess than the lull. */
	if (point->gap > 0)
		point->gap += weight * (fmin(gap, 8 * point->gap) - point->gap);
	else if (point->last_visit)
		point->gap = gap;
	point->last_visit = now;
	point->visits += visits;
	point->run_visits += visits;
}

static void read_counts(struct points *points, uint64_t now, bool recording)
{
	const struct coz_shared *shared = points->segment->shared;
	const uint64_t virtual_now = now - segment_delay(points->segment, now);

	take_in_macros(points);
	EACH (each, &points->list) {
		struct live_point *point = *each;
		struct point_reading reading = { .is_timed = true };
		uint64_t arrival_times = 0;

		/* Departures first, so that none is seen before its arrival. */
		reading.departures =
			read_tally(shared, &point->departures, &reading.times, &reading.is_timed);
		reading.arrivals =
			read_tally(shared, &point->arrivals, &arrival_times, &reading.is_timed);
		reading.times -= arrival_times;
		reading.area =
			point->now.area + (outstanding(&reading) + outstanding(&point->now)) / 2 *
						  (double)(int64_t)(virtual_now - point->polled_at);
		if (recording && reading.arrivals > point->now.arrivals)
			note_visits(point, reading.arrivals - point->now.arrivals, now);
		if (!point->polled_at)
			reading.area = 0;
		point->now = reading;
		point->polled_at = virtual_now;
	}
}

static void follow_tally(struct timing_reader *reader, const struct tally *tally,
			 struct timed_counter meaning)
{
	EACH (index, &tally->counters)
		reader->counters[*index] = meaning;
}

static void read_latencies(struct points *points, uint64_t now)
{
	struct timing_reader *reader = &points->timings;
	const bool has_gap = timings_catch_up(reader, points->segment->shared, now);

	EACH (each, &points->list) {
		struct live_point *point = *each;

		if (point->kind != POINT_LATENCY)
			continue;
		point->latencies = point->latencies ?: latencies_create();
		if (has_gap)
			pairing_forget(point->latencies->pairing);
		follow_tally(reader, &point->arrivals,
			     (struct timed_counter){ point->latencies, false });
		follow_tally(reader, &point->departures,
			     (struct timed_counter){ point->latencies, true });
	}
	timings_drain(reader, points->segment->shared, now);
}

void points_read(struct points *points, uint64_t now)
{
	read_counts(points, now, true);
	read_latencies(points, now);
}

void points_restart(struct points *points, uint64_t now, bool is_under_way)
{
	read_counts(points, now, false);
	timings_restart(&points->timings, points->segment->shared, now);
	EACH (point, &points->list) {
		(*point)->run_visits = (*point)->last_visit = 0;
		latencies_destroy(TAKE((*point)->latencies));
		if ((*point)->kind == POINT_LATENCY && is_under_way) {
			(*point)->latencies = latencies_create();
			pairing_forget((*point)->latencies->pairing);
		}
	}
}

void points_start_measuring(struct points *points)
{
	EACH (point, &points->list) {
		(*point)->at_start = (*point)->now;
		if ((*point)->latencies)
			latencies_start_measuring((*point)->latencies);
	}
}

uint64_t points_visits(const struct points *points)
{
	uint64_t visits = 0;

	EACH (point, &points->list)
		visits += (*point)->run_visits;
	return visits;
}

uint64_t points_read_counter(const struct points *points, uint32_t index)
{
	uint64_t count = 0;

	for (int lane = 0; lane < COZ_LANES; lane++)
		count += points->segment->shared->counters[lane][index].visits;
	return count;
}

uint32_t point_lanes(const struct points *points, const struct live_point *point)
{
	const struct coz_shared *shared = points->segment->shared;
	const uint32_t threads = shared->thread_limit;
	uint32_t lanes = 0;

	if (point->has_no_lanes || point->mechanism == MECHANISM_HARDWARE ||
	    point->mechanism == MECHANISM_GDB)
		return 0;
	EACH (index, &point->arrivals.counters)
		for (uint32_t lane = 0; lane < MIN(threads, COZ_LANES); lane++)
			lanes |= (uint32_t)(shared->counters[lane][*index].visits != 0) << lane;
	return lanes;
}

const char *mechanism_name(enum mechanism mechanism)
{
	static const char *const names[] = {
		"pending", "macro",	    "bytecode", "patch", "hardware breakpoint",
		"trap",	   "GDB breakpoint"
	};

	return names[mechanism];
}

bool point_is_active(const struct live_point *point, uint64_t now)
{
	return point->is_wanted && point->gap > 0 &&
	       (double)(now - point->last_visit) < fmax(8 * point->gap, 100.0 * MILLISECOND);
}

double point_in_flight(const struct live_point *point, uint64_t from, uint64_t to)
{
	const struct point_reading *first = &point->at_start, *last = &point->now;
	const struct latencies *latencies = point->latencies;
	double area = last->area - first->area;

	if (latencies && latencies->has_keys && latencies->measured.total) {
		const uint64_t visits =
			last->arrivals - first->arrivals + last->departures - first->departures;

		area = latencies->measured_sum / (double)latencies->measured.total *
		       (double)visits / 2;
	} else if (last->is_timed) {
		/* Each request adds its departure time and takes off its arrival time. The
		 * sums wrap, but their difference does not. */
		const uint64_t ends = (last->arrivals - last->departures) * to -
				      (first->arrivals - first->departures) * from;

		area = (double)((int64_t)((ends << TIME_SHIFT) + last->times - first->times) >>
				TIME_SHIFT);
	}
	return fmax(area, 0) / fmax((double)(int64_t)(to - from), 1);
}

void points_clear(struct points *points)
{
	EACH (point, &points->list) {
		CLEAR(&(*point)->arrivals.counters);
		CLEAR(&(*point)->arrivals.events);
		CLEAR(&(*point)->departures.counters);
		CLEAR(&(*point)->departures.events);
		CLEAR(&(*point)->failure_counters);
		latencies_destroy((*point)->latencies);
		free(*point);
	}
	CLEAR(&points->list);
}
