#include "runtime/clock/waits.h"

#include "runtime/clock/steps.h"
#include "runtime/signal/patches.h"
#include "runtime/signal/record.h"
#include "runtime/signal/sampler.h"
#include "runtime/signal/stage.h"
#include "runtime/signal/timing.h"

/* What the kernel adds to a timeout; shorter debts are cheaper to spin off. */
#define TIMER_SLACK MICROSECONDS(80)
#define IDLE_MEMORY MILLISECONDS(50)
/* A waker stamps before its call, which may take this long to wake anybody. */
#define STAMP_LIFE MILLISECONDS(1)
/* Usually it takes less than this. */
#define WAKING MICROSECONDS(10)
/* With less between its waits and wakes, a thread times only the locks that block. */
#define HURRIED_GAP MICROSECONDS(8)
#define FRANTIC_GAP MICROSECONDS(2)
#define LONG_SLEEP MILLISECONDS(8)
/* No timeout grows by more than this, whatever the debt. */
#define LONGEST_EXTENSION MILLISECONDS(500)

static struct coz_stamp *stamp_slot(uint64_t key)
{
	return &runtime.shared->stamps[hash_mix(0, key) % COZ_STAMPS];
}

static const struct coz_stamp *find_stamp(uint64_t key, uint64_t since)
{
	const struct coz_stamp *stamp = stamp_slot(key);

	return key && atomic_load_explicit(&stamp->key, memory_order_acquire) == key &&
			       LOAD(stamp->time) >= since ?
		       stamp :
		       NULL;
}

bool wait_has_stamp(uint64_t key)
{
	return find_stamp(key, 0);
}

/* Its idleness now, if it has been busy since that was last noted. */
static float idleness_of(const struct thread *thread)
{
	return thread->idleness * IDLE_MEMORY /
	       (float)(IDLE_MEMORY + excess(thread->wall_mark, thread->idle_noted));
}

static void note_idle(struct thread *thread, uint64_t idle)
{
	thread->idleness =
		idleness_of(thread) +
		(float)idle /
			(float)(IDLE_MEMORY + larger(thread->wall_mark - thread->idle_noted, idle));
	thread->idle_noted = thread->wall_mark;
	GROW(thread->slot->idle, idle);
}

static void put_stamp(const struct thread *thread, uint64_t key)
{
	struct coz_stamp *stamp = stamp_slot(key);

	if (key == 0)
		return;
	STORE(stamp->paid, thread->account.paid);
	STORE(stamp->time, thread->wall_mark);
	STORE(stamp->rate, 0);
	STORE(stamp->idleness, (uint64_t)(1000 * idleness_of(thread)));
	STORE(stamp->slot, slot_number(thread));
	atomic_store_explicit(&stamp->key, key, memory_order_release);
}

uint64_t wait_event_key(void)
{
	return hash_mix('e', runtime.pid);
}

static void count_operation(struct thread *thread, uint64_t now)
{
	if (thread->operations++ == 0)
		thread->first_operation = now;
	if (thread->hurried || thread->operations * HURRIED_GAP <= runtime.plan->period)
		return;
	thread->hurried = true;
	thread->frantic = thread->operations * FRANTIC_GAP > now - thread->first_operation;
}

static struct ledger settle(struct thread *thread)
{
	struct ledger ledger = delay_ledger(thread, wall_time());

	if (thread->sampler.is_resting && is_sampling())
		sampler_resume(thread);
	thread->is_extra |= thread->haste_limit && LOAD(*ledger.total) >= thread->haste_limit;
	count_operation(thread, ledger.now);
	thread->in_call = false;
	wait_resolve_poll(thread, 0);
	delay_account(thread, &ledger, STRETCH_OF_PROGRAM);
	delay_pay(thread, &ledger);
	return ledger;
}

struct wait wait_begin(struct thread *thread, uintptr_t site, uint64_t wake_key)
{
	if (!thread)
		return (struct wait){ 0 };
	guard_take(thread);

	const struct ledger ledger = settle(thread);

	put_stamp(thread, wake_key);
	step_begin(thread, ~site);
	delay_note_cost(thread, &ledger);
	thread->in_call = true;
	guard_drop(thread);
	return (struct wait){ .thread = thread,
			      .site = site,
			      .began = thread->wall_mark,
			      .paid = thread->account.paid,
			      .wake_key = wake_key };
}

