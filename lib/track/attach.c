/* Takes in the threads that a process already has. */
#include "lib/track/roster.h"

#include "lib/base/clock.h"
#include "lib/linux/perf.h"
#include "lib/linux/proc.h"

#include <errno.h>

enum { ATTACH_ROUNDS = 8 };

struct error *advise_on_refusal(struct error *error, int reason)
{
	if (reason == EMFILE || reason == ENFILE)
		return error_advise(error,
				    "Each thread takes some descriptors: raise `ulimit -Hn`.");
	if (reason != EACCES && reason != EPERM)
		return error;
	return error_advise(
		error,
		"It is another user's, has privileges or forbids core dumps, so it takes root or CAP_PERFMON.\n"
		"kernel.perf_event_paranoid is %ld.",
		perf_paranoid_level());
}

static struct error *refused(pid_t pid, int reason)
{
	errno = reason;
	return advise_on_refusal(error_from_errno("cannot count in process %d", pid), reason);
}

static struct error *attach_thread(struct tracker *tracker, pid_t pid, pid_t tid, size_t threads)
{
	AUTO_FREE char *name = thread_name(tid), *process_name = thread_name(pid);
	const struct tracked_thread *sibling = any_thread_of(tracker, pid);

	if (!feed_follow(&tracker->feed, tid, threads, tracker->set))
		return errno == ESRCH ? NULL : refused(pid, errno);

	struct tracked_thread *thread = roster_add(
		tracker,
		sibling ? sibling->process : roster_new_process(tracker, pid, process_name), tid,
		name, 0);

	/* It may have ended before each core was watched. */
	thread->is_gone = thread->counters[0].descriptor < 0 && thread_has_ended(tid);
	roster_welcome(tracker, thread, clock_now());
	return NULL;
}

static bool was_announced(struct tracker *tracker, pid_t tid)
{
	feed_collect(&tracker->feed);
	EACH (news, &tracker->feed.waiting)
		if (news->kind == NEWS_BIRTH && news->tid == tid)
			return true;
	return false;
}

/* A thread that is made meanwhile is announced, unless we had yet to reach its parent. */
struct error *tracker_attach(struct tracker *tracker, pid_t pid)
{
	for (size_t round = 0, known = SIZE_MAX;
	     round < ATTACH_ROUNDS && known != tracker->threads.count; round++) {
		AUTO_FREE pid_list threads = threads_of(pid);

		known = tracker->threads.count;
		EACH (tid, &threads)
			if (!roster_find(tracker, *tid) && !thread_has_ended(*tid) &&
			    (round == 0 || !was_announced(tracker, *tid)))
				TRY(attach_thread(tracker, pid, *tid, threads.count));
	}
	tracker->next_update = 0;
	if (tracker->refusal)
		return refused(pid, tracker->refusal);
	return tracker_has(tracker, pid) ? NULL : refused(pid, ESRCH);
}
