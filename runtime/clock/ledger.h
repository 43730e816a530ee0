/* The rules of virtual time. They ask nothing of the kernel, so a simulator can drive them too.
 *
 * A thread's virtual clock is the wall clock less what it has paid of the total delay, and the
 * total is the most that any thread has paid. Selected code pays for free. Time spent waiting pays
 * as much as whatever was waited for has paid. The rest is a debt, which takes a pause.
 *
 * Under a dilation the total grows at a fixed rate, so machines that share nothing agree on it.
 */
#ifndef COZ_RUNTIME_LEDGER_H
#define COZ_RUNTIME_LEDGER_H

#include "runtime/abi.h"

#include <stdbool.h>

/* One thread's. */
struct account {
	uint64_t paid;
	uint64_t experiment;	     /* when that began; the next two hold only within it */
	uint64_t spun;		     /* time in spin loops, not yet set off against a debt */
	uint64_t spins_until;	     /* it counts as a spinner until then */
	uint64_t drag;		     /* in a real slowdown, what it has still to lose */
	const struct coz_core *core; /* where it last ran */
	uint64_t core_sat_out;	     /* as of then */
	struct coz_forecast *forecast;
	bool has_earned; /* in this experiment */
};

/* The shared books, as they stand for one thread at one moment. */
struct ledger {
	_Atomic uint64_t *total;
	struct coz_forecast *forecasts;
	struct coz_trace *trace; /* or NULL */
	struct coz_core *core;
	uint32_t core_number, thread;
	uint64_t now;
	uint64_t began, floor; /* as in coz_plan */
	uint64_t dilated;      /* the total is no less */
	uint32_t dilation;     /* as in coz_plan, if every core is dilated; else 0 */
	uint32_t speedup;
	bool is_slowing;
	bool collects; /* else debts are forgiven */
};

uint64_t ledger_total(const struct ledger *ledger);

/* Each stretch of running is booked by these three, in this order. It may have had to queue for its
 * core, and some of it may have been in the selected code. */
void ledger_end_forecast(struct account *account, const struct ledger *ledger);
void ledger_queued(struct account *account, const struct ledger *ledger, uint64_t time);
void ledger_earn(struct account *account, const struct ledger *ledger, uint64_t selected_time);

/* Selected time that held no core: a sleep, or a wait for a disk. */
void ledger_earn_asleep(struct account *account, const struct ledger *ledger, uint64_t time);

/* The share of a step that is selected: as a rule, and if it outlasts `usual_length`. */
struct outlook {
	float share, long_share;
	uint64_t usual_length;
};

/* It is about to run such a step, for `length` at most. Others pause for that meanwhile, so that
 * they reach locks and queues in the right order. */
void ledger_forecast(struct account *account, const struct ledger *ledger, struct outlook outlook,
		     uint64_t length);
/* Whether it will owe for a forecast, with no credit of its own to set against that. */
bool ledger_expects_debt(const struct account *account, const struct ledger *ledger);

/* It was off the CPU for `time`, until a thread that had paid `waker_paid` woke it. */
void ledger_woken(struct account *account, const struct ledger *ledger, uint64_t waker_paid,
		  uint64_t time);

/* A spin is a wait for some profiled thread. Up to `most` of it is kept for later debts. */
void ledger_spun(struct account *account, const struct ledger *ledger, uint64_t time,
		 uint64_t most);

/* About `time` of the stretch was a spin. What others earned meanwhile adds to its own credit, so
 * call this before ledger_earn(). */
void ledger_waited_first(struct account *account, const struct ledger *ledger, uint64_t time);

uint64_t ledger_debt(struct account *account, const struct ledger *ledger);
/* It has held its core, and done nothing. */
void ledger_paused(struct account *account, const struct ledger *ledger, uint64_t time);
/* Bookkeeping that a baseline does not have. */
void ledger_spent_by_us(struct account *account, const struct ledger *ledger, uint64_t time);
/* Takes time off its clock that did not hold a core: a longer sleep, or a debugger's stop. */
void ledger_excuse(struct account *account, const struct ledger *ledger, uint64_t time);

/* The credit for each unit of time in code of which `share` is selected, in COZ_FULL_RATE. */
uint32_t ledger_rate(const struct ledger *ledger, float share);

/* Notes an event, if there is a trace. */
void ledger_trace(const struct account *account, const struct ledger *ledger,
		  enum coz_event_kind kind, uint64_t amount);

#endif