void wait_note_sending(struct wait *wait)
{
	wait->sends = true;
	if (!LOAD(runtime.plan->speedup))
		return;

	const struct ledger ledger = delay_ledger(wait->thread, wait->began);
	const uint32_t rate = ledger_rate(&ledger, step_selected_share(wait->thread));

	wait->earns = rate;
	STORE(stamp_slot(wait->wake_key)->rate, rate);
}

void wait_stamp(const struct wait *wait, uint64_t key)
{
	if (wait->thread)
		put_stamp(wait->thread, key);
}

void wait_wake(struct thread *thread, uintptr_t site, uint64_t key)
{
	if (!thread)
		return;
	guard_take(thread);

	const struct ledger ledger = settle(thread);

	put_stamp(thread, key);
	step_begin(thread, site);
	delay_forecast(thread, &ledger);
	delay_note_cost(thread, &ledger);
	thread->is_extra = false;
	guard_drop(thread);
}

void wait_after_yield(struct thread *thread, uint64_t began)
{
	/* The rest of such a loop takes less. */
	const uint64_t loop = MICROSECONDS(1);
	const struct ledger ledger = delay_ledger(thread, wall_time());

	guard_take(thread);
	if (has_kept_core(thread, &ledger))
		delay_note_spin(thread,
				ledger.now -
					(began - thread->yielded < loop ? thread->yielded : began));
	thread->yielded = ledger.now;
	guard_drop(thread);
}

void wait_after_spawn(struct thread *thread, bool is_fork)
{
	if (!thread || !runtime.plan->debugged)
		return;
	guard_take(thread);
	delay_excuse_parent(thread, is_fork);
	guard_drop(thread);
}

void wait_announce_sleep(const struct wait *wait, uint64_t length)
{
	struct thread *thread = wait->thread;

	if (!thread || length < LONG_SLEEP)
		return;
	guard_take(thread);

	const uint64_t depth =
		runtime.is_load ? 0 : smaller(stack_capture(thread), COZ_MAX_SLEEP_FRAMES);

	for (uint64_t i = 0; i < depth; i++)
		thread->slot->sleep_stack[i] = thread->frames[i];
	STORE(thread->slot->sleep_depth, depth);
	STORE(thread->slot->sleep_kind, stage_of(thread, COZ_SAMPLE_WAIT).thread_kind);
	STORE(thread->slot->sleep_paid, thread->account.paid);
	thread->slot->sleep_began = wait->began;
	guard_drop(thread);
}

/* Records about one stack per period of waiting. `depth` is 0 if none is at hand. */
static void record_waiting(struct thread *thread, enum coz_sample_kind kind, uint64_t time,
			   uint32_t depth)
{
	thread->unrecorded[kind] += time;
	if (thread->unrecorded[kind] < runtime.plan->period * (kind == COZ_SAMPLE_IDLE ? 4 : 1))
		return;
	record_sample(thread, depth ? depth : stack_capture(thread), stage_of(thread, kind),
		      (struct weight){ thread->unrecorded[kind], false });
	thread->unrecorded[kind] = 0;
}

static void charge_to_caller(struct wait *wait, const struct ledger *ledger)
{
	struct thread *thread = wait->thread;

	STORE(thread->slot->sleep_began, 0);
	if (wait->charged || wait->blocked == 0)
		return;
	wait->charged = true;

	const uint32_t depth = stack_capture(thread);
	const float share =
		stack_selected_share(thread->frames, depth, stage_of(thread, COZ_SAMPLE_WAIT));

	if (share > 0) {
		ledger_earn_asleep(&thread->account, ledger,
				   (uint64_t)(share * (double)wait->blocked));
		ledger->core->selected_samples++;
	}
	record_waiting(thread, COZ_SAMPLE_WAIT, wait->blocked, depth);
}

static struct ledger account_call(struct wait *wait, enum stretch stretch)
{
	const struct ledger ledger = delay_ledger(wait->thread, wall_time());
	const struct absence absence = delay_account(wait->thread, &ledger, stretch);

	if (wait->is_all_blocked)
		wait->blocked = ledger.now - wait->began;
	else if (absence.cause != ABSENT_PREEMPTED)
		wait->blocked += absence.time;
	return ledger;
}

