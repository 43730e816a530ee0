/* Sorts threads into kinds, and tells the runtime which is which. */
#ifndef COZ_KINDS_H
#define COZ_KINDS_H

#include "lib/control/processes.h"
#include "lib/control/sites.h"

struct live_kind {
	struct thread_kind description;
	uint32_t id;	    /* in the profile; the runtime's number is one more */
	uint32_t count;	    /* the most threads that were alive at once */
	uint64_t ran, spun; /* CPU time without pauses, and the part of it in spin loops */
	uint64_t waited;    /* for other kinds */
	uint64_t waits;	    /* for any other thread */
	bool keeps_in_step;
	uint64_t ended;		     /* threads, whose last CPU time is lost */
	uint64_t lately[ACTIVITIES]; /* sampled time that the slicer has yet to take */
};

struct sample {
	struct coz_sample head;
	coz_place frames[COZ_MAX_FRAMES];
};

/* Set the first two and zero the rest. */
struct kinds {
	struct sites *sites;
	const struct processes *processes;
	struct live_kind list[COZ_THREAD_KINDS - 1];
	uint32_t count;
	struct table by_slot, by_goroutine;
	const char *service;   /* of all threads, or NULL */
	struct table services; /* or else by the image of their process */
};

/* A new kind is described in the profile. */
struct live_kind *kinds_of_sample(struct kinds *kinds, const struct sample *sample);
/* That of the last thread to be sampled in the slot, or NULL. */
const struct live_kind *kinds_of_slot(const struct kinds *kinds, uint32_t slot);
/* NULL if this run has no such threads. */
const struct live_kind *kinds_find(const struct kinds *kinds, const struct thread_kind *thread);

/* What each kind of thread has done so far. */
struct work_reading {
	uint64_t work[COZ_THREAD_KINDS], ended[COZ_THREAD_KINDS], waits[COZ_THREAD_KINDS];
};

struct work_reading kinds_read_work(struct kinds *kinds);
/* The CPU time, between two readings, of the kinds that have a thread in any of those lanes of
 * counters. `with_team` adds the kinds that keep in step. 0 if that is unknown. */
uint64_t kinds_work_between(const struct kinds *kinds, uint32_t lanes, bool with_team,
			    const struct work_reading *first, const struct work_reading *last);

/* Brings the profile's counts of threads up to date. */
void kinds_count_threads(struct kinds *kinds);

/* Also starts a new run. */
void kinds_clear(struct kinds *kinds);

#endif
