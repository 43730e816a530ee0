#include "runtime/clock/absence.h"

#include <sys/resource.h>

/* Two switches of context take longer. */
#define LEAST_ABSENCE MICROSECONDS(2)

struct kernel_counts absence_read_counts(struct thread *thread)
{
	const struct kernel_counts before = thread->counts;
	struct rusage usage = { 0 };

	SYSCALL(getrusage, RUSAGE_THREAD, &usage);
	thread->counts = (struct kernel_counts){ usage.ru_nvcsw, usage.ru_nivcsw,
						 usage.ru_inblock + usage.ru_majflt };
	return (struct kernel_counts){ excess(thread->counts.blocks, before.blocks),
				       excess(thread->counts.preemptions, before.preemptions),
				       excess(thread->counts.transfers, before.transfers) };
}

/* A debugger stops the thread for each signal. That is part of what the sampled
 * code costs, though it is not CPU time. */
static uint64_t debugger_cost(struct thread *thread, uint64_t absent)
{
	if (absent > LONGEST_STOP)
		return thread->stop_cost;
	thread->stop_cost = (7 * thread->stop_cost + absent) / 8;
	return absent;
}

/* System calls would slow every hand-off, so a stretch this short is taken to have run throughout.
 */
static uint64_t briefest(enum stretch stretch, bool has_kept_core)
{
	if (!has_kept_core || stretch == STRETCH_OF_WAIT)
		return LEAST_ABSENCE;
	return stretch == STRETCH_OF_CALL ? BRIEF : 4 * BRIEF;
}

struct absence absence_measure(struct thread *thread, uint64_t elapsed, enum stretch stretch,
			       bool has_kept_core)
{
	struct absence absence = { 0 };

	if (elapsed < briefest(stretch, has_kept_core)) {
		thread->cpu_mark += elapsed;
		return absence;
	}

	const uint64_t cpu = kernel_clock(CLOCK_THREAD_CPUTIME_ID);
	const uint64_t absent = excess(elapsed, excess(cpu, thread->cpu_mark));

	thread->cpu_mark = cpu;
	if (absent < LEAST_ABSENCE)
		return absence;

	struct kernel_counts counts = absence_read_counts(thread);

	absence.time = absent;
	if (stretch == STRETCH_UNTIL_SIGNAL && counts.blocks && runtime.plan->debugged) {
		absence.time -= smaller(debugger_cost(thread, absent), absent);
		counts.blocks--;
		counts.preemptions++; /* the rest was a wait for a core, once it was let go */
	}
	if (counts.blocks) {
		absence.cause = counts.transfers ? ABSENT_DISK : ABSENT_BLOCKED;
		return absence;
	}
	/* A hypervisor took the core. Faster code would lose that much less, so it counts as run.
	 */
	if (!counts.preemptions && absent < LONGEST_PAUSE) {
		thread->stolen = smaller(thread->stolen + absence.time, LONGEST_PAUSE);
		absence.time = 0;
	}
	return absence;
}
