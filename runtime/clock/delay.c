#include "runtime/clock/delay.h"

#include "runtime/clock/steps.h"
#include "runtime/signal/sampler.h"

/* The time until a new thread runs: with no debugger, and with one at most. */
#define PLAIN_SPAWN MICROSECONDS(50)
#define LONGEST_SPAWN MICROSECONDS(1500)

/* Debts from before the floor are cancelled. */
static uint64_t share_of(const struct thread *thread)
{
	return larger(thread->paid, LOAD(runtime.plan->floor));
}

static bool is_leased(uint64_t now)
{
	return now < LOAD(runtime.plan->lease) && controller_lives();
}

static uint32_t current_speedup(uint64_t now)
{
	return is_leased(now) ? LOAD(runtime.plan->speedup) : 0;
}

void delay_credit(struct thread *thread, uint64_t selected, uint64_t now)
{
	const uint64_t since_began = excess(now, LOAD(runtime.plan->began));
	const uint64_t amount =
		smaller(selected, since_began) * current_speedup(now) / COZ_FULL_SPEEDUP;

	thread->paid = share_of(thread) + amount;
	if (amount == 0)
		return;
	coz_raise(&runtime.shared->delay, thread->paid);
	coz_raise(&this_core()->paid, thread->paid);
	this_core()->credited += amount;
}

void delay_start(struct thread *thread, uint64_t cpu)
{
	thread->wall_mark = wall_time();
	thread->cpu_mark = cpu;
	thread->counts = (struct kernel_counts){ 0 };
	thread->core = this_core();
	thread->poll_blocked = thread->queued = thread->spun = 0;
	thread->idle_noted = thread->wall_mark;
	thread->in_call = false;
}

static uint64_t forecast_share(uint64_t now)
{
	const struct coz_forecast *forecast = &runtime.shared->forecast;
	const uint64_t from = larger(LOAD(forecast->time), LOAD(runtime.plan->began));
	const uint64_t until = smaller(now, LOAD(forecast->time) + LOAD(forecast->length));

	return LOAD(forecast->owner) ?
		       LOAD(forecast->share) + excess(until, from) * LOAD(forecast->rate) / 1000 :
		       0;
}

/* A thread that has lost its core to this one gains no more, so its forecast is final. */
static void close_displaced_forecast(const struct thread *thread, uint64_t now)
{
	struct coz_forecast *forecast = &runtime.shared->forecast;
	const uint64_t owner = LOAD(forecast->owner);

	if (!owner || owner == slot_number(thread) + 1 ||
	    LOAD(forecast->core) != (uint64_t)(this_core() - runtime.shared->cores))
		return;

	const uint64_t share = forecast_share(now);

	STORE(forecast->owner, 0);
	coz_raise(&runtime.shared->delay, share);
	coz_raise(&this_core()->paid, share);
}

/* While it queued for a core, the threads that ran there paid for it. */
static void skip_queueing(struct thread *thread, uint64_t time)
{
	const uint64_t before = share_of(thread);

	delay_skip(thread, larger(LOAD(this_core()->paid), LOAD(thread->core->paid)), time);
	/* Otherwise it was most likely the debugger, which would not be there in a real run. */
	if (runtime.plan->debugged && LOAD(this_core()->user) == slot_number(thread))
		delay_skip(thread, larger(LOAD(runtime.shared->delay), forecast_share(wall_time())),
			   excess(time, thread->paid - before));
	thread->queued += excess(time, excess(thread->paid, before));
	GROW(thread->slot->preempted, time);
}

struct absence delay_account(struct thread *thread, uint64_t now, bool in_signal)
{
	close_displaced_forecast(thread, now);

	const uint64_t elapsed = excess(now, thread->wall_mark);
	const struct absence absence = absence_measure(thread, elapsed, in_signal);
	const uint64_t ran = elapsed - absence.time;
	struct coz_core *core = this_core();

	if (LOAD(runtime.shared->forecast.owner) == slot_number(thread) + 1)
		STORE(runtime.shared->forecast.owner, 0);
	thread->wall_mark = now;
	GROW(thread->slot->ran, ran);
	if (absence.cause == ABSENT_PREEMPTED)
		skip_queueing(thread, absence.time);
	thread->queued = excess(thread->queued, ran);
	thread->core = core;
	delay_credit(thread, step_selected_time(thread, ran, now), now);
	coz_raise(&core->paid, thread->paid);
	STORE(core->user, slot_number(thread));
	return absence;
}

struct absence delay_account_program(struct thread *thread, uint64_t now, bool in_signal)
{
	close_displaced_forecast(thread, now);

	const uint64_t before = share_of(thread);
	const uint64_t owed = excess(LOAD(runtime.shared->delay), before);
	const struct absence absence = delay_account(thread, now, in_signal);

	/* Most likely a lock inside libc or an inline futex, so another thread woke it. */
	if (absence.cause == ABSENT_BLOCKED) {
		thread->paid += smaller(owed, absence.time);
		thread->queued += excess(absence.time, owed);
		coz_raise(&runtime.shared->delay, thread->paid);
	}
	return absence;
}

static void excuse(struct thread *thread, uint64_t share)
{
	thread->paid = larger(thread->paid, share);
	coz_raise(&runtime.shared->delay, thread->paid);
}

