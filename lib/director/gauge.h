/* Puts back the time that a dilation cannot reach.
 *
 * Joined programs all run slower by one factor, and the clock with them. The network does not, nor
 * does a program that has not joined, so in virtual time those seem faster than they are. Now and
 * then an experiment without dilation shows by how much. That time is added to each visit, in a
 * baseline and in its trial alike.
 */
#ifndef COZ_GAUGE_H
#define COZ_GAUGE_H

#include "lib/control/order.h"

/* Starts zeroed. */
struct gauge {
	struct table by_point;
	struct outcome plain; /* of the gauging just before this baseline, or zeros */
	double missing;	      /* from each visit of the pace, in this pair */
	/* Over the baselines that were recorded. */
	double dilated, corrected;
	double outside_sum, outside_count, recent_outside, recent_count;
	double outside_before; /* the last loss */
};

/* How many gaugings the point has had since the last restart. */
size_t gauge_count(const struct gauge *gauge, const struct point *pace);
bool gauge_is_due(struct gauge *gauge, const struct point *pace);
/* Takes the outcome over. */
void gauge_note_plain(struct gauge *gauge, struct outcome *outcome);
void gauge_note_baseline(struct gauge *gauge, const struct order *order,
			 const struct outcome *outcome);
/* For that baseline, and then for its trial. */
void gauge_correct(struct gauge *gauge, const struct order *order, struct outcome *outcome);
/* A check is not dilated, so it bears a cost of profiling that its baseline did not. */
void gauge_correct_check(const struct gauge *gauge, const struct order *order,
			 struct outcome *outcome);

/* The share of a visit's time, or of a latency, that was out of the dilation's reach: now, and over
 * the whole run. */
double gauge_outside_share(const struct gauge *gauge, const struct point *pace, double dilation);
double gauge_mean_outside_share(const struct gauge *gauge);
/* Real time over dilated time, in baselines. */
double gauge_mean_stretch(const struct gauge *gauge);

void gauge_note_loss(struct gauge *gauge);
/* Than before that loss, by so much that the lost program must still be at work. */
bool gauge_has_more_outside(const struct gauge *gauge, const struct point *pace, double dilation);

/* Call it when a program comes or goes. */
void gauge_restart(struct gauge *gauge);
void gauge_clear(struct gauge *gauge);

#endif
