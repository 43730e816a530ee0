#include "runtime/clock/steps.h"

#include "runtime/signal/record.h"

#include <sys/mman.h>

/* All in sampling periods. */
enum { MEMORY = 64, LEAST_SPREAD = 4, MOST_SPREAD = 32, LONG_STEP = 2, MOST_UNSPENT = 16 };

/* A step is long from this many times the median of its kind, but an interrupt does not make it so.
 */
#define MEDIANS_IN_A_LONG_STEP 2.5f
#define SHORTEST_LONG_STEP MICROSECONDS(80)
/* What a signal costs outside its handler, in a virtual machine. */
#define SIGNAL_DELIVERY MICROSECONDS(40)
/* No code lies at an address with this bit flipped. */
#define LONG_KIND_OF(site) ((site) ^ (uintptr_t)1 << (SITE_ADDRESS_BITS - 1))

enum { WAYS = 4, ENOUGH_SAMPLES = 3, YOUNG_SAMPLES = 8, COMMON_STEPS = 256 };

/* What threads that are new to a step have seen of it, so that each thread of a large pool
 * need not learn it anew. A race here only spoils a first guess. */
static struct step private_steps[COMMON_STEPS], *common_steps = private_steps;

static float clamp(float value, float low, float high)
{
	return value < low ? low : value > high ? high : value;
}

static struct step *refreshed(struct step *step)
{
	const uint32_t selection = LOAD(runtime.plan->selection);

	if (step->selection != selection)
		*step = (struct step){ .site = step->site,
				       .median = step->median,
				       .selection = selection };
	return step;
}

static float selected_share(const struct step *step)
{
	return step->samples >= ENOUGH_SAMPLES ? step->selected / step->seen : 0;
}

/* The time over which to spend what is unspent. The better a step is known, the more of that is
 * luck, and bursts of credit would empty queues that a real speedup keeps full. */
static float spread_of(const struct step *step)
{
	return clamp((float)step->samples / 2, LEAST_SPREAD, MOST_SPREAD) *
		       (float)runtime.plan->period +
	       1;
}

static struct step *common_step(uintptr_t site)
{
	return &common_steps[hash_mix(1, site) % COMMON_STEPS];
}

static struct step *taken_up(struct step *step)
{
	if (refreshed(step)->samples >= ENOUGH_SAMPLES)
		return step;

	struct step common = *common_step(step->site);

	if (common.site != step->site || common.selection != step->selection ||
	    common.samples < YOUNG_SAMPLES || common.seen <= 0)
		return step;
	if (step->site == SITE_OF_FORKED_CHILD)
		common_step(step->site)->unspent = 0;
	common.samples = ENOUGH_SAMPLES;
	common.selected = clamp(common.selected, 0, common.seen);
	common.median = step->median;
	*step = common;
	return step;
}

static void learn(struct step *step, float time, float selected, bool spinning)
{
	const float memory = MEMORY * (float)runtime.plan->period, kept = memory / (memory + time);

	step->samples++;
	step->seen = step->seen * kept + time;
	step->selected = step->selected * kept + selected * time;
	step->spinning = step->spinning * kept + (spinning ? time : 0);
}

/* A long step's kind is in the set after the usual one's, so it cannot evict that. */
static struct step *set_of(struct thread *thread, uintptr_t site, bool is_long)
{
	return &thread->steps[(hash_mix(0, site) + is_long) % (STEPS / WAYS) * WAYS];
}

static struct step *find_kind(struct step *set, uintptr_t site)
{
	for (struct step *step = set; step < set + WAYS; step++)
		if (step->site == site)
			return step;
	return NULL;
}

static struct step *add_kind(struct step *set, uintptr_t site)
{
	struct step *least = set;

	for (struct step *step = set; step < set + WAYS; step++)
		if (step->site == 0 || (least->site && step->seen < least->seen))
			least = step;
	*least = (struct step){ .site = site };
	return least;
}

static struct step *kind_of(struct thread *thread, uintptr_t site, bool is_long)
{
	struct step *set = set_of(thread, site, is_long);

	site = is_long ? LONG_KIND_OF(site) : site;
	return taken_up(find_kind(set, site) ?: add_kind(set, site));
}

static void learn_length(struct step *step, float length)
{
	const float nudge = 1.03f;

	if (step->median == 0)
		step->median = length;
	step->median *= length > step->median ? nudge : 1 / nudge;
}

