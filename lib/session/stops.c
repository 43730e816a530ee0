#include "lib/session/stops.h"

long thread_switches(pid_t tid)
{
	return process_status_field(tid, "voluntary_ctxt_switches");
}

struct stops stops_start(const struct segment *segment, pid_t held, uint64_t now)
{
	return (struct stops){
		held,	      held, !held, held, thread_switches(held), segment->shared->stops,
		.looked = now
	};
}

static bool is_stopped_now(pid_t tid)
{
	const char state = process_state(tid);

	return state == 't' || state == 'T';
}

bool thread_is_at_a_stop(pid_t tid)
{
	for (int look = 0; look < 4; look++) {
		if (look)
			usleep(700);
		if (!is_stopped_now(tid))
			return false;
	}
	return true;
}

/* In non-stop mode it may be any one thread. */
static pid_t find_stopped(const struct processes *processes, bool among_all_threads)
{
	EACH (process, &processes->list) {
		if (thread_is_at_a_stop((*process)->pid))
			return (*process)->pid;
		if (!among_all_threads || process_status_field((*process)->pid, "TracerPid") <= 0)
			continue;

		AUTO_FREE pid_list threads = threads_of((*process)->pid);

		EACH (tid, &threads)
			if (thread_is_at_a_stop(*tid))
				return *tid;
	}
	return 0;
}

void stops_update(struct stops *stops, const struct processes *processes, uint64_t now,
		  bool at_tick)
{
	const uint64_t announced = processes->segment->shared->stops;
	const uint64_t samples =
		at_tick ? segment_core_totals(processes->segment).samples : stops->samples;
	const bool was_stopped = stops->is_stopped, is_quiet = samples == stops->samples;

	stops->total += was_stopped && stops->has_run ? now - stops->looked : 0;
	stops->looked = now;
	stops->samples = samples;
	if (announced != stops->announced) {
		stops->announced = announced;
		stops->is_stopped = stops->by_debugger = true;
		stops->thread = 0;
	} else if ((!is_quiet && !stops->by_debugger) ||
		   (was_stopped && stops->thread &&
		    thread_switches(stops->thread) != stops->switches)) {
		stops->is_stopped = false;
	} else if (was_stopped ? !is_stopped_now(stops->thread) : at_tick) {
		stops->thread = find_stopped(processes, stops->by_debugger);
		stops->switches = thread_switches(stops->thread);
		stops->is_stopped = stops->thread;
	}
	if (!was_stopped && stops->is_stopped)
		stops->began = now;
	if (was_stopped && !stops->is_stopped) {
		stops->resumed = now;
		stops->has_run = true;
		stops->by_debugger = false;
	}
}
