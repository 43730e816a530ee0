#include "lib/control/slicer.h"

#include "lib/base/clock.h"
#include "lib/profile/record.h"

#include <sys/param.h>

/* Later slices are this part of the run so far, so the file grows with the logarithm of the time.
 */
enum { SLICES_OF_A_RUN = 100 };
#define SHORTEST_SLICE (100 * MILLISECOND)

static void take_times(struct slicer *slicer, struct kinds *kinds, bool is_kept)
{
	for (uint32_t id = 0; id < kinds->count; id++) {
		for (enum activity activity = 0; activity < ACTIVITIES; activity++) {
			if (is_kept || !activity_uses_cpu(activity))
				slicer->times[id][activity] += kinds->list[id].lately[activity];
			kinds->list[id].lately[activity] = 0;
		}
	}
}

static void take_visits(struct slicer *slicer, const struct points *points, bool is_kept)
{
	while (slicer->points.count < points->list.count)
		PUSH(&slicer->points, (struct sliced_point){ 0 });
	for (size_t i = 0; i < points->list.count; i++) {
		struct sliced_point *sliced = &slicer->points.items[i];

		sliced->visits += is_kept ? points->list.items[i]->run_visits - sliced->seen : 0;
		sliced->seen = points->list.items[i]->run_visits;
	}
}

void slicer_update(struct slicer *slicer, const struct experiments *experiments, uint64_t elapsed)
{
	struct slice *slice = &slicer->slice;
	const uint64_t delay = experiments->segment->shared->delay;
	const uint64_t passed = elapsed - MIN(slice->until, elapsed);
	/* Even outside trials, the changes of --assume make pauses. */
	const uint64_t length = passed - MIN(slice->until ? delay - slicer->delay : 0, passed);
	const bool is_kept = !order_disturbs(&experiments->order);
	const bool is_sampling = !experiments->segment->plan->resting;

	slicer->delay = delay;
	slice->until += passed;
	slice->length += is_kept ? length : 0;
	slice->sampled += is_kept && is_sampling ? length : 0;
	slice->watched += is_sampling ? passed : 0;
	slice->is_warm_up |= experiments->collector->drops_samples;
	take_times(slicer, experiments->collector->kinds, is_kept);
	take_visits(slicer, experiments->points, is_kept);
	if (slice->until - slicer->began >= MAX(slice->until / SLICES_OF_A_RUN, SHORTEST_SLICE))
		slicer_cut(slicer, experiments);
}

static void write_threads(const struct slicer *slicer, const struct kinds *kinds, FILE *out)
{
	for (uint32_t id = 0; id < kinds->count; id++) {
		uint64_t parts[1 + ACTIVITIES] = { id };

		memcpy(parts + 1, slicer->times[id], sizeof slicer->times[id]);
		fputs(id ? "," : "\tthreads=", out);
		put_parts(out, parts, COUNT_OF(parts));
	}
}

static void write_point(struct sliced_point *sliced, const struct live_point *point,
			struct recorder *recorder)
{
	FILE *out = recorder_begin_point_note(recorder, "slice-point", point_name(point),
					      sliced->visits);

	if (point->latencies) {
		const struct histogram since =
			histogram_since(&point->latencies->undisturbed, &sliced->before);

		put_latencies(out, &since);
		sliced->before = point->latencies->undisturbed;
	}
	put_end(out, recorder->run);
	sliced->visits = 0;
}

void slicer_cut(struct slicer *slicer, const struct experiments *experiments)
{
	const struct slice slice = slicer->slice;

	if (slice.until == slicer->began)
		return;

	struct recorder *recorder = experiments->collector->sites->recorder;
	FILE *out = recorder_begin_note(recorder, "slice");

	put_count(out, "until", slice.until);
	put_count(out, "length", slice.length);
	put_unless_zero(out, "sampled", slice.sampled);
	put_unless_zero(out, "watched", slice.watched);
	put_unless_zero(out, "warm-up", slice.is_warm_up);
	write_threads(slicer, experiments->collector->kinds, out);
	put_end(out, recorder->run);
	EACH (sliced, &slicer->points) {
		const struct live_point *point =
			experiments->points->list.items[sliced - slicer->points.items];

		/* An execution's one visit comes after its trial is over. */
		if (point->is_wanted && strcmp(point->name, END_TO_END_POINT) != 0)
			write_point(sliced, point, recorder);
	}
	memset(slicer->times, 0, sizeof slicer->times);
	slicer->slice = (struct slice){ .until = slice.until };
	slicer->began = slice.until;
}

void slicer_clear(struct slicer *slicer)
{
	CLEAR(&slicer->points);
	*slicer = (struct slicer){ 0 };
}
