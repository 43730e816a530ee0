#include "lib/control/threads.h"

#include "lib/base/clock.h"
#include "lib/linux/perf.h"
#include "lib/linux/proc.h"

#include <math.h>
#include <sys/param.h>

/* An event costs a descriptor and some microseconds: short threads keep to their timer. */
#define WORTH_AN_EVENT (4 * MILLISECOND)
#define SHORT_TURN (250 * MICROSECOND)
#define LOAD_MEMORY 0.5e9
/* A thread that books more at once has not been sampled meanwhile, as during a rest. */
#define LONGEST_LAG (200 * MILLISECOND)

enum { PERIODS_IN_PHASE = 7 };

static uint32_t slot_limit(const struct coz_shared *shared)
{
	const uint32_t limit = shared->thread_limit;

	return MIN(limit, COZ_MAX_THREADS);
}

static void drop_sampler(struct thread *thread, struct coz_thread *slot)
{
	slot->perf_tid = 0;
	close_at(&thread->sampler);
	thread->sampler = -1;
	thread->was_tried = false;
}

static void add_sampler(struct threads *threads, struct thread *thread, struct coz_thread *slot,
			struct process *process)
{
	const struct coz_plan *plan = threads->processes->segment->plan;
	const pid_t tid = process_is_genuine(threads->processes, process) ?
				  process_thread(process, thread->tid) :
				  0;

	thread->was_tried = true;
	thread->period = plan->period;
	if (tid)
		thread->sampler = perf_open_sampler(tid, plan->period, plan->perf_marker,
						    coz_signal_for(process->host));
	if (thread->sampler >= 0)
		slot->perf_tid = thread->tid;
}

static void restart_period(struct thread *thread, struct coz_thread *slot, uint64_t period)
{
	thread->ran_at_shift = slot->ran;
	if (perf_restart_period(thread->sampler, period))
		slot->skipped = thread->period / 2;
	thread->period = period;
}

/* A loop may keep in step with a fixed period. Ticks come at random, so starting the period again
 * at one gives a random phase, and loses half a period on average. It is one thread at a tick, or
 * each would be sampled as it waits for another's signal. */
static void shift_a_phase(struct threads *threads)
{
	const struct segment *segment = threads->processes->segment;
	const uint64_t period = segment->plan->period;
	uint64_t longest = PERIODS_IN_PHASE * period;
	size_t due = SIZE_MAX;

	for (size_t i = 0; i < threads->by_slot.count; i++) {
		struct thread *thread = &threads->by_slot.items[i];

		if (thread->sampler < 0)
			continue;
		if (thread->period != period)
			restart_period(thread, &segment->shared->threads[i], period);

		const uint64_t in_phase = segment->shared->threads[i].ran - thread->ran_at_shift;

		if (in_phase >= longest) {
			longest = in_phase;
			due = i;
		}
	}
	if (due != SIZE_MAX)
		restart_period(&threads->by_slot.items[due], &segment->shared->threads[due],
			       period);
}

/* A perf event makes each switch some microseconds slower. A timer does not. */
static bool switches_often(struct thread *thread, const struct coz_thread *slot)
{
	const uint64_t ran = slot->ran, switches = slot->switches;

	if (ran - thread->ran_at_count >= WORTH_AN_EVENT) {
		const uint64_t gap = thread->switches_often ? 4 * SHORT_TURN : SHORT_TURN;

		thread->switches_often =
			(switches - thread->switches) * gap > ran - thread->ran_at_count;
		thread->switches = switches;
		thread->ran_at_count = ran;
	}
	return thread->switches_often;
}

static void weigh_idleness(struct threads *threads, struct thread *thread,
			   const struct coz_thread *slot, double elapsed, bool measuring)
{
	const uint64_t ran = slot->ran, idle = slot->idle, slept = slot->slept;

	if (ran >= thread->ran && idle >= thread->idle && slept >= thread->slept) {
		thread->load = (thread->load * LOAD_MEMORY + (double)(ran - thread->ran)) /
			       (LOAD_MEMORY + elapsed);
		threads->idle += measuring * thread->load * (double)(idle - thread->idle);
		threads->slept += measuring * thread->load * (double)(slept - thread->slept);
		threads->elapsed += measuring * thread->load * elapsed;
	}
	thread->ran = ran;
	thread->idle = idle;
	thread->slept = slept;
}

/* Returns how long the thread has had or wanted a core since the last reading. */
static uint64_t add_activity(struct threads *threads, struct thread *thread,
			     const struct coz_thread *slot)
{
	const uint64_t preempted = slot->preempted, active = slot->ran + slot->paused + preempted;
	const uint64_t growth = active - MIN(thread->active, active);

	threads->active += growth;
	threads->preempted += preempted - MIN(thread->preempted, preempted);
	thread->active = active;
	thread->preempted = preempted;
	return growth;
}

/* The runtime tells of a wait only at its end, so blocked time is what is left over. */
static void add_blocked(struct thread *thread, uint64_t active, uint64_t elapsed)
{
	const uint64_t known = thread->ahead + active;

	thread->blocked += elapsed - MIN(known, elapsed);
	thread->ahead = elapsed ? MIN(known - MIN(known, elapsed), 50 * MILLISECOND) : 0;
}

