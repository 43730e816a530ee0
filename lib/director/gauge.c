#include "lib/director/gauge.h"

#include "lib/analysis/statistics.h"

#include <math.h>
#include <sys/param.h>

/* Every pair is gauged at first, and later one in so many. The median of the latest counts. */
enum { FIRST_GAUGINGS = 9, GAUGE_EVERY = 4, REMEMBERED = 63 };

#define LARGEST_RATIO 2.0
/* A dilation also takes out what profiling costs, which is no time outside. */
#define COST_OF_PROFILING 0.04
/* If more of a visit's time than this has gone outside since a loss, the lost program is still at
 * work there. It is no longer dilated, so it would seem fast, and others would get its gains. */
#define MOST_NEWLY_OUTSIDE 0.2

/* Dilated over plain. */
struct ratios {
	double values[REMEMBERED];
	size_t count;
};

struct gauged_point {
	struct ratios time, latency;
	size_t pairs;
	double missing_latency; /* in this pair */
};

static struct gauged_point *ensure_point(struct gauge *gauge, const struct point *point)
{
	return table_ensure(&gauge->by_point, KEY(point->name), point->kind,
			    sizeof(struct gauged_point));
}

static const struct gauged_point *find_point(const struct gauge *gauge, const struct point *point)
{
	static const struct gauged_point ungauged;

	return table_get(&gauge->by_point, KEY(point->name), point->kind) ?: &ungauged;
}

static void add_ratio(struct ratios *ratios, double dilated, double plain)
{
	if (dilated > 0 && plain > 0)
		ratios->values[ratios->count++ % REMEMBERED] = dilated / plain;
}

static double measured_ratio(const struct ratios *ratios)
{
	struct ratios copy = *ratios;

	return copy.count ? median(copy.values, MIN(copy.count, REMEMBERED)) : 1;
}

static double usual_ratio(const struct ratios *ratios)
{
	const double ratio = measured_ratio(ratios);

	return ratio < 1 ? fmin(ratio * (1 + COST_OF_PROFILING), 1) : ratio;
}

/* No dilation can take out more than all of the time that it was meant for. */
static double missing_from(double dilated, const struct ratios *ratios, double dilation)
{
	return dilated * (1 / clamp(usual_ratio(ratios), 1 - dilation, LARGEST_RATIO) - 1);
}

size_t gauge_count(const struct gauge *gauge, const struct point *pace)
{
	return find_point(gauge, pace)->time.count;
}

bool gauge_is_due(struct gauge *gauge, const struct point *pace)
{
	struct gauged_point *point = ensure_point(gauge, pace);

	outcome_clear(&gauge->plain);
	return point->time.count < FIRST_GAUGINGS || ++point->pairs % GAUGE_EVERY == 0;
}

void gauge_note_plain(struct gauge *gauge, struct outcome *outcome)
{
	gauge->plain = *outcome;
	*outcome = (struct outcome){ 0 };
}

/* These two give 0 if the point had no visits. */
static double time_of_visit(const struct outcome *outcome, const struct point *point)
{
	const struct passage *passage = outcome_passage(outcome, point);

	return passage && passage->measurement.visits ?
		       (double)outcome->experiment.duration / (double)passage->measurement.visits :
		       0;
}

static double requests_of(const struct measurement *measurement)
{
	return (double)(measurement->visits + measurement->departures) / 2;
}

static double latency_of(const struct outcome *outcome, const struct point *point)
{
	const struct passage *passage = outcome_passage(outcome, point);

	return passage && passage->measurement.visits ?
		       (double)outcome->experiment.duration * passage->measurement.in_flight /
			       requests_of(&passage->measurement) :
		       0;
}

void gauge_note_baseline(struct gauge *gauge, const struct order *order,
			 const struct outcome *outcome)
{
	struct ratios *time = &ensure_point(gauge, &order->pace)->time;
	const double dilated = time_of_visit(outcome, &order->pace);

	add_ratio(time, dilated, time_of_visit(&gauge->plain, &order->pace));
	gauge->missing = missing_from(dilated, time, order->dilation);
	EACH (passage, &outcome->passages) {
		struct gauged_point *point = ensure_point(gauge, &passage->point);
		const double latency = latency_of(outcome, &passage->point);

		add_ratio(&point->latency, latency, latency_of(&gauge->plain, &passage->point));
		point->missing_latency = missing_from(latency, &point->latency, order->dilation);
	}
}

static void correct_latency(struct passage *passage, double missing, double before, double after)
{
	struct measurement *measurement = &passage->measurement;

	measurement->in_flight =
		(float)(fmax(before * measurement->in_flight + missing * requests_of(measurement),
			     0) /
			after);
	if (passage->latencies)
		*passage->latencies = histogram_shifted(passage->latencies, missing);
}

void gauge_correct(struct gauge *gauge, const struct order *order, struct outcome *outcome)
{
	const struct passage *pace = outcome_passage(outcome, &order->pace);
	const double before = (double)outcome->experiment.duration;
	const double after = clamp(before + gauge->missing * (double)pace->measurement.visits,
				   before / 4, 0x1p60);

	outcome->experiment.duration = outcome->elapsed = outcome->wall = (uint64_t)ceil(after);
	EACH (passage, &outcome->passages)
		if (passage->point.kind == POINT_LATENCY)
			correct_latency(passage,
					find_point(gauge, &passage->point)->missing_latency, before,
					after);
	if (order->kind != ORDER_BASELINE)
		return;
	gauge->dilated += before;
	gauge->corrected += after;
	gauge->recent_outside = gauge_outside_share(gauge, &order->pace, order->dilation);
	gauge->recent_count++;
}

static const struct ratios *ratios_of_cost(const struct gauge *gauge, const struct point *pace)
{
	const struct gauged_point *point = find_point(gauge, pace);

	return pace->kind == POINT_LATENCY ? &point->latency : &point->time;
}

void gauge_correct_check(const struct gauge *gauge, const struct order *order,
			 struct outcome *outcome)
{
	const struct ratios *ratios = ratios_of_cost(gauge, &order->pace);

	outcome->elapsed =
		(uint64_t)((double)outcome->elapsed * measured_ratio(ratios) / usual_ratio(ratios));
}

double gauge_outside_share(const struct gauge *gauge, const struct point *pace, double dilation)
{
	return clamp((1 - usual_ratio(ratios_of_cost(gauge, pace))) / dilation, -1, 1);
}

double gauge_mean_outside_share(const struct gauge *gauge)
{
	return (gauge->outside_sum + gauge->recent_outside * gauge->recent_count) /
	       fmax(gauge->outside_count + gauge->recent_count, 1);
}

double gauge_mean_stretch(const struct gauge *gauge)
{
	return gauge->dilated > 0 ? gauge->corrected / gauge->dilated : 1;
}

/* A share below zero is noise, and the true one would be taken for a rise ever after. */
void gauge_note_loss(struct gauge *gauge)
{
	gauge->outside_before = fmax(gauge_mean_outside_share(gauge), 0);
}

bool gauge_has_more_outside(const struct gauge *gauge, const struct point *pace, double dilation)
{
	return gauge_outside_share(gauge, pace, dilation) >
	       gauge->outside_before + MOST_NEWLY_OUTSIDE;
}

void gauge_restart(struct gauge *gauge)
{
	gauge->outside_sum += gauge->recent_outside * gauge->recent_count;
	gauge->outside_count += gauge->recent_count;
	gauge->recent_count = 0;
	gauge_clear(gauge);
}

void gauge_clear(struct gauge *gauge)
{
	table_clear(&gauge->by_point, free);
	outcome_clear(&gauge->plain);
}
