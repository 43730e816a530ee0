#include "lib/track/roster.h"

#include "lib/base/clock.h"
#include "lib/linux/perf.h"
#include "lib/linux/proc.h"

#include <errno.h>
#include <signal.h>

/* /proc is silent too when we have no descriptor left. */
bool thread_has_ended(pid_t tid)
{
	const char state = process_state(tid);

	return state ? state == 'Z' || state == 'X' : kill(tid, 0) != 0 && errno == ESRCH;
}

static size_t place_of(const struct tracker *tracker, pid_t tid)
{
	size_t low = 0, high = tracker->threads.count;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (tracker->threads.items[middle]->tid < tid)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct tracked_thread *roster_find(const struct tracker *tracker, pid_t tid)
{
	const size_t place = place_of(tracker, tid);

	return place < tracker->threads.count && tracker->threads.items[place]->tid == tid ?
		       tracker->threads.items[place] :
		       NULL;
}

void list_thread(struct tracker *tracker, struct tracked_thread *thread)
{
	const size_t place = place_of(tracker, thread->tid);

	PUSH(&tracker->threads, thread);
	for (size_t i = tracker->threads.count - 1; i > place; i--)
		tracker->threads.items[i] = tracker->threads.items[i - 1];
	tracker->threads.items[place] = thread;
}

void unlist_thread(struct tracker *tracker, const struct tracked_thread *thread)
{
	for (size_t i = place_of(tracker, thread->tid) + 1; i < tracker->threads.count; i++)
		tracker->threads.items[i - 1] = tracker->threads.items[i];
	tracker->threads.count--;
}

struct tracked_thread *any_thread_of(const struct tracker *tracker, pid_t pid)
{
	struct tracked_thread *found = NULL;

	EACH (thread, &tracker->threads)
		if ((*thread)->process->pid == pid && (!found || found->died))
			found = *thread;
	return found;
}

bool tracker_has(const struct tracker *tracker, pid_t pid)
{
	return any_thread_of(tracker, pid);
}

struct row row_of(const struct tracker *tracker, const struct tracked_thread *thread,
		  const char *event, uint64_t time)
{
	return (struct row){ .event = event,
			     .time = time,
			     .pid = thread->process->pid,
			     .lwp = thread->tid,
			     .name = strcmp(thread->name, thread->process->name) != 0 ?
					     thread->name :
					     NULL,
			     .set = tracker->set };
}

static void mark(const struct tracker *tracker, const struct tracked_thread *thread,
		 const char *event, uint64_t time)
{
	const struct row row = row_of(tracker, thread, event, time);

	rows_print(tracker->rows, &row);
}

/* One row for each set that has had a turn. */
static void print_totals(const struct tracker *tracker, struct row row,
			 const struct reading *totals)
{
	row.readings = totals;
	for (row.set = 0; row.set < tracker->plan->sets.count; row.set++) {
		bool had_turn = row.set == tracker->set;

		for (size_t i = 0; i < pic_count(tracker); i++)
			had_turn |=
				tracker->plan->pics.items[i].set == row.set && totals[i].enabled;
		if (had_turn)
			rows_print(tracker->rows, &row);
	}
}

struct tracked_process *roster_new_process(const struct tracker *tracker, pid_t pid,
					   const char *name)
{
	struct tracked_process *process =
		allocate(1, sizeof *process + pic_count(tracker) * sizeof *process->totals);

	process->pid = pid;
	snprintf(process->name, sizeof process->name, "%s", name);
	return process;
}

struct tracked_thread *roster_add(struct tracker *tracker, struct tracked_process *process,
				  pid_t tid, const char *name, uint64_t born)
{
	struct tracked_thread *thread =
		allocate(1, sizeof *thread + pic_count(tracker) * sizeof *thread->counters);

	*thread = (struct tracked_thread){ .tid = tid, .process = process, .born = born };
	snprintf(thread->name, sizeof thread->name, "%s", name);
	for (size_t i = 0; i < pic_count(tracker); i++) {
		thread->counters[i].descriptor = perf_open(
			pic_attributes(tracker->plan, &tracker->plan->pics.items[i], tracker->set),
			tid, -1);

		const int reason = errno;

		if (thread->counters[i].descriptor < 0 && reason != ESRCH && !thread_has_ended(tid))
			tracker->refusal = reason;
	}

	const uint64_t age = born ? clock_now() - born : 0;

	for (size_t i = 0; born && i < pic_count(tracker); i++)
		if (pic_is_in(&tracker->plan->pics.items[i], tracker->set))
			thread->counters[i].head_start =
				head_start_take(&tracker->plan->pics.items[i].event, tid,
						thread->counters[i].descriptor, age);
	if (tracker->log)
		fprintf(tracker->log, "coz: lwp %d of process %d: reached %s after it began\n", tid,
			process->pid, born ? duration_format((double)age).text : "some time");
	process->threads++;
	list_thread(tracker, thread);
	return thread;
}

bool has_total(const struct tracker *tracker, const struct thread_counter *counter)
{
	return counter->parts == tracker->feed.cores.count;
}

static struct reading read_counter(const struct tracker *tracker,
				   const struct thread_counter *counter)
{
	if (has_total(tracker, counter))
		return counter->total;

	struct reading reading =
		reading_sum(counter->head_start.least, reading_take(counter->descriptor));

	/* Every interval of one that has no counter is unknown. */
	reading.missed += counter->descriptor < 0 ? counter->reported.missed + 1 : 0;
	return reading;
}

struct reading report_counter(struct tracker *tracker, struct tracked_thread *thread, size_t pic)
{
	struct thread_counter *counter = &thread->counters[pic];

	head_start_settle(&counter->head_start, &tracker->plan->pics.items[pic].event, thread->tid,
			  counter->descriptor);

	const struct reading now = read_counter(tracker, counter);
	const struct reading added = reading_since(now, counter->reported);

	counter->reported = now;
	tracker->reported[pic] = reading_sum(tracker->reported[pic], added);
	return added;
}

void finish_thread(struct tracker *tracker, struct tracked_thread *thread, uint64_t time,
		   const char *ending, struct row last)
{
	struct tracked_process *process = thread->process;
	AUTO_FREE struct reading *totals = allocate(pic_count(tracker), sizeof *totals);

	for (size_t i = 0; i < pic_count(tracker); i++) {
		report_counter(tracker, thread, i);
		totals[i] = thread->counters[i].reported;
		if (thread->died && thread->born && !has_total(tracker, &thread->counters[i]) &&
		    feed_gives_total(&tracker->feed, &tracker->plan->pics.items[i]))
			totals[i] = reading_in_doubt(totals[i]);
		process->totals[i] = reading_sum(process->totals[i], totals[i]);
		if (tracker->feed.lost)
			process->totals[i] = reading_in_doubt(process->totals[i]);
		close_at(&thread->counters[i].descriptor);
	}
	if (tracker->rows->is_verbose)
		print_totals(tracker, row_of(tracker, thread, "fini_lwp", time), totals);
	if (ending)
		print_totals(tracker, row_of(tracker, thread, ending, time), totals);
	tracker->dying -= thread->died != 0;
	unlist_thread(tracker, thread);
	free(thread);
	if (--process->threads)
		return;
	last.time = time;
	last.pid = last.lwp = process->pid;
	if (last.event)
		print_totals(tracker, last, process->totals);
	free(process);
}

void roster_welcome(struct tracker *tracker, const struct tracked_thread *thread, uint64_t time)
{
	if (thread->born && thread->tid != thread->process->pid)
		mark(tracker, thread, "lwp_create", time);
	if (tracker->rows->is_verbose)
		mark(tracker, thread, "init_lwp", time);
}
