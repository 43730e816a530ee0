#include "runtime/clock/ledger.h"

#include "runtime/signal/state.h"

/* A forecast grows while we pause for it, so we would never catch up with the last of it. */
#define LEAST_DEBT UINT64_C(120)
#define SPIN_MEMORY MILLISECONDS(60)

void ledger_trace(const struct account *account, const struct ledger *ledger,
		  enum coz_event_kind kind, uint64_t amount)
{
	if (!ledger->trace)
		return;

	const uint64_t at = ledger->trace->count++;

	ledger->trace->events[at % COZ_TRACE_EVENTS] =
		(struct coz_event){ ledger->now,	 amount, account->paid, ledger->thread,
				    ledger->core_number, kind };
}

uint64_t ledger_total(const struct ledger *ledger)
{
	return larger(LOAD(*ledger->total), ledger->dilated);
}

/* What the total has grown by in that time. */
static uint64_t dilation_of(const struct ledger *ledger, uint64_t time)
{
	return time * ledger->dilation / COZ_FULL_RATE;
}

/* Debts do not outlive their experiment. */
static void bring_up_to_date(struct account *account, const struct ledger *ledger)
{
	account->paid = larger(account->paid, ledger->floor);
	if (account->experiment != ledger->began) {
		account->spun = account->drag = 0;
		account->has_earned = false;
	}
	account->experiment = ledger->began;
}

static void pay(struct account *account, const struct ledger *ledger, enum coz_event_kind kind,
		uint64_t amount)
{
	if (amount == 0)
		return;
	account->paid += amount;
	coz_raise(ledger->total, account->paid);
	coz_raise(&ledger->core->paid, account->paid);
	ledger_trace(account, ledger, kind, amount);
}

/* Time that a faster program would not have held the core for. */
static void sit_out(struct account *account, const struct ledger *ledger, enum coz_event_kind kind,
		    uint64_t amount)
{
	if (amount)
		ledger->core->sat_out += amount;
	account->core = ledger->core;
	account->core_sat_out = LOAD(ledger->core->sat_out);
	pay(account, ledger, kind, amount);
}

/* What its thread will turn out to have paid by now, or 0. */
static uint64_t foreseen(const struct coz_forecast *forecast, const struct ledger *ledger)
{
	const uint64_t until = atomic_load_explicit(&forecast->until, memory_order_acquire);

	if (until == 0)
		return 0;

	const uint64_t time = excess(smaller(ledger->now, until), LOAD(forecast->time));
	const uint32_t rate = time > LOAD(forecast->usual_length) ? LOAD(forecast->long_rate) :
								    LOAD(forecast->rate);
	const uint64_t paid = LOAD(forecast->paid) + time * rate / COZ_FULL_RATE;

	atomic_thread_fence(memory_order_acquire);
	return LOAD(forecast->until) == until && LOAD(forecast->time) >= ledger->began ? paid : 0;
}

static uint64_t total_foreseen(const struct ledger *ledger)
{
	uint64_t total = ledger_total(ledger);

	for (int i = 0; i < COZ_FORECASTS; i++)
		total = larger(total, foreseen(&ledger->forecasts[i], ledger));
	return total;
}

void ledger_end_forecast(struct account *account, const struct ledger *ledger)
{
	struct coz_forecast *here = &ledger->forecasts[ledger->core_number % COZ_FORECASTS];

	if (account->forecast && LOAD(account->forecast->thread) == ledger->thread)
		STORE(account->forecast->until, 0);
	account->forecast = NULL;
	/* A thread that has lost this core earns no more. */
	if (ledger->speedup && LOAD(here->until) && LOAD(here->core) == ledger->core_number) {
		coz_raise(&ledger->core->paid, foreseen(here, ledger));
		STORE(here->until, 0);
	}
}

/* The wait would have been shorter by what its core sat out meanwhile. Threads of other nodes keep
 * no books here, but under a dilation we know what they sit out. */
void ledger_queued(struct account *account, const struct ledger *ledger, uint64_t time)
{
	const uint64_t sat_out =
		ledger->dilation ? dilation_of(ledger, time) :
		account->core	 ? excess(LOAD(account->core->sat_out), account->core_sat_out) :
				   0;

	bring_up_to_date(account, ledger);
	pay(account, ledger, COZ_EVENT_QUEUED,
	    smaller(smaller(sat_out, time), excess(total_foreseen(ledger), account->paid)));
}

static uint64_t credit(struct account *account, const struct ledger *ledger, uint64_t selected_time)
{
	const uint64_t amount = smaller(selected_time, excess(ledger->now, ledger->began)) *
				ledger->speedup / COZ_FULL_SPEEDUP;

	bring_up_to_date(account, ledger);
	if (amount)
		ledger->core->credited += amount;
	account->has_earned |= amount > 0;
	if (!ledger->is_slowing)
		return amount;
	account->drag += amount;
	return 0;
}

