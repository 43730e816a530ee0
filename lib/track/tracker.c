#include "lib/track/tracker.h"

#include "lib/base/clock.h"
#include "lib/linux/proc.h"
#include "lib/track/roster.h"

#include <errno.h>

/* Totals follow a death within microseconds, and wake nobody. */
#define TOTALS_DUE MILLISECOND
/* While threads live for less than this, we take the news in batches, which disturbs them less. */
#define SHORT_LIFE (2 * MILLISECOND)
#define SWEEP_EVERY SECOND

static void bury(struct tracker *tracker, struct tracked_thread *thread, uint64_t time)
{
	finish_thread(tracker, thread, time, "lwp_exit", (struct row){ .event = "exit" });
}

static void bury_if_whole(struct tracker *tracker, struct tracked_thread *thread, uint64_t time)
{
	for (size_t i = 0; thread->born && i < pic_count(tracker); i++)
		if (!has_total(tracker, &thread->counters[i]) &&
		    feed_gives_total(&tracker->feed, &tracker->plan->pics.items[i]))
			return;
	if (thread->died)
		bury(tracker, thread, time);
}

static void on_birth(struct tracker *tracker, const struct news *news)
{
	struct tracked_thread *same = roster_find(tracker, news->tid);

	if (same && !same->died)
		return;
	if (same)
		bury(tracker, same, news->time);

	const struct tracked_thread *parent =
		roster_find(tracker, news->parent_tid) ?: any_thread_of(tracker, news->parent_pid);

	if (!parent)
		return;

	struct tracked_process *process = parent->process;

	if (news->pid != process->pid) {
		struct row row = row_of(tracker, parent, "fork", news->time);

		row.child = news->pid;
		rows_print(tracker->rows, &row);
		if (!tracker->plan->follows_fork)
			return;
		process = roster_new_process(tracker, news->pid, parent->name);
	}
	roster_welcome(tracker, roster_add(tracker, process, news->tid, parent->name, news->time),
		       news->time);
}

/* An exec ends all other threads, and the one that made it takes the id of the process. */
static struct tracked_thread *survivor(struct tracker *tracker, const struct news *news)
{
	struct tracked_thread *thread = any_thread_of(tracker, news->pid), *other;

	if (!thread || thread->died)
		return NULL;
	while (thread->process->threads > 1) {
		for (size_t i = 0; (other = tracker->threads.items[i]) == thread ||
				   other->process != thread->process;
		     i++)
			continue;
		bury(tracker, other, news->time);
	}
	return thread;
}

static void on_exec(struct tracker *tracker, const struct news *news)
{
	struct tracked_thread *thread = survivor(tracker, news);
	struct row row = {
		"exec", news->time, news->pid, news->pid, news->name, .set = tracker->set
	};

	if (thread && !tracker->plan->follows_exec) {
		tracker->left_at_exec++;
		finish_thread(tracker, thread, news->time, NULL, row);
	} else if (thread) {
		row.lwp = thread->tid;
		rows_print(tracker->rows, &row);
		unlist_thread(tracker, thread);
		thread->tid = news->pid;
		list_thread(tracker, thread);
		memcpy(thread->name, news->name, sizeof thread->name);
		memcpy(thread->process->name, news->name, sizeof thread->name);
	}
}

static void on_total(struct tracker *tracker, const struct news *news)
{
	struct tracked_thread *thread = roster_find(tracker, news->tid);

	if (!thread && news->tid == news->pid && !tracker->plan->follows_exec)
		thread = any_thread_of(tracker, news->pid);
	if (!thread || !thread->born)
		return;

	struct thread_counter *counter = &thread->counters[news->pic];

	/* An attach can reach both a thread and its child, whose offspring then have two copies. */
	if (counter->parts && counter->ancestor != news->ancestor)
		return;
	counter->ancestor = news->ancestor;
	counter->total = reading_across_cores(counter->total, news->total);
	counter->parts++;
	if (event_is_software(&tracker->plan->pics.items[news->pic].event))
		counter->total.enabled = counter->total.running;
	bury_if_whole(tracker, thread, news->time);
}

static void take_news(struct tracker *tracker, const struct news *news)
{
	struct tracked_thread *thread = roster_find(tracker, news->tid);

	if (news->kind == NEWS_BIRTH) {
		on_birth(tracker, news);
	} else if (news->kind == NEWS_EXEC) {
		on_exec(tracker, news);
	} else if (news->kind == NEWS_TOTAL) {
		on_total(tracker, news);
	} else if (thread && news->kind == NEWS_NAME) {
		memcpy(thread->name, news->name, sizeof thread->name);
	} else if (thread && !thread->died) {
		thread->died = news->time;
		tracker->dying++;
		tracker->rests |=
			!tracker->plan->is_debugged && thread->died - thread->born < SHORT_LIFE;
		bury_if_whole(tracker, thread, news->time);
	}
}

