/* What the kernel tells of some threads and all that they go on to create, in order of time.
 *
 * The kernel copies our events into each new thread before it runs, so none is missed and none is
 * held up. It reveals what such a copy has counted only when the thread ends.
 */
#ifndef COZ_FEED_H
#define COZ_FEED_H

#include "lib/track/plan.h"
#include "lib/track/reading.h"

enum { THREAD_NAME_SIZE = 16 };

struct news {
	enum news_kind { NEWS_BIRTH, NEWS_DEATH, NEWS_EXEC, NEWS_NAME, NEWS_TOTAL } kind;
	uint64_t time, sequence;
	pid_t pid, tid;
	pid_t parent_pid, parent_tid; /* of a birth */
	char name[THREAD_NAME_SIZE];  /* after an exec, or a new name */
	/* A total is one core's part, by the copy of an event that we opened on the ancestor. */
	size_t pic;
	pid_t ancestor;
	struct reading total;
};

struct feed_ring {
	struct perf_event_mmap_page *page;
	size_t size; /* of the data */
	int descriptor, core;
	size_t pic; /* in a ring of totals, as in its news */
	pid_t ancestor;
};

/* Set `plan`, and zero the rest. */
struct feed {
	const struct plan *plan;
	VECTOR(struct feed_ring) cores, totals;
	VECTOR(int) watchers;
	VECTOR(struct news) waiting;
	size_t taken;
	uint64_t sequence, lost;
	bool lacks_totals; /* for the offspring of some thread */
	int wakeups;	   /* readable when there is news; valid once it is open */
};

MUST_CHECK struct error *feed_open(struct feed *feed);
/* Follows a thread, one of about `threads`, while `set` has the turn. Sets errno if it fails. */
bool feed_follow(struct feed *feed, pid_t tid, size_t threads, size_t set);
void feed_take_turn(struct feed *feed, size_t set);
/* Stops following anything. */
void feed_forget(struct feed *feed);
void feed_close(struct feed *feed);

/* Whether new threads' totals come as news. */
bool feed_gives_total(const struct feed *feed, const struct pic *pic);

/* Collects the news, and returns the time up to which it is complete. */
uint64_t feed_collect(struct feed *feed);
/* The next news up to that time, or NULL. Valid until the next collection. */
const struct news *feed_next(struct feed *feed, uint64_t until);

/* Starts or stops a counter, and any copies of it. */
void counter_switch(int counter, bool on);

#endif
