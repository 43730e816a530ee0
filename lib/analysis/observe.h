/* Turns experiments into gains, each against the baselines beside it. */
#ifndef COZ_OBSERVE_H
#define COZ_OBSERVE_H

#include "lib/analysis/metric.h"
#include "lib/profile/profile.h"

enum { NO_BASELINE = UINT32_MAX };

/* Progress is counted in visits, in the CPU time of the threads that make them, or in that of all
 * the threads that keep in step with those; see drift.h. */
enum measure { BY_VISITS, BY_WORK, BY_TEAM_WORK, MEASURES };

struct observation {
	const struct experiment *experiment;
	const struct measurement *measurement;
	uint32_t baselines[2]; /* which ones it was held against */
	double speedup, gain;
	const struct experiment *own_baseline; /* one of them that had the same subject, or NULL */
	float raw_gain;			       /* by the visits alone, with no noise taken out */
	float dose; /* the time credited, as a share of what the same work takes unpaused */
	/* What its progress took, and would have taken in its baselines; 0 if that is unknown. */
	float time, expected[MEASURES];
};

/* What holding each baseline against its own neighbours shows. */
struct placebo {
	double ratio;	/* of time to expected time: noise makes it differ from 1 */
	double scatter; /* the variance of their difference, for each unit of expected time */
};

struct observations {
	VECTOR(struct observation) list; /* by subject, then in order of time */
	enum metric metric;
	size_t baseline_count;
	double time_per_visit; /* in baselines */
	/* Of one gain, judged by the baselines alone, without and with their outliers. NAN if they
	 * are too few. */
	double noise, tail_noise;
	struct placebo placebos[MEASURES];
	double dose_per_rate; /* wall time over the time that the point measures */
	/* These two are for a percentile. All gains share the first, which is relative. */
	double reference_variance;
	double fewest_requests; /* for one subject at one speedup */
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
			    const measured_list *measured, enum metric metric);

/* How many of the observations from `first` on have its subject. */
size_t observations_of_subject(const struct observations *all, size_t first);

#endif