/* The time since the real deadline was a pause, spent asleep. */
static void count_extension(struct wait *wait, const struct ledger *ledger)
{
	struct thread *thread = wait->thread;
	const uint64_t paused =
		smaller(ledger->now - wait->timed_out, ledger_debt(&thread->account, ledger));

	ledger_excuse(&thread->account, ledger, paused);
	GROW(thread->slot->paused, paused);
	ledger->core->paused += paused;
}

uint64_t wait_extension(struct wait *wait, enum wait_end end)
{
	struct thread *thread = wait->thread;

	if (!thread || thread->guard || !is_pausing())
		return 0;
	guard_take(thread);

	const struct ledger ledger = account_call(wait, STRETCH_OF_CALL);

	if (end == WAIT_SLEPT)
		charge_to_caller(wait, &ledger);
	if (!wait->timed_out)
		wait->timed_out = ledger.now;

	const uint64_t extended = ledger.now - wait->timed_out;
	const uint64_t left = smaller(ledger_debt(&thread->account, &ledger), LONGEST_EXTENSION);

	guard_drop(thread);
	if (wait->blocked == 0)
		return 0; /* it was only a look, and must not turn into a wait */
	/* In slices, since the debt is cancelled when the experiment ends. */
	return smaller(excess(left, extended + TIMER_SLACK), LONG_SLEEP);
}

static uint64_t paid_by(const struct coz_stamp *stamp, uint64_t now)
{
	return LOAD(stamp->paid) + smaller(excess(now, LOAD(stamp->time)), STAMP_LIFE) *
					   LOAD(stamp->rate) / COZ_FULL_RATE;
}

void wait_note_idling(struct thread *thread, uint64_t key)
{
	/* Finding work that is there already takes less. */
	const uint64_t search = MICROSECONDS(1);
	const struct coz_stamp *stamp = find_stamp(key, excess(thread->wall_mark, STAMP_LIFE));

	/* What the poller finds has no stamp. */
	if (key && (!stamp || LOAD(stamp->slot) != slot_number(thread)))
		this_core()->handoffs++;
	if (!is_pausing())
		return;
	guard_take(thread);

	const struct ledger ledger = delay_ledger(thread, wall_time());

	ledger_woken(&thread->account, &ledger,
		     stamp ? paid_by(stamp, ledger.now) : ledger_total(&ledger),
		     excess(ledger.now, thread->wall_mark + search));
	guard_drop(thread);
}

/* `stamp` is NULL, or too old, if the waker passed no wrapper. */
static void book_waking(struct thread *thread, const struct ledger *ledger,
			const struct coz_stamp *stamp, uint64_t since, uint64_t blocked)
{
	const bool is_fresh = stamp && LOAD(stamp->time) + STAMP_LIFE >= since;
	const uint64_t idleness = is_fresh ? smaller(LOAD(stamp->idleness), 1000) : 0;

	ledger_woken(&thread->account, ledger,
		     is_fresh ? paid_by(stamp, ledger->now) : ledger_total(ledger),
		     blocked + thread->wait_cost);
	thread->waker = is_fresh ? LOAD(stamp->slot) + 1 : 0;
	ledger->core->handoffs++;
	GROW(thread->slot->waits, blocked > thread->wait_cost);
	/* Waiting for a thread that waits for outside work is idle time too. */
	if (idleness)
		note_idle(thread, blocked * idleness / 1000);
}

void wait_resolve_poll(struct thread *thread, uint64_t key)
{
	const uint64_t blocked = thread->poll_blocked;

	if (blocked == 0)
		return;
	thread->poll_blocked = 0;

	const struct coz_stamp *stamp =
		find_stamp(key, 0) ?: find_stamp(wait_event_key(), thread->poll_began);
	const struct ledger ledger = delay_ledger(thread, thread->wall_mark);

	thread->waker = 0;
	if (stamp || runtime.plan->has_peers)
		book_waking(thread, &ledger, stamp, thread->poll_began, blocked);
	else
		note_idle(thread, blocked);
}