/* News can be lost, so now and then /proc is asked too. */
void tracker_update(struct tracker *tracker)
{
	const uint64_t began = clock_now();
	const bool sweeps = began >= tracker->next_sweep;

	EACH (each, &tracker->threads)
		if ((*each)->died ? began - (*each)->died > TOTALS_DUE :
				    sweeps && tracker->feed.lost)
			(*each)->is_gone = thread_has_ended((*each)->tid);
	if (sweeps)
		tracker->next_sweep = began + SWEEP_EVERY;

	const uint64_t now = feed_collect(&tracker->feed);

	tracker->rests = false;
	for (const struct news *news; (news = feed_next(&tracker->feed, now));)
		take_news(tracker, news);
	for (size_t i = tracker->threads.count; i-- > 0;)
		if (tracker->threads.items[i]->is_gone)
			bury(tracker, tracker->threads.items[i], now);
	if (!tracker->threads.count)
		feed_forget(&tracker->feed);
	tracker->next_update = tracker->feed.lost ? tracker->next_sweep : NEVER;
	if (tracker->dying)
		tracker->next_update = now + TOTALS_DUE;
	if (tracker->feed.taken < tracker->feed.waiting.count)
		tracker->next_update = now;
	if (tracker->rests)
		tracker->next_update = now + SHORT_LIFE;
}

void tracker_settle(struct tracker *tracker)
{
	const uint64_t deadline = clock_now() + SECOND;

	tracker->next_sweep = 0;
	for (tracker_update(tracker); tracker->dying && clock_now() < deadline;
	     tracker_update(tracker))
		usleep(200);
}

void tracker_tick(struct tracker *tracker)
{
	AUTO_FREE struct reading *all =
		allocate(tracker->threads.count * pic_count(tracker) + 1, sizeof *all);
	const uint64_t now = clock_now();
	struct reading *next = all;

	/* All are read before any is printed, which may block. */
	EACH (thread, &tracker->threads)
		for (size_t i = 0; !(*thread)->died && i < pic_count(tracker); i++)
			if (pic_is_in(&tracker->plan->pics.items[i], tracker->set))
				all[(thread - tracker->threads.items) * pic_count(tracker) + i] =
					report_counter(tracker, *thread, i);
	EACH (thread, &tracker->threads) {
		struct row row = row_of(tracker, *thread, "tick", now);

		row.readings = next;
		next += pic_count(tracker);
		if (!(*thread)->died)
			rows_print(tracker->rows, &row);
	}
}

void tracker_next_set(struct tracker *tracker)
{
	if (tracker->plan->sets.count < 2)
		return;
	tracker->set = (tracker->set + 1) % tracker->plan->sets.count;
	feed_take_turn(&tracker->feed, tracker->set);
	EACH (thread, &tracker->threads)
		for (size_t i = 0; i < pic_count(tracker); i++)
			counter_switch((*thread)->counters[i].descriptor,
				       pic_is_in(&tracker->plan->pics.items[i], tracker->set));
}

struct error *tracker_open(struct tracker *tracker)
{
	tracker->feed.plan = tracker->plan;
	tracker->reported = allocate(pic_count(tracker), sizeof *tracker->reported);
	return feed_open(&tracker->feed);
}

struct error *tracker_trouble(struct tracker *tracker)
{
	const bool has_lost = tracker->feed.lost > tracker->lost;
	const bool lacks_totals = tracker->feed.lacks_totals;
	const int refusal = tracker->refusal;

	tracker->lost = tracker->feed.lost;
	tracker->refusal = 0;
	tracker->feed.lacks_totals = false;
	errno = refusal;
	if (refusal)
		return advise_on_refusal(
			error_from_errno("some threads got no counters for their ticks"), refusal);
	if (lacks_totals && !has_lost)
		return error_advise(
			error_new(
				"there were too many threads to follow all of their offspring from birth"),
			"Totals that this touches are marked. A higher `ulimit -l` may help.");
	return has_lost ?
		       error_advise(
			       error_new(
				       "the kernel dropped news of threads, so rows are missing and totals are too low"),
			       "Rows came faster than they could be written. Send them to a file with -o.") :
		       NULL;
}

void tracker_drop_untraced(struct tracker *tracker)
{
	for (size_t i = tracker->threads.count; !tracker->plan->follows_fork && i-- > 0;)
		if (process_status_field(tracker->threads.items[i]->tid, "TracerPid") == 0)
			finish_thread(tracker, tracker->threads.items[i], clock_now(), NULL,
				      (struct row){ 0 });
}

void tracker_let_go(struct tracker *tracker)
{
	const uint64_t now = clock_now();

	while (tracker->threads.count)
		finish_thread(tracker, tracker->threads.items[0], now, NULL, (struct row){ 0 });
	feed_forget(&tracker->feed);
}

void tracker_close(struct tracker *tracker)
{
	tracker_let_go(tracker);
	feed_close(&tracker->feed);
	CLEAR(&tracker->threads);
	free(TAKE(tracker->reported));
}