/* 0 unless a long step of this kind is a rare one. */
static uint64_t rare_length(const struct step *step)
{
	const uint64_t length =
		larger((uint64_t)(MEDIANS_IN_A_LONG_STEP * step->median), SHORTEST_LONG_STEP);

	return step->median > 0 && length < LONG_STEP * (uint64_t)runtime.plan->period ? length : 0;
}

/* For how long the present step may run and still be a usual one. */
static uint64_t usual_length(const struct thread *thread)
{
	return (rare_length(thread->step) ?: LONG_STEP * (uint64_t)runtime.plan->period) +
	       thread->lap.signals;
}

/* What the present step is credited by. */
static struct step *present_kind(struct thread *thread)
{
	struct step *kind = thread->lap.is_long ? kind_of(thread, thread->step->site, true) : NULL;

	return kind && kind->samples >= ENOUGH_SAMPLES ? kind : refreshed(thread->step);
}

static float share_of_sample(struct step_sample sample)
{
	return sample.is_spinning ? 0 :
				    stack_selected_share(sample.frames, sample.depth, sample.stage);
}

static void learn_and_share(struct step *step, struct step_sample sample, float selected)
{
	const float time = (float)sample.weight;
	struct step *common = common_step(step->site);

	learn(step, time, selected, sample.is_spinning);
	if (step->samples > YOUNG_SAMPLES)
		return;
	if (common->site != step->site)
		*common = (struct step){ .site = step->site };
	learn(refreshed(common), time, selected, sample.is_spinning);
}

static void learn_sample(struct thread *thread, struct step_sample sample)
{
	const float selected = share_of_sample(sample);
	struct step *step = present_kind(thread);
	/* A rare step has too little time of its own to spend a whole sample in. */
	struct step *spender =
		step->samples >= ENOUGH_SAMPLES ? step : refreshed(&thread->rare_steps);
	const float most = MOST_UNSPENT * (float)runtime.plan->period;

	spender->unspent =
		clamp(spender->unspent + (selected - selected_share(step)) * (float)sample.weight,
		      -most, most);
	learn_and_share(step, sample, selected);
	if (!thread->lap.is_long)
		return;
	history_add(&thread->long_history, LONG_KIND_OF(thread->step->site), sample);
	if (step == thread->step)
		learn_and_share(kind_of(thread, step->site, true), sample, selected);
}

/* Call it once the present step is known to be long, or not to be. */
static void learn_samples(struct thread *thread)
{
	for (uint32_t age = thread->lap.unlearnt; age--;) {
		const struct past_sample *past = history_at(&thread->history, age);

		if (past)
			learn_sample(thread, past->sample);
	}
	if (thread->lap.is_long)
		history_take_back(&thread->history, thread->lap.unlearnt);
	thread->lap.unlearnt = 0;
}

static void note_length(struct thread *thread, uint64_t ran)
{
	thread->lap.is_long = thread->lap.is_long || ran > usual_length(thread);
	if (thread->lap.is_long && thread->lap.unlearnt)
		learn_samples(thread);
}

/* Where nearly every step is long, the usual kind has no samples to credit a step's beginning by.
 */
static void borrow_from_long_kind(struct thread *thread)
{
	struct step *step = thread->step;

	if (step->samples > ENOUGH_SAMPLES || step->median < (float)runtime.plan->period)
		return;

	const struct step *kind = kind_of(thread, step->site, true);

	if (kind->samples <= ENOUGH_SAMPLES)
		return;
	step->samples = ENOUGH_SAMPLES;
	step->seen = kind->seen;
	step->selected = kind->selected;
	step->spinning = kind->spinning;
}

void step_begin(struct thread *thread, uintptr_t site)
{
	if (thread->lap.unlearnt)
		learn_samples(thread);
	if (thread->lap.ran > thread->lap.signals)
		learn_length(thread->step, (float)(thread->lap.ran - thread->lap.signals));
	thread->step = kind_of(thread, site, false);
	thread->lap = (struct lap){ .began = thread->wall_mark };
	borrow_from_long_kind(thread);
}

