#include "lib/track/reading.h"

#include "lib/linux/proc.h"

#include <stddef.h>
#include <sys/param.h>

/* Places in /proc/PID/stat. */
enum { STATE = 3, MINOR_FAULTS = 10, MAJOR_FAULTS = 12 };

struct reading reading_take(int counter)
{
	struct reading reading = { 0 };

	return counter >= 0 && read(counter, &reading, offsetof(struct reading, missed)) > 0 ?
		       reading :
		       (struct reading){ 0 };
}

struct reading reading_sum(struct reading a, struct reading b)
{
	return (struct reading){ a.value + b.value, a.enabled + b.enabled, a.running + b.running,
				 a.missed + b.missed };
}

struct reading reading_across_cores(struct reading a, struct reading b)
{
	struct reading both = reading_sum(a, b);

	both.enabled = MAX(MAX(a.enabled, b.enabled), both.running);
	return both;
}

static uint64_t excess(uint64_t a, uint64_t b)
{
	return a - MIN(a, b);
}

struct reading reading_since(struct reading now, struct reading before)
{
	return (struct reading){ excess(now.value, before.value),
				 excess(now.enabled, before.enabled),
				 excess(now.running, before.running),
				 excess(now.missed, before.missed) };
}

struct reading reading_in_doubt(struct reading reading)
{
	reading.missed = MAX(reading.missed, reading.enabled / 50);
	return reading;
}

bool reading_is_known(struct reading reading)
{
	return reading.running || (!reading.enabled && !reading.missed);
}

/* Counters for different cores do not start at quite the same time. */
bool reading_is_scaled(struct reading reading)
{
	return reading.running && reading.running < reading.enabled - reading.enabled / 1000;
}

bool reading_is_partial(struct reading reading)
{
	return reading.running && reading.missed > reading.enabled / 100;
}

uint64_t reading_estimate(struct reading reading)
{
	return reading_is_scaled(reading) ? (uint64_t)((unsigned __int128)reading.value *
						       reading.enabled / reading.running) :
					    reading.value;
}

static long stat_field(pid_t tid, int place)
{
	AUTO_FREE char *stat = read_small_file("/proc/%d/task/%d/stat", tid, tid);
	const char *at = stat ? strrchr(stat, ')') : NULL;

	for (int i = STATE; at && i <= place; i++)
		at = strchr(at + 1, ' ');
	return at ? strtol(at, NULL, 10) : -1;
}

/* For a running thread it is up to a tick old. */
static long cpu_time(pid_t tid)
{
	AUTO_FREE char *times = read_small_file("/proc/%d/task/%d/schedstat", tid, tid);

	return times ? strtol(times, NULL, 10) : -1;
}

/* The kernel's own tally since the thread began, or less than 0 if it keeps none. */
static long kernel_tally(const struct event *event, pid_t tid)
{
	if (!event_is_software(event) || !event->in_user)
		return -1;
	switch (event->config) {
	case PERF_COUNT_SW_TASK_CLOCK:
	case PERF_COUNT_SW_CPU_CLOCK:
		return cpu_time(tid);
	case PERF_COUNT_SW_PAGE_FAULTS:
		return stat_field(tid, MAJOR_FAULTS) + stat_field(tid, MINOR_FAULTS);
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
		return stat_field(tid, MINOR_FAULTS);
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		return stat_field(tid, MAJOR_FAULTS);
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		return process_status_field(tid, "voluntary_ctxt_switches") +
		       process_status_field(tid, "nonvoluntary_ctxt_switches");
	default:
		return -1;
	}
}

struct head_start head_start_take(const struct event *event, pid_t tid, int counter, uint64_t age)
{
	const uint64_t before = reading_take(counter).value;
	const long tally = counter < 0 ? -1 : kernel_tally(event, tid);

	if (tally >= 0)
		return (struct head_start){ .least.value =
						    excess(tally, reading_take(counter).value),
					    .most = excess(tally, before) };
	return (struct head_start){ .least.missed = counter < 0 || process_state(tid) == 'R' ?
							    age :
							    MIN(age, (uint64_t)cpu_time(tid)) };
}

void head_start_settle(struct head_start *start, const struct event *event, pid_t tid, int counter)
{
	if (start->most <= start->least.value)
		return;

	const uint64_t again = head_start_take(event, tid, counter, 0).least.value;

	start->most = start->least.value = MIN(MAX(again, start->least.value), start->most);
}
