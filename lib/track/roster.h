/* The tracker's threads and processes, with their counters. */
#ifndef COZ_ROSTER_H
#define COZ_ROSTER_H

#include "lib/track/tracker.h"

struct tracked_process {
	pid_t pid;
	char name[THREAD_NAME_SIZE];
	size_t threads;
	struct reading totals[]; /* of its threads that have ended */
};

struct thread_counter {
	int descriptor;
	size_t parts; /* of the total: it is whole with one from each core */
	pid_t ancestor;
	struct head_start head_start;
	struct reading reported, total;
};

struct tracked_thread {
	pid_t tid;
	struct tracked_process *process;
	char name[THREAD_NAME_SIZE];
	bool is_gone;  /* from /proc, so no more news can come */
	uint64_t born; /* 0 if it was there before us; if not, its totals will come as news */
	uint64_t died;
	struct thread_counter counters[];
};

static inline size_t pic_count(const struct tracker *tracker)
{
	return tracker->plan->pics.count;
}

bool thread_has_ended(pid_t tid);

struct tracked_thread *roster_find(const struct tracker *tracker, pid_t tid);
/* One that is alive, if any is. */
struct tracked_thread *any_thread_of(const struct tracker *tracker, pid_t pid);
void list_thread(struct tracker *tracker, struct tracked_thread *thread);
void unlist_thread(struct tracker *tracker, const struct tracked_thread *thread);

/* It is freed with its last thread. */
struct tracked_process *roster_new_process(const struct tracker *tracker, pid_t pid,
					   const char *name);
struct tracked_thread *roster_add(struct tracker *tracker, struct tracked_process *process,
				  pid_t tid, const char *name, uint64_t born);
/* Prints the rows for its start. */
void roster_welcome(struct tracker *tracker, const struct tracked_thread *thread, uint64_t time);
/* Prints its totals as the event `ending`, and those of a process that has no other thread as
 * `last`. Either event may be NULL. Frees it. */
void finish_thread(struct tracker *tracker, struct tracked_thread *thread, uint64_t time,
		   const char *ending, struct row last);

/* attach.c: adds the remedy for a counter that would not open. */
struct error *advise_on_refusal(struct error *error, int reason);

struct row row_of(const struct tracker *tracker, const struct tracked_thread *thread,
		  const char *event, uint64_t time);
bool has_total(const struct tracker *tracker, const struct thread_counter *counter);
/* Returns what it has counted since it was last reported. */
struct reading report_counter(struct tracker *tracker, struct tracked_thread *thread, size_t pic);

#endif
