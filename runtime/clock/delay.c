#include "runtime/clock/delay.h"

#include "runtime/clock/steps.h"
#include "runtime/signal/sampler.h"

/* The time until a new thread runs: with no debugger, and with one at most. */
#define PLAIN_SPAWN MICROSECONDS(50)
#define LONGEST_SPAWN MICROSECONDS(1500)
/* A turn of the loop that pauses takes far less, unless something interrupts it. */
#define LONGEST_TURN MICROSECONDS(4)
/* Between two looks at the debt. */
#define LONGEST_SPIN MICROSECONDS(20)
/* The CPU time of a wait, until a thread has learnt its own. */
#define USUAL_WAIT_COST MICROSECONDS(4)

struct ledger delay_ledger(const struct thread *thread, uint64_t now)
{
	const struct coz_plan *plan = runtime.plan;
	struct coz_shared *shared = runtime.shared;
	struct coz_core *core = this_core();
	const bool is_leased = now < LOAD(plan->lease) && controller_lives();
	const uint32_t speedup =
		is_leased ? atomic_load_explicit(&plan->speedup, memory_order_acquire) : 0;
	const uint64_t dilated = is_leased ? coz_dilated_delay(plan, now) : 0;

	return (struct ledger){ .total = &shared->delay,
				.forecasts = shared->forecasts,
				.trace = plan->is_traced ? &shared->trace : NULL,
				.core = core,
				.core_number = core - shared->cores,
				.thread = slot_number(thread),
				.now = now,
				.began = LOAD(plan->began),
				.floor = LOAD(plan->floor),
				.dilated = dilated,
				.dilation = dilated && plan->has_peers ? LOAD(plan->dilation) : 0,
				.speedup = speedup,
				.is_slowing = speedup && LOAD(plan->is_slowing),
				.collects = speedup || dilated || (is_leased && plan->debugged) };
}

void delay_start(struct thread *thread, uint64_t cpu)
{
	thread->wall_mark = wall_time();
	thread->cpu_mark = cpu;
	thread->counts = (struct kernel_counts){ 0 };
	thread->account = (struct account){ .paid = thread->account.paid };
	thread->wait_cost = USUAL_WAIT_COST;
	thread->guessed_waits = thread->poll_blocked = 0;
	thread->idle_noted = thread->wall_mark;
	thread->in_call = false;
	thread->faults_checked = 0;
}

void delay_enter(struct thread *thread)
{
	const struct ledger ledger = delay_ledger(thread, thread->wall_mark);

	/* It may have queued for its core since it was made. */
	ledger_woken(&thread->account, &ledger, ledger.dilation ? ledger.dilated : 0, UINT64_MAX);
	ledger_earn(&thread->account, &ledger, 0);
	absence_note_presence(thread, &ledger, 0);
	delay_forecast(thread, &ledger);
}

static void book_queueing(struct thread *thread, const struct ledger *ledger, uint64_t time)
{
	/* No thread of ours had the core. So the debugger did, which a real run would not have. */
	if (runtime.plan->debugged && !ledger->dilation && has_kept_core(thread, ledger))
		ledger_excuse(&thread->account, ledger,
			      smaller(time, ledger_debt(&thread->account, ledger)));
	else
		ledger_queued(&thread->account, ledger, time);
	GROW(thread->slot->preempted, time);
}

struct absence delay_account(struct thread *thread, const struct ledger *ledger,
			     enum stretch stretch)
{
	struct account *account = &thread->account;
	const uint64_t elapsed = excess(ledger->now, thread->wall_mark);

	ledger_end_forecast(account, ledger);
	steps_recall(thread);

	const struct absence absence = absence_find(thread, ledger, elapsed, stretch);
	const uint64_t ran = elapsed - absence.time;

	thread->wall_mark = ledger->now;
	GROW(thread->slot->ran, ran);
	GROW(thread->slot->switches, absence.time > 0);
	if (absence.time && absence.cause == ABSENT_PREEMPTED)
		book_queueing(thread, ledger, absence.time);
	/* Most likely a lock inside libc or an inline futex, so another thread woke it. */
	if (absence.cause == ABSENT_BLOCKED && stretch <= STRETCH_UNTIL_SIGNAL) {
		if (ledger->dilation)
			ledger_queued(account, ledger, absence.time);
		else
			ledger_woken(account, ledger, ledger_total(ledger), absence.time);
		ledger->core->handoffs++;
		/* A debugger's stops look the same, and would hide that a thread never waits. */
		GROW(thread->slot->waits, !runtime.plan->debugged);
	}
	if (thread->surplus > 0) {
		ledger_spent_by_us(account, ledger, thread->surplus);
		thread->surplus = 0;
	}
	ledger_waited_first(account, ledger, (uint64_t)(step_spin_share(thread) * (float)ran));
	ledger_earn(account, ledger, step_selected_time(thread, ran, ledger->now));
	absence_note_presence(thread, ledger, ran);
	return absence;
}

void delay_excuse_parent(struct thread *thread, bool is_fork)
{
	const struct ledger ledger = delay_ledger(thread, wall_time());
	const uint64_t before = larger(thread->account.paid, ledger.floor);
	const struct absence absence = delay_account(thread, &ledger, STRETCH_OF_PROGRAM);
	/* Some of it may be a wait for the core, behind the new thread. */
	const uint64_t stopped =
		absence.cause == ABSENT_BLOCKED ?
			smaller(absence.time, is_fork ? LONGEST_SPAWN : thread->spawn_cost) :
			0;

	ledger_excuse(&thread->account, &ledger, excess(before + stopped, thread->account.paid));
	if (!is_fork)
		return;
	thread->spawn_cost = (3 * thread->spawn_cost + stopped) / 4;
	ledger.core->excused += stopped;
}

