#include "lib/director/blend.h"

#include <math.h>
#include <sys/param.h>

/* A node that claims a far shorter time than the others would outweigh them all. */
#define LARGEST_SCALE 64.0

static const struct passage *aligned_passage(const struct outcome *part, const struct point *pace)
{
	const struct passage *passage = outcome_passage(part, pace);

	return passage && passage->measurement.is_aligned && part->experiment.duration ? passage :
											 NULL;
}

/* The time in which the visits that were counted come about at the sum of their rates; or 0. */
static double common_duration(const struct order *order, const outcome_list *parts)
{
	double visits = 0, rate = 0;

	EACH (part, parts) {
		const struct passage *passage = aligned_passage(*part, &order->pace);

		if (!passage)
			continue;
		visits += (double)passage->measurement.visits;
		rate += (double)passage->measurement.visits / (double)(*part)->experiment.duration;
	}
	return visits > 0 ? visits / rate : 0;
}

static uint64_t scaled(uint64_t amount, double scale)
{
	return (uint64_t)((double)amount * scale + 0.5);
}

static void add_passage(struct outcome *whole, const struct passage *part, double scale)
{
	const struct measurement *own = &part->measurement;
	const bool is_first = !outcome_passage(whole, &part->point);
	struct passage *passage =
		is_first ? PUSH(&whole->passages, (struct passage){ .point = part->point }) :
			   outcome_passage(whole, &part->point);
	struct measurement *sum = &passage->measurement;
	const bool knows_work = own->work > 0 && (is_first || sum->work > 0);

	sum->is_aligned |= own->is_aligned;
	sum->visits += scaled(own->visits, own->is_aligned ? 1 : scale);
	sum->departures += scaled(own->departures, own->is_aligned ? 1 : scale);
	sum->in_flight += own->in_flight;
	sum->work = knows_work ? sum->work + own->work * (float)scale : 0;
	sum->team_work = knows_work ? sum->team_work + own->team_work * (float)scale : 0;
	histogram_gather(&passage->latencies, part->latencies);
}

bool blend_outcomes(const struct order *order, const outcome_list *parts, struct outcome *whole)
{
	const double duration = common_duration(order, parts);
	struct experiment *sum = &whole->experiment;

	if (duration < 1)
		return false;
	EACH (part, parts) {
		const struct experiment *own = &(*part)->experiment;
		const double scale = fmin(duration / fmax((double)own->duration, 1), LARGEST_SCALE);

		sum->credited += scaled(own->credited, scale);
		sum->selected_time += scaled(own->selected_time, scale);
		sum->selected_samples += scaled(own->selected_samples, scale);
		whole->handoffs = MAX(whole->handoffs, scaled((*part)->handoffs, scale));
		EACH (passage, &(*part)->passages)
			add_passage(whole, passage, scale);
	}
	sum->speedup = order->speedup / 100.0;
	sum->duration = whole->elapsed = (uint64_t)duration;
	whole->wall = (uint64_t)(duration / (1 - order->dilation));
	return true;
}