void ledger_earn(struct account *account, const struct ledger *ledger, uint64_t selected_time)
{
	sit_out(account, ledger, COZ_EVENT_EARNED, credit(account, ledger, selected_time));
}

void ledger_earn_asleep(struct account *account, const struct ledger *ledger, uint64_t time)
{
	pay(account, ledger, COZ_EVENT_EARNED, credit(account, ledger, time));
}

uint32_t ledger_rate(const struct ledger *ledger, float share)
{
	return ledger->is_slowing ? 0 :
				    (uint32_t)(share * (float)ledger->speedup * COZ_FULL_RATE /
					       COZ_FULL_SPEEDUP);
}

/* Too high a forecast is safe, since a pause that every thread pays changes nothing. */
void ledger_forecast(struct account *account, const struct ledger *ledger, struct outlook outlook,
		     uint64_t length)
{
	struct coz_forecast *forecast = &ledger->forecasts[ledger->core_number % COZ_FORECASTS];
	const uint32_t rate = ledger_rate(ledger, outlook.share);
	const uint32_t long_rate = ledger_rate(ledger, outlook.long_share);

	if (rate == 0 && long_rate == 0)
		return;
	STORE(forecast->until, 0);
	atomic_thread_fence(memory_order_release);
	STORE(forecast->paid, account->paid);
	STORE(forecast->time, ledger->now);
	STORE(forecast->rate, rate);
	STORE(forecast->long_rate, long_rate);
	STORE(forecast->usual_length, outlook.usual_length);
	STORE(forecast->core, ledger->core_number);
	STORE(forecast->thread, ledger->thread);
	atomic_store_explicit(&forecast->until, ledger->now + length, memory_order_release);
	account->forecast = forecast;
}

/* It has waited for its waker, and then for whichever thread had the core. */
void ledger_woken(struct account *account, const struct ledger *ledger, uint64_t waker_paid,
		  uint64_t time)
{
	bring_up_to_date(account, ledger);
	pay(account, ledger, COZ_EVENT_WOKEN,
	    smaller(excess(larger(waker_paid, LOAD(ledger->core->paid)), account->paid), time));
}

/* Never against a forecast: one that is too high is safe only if it really holds somebody up. */
static void set_off_spinning(struct account *account, const struct ledger *ledger, uint64_t most)
{
	const uint64_t amount =
		smaller(smaller(account->spun, most), excess(ledger_total(ledger), account->paid));

	if (amount) {
		account->spun -= amount;
		sit_out(account, ledger, COZ_EVENT_SPUN, amount);
	}
}

void ledger_spun(struct account *account, const struct ledger *ledger, uint64_t time, uint64_t most)
{
	bring_up_to_date(account, ledger);
	account->spins_until = ledger->now + SPIN_MEMORY;
	time = ledger->dilation ? dilation_of(ledger, time) : time;
	account->spun = smaller(account->spun + time, larger(time, most));
}

void ledger_waited_first(struct account *account, const struct ledger *ledger, uint64_t time)
{
	if (time && ledger->speedup && !ledger->is_slowing)
		set_off_spinning(account, ledger, time * ledger->speedup / COZ_FULL_SPEEDUP);
}

uint64_t ledger_debt(struct account *account, const struct ledger *ledger)
{
	if (!ledger->collects) {
		account->paid = larger(account->paid, ledger_total(ledger));
		return 0;
	}
	bring_up_to_date(account, ledger);
	if (ledger->is_slowing)
		return account->drag;

	set_off_spinning(account, ledger, UINT64_MAX);

	/* A spinner's pause may only replace its spinning, so it pays no forecast either. */
	const uint64_t debt = excess(ledger->now < account->spins_until ? ledger_total(ledger) :
									  total_foreseen(ledger),
				     account->paid);

	return debt < LEAST_DEBT ? 0 : debt;
}

bool ledger_expects_debt(const struct account *account, const struct ledger *ledger)
{
	if (!ledger->speedup || account->has_earned || ledger->now < account->spins_until)
		return false;
	for (int i = 0; i < COZ_FORECASTS; i++)
		if (foreseen(&ledger->forecasts[i], ledger))
			return true;
	return false;
}

void ledger_paused(struct account *account, const struct ledger *ledger, uint64_t time)
{
	ledger->core->paused += time;
	if (ledger->is_slowing)
		account->drag = excess(account->drag, time);
	else
		sit_out(account, ledger, COZ_EVENT_PAUSED, time);
}

void ledger_spent_by_us(struct account *account, const struct ledger *ledger, uint64_t time)
{
	if (ledger->speedup && !ledger->is_slowing)
		sit_out(account, ledger, COZ_EVENT_EXCUSED, time);
}

void ledger_excuse(struct account *account, const struct ledger *ledger, uint64_t time)
{
	bring_up_to_date(account, ledger);
	if (ledger->is_slowing)
		account->drag = excess(account->drag, time);
	else
		pay(account, ledger, COZ_EVENT_EXCUSED, time);
}