void delay_excuse_parent(struct thread *thread, bool is_fork)
{
	const uint64_t before = share_of(thread);
	const struct absence absence = delay_account_program(thread, wall_time(), false);
	/* Some of it may be a wait for the core, behind the new thread. */
	const uint64_t stopped =
		absence.cause == ABSENT_BLOCKED ?
			smaller(absence.time, is_fork ? LONGEST_SPAWN : thread->spawn_cost) :
			0;

	excuse(thread, before + stopped);
	if (!is_fork)
		return;
	thread->spawn_cost = (3 * thread->spawn_cost + stopped) / 4;
	this_core()->excused += stopped;
}

void delay_excuse_child(struct thread *thread, struct thread *parent, uint64_t spawned)
{
	const uint64_t held =
		smaller(excess(thread->wall_mark, spawned + PLAIN_SPAWN), LONGEST_SPAWN);

	absence_read_counts(thread); /* it has blocked already, for the debugger */
	excuse(thread, share_of(thread) + held);
	parent->spawn_cost = (3 * parent->spawn_cost + held) / 4;
	this_core()->excused += held;
}

void delay_skip(struct thread *thread, uint64_t waker_share, uint64_t blocked)
{
	const uint64_t share = share_of(thread);

	thread->paid = larger(share, smaller(waker_share, share + blocked));
}

/* Only for steps that are nearly all selected code. Too high a forecast is safe,
 * since a pause that every thread pays changes nothing. */
void delay_forecast(struct thread *thread)
{
	struct coz_forecast *forecast = &runtime.shared->forecast;
	const uint32_t speedup = LOAD(runtime.plan->speedup);
	const float selected = speedup ? step_selected_share(thread) : 0;

	if (selected < 0.85f)
		return;
	STORE(forecast->share, thread->paid);
	STORE(forecast->time, thread->wall_mark);
	STORE(forecast->rate, (uint32_t)(selected * 10 * (float)speedup));
	STORE(forecast->core, this_core() - runtime.shared->cores);
	STORE(forecast->length, sampler_period(thread));
	STORE(forecast->owner, slot_number(thread) + 1);
}

void delay_note_spin(struct thread *thread, uint64_t time)
{
	const uint64_t began = LOAD(runtime.plan->began);

	/* Samples find a spin by chance, so a little is kept for the next debt. */
	thread->spun = smaller((thread->spun_since == began ? thread->spun : 0) + time,
			       larger(time, runtime.plan->period) * 3 / 2);
	thread->spun_since = began;
}

static uint64_t debt_less_spinning(struct thread *thread, uint64_t now)
{
	const uint64_t debt = delay_debt(thread, now);
	const uint64_t waited =
		thread->spun_since == LOAD(runtime.plan->began) ? smaller(thread->spun, debt) : 0;

	thread->spun -= waited;
	thread->paid += waited;
	return debt - waited;
}

uint64_t delay_debt(struct thread *thread, uint64_t now)
{
	const uint64_t total = LOAD(runtime.shared->delay);

	if (!is_leased(now) || !(LOAD(runtime.plan->speedup) || runtime.plan->debugged)) {
		thread->paid = larger(thread->paid, total);
		return 0;
	}
	thread->paid = share_of(thread);

	const uint64_t foreseen = forecast_share(now);

	/* The forecast moves on as it is paid, so the last of it is left. */
	return excess(foreseen > thread->paid + BRIEF / 4 ? larger(total, foreseen) : total,
		      thread->paid);
}

static void learn_signal_cost(struct thread *thread, uint64_t time)
{
	if (time > BRIEF / 4 && time < LONGEST_STOP)
		thread->signal_cost =
			thread->signal_cost ? (7 * thread->signal_cost + time) / 8 : time;
}

/* It spins: a sleeper would hand its core to threads that should pause too. */
void delay_pay(struct thread *thread)
{
	const uint64_t began = thread->wall_mark;
	uint64_t now = began, debt = debt_less_spinning(thread, now), paused = 0;
	uint32_t signals_before = thread->signals;

	if (debt == 0)
		return;
	while (debt && now - began < LONGEST_PAUSE) {
		const uint64_t before = now;
		const uint32_t signals = signals_before;

		arch_relax();
		guard_take(thread); /* shows the signal handler that the guard is still in use */
		signals_before = thread->signals;
		now = wall_time();
		if (signals != thread->signals)
			learn_signal_cost(thread, now - before);
		/* Time lost to anything but another profiled thread is as good as a pause. */
		if (LOAD(this_core()->user) != slot_number(thread)) {
			skip_queueing(thread, now - before);
			STORE(this_core()->user, slot_number(thread));
		} else {
			const uint64_t paid =
				smaller(now - before, larger(debt, delay_debt(thread, now)));

			thread->paid += paid;
			thread->queued += now - before - paid;
			paused += paid;
		}
		coz_raise(&this_core()->paid, thread->paid);
		debt = delay_debt(thread, now);
	}
	coz_raise(&runtime.shared->delay, thread->paid);
	thread->wall_mark = now;
	thread->cpu_mark = now - began < BRIEF ? thread->cpu_mark + (now - began) :
						 kernel_clock(CLOCK_THREAD_CPUTIME_ID);
	GROW(thread->slot->paused, paused);
	this_core()->paused += paused;
}

void delay_count_signals(struct thread *thread, uint64_t pause, uint64_t period)
{
	/* The plan is all zeros once the process is released. */
	if (period)
		thread->paid += thread->signal_cost * (pause % period) / period;
}
