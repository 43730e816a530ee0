#include "tests/unit/simulator.h"

#include "runtime/signal/state.h"

#define WAKING MICROSECONDS(3)
#define TIME_SLICE MILLISECONDS(3)
#define SAMPLING_PERIOD MILLISECONDS(2)

enum { CORES = 2, TICKS_IN_STEP = 40, STEPS_IN_RUN = 3000, SPEEDUP = 50 };

struct task {
	const struct instruction *script, *at;
	int core;
	struct account account;
	uint64_t random, work_left;
	uint64_t selected, queued, unsampled; /* since its last event */
	uint64_t left_core, ready;	      /* when; `ready` is NEVER while it is blocked */
	int awaited;
	uint64_t waker_paid;
	bool was_woken, has_event;
};

struct machine {
	struct task tasks[MOST_THREADS], *running[CORES];
	uint64_t slice_ends[CORES];
	int semaphores[MOST_SEMAPHORES];
	size_t count;
	uint64_t now, step, tick, visits;
	enum manner manner;
	_Atomic uint64_t total;
	struct coz_core cores[CORES];
	struct coz_forecast forecasts[COZ_FORECASTS];
};

#define NEVER UINT64_MAX

static struct ledger ledger_for(struct machine *machine, const struct task *task)
{
	const bool is_on =
		machine->manner == VIRTUALLY_FASTER || machine->manner == SLOWED_BY_LEDGER;

	return (struct ledger){ .total = &machine->total,
				.forecasts = machine->forecasts,
				.core = &machine->cores[task->core],
				.core_number = task->core,
				.thread = task - machine->tasks,
				.now = machine->now,
				.speedup = is_on ? SPEEDUP : 0,
				.is_slowing = machine->manner == SLOWED_BY_LEDGER,
				.collects = is_on };
}

/* Work varies by a quarter either way. */
static void move_to(const struct machine *machine, struct task *task, const struct instruction *at)
{
	task->at = at->verb == AGAIN ? task->script : at;
	task->random = task->random * 6364136223846793005u + 1442695040888963407u;
	task->work_left =
		machine->step * task->at->operand * (750 + (task->random >> 33) % 500) / 100000;
	if (task->at->verb == SELECTED_WORK && machine->manner == REALLY_FASTER)
		task->work_left /= 2;
	if (task->at->verb == SELECTED_WORK && machine->manner == REALLY_SLOWER)
		task->work_left += task->work_left / 2;
	task->has_event = true;
}

/* As the runtime does at a wait, a wake or a sample. Returns whether the task may go on. */
static bool settle(struct machine *machine, struct task *task)
{
	const struct ledger ledger = ledger_for(machine, task);

	ledger_end_forecast(&task->account, &ledger);
	if (task->queued)
		ledger_queued(&task->account, &ledger, task->queued);
	ledger_earn(&task->account, &ledger, task->selected);
	if (task->was_woken)
		ledger_woken(&task->account, &ledger, task->waker_paid,
			     machine->now - task->left_core);
	task->selected = task->queued = 0;
	task->was_woken = false;
	if (ledger_debt(&task->account, &ledger) > machine->tick / 2) {
		ledger_paused(&task->account, &ledger, machine->tick);
		return false;
	}
	ledger_forecast(&task->account, &ledger,
			(struct outlook){ .long_share = task->at->verb == SELECTED_WORK },
			SAMPLING_PERIOD);
	task->has_event = false;
	return true;
}

static void post(struct machine *machine, const struct task *waker, int semaphore)
{
	struct task *first = NULL;

	for (struct task *task = machine->tasks; task < machine->tasks + machine->count; task++)
		if (task->ready == NEVER && task->awaited == semaphore &&
		    (!first || task->left_core < first->left_core))
			first = task;
	if (!first) {
		machine->semaphores[semaphore]++;
		return;
	}
	first->ready = machine->now + WAKING;
	first->waker_paid = waker->account.paid;
	first->was_woken = true;
}

static void work(struct machine *machine, struct task *task)
{
	task->selected += task->at->verb == SELECTED_WORK ? machine->tick : 0;
	task->work_left -= smaller(machine->tick, task->work_left);
	task->unsampled += machine->tick;
	task->has_event = task->unsampled >= SAMPLING_PERIOD;
	task->unsampled %= SAMPLING_PERIOD;
	if (task->work_left < machine->tick / 2)
		move_to(machine, task, task->at + 1);
}

static void run_for_a_tick(struct machine *machine, struct task *task)
{
	while (!task->has_event || settle(machine, task)) {
		const struct instruction now = *task->at;

		if (now.verb == WORK || now.verb == SELECTED_WORK) {
			work(machine, task);
			return;
		}
		move_to(machine, task, task->at + 1);
		machine->visits += now.verb == VISIT;
		if (now.verb == POST)
			post(machine, task, now.operand);
		if (now.verb == WAIT && machine->semaphores[now.operand] == 0) {
			task->awaited = now.operand;
			task->ready = NEVER;
			task->left_core = machine->now;
			machine->running[task->core] = NULL;
			return;
		}
		if (now.verb == WAIT)
			machine->semaphores[now.operand]--;
	}
}

/* First come, first served, in slices. */
static void schedule(struct machine *machine, int core)
{
	struct task *old = machine->running[core], *next = NULL;

	if (old && machine->now < machine->slice_ends[core])
		return;
	if (old)
		old->ready = old->left_core = machine->now;
	for (struct task *task = machine->tasks; task < machine->tasks + machine->count; task++)
		if (task->core == core && task->ready <= machine->now &&
		    (!next || task->ready < next->ready))
			next = task;
	if (next && !next->was_woken)
		next->queued += machine->now - next->left_core;
	machine->running[core] = next;
	machine->slice_ends[core] = machine->now + TIME_SLICE;
}

double simulate(const struct scenario *scenario, uint64_t step, enum manner manner)
{
	struct machine machine = { .step = step, .tick = step / TICKS_IN_STEP, .manner = manner };

	for (; machine.count < MOST_THREADS && scenario->threads[machine.count].script->verb;
	     machine.count++) {
		struct task *task = &machine.tasks[machine.count];

		task->script = scenario->threads[machine.count].script;
		task->core = scenario->threads[machine.count].core;
		task->random = machine.count;
		task->was_woken = true;
		move_to(&machine, task, task->script);
	}
	for (int i = 0; i < MOST_SEMAPHORES; i++)
		machine.semaphores[i] = scenario->semaphores[i];
	for (; machine.now < STEPS_IN_RUN * step; machine.now += machine.tick) {
		for (int core = 0; core < CORES; core++) {
			schedule(&machine, core);
			if (machine.running[core])
				run_for_a_tick(&machine, machine.running[core]);
			/* A task that blocks leaves the tick to the next. */
			if (!machine.running[core] &&
			    (schedule(&machine, core), machine.running[core]))
				run_for_a_tick(&machine, machine.running[core]);
		}
	}
	return (double)(machine.now - machine.total) / (double)machine.visits;
}