void steps_before_fork(void)
{
	if (common_steps != private_steps)
		return;

	const long shared = SYSCALL(mmap, 0, sizeof private_steps, PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (shared > 0)
		common_steps = (struct step *)shared;
}

void steps_in_forked_child(struct thread *thread)
{
	steps_forget(thread);
	step_begin(thread, SITE_OF_FORKED_CHILD);
}

static void recall(struct thread *thread, const struct history *history, uint32_t skipped)
{
	for (uint32_t age = smaller(history->count, PAST_SAMPLES); age-- > skipped;) {
		const struct past_sample *past = history_at(history, age);

		for (struct step *step = thread->steps; past && step < thread->steps + STEPS;
		     step++)
			if (step->site == past->site)
				learn(refreshed(step), (float)past->sample.weight,
				      share_of_sample(past->sample), past->sample.is_spinning);
	}
}

void steps_recall(struct thread *thread)
{
	const uint32_t selection = LOAD(runtime.plan->selection);

	if (thread->recalled == selection)
		return;
	thread->recalled = selection;
	recall(thread, &thread->history, thread->lap.unlearnt);
	recall(thread, &thread->long_history, 0);
}

void step_note_signal(struct thread *thread, uint64_t unaccounted, uint64_t handling)
{
	thread->lap.signals += handling + SIGNAL_DELIVERY + 2 * thread->stop_cost;
	note_length(thread, thread->lap.ran + unaccounted + handling);
}

bool step_is_rare(const struct thread *thread)
{
	return thread->lap.is_long && rare_length(thread->step);
}

bool step_add_sample(struct thread *thread, struct step_sample sample)
{
	if (thread->lap.is_long) {
		learn_sample(thread, sample);
	} else {
		history_add(&thread->history, thread->step->site, sample);
		thread->lap.unlearnt++;
	}
	return share_of_sample(sample) > 0;
}

/* Spends `part` of what is unspent, keeping the result between 0 and `time`. */
static float spend(struct step *step, float part, float expected, float time)
{
	const float selected = clamp(expected + step->unspent * part, 0, time);

	step->unspent -= selected - expected;
	return selected;
}

uint64_t step_selected_time(struct thread *thread, uint64_t ran, uint64_t now)
{
	note_length(thread, thread->lap.ran += ran);

	struct step *step = present_kind(thread);
	const float time = (float)ran, share = selected_share(step);
	/* A step of this length may hide waits that we cannot see, so there timing matters. */
	const bool is_urgent = thread->lap.is_long &&
			       now - thread->lap.began > LONG_STEP * (uint64_t)runtime.plan->period;
	const float part = is_urgent ? 1 : clamp(time / spread_of(step), 0, 1);
	float expected = share * time;

	if (step == thread->step) {
		thread->lap.taken_as_usual += thread->lap.is_long ? 0 : time;
	} else {
		expected += (share - selected_share(refreshed(thread->step))) *
			    thread->lap.taken_as_usual;
		thread->lap.taken_as_usual = 0;
	}
	return (uint64_t)spend(refreshed(&thread->rare_steps), part,
			       spend(step, part, expected, time), time);
}

static float credited_share(struct thread *thread, const struct step *step)
{
	const float unspent = step->unspent + refreshed(&thread->rare_steps)->unspent;

	return clamp(selected_share(step) + unspent / spread_of(step), 0, 1);
}

float step_selected_share(struct thread *thread)
{
	return credited_share(thread, present_kind(thread));
}

struct outlook step_outlook(struct thread *thread)
{
	const uintptr_t site = thread->step->site;
	struct step *kind = thread->lap.is_long ?
				    NULL :
				    find_kind(set_of(thread, site, true), LONG_KIND_OF(site));
	const float share = step_selected_share(thread);

	if (!kind || refreshed(kind)->samples < ENOUGH_SAMPLES)
		return (struct outlook){ share, share, 0 };
	return (struct outlook){ share, credited_share(thread, kind),
				 excess(usual_length(thread), thread->lap.ran) };
}

float step_spin_share(struct thread *thread)
{
	const struct step *step = present_kind(thread);

	return step->spinning > 0 ? clamp(step->spinning / step->seen, 0, 1) : 0;
}

uint64_t steps_drain(struct thread *thread)
{
	learn_samples(thread);

	const struct step *step = refreshed(thread->step);
	struct step *common = common_step(step->site);
	float unspent = step->unspent + kind_of(thread, step->site, true)->unspent +
			refreshed(&thread->rare_steps)->unspent;

	/* A child that went by its siblings' share may have had too much, so the next makes up. */
	if (step->site == SITE_OF_FORKED_CHILD && step->samples >= ENOUGH_SAMPLES &&
	    common->site == step->site) {
		refreshed(common)->unspent += unspent;
		unspent = 0;
	}
	steps_forget(thread);
	return unspent > 0 ? (uint64_t)unspent : 0;
}

void steps_forget(struct thread *thread)
{
	for (struct step *step = thread->steps; step < thread->steps + STEPS; step++)
		*step = (struct step){ .site = step->site };
	thread->rare_steps = (struct step){ 0 };
	history_forget(&thread->history);
	history_forget(&thread->long_history);
	thread->lap.unlearnt = 0;
}
