#include "runtime/clock/absence.h"

#include <sys/resource.h>

/* Two switches of context take longer. */
#define LEAST_ABSENCE MICROSECONDS(2)
/* A shorter stretch is not worth a system call. It is less for a call that may have been idle. */
#define BRIEF MICROSECONDS(100)
#define BRIEF_CALL MICROSECONDS(15)
/* The CPU time that a wait may take. */
#define COSTLIEST_WAIT MICROSECONDS(200)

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

void absence_forget_guesses(struct thread *thread)
{
	thread->cpu_mark = kernel_clock(CLOCK_THREAD_CPUTIME_ID);
	thread->guessed_waits = 0;
}

/* `surplus` is CPU time that the guesses have missed, or if negative, made up. */
static void learn_wait_cost(struct thread *thread, int64_t surplus, uint32_t waits)
{
	const int64_t cost = (int64_t)thread->wait_cost + surplus / waits / 4;

	thread->wait_cost = cost < 0 ? 0 : smaller(cost, COSTLIEST_WAIT);
}

static struct absence ask_kernel(struct thread *thread, uint64_t elapsed, enum stretch stretch,
				 bool is_undisturbed)
{
	const uint64_t cpu_before = thread->cpu_mark;
	const uint32_t waits = thread->guessed_waits;
	struct absence absence = { 0 };

	absence_forget_guesses(thread);

	const int64_t surplus = (int64_t)(thread->cpu_mark - cpu_before - elapsed);
	const uint64_t absent = surplus < 0 ? smaller(-surplus, elapsed) : 0;
	const bool was_present = waits && is_undisturbed && stretch == STRETCH_UNTIL_SIGNAL &&
				 !runtime.plan->debugged && elapsed < 2 * BRIEF;
	const bool was_absent = !was_present && absent >= (1 + waits) * LEAST_ABSENCE;

	if (was_present)
		learn_wait_cost(thread, surplus, waits);
	if (!was_absent && !waits)
		return absence;

	struct kernel_counts counts = absence_read_counts(thread);

	if (!was_absent)
		return absence;
	/* A wait that was guessed, and never blocked, may hide this one. */
	counts.blocks += waits && stretch == STRETCH_OF_CALL && !counts.preemptions;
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

static struct absence guess(struct thread *thread, uint64_t elapsed, struct absence absence)
{
	absence.time = smaller(absence.time, elapsed);
	thread->cpu_mark += elapsed - absence.time;
	if (absence.time && absence.cause == ABSENT_BLOCKED)
		thread->counts.blocks++;
	else if (absence.time)
		thread->counts.preemptions++;
	return absence;
}

struct absence absence_find(struct thread *thread, const struct ledger *ledger, uint64_t elapsed,
			    enum stretch stretch)
{
	const bool has_moved = thread->account.core != ledger->core;
	const uint64_t others_held = excess(LOAD(ledger->core->held), thread->core_held);

	if (stretch == STRETCH_OF_HANDOFF) {
		thread->guessed_waits += elapsed > thread->wait_cost;
		return guess(
			thread, elapsed,
			(struct absence){ excess(elapsed, thread->wait_cost), ABSENT_BLOCKED });
	}
	if (has_moved || stretch == STRETCH_UNTIL_SIGNAL ||
	    (stretch == STRETCH_OF_CALL ? elapsed > BRIEF_CALL :
					  excess(elapsed, others_held) > BRIEF))
		return ask_kernel(thread, elapsed, stretch, has_kept_core(thread, ledger));
	return guess(thread, elapsed, (struct absence){ others_held, ABSENT_PREEMPTED });
}

uint64_t absence_guess_run(const struct thread *thread, const struct coz_core *core, uint64_t now)
{
	const uint64_t others_held =
		thread->account.core == core ? excess(LOAD(core->held), thread->core_held) : 0;

	return excess(now, thread->wall_mark + others_held);
}

void absence_note_presence(struct thread *thread, const struct ledger *ledger, uint64_t time)
{
	thread->core_held = LOAD(ledger->core->held) + time;
	STORE(ledger->core->held, thread->core_held);
	STORE(ledger->core->user, ledger->thread);
}
