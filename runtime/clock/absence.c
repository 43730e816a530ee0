#include "runtime/clock/absence.h"

#include <sys/resource.h>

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

struct absence absence_measure(struct thread *thread, uint64_t elapsed, bool in_signal)
{
	struct absence absence = { 0 };

	if (elapsed < BRIEF) {
		thread->cpu_mark += elapsed;
		return absence;
	}

	const uint64_t cpu = kernel_clock(CLOCK_THREAD_CPUTIME_ID);
	const uint64_t absent = excess(elapsed, excess(cpu, thread->cpu_mark));

	thread->cpu_mark = cpu;
	if (absent < BRIEF / 4)
		return absence;

	struct kernel_counts counts = absence_read_counts(thread);

	absence.time = absent;
	if (in_signal && counts.blocks && runtime.plan->debugged) {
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
