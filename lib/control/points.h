/* Progress points and their counts, whatever does the counting. */
#ifndef COZ_POINTS_H
#define COZ_POINTS_H

#include "lib/control/latencies.h"
#include "lib/control/segment.h"
#include "lib/profile/profile.h"

/* The visits to a point, or to one end of a latency point. */
struct tally {
	VECTOR(uint32_t) counters; /* in the segment */
	VECTOR(int) events;	   /* hardware breakpoints; not owned */
	uint32_t laneless;	   /* a counter in lane 0 for visits of any lane, or 0 */
	uint64_t retired;	   /* counted by what has since been removed */
};

/* How a point is counted, cheapest first. */
enum mechanism {
	MECHANISM_PENDING,
	MECHANISM_MACRO,
	MECHANISM_BYTECODE,
	MECHANISM_PATCH,
	MECHANISM_HARDWARE,
	MECHANISM_TRAP,
	MECHANISM_GDB,
};

const char *mechanism_name(enum mechanism mechanism);

struct point_reading {
	uint64_t arrivals, departures; /* a throughput point has only arrivals */
	uint64_t times;		       /* of departures, less those of arrivals; 56 bits */
	bool is_timed;
	double area; /* requests in flight times virtual time, by polling */
};

struct live_point {
	const char *name;
	enum point_kind kind;
	const char *place;	  /* FILE:LINE, if it was set by location */
	enum mechanism mechanism; /* the dearest that any of its addresses needs */
	bool has_macro, distorts;
	bool has_no_lanes;		   /* that tell which threads pass it */
	bool missed_an_image;		   /* its condition does not hold there */
	VECTOR(uint32_t) failure_counters; /* of conditions that could not be evaluated */
	uint64_t failures;
	bool is_wanted; /* false once GDB has taken its breakpoint back */
	struct tally arrivals, departures;
	struct latencies *latencies; /* of a latency point, once it has been read in this run */

	struct point_reading now, at_start; /* of the experiment */
	uint64_t polled_at;		    /* virtual time */
	uint64_t visits, run_visits;	    /* while recording */
	uint64_t last_visit;
	double gap; /* between visits; 0 until it is known */
};

static inline struct point point_name(const struct live_point *point)
{
	return (struct point){ .name = point->name, .kind = point->kind };
}

/* Set `segment` and zero the rest. */
struct points {
	const struct segment *segment;
	VECTOR(struct live_point *) list;
	uint32_t macros_known;
	struct timing_reader timings;
};

/* Adds the point if it is new. */
struct tally *points_tally(struct points *points, const char *name, enum coz_point_kind kind,
			   struct live_point **point);

/* Reads every count and timed visit, and takes in new macros. */
void points_read(struct points *points, uint64_t now);
/* Begins a run, in which earlier visits do not count. `is_under_way` is of the program. */
void points_restart(struct points *points, uint64_t now, bool is_under_way);
/* Begins the part of an experiment that counts. */
void points_start_measuring(struct points *points);

/* In this run, of all points together. */
uint64_t points_visits(const struct points *points);
uint64_t points_read_counter(const struct points *points, uint32_t index);

/* A bit for each lane of counters in which it has had visits; 0 if the lanes do not tell. */
uint32_t point_lanes(const struct points *points, const struct live_point *point);

bool point_is_active(const struct live_point *point, uint64_t now);
/* The mean number of requests in flight between `at_start` and `now`, in virtual time. Those with a
 * key count only if they end. */
double point_in_flight(const struct live_point *point, uint64_t from, uint64_t to);

void points_clear(struct points *points);

#endif
