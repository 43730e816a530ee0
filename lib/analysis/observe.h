/* Turns experiments into gains, each against the baselines beside it. */
#ifndef COZ_OBSERVE_H
#define COZ_OBSERVE_H

#include "lib/profile/profile.h"

enum { NO_BASELINE = UINT32_MAX };

struct observation {
	const struct experiment *experiment;
	uint32_t baselines[2]; /* which ones it was held against */
	double speedup, gain;
	double raw_gain;		       /* by the visits alone, with no noise taken out */
	const struct experiment *own_baseline; /* one of them that had the same subject, or NULL */
	double dose; /* the time credited, as a share of what the same work takes unpaused */
};

struct observations {
	VECTOR(struct observation) list; /* by subject, then in order of time */
	size_t baseline_count;
	/* Of one gain, judged by the baselines alone, without and with their outliers. NAN if they
	 * are too few. */
	double noise, tail_noise;
};

/* A measurement and its experiment, by their places in the profile. */
struct measured {
	uint32_t experiment, measurement;
};

/* One point's, in the order of the profile. */
typedef VECTOR(struct measured) measured_list;

/* The time per visit, or the mean latency, is `time` over `visits`. */
struct work {
	double time, visits;
};

struct work work_measured(const struct profile *profile, const struct point *point,
			  struct measured measured);

/* Free `list` afterwards. */
struct observations observe(const struct profile *profile, const struct point *point,
			    const measured_list *measured);

#endif