static void finish_blocked(struct wait *wait, enum wait_end end, uint64_t key,
			   const struct ledger *ledger)
{
	struct thread *thread = wait->thread;
	/* Any stamp on a channel, however old, shows that its other end is profiled. */
	const struct coz_stamp *stamp = find_stamp(key, 0);
	const bool is_from_inside = stamp || runtime.plan->has_peers;

	if (end == WAIT_SLEPT || end == WAIT_TIMEOUT)
		GROW(thread->slot->slept, wait->blocked);
	if (end == WAIT_SLEPT || end == WAIT_DISK || (end == WAIT_REPLY && !is_from_inside)) {
		charge_to_caller(wait, ledger);
		return;
	}
	if (end != WAIT_POLLED)
		thread->waker = 0;
	if (end == WAIT_POLLED) {
		thread->poll_blocked = wait->blocked;
		thread->poll_began = wait->began;
	} else if (end == WAIT_WOKEN || (is_from_inside && end != WAIT_TIMEOUT)) {
		book_waking(thread, ledger, stamp, wait->began, wait->blocked);
		/* A condition's waiter also had to get back the mutex that it gave up. */
		if (end == WAIT_WOKEN && (stamp = find_stamp(wait->wake_key, wait->began)))
			ledger_woken(&thread->account, ledger, LOAD(stamp->paid),
				     excess(wait->blocked, thread->account.paid - wait->paid));
	} else if (end == WAIT_CHANNEL) {
		note_idle(thread, wait->blocked);
	}
	record_waiting(thread, COZ_SAMPLE_IDLE, wait->blocked, 0);
}

/* Between a poll and its read, who woke it is still unknown. To settle now would take the waker for
 * an outsider, so the last poll stands in. A waker has paid its debt, and so about the total. */
static uint64_t paid_once_resolved(const struct thread *thread)
{
	const uint64_t paid = larger(thread->account.paid, LOAD(runtime.plan->floor));
	const struct ledger ledger = delay_ledger(thread, thread->wall_mark);

	return paid + (thread->waker || runtime.plan->has_peers ?
			       smaller(thread->poll_blocked + thread->wait_cost,
				       excess(ledger_total(&ledger), paid)) :
			       0);
}

void wait_time_visit(struct thread *thread, uintptr_t site, struct coz_counter *counter,
		     const uint64_t *key)
{
	if (timing_is_enough(thread)) {
		timing_note_now(counter, key);
		return;
	}
	if (thread->poll_blocked) {
		timing_note(counter, key, wall_time(), paid_once_resolved(thread));
		return;
	}
	/* The step ends here, so that what came before is credited before. */
	wait_wake(thread, site, 0);
	timing_note(counter, key, thread->wall_mark, thread->account.paid);
}

void wait_exit(struct thread *thread)
{
	if (!thread)
		return;
	guard_take(thread);

	const struct ledger ledger = settle(thread);

	ledger_earn(&thread->account, &ledger, steps_drain(thread));
	guard_drop(thread);
}

static enum stretch stretch_of(const struct wait *wait, enum wait_end end, uint64_t key)
{
	const struct coz_stamp *stamp =
		find_stamp(key, excess(wait->began, wait->sends ? 0 : WAKING));

	/* A poll's waker is known only later, so that of the last poll stands in. */
	if (end == WAIT_POLLED ?
		    wait->thread->waker != 0 :
		    end < WAIT_POLLED && stamp && LOAD(stamp->slot) != slot_number(wait->thread))
		return STRETCH_OF_HANDOFF;
	return wait->sends ? STRETCH_OF_SENDING : STRETCH_OF_CALL;
}

void wait_finish(struct wait *wait, enum wait_end end, uint64_t key)
{
	struct thread *thread = wait->thread;

	if (!thread || thread->guard || (!HOST_IS_BARE && thread != this_thread))
		return;
	guard_take(thread);

	const enum stretch stretch = stretch_of(wait, end, key);
	struct ledger ledger = account_call(wait, stretch);

	/* It may have been too quick to block, and yet have waited. */
	wait->blocked += stretch == STRETCH_OF_HANDOFF && !wait->blocked;
	thread->in_call = false;
	STORE(thread->slot->sleep_began, 0);
	if (wait->earns)
		put_stamp(thread, wait->wake_key);
	if (wait->timed_out && (end == WAIT_TIMEOUT || end == WAIT_SLEPT))
		count_extension(wait, &ledger);
	if (wait->blocked)
		finish_blocked(wait, end, key, &ledger);
	patches_catch_up();
	step_begin(thread, wait->site);
	if (!thread->poll_blocked) {
		delay_pay(thread, &ledger);
		delay_forecast(thread, &ledger);
	}
	delay_note_cost(thread, &ledger);
	thread->is_extra = false;
	guard_drop(thread);
}