/* A thread books its time at each sample and each hand-off. */
static void weigh_lag(struct threads *threads, uint64_t active, double elapsed)
{
	const struct core_totals totals = segment_core_totals(threads->processes->segment);
	const uint64_t bookings = totals.samples + totals.handoffs;
	const double kept = LOAD_MEMORY / (LOAD_MEMORY + elapsed);

	threads->lately_active = kept * threads->lately_active + (double)active;
	threads->lately_booked = kept * threads->lately_booked +
				 (double)(bookings - MIN(threads->bookings, bookings));
	threads->bookings = bookings;
}

double threads_lag(const struct threads *threads)
{
	return threads->lately_active / fmax(threads->lately_booked, 1);
}

void threads_update(struct threads *threads, uint64_t now, bool is_stopped, bool measuring)
{
	struct coz_shared *shared = threads->processes->segment->shared;
	const uint64_t elapsed = is_stopped ? 0 : MIN(now - threads->updated, SECOND);
	uint64_t booked = 0;

	threads->updated = now;
	while (threads->by_slot.count < slot_limit(shared))
		PUSH(&threads->by_slot, (struct thread){ .sampler = -1 });
	for (size_t i = 0; i < threads->by_slot.count; i++) {
		struct thread *thread = &threads->by_slot.items[i];
		struct coz_thread *slot = &shared->threads[i];
		const uint32_t owner = shared->thread_owners[i] - 1;
		struct process *process =
			owner < COZ_MAX_PROCESSES ? threads->processes->by_slot[owner] : NULL;
		const pid_t tid = process ? slot->tid : 0;

		if (tid != thread->tid) {
			drop_sampler(thread, slot);
			*thread = (struct thread){
				.tid = tid, .sampler = -1, .idle = slot->idle, .slept = slot->slept
			};
		}
		if (tid <= 0)
			continue;

		const uint64_t active = add_activity(threads, thread, slot);

		add_blocked(thread, active, elapsed);
		booked += active < LONGEST_LAG ? active : 0;
		if (!process->is_load)
			weigh_idleness(threads, thread, slot, (double)elapsed, measuring);
		if ((threads->spares_switches && switches_often(thread, slot)) ||
		    threads->processes->segment->plan->resting)
			drop_sampler(thread, slot);
		else if (threads->use_perf && !is_stopped && !thread->was_tried &&
			 slot->ran >= WORTH_AN_EVENT)
			add_sampler(threads, thread, slot, process);
	}
	shift_a_phase(threads);
	weigh_lag(threads, booked, (double)elapsed);
}

void threads_restart(struct threads *threads, uint64_t now)
{
	/* A fresh reading keeps what threads did between two runs out of the second. */
	threads_update(threads, now, true, false);
	threads->idle = threads->slept = threads->elapsed = 0;
	threads->active = threads->preempted = 0;
	threads->lately_active = threads->lately_booked = 0;
	threads->machine = machine_times_read();
}

double threads_crowding(const struct threads *threads, uint64_t sampled_cpu)
{
	const double preempted = (double)threads->preempted, active = (double)threads->active;
	const double ours = fmax(active - preempted, (double)sampled_cpu);
	const double all = (double)(machine_times_read().busy - threads->machine.busy);

	/* Threads that only queue behind each other would do so in any run. */
	return active > 0 && all > 1.5 * ours ? fmin(preempted / active, 1) : 0;
}

double threads_stolen_share(const struct threads *threads, uint64_t elapsed)
{
	const struct machine_times now = machine_times_read();
	const double busy = (double)now.busy - (double)threads->machine.busy;
	const double stolen = fmax((double)now.stolen - (double)threads->machine.stolen, 0);

	/* A machine that mostly sleeps loses much of its little time to waking, and no harm done.
	 */
	return fmin(stolen / fmax(busy + stolen, (double)(elapsed + 1)), 1);
}

void threads_stop_sampling(struct threads *threads)
{
	for (size_t i = 0; i < threads->by_slot.count; i++)
		drop_sampler(&threads->by_slot.items[i],
			     &threads->processes->segment->shared->threads[i]);
}

bool threads_credit_sleepers(const struct threads *threads, uint64_t now)
{
	struct coz_shared *shared = threads->processes->segment->shared;
	const struct coz_plan *plan = threads->processes->segment->plan;
	bool found = false;

	for (uint32_t i = 0; i < slot_limit(shared); i++) {
		const struct coz_thread *slot = &shared->threads[i];
		const uint64_t began = slot->sleep_began, depth = slot->sleep_depth;
		const uint64_t paid = slot->sleep_paid, from = MAX(began, plan->began);
		const double share =
			!began || from > now ?
				0 :
				coz_selection_share(
					&plan->selections[plan->selection % 2],
					(struct coz_stage){ slot->sleep_kind, COZ_SAMPLE_WAIT, 0 },
					slot->sleep_stack, MIN(depth, COZ_MAX_SLEEP_FRAMES));

		if (share == 0)
			continue;
		/* The thread works out the same sum when it wakes. */
		coz_raise(&shared->delay,
			  MAX(paid, plan->floor) + (uint64_t)(share * (double)(now - from)) *
							   plan->speedup / COZ_FULL_SPEEDUP);
		found = true;
	}
	return found;
}