void delay_excuse_child(struct thread *thread, struct thread *parent, uint64_t spawned)
{
	const struct ledger ledger = delay_ledger(thread, thread->wall_mark);
	const uint64_t held = smaller(excess(ledger.now, spawned + PLAIN_SPAWN), LONGEST_SPAWN);

	absence_read_counts(thread); /* it has blocked already, for the debugger */
	ledger_excuse(&thread->account, &ledger, held);
	parent->spawn_cost = (3 * parent->spawn_cost + held) / 4;
	ledger.core->excused += held;
}

/* Haste holds in a real slowdown too, which timing every lock would exaggerate. */
static uint64_t haste_limit(const struct thread *thread, const struct ledger *ledger)
{
	if (!thread->hurried)
		return 0;
	/* A debt that is only foreseen is not in the total. Left for later, it would be paid by a
	 * wait. */
	if (!thread->frantic && ledger_expects_debt(&thread->account, ledger))
		return 1;
	return thread->account.paid + thread->account.spun + 1;
}

void delay_forecast(struct thread *thread, const struct ledger *ledger)
{
	thread->haste_limit = haste_limit(thread, ledger);
	host_note_haste(ledger->total, thread->haste_limit);
	if (ledger->speedup)
		ledger_forecast(&thread->account, ledger, step_outlook(thread),
				sampler_period(thread));
}

void delay_note_cost(struct thread *thread, const struct ledger *ledger)
{
	enum { MEASURED_ONE_IN = 8, COSTLIEST = 2000, MEMORY = 32 };

	if (!ledger->speedup && hash_mix(0, ledger->now) % MEASURED_ONE_IN)
		return;

	const int32_t cost = (int32_t)smaller(wall_time() - ledger->now, COSTLIEST);

	if (!ledger->speedup)
		thread->calm_cost += (cost - thread->calm_cost) / (thread->calm_cost ? MEMORY : 1);
	else if (thread->calm_cost && thread->surplus > -COSTLIEST)
		thread->surplus += cost - (thread->is_extra ? 0 : thread->calm_cost);
	else
		thread->surplus = 0;
}

void delay_note_spin(struct thread *thread, uint64_t time)
{
	/* Samples find a spin by chance, so some is kept for the next debt. */
	const struct ledger ledger = delay_ledger(thread, thread->wall_mark);

	ledger_spun(&thread->account, &ledger, smaller(time, excess(wall_time(), ledger.began)),
		    sampler_period(thread) * 3 / 2);
}

static void learn_signal_cost(struct thread *thread, uint64_t time)
{
	if (time < LONGEST_STOP)
		thread->signal_cost =
			thread->signal_cost ? (7 * thread->signal_cost + time) / 8 : time;
}

/* Spins for up to `length`, or until something interrupts. Returns how long that took. */
static uint64_t spin(struct thread *thread, struct ledger *ledger, uint64_t length)
{
	const uint64_t began = ledger->now;
	const uint32_t signals = thread->signals;
	uint64_t now = began, before;

	do {
		before = now;
		arch_relax();
		now = wall_time();
	} while (now - began < length && now - before < LONGEST_TURN);
	guard_take(thread); /* shows the signal handler that the guard is still in use */
	if (signals != thread->signals && now - before >= LONGEST_TURN)
		learn_signal_cost(thread, now - before);
	*ledger = delay_ledger(thread, now);
	return now - began;
}

static void pause_a_while(struct thread *thread, struct ledger *ledger, uint64_t debt)
{
	struct account *account = &thread->account;
	const uint64_t time = spin(thread, ledger, smaller(debt, LONGEST_SPIN));
	const bool has_kept = has_kept_core(thread, ledger);

	/* Time lost to anything but another profiled thread is as good as a pause. */
	if (has_kept) {
		const uint64_t paid = smaller(time, larger(debt, ledger_debt(account, ledger)));

		ledger_paused(account, ledger, paid);
		GROW(thread->slot->paused, paid);
	} else {
		ledger_end_forecast(account, ledger);
		book_queueing(thread, ledger, time);
		ledger_earn(account, ledger, 0);
	}
	absence_note_presence(thread, ledger, has_kept ? time : 0);
	thread->wall_mark = ledger->now;
	thread->cpu_mark += has_kept ? time : 0;
	if (time > 5 * LONGEST_SPIN && has_kept)
		absence_forget_guesses(thread);
}

/* It spins: a sleeper would hand its core to threads that should pause too. */
void delay_pay(struct thread *thread, struct ledger *ledger)
{
	const uint64_t give_up = ledger->now + LONGEST_PAUSE;

	for (uint64_t debt;
	     ledger->now < give_up && (debt = ledger_debt(&thread->account, ledger));)
		pause_a_while(thread, ledger, debt);
}

void delay_count_signals(struct thread *thread, const struct ledger *ledger, uint64_t pause)
{
	const uint64_t period = sampler_period(thread);

	/* The plan is all zeros once the process is released. */
	if (period)
		ledger_excuse(&thread->account, ledger,
			      thread->signal_cost * (pause % period) / period);
}
