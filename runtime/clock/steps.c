#include "runtime/clock/steps.h"

#include "runtime/signal/record.h"

#include <sys/mman.h>

/* All in sampling periods. */
enum { MEMORY = 64, LEAST_SPREAD = 4, MOST_SPREAD = 32, LONG_STEP = 2, MOST_UNSPENT = 16 };

#define SHORTEST_HEAD MICROSECONDS(60)
#define LONGEST_HEAD MILLISECONDS(2)
/* No code lies at an address with this bit flipped. */
#define TAIL_OF(site) ((site) ^ (uintptr_t)1 << (SITE_ADDRESS_BITS - 1))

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
				       .mean = step->mean,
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
	common.mean = step->mean;
	*step = common;
	return step;
}

static void learn(struct step *step, float time, bool selected, bool spinning)
{
	const float memory = MEMORY * (float)runtime.plan->period, kept = memory / (memory + time);

	step->samples++;
	step->seen = step->seen * kept + time;
	step->selected = step->selected * kept + (selected ? time : 0);
	step->spinning = step->spinning * kept + (spinning ? time : 0);
}

static struct step *find_step(struct thread *thread, uint64_t hash, uintptr_t site)
{
	struct step *set = &thread->steps[hash % (STEPS / WAYS) * WAYS];
	struct step *least = set;

	for (struct step *step = set; step < set + WAYS; step++) {
		if (step->site == site)
			return taken_up(step);
		if (step->site == 0 || (least->site && step->seen < least->seen))
			least = step;
	}
	*least = (struct step){ .site = site };
	return taken_up(least);
}

static void learn_length(struct step *step, float length)
{
	enum { STEPS_REMEMBERED = 128 };
	const float nudge = 1.03f;

	if (step->median == 0)
		step->median = step->mean = length;
	step->median *= length > step->median ? nudge : 1 / nudge;
	step->mean += (length - step->mean) / STEPS_REMEMBERED;
}

/* Short only where rare, long steps hold much of the time. A sample comes late by what its signal
 * costs, which must not put it in the tail. */
static uint64_t head_length(const struct thread *thread)
{
	const struct step *step = thread->step;

	if (step->mean <= 1.5f * step->median)
		return LONGEST_HEAD;
	return smaller(larger((uint64_t)(2.5f * step->median), SHORTEST_HEAD) +
			       2 * thread->stop_cost,
		       LONGEST_HEAD);
}

/* It is in the set after its head's, so it cannot evict that. */
static struct step *tail_of(struct thread *thread)
{
	const uintptr_t site = thread->step->site;

	return find_step(thread, hash_mix(0, site) + 1, TAIL_OF(site));
}

/* The part that stands for the present step once it has run for `time`. */
static struct step *part_after(struct thread *thread, uint64_t time)
{
	struct step *tail = time > head_length(thread) ? tail_of(thread) : NULL;

	return tail && tail->samples >= ENOUGH_SAMPLES ? tail : refreshed(thread->step);
}

void step_begin(struct thread *thread, uintptr_t site)
{
	if (thread->step_ran)
		learn_length(thread->step, (float)thread->step_ran);
	thread->step = find_step(thread, hash_mix(0, site), site);
	thread->step_began = thread->wall_mark;
	thread->step_ran = 0;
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

static bool is_selected(struct step_sample sample)
{
	return !sample.is_spinning && stack_is_selected(sample.frames, sample.depth, sample.stage);
}

void steps_recall(struct thread *thread)
{
	const uint32_t selection = LOAD(runtime.plan->selection);

	if (thread->recalled == selection)
		return;
	thread->recalled = selection;
	for (uint32_t age = smaller(thread->history.count, PAST_SAMPLES); age--;) {
		const struct past_sample *past = history_at(&thread->history, age);

		for (struct step *step = thread->steps; past && step < thread->steps + STEPS;
		     step++)
			if (step->site == past->site)
				learn(refreshed(step), (float)past->sample.weight,
				      is_selected(past->sample), past->sample.is_spinning);
	}
}

static void learn_and_share(struct thread *thread, struct step *step, struct step_sample sample,
			    bool selected)
{
	const float time = (float)sample.weight;
	struct step *common = common_step(step->site);

	history_add(&thread->history, step->site, sample);
	learn(step, time, selected, sample.is_spinning);
	if (step->samples > YOUNG_SAMPLES)
		return;
	if (common->site != step->site)
		*common = (struct step){ .site = step->site };
	learn(refreshed(common), time, selected, sample.is_spinning);
}

bool step_add_sample(struct thread *thread, struct step_sample sample, uint64_t unaccounted)
{
	const bool selected = is_selected(sample);
	const uint64_t ran = thread->step_ran + unaccounted;
	struct step *step = part_after(thread, ran);
	/* A rare step has too little time of its own to spend a whole sample in. */
	struct step *spender =
		step->samples >= ENOUGH_SAMPLES ? step : refreshed(&thread->rare_steps);
	const float period = (float)runtime.plan->period;
	const float time = (float)sample.weight;

	spender->unspent = clamp(spender->unspent + ((float)selected - selected_share(step)) * time,
				 -MOST_UNSPENT * period, MOST_UNSPENT * period);
	learn_and_share(thread, step, sample, selected);
	if (ran > head_length(thread) && step == thread->step)
		learn_and_share(thread, tail_of(thread), sample, selected);
	return selected;
}

/* Spends `part` of what is unspent, keeping the result between 0 and `time`. */
static float spend(struct step *step, float part, float expected, float time)
{
	const float selected = clamp(expected + step->unspent * part, 0, time);

	step->unspent -= selected - expected;
	return selected;
}

static uint64_t run_on(struct thread *thread, uint64_t ran, bool is_long)
{
	struct step *step = part_after(thread, thread->step_ran += ran);
	const float time = (float)ran;
	const float part = is_long ? 1 : clamp(time / spread_of(step), 0, 1);
	const float own = spend(step, part, selected_share(step) * time, time);

	return (uint64_t)spend(refreshed(&thread->rare_steps), part, own, time);
}

uint64_t step_selected_time(struct thread *thread, uint64_t ran, uint64_t now)
{
	/* A long step may hide waits that we cannot see, so there timing matters. */
	const bool is_long = now - thread->step_began > LONG_STEP * (uint64_t)runtime.plan->period;
	const uint64_t in_head = smaller(ran, excess(head_length(thread), thread->step_ran));
	const uint64_t selected = in_head ? run_on(thread, in_head, false) : 0;

	return selected + (ran > in_head ? run_on(thread, ran - in_head, is_long) : 0);
}

float step_selected_share(struct thread *thread)
{
	const struct step *step = part_after(thread, thread->step_ran);
	const float unspent = step->unspent + refreshed(&thread->rare_steps)->unspent;

	return clamp(selected_share(step) + unspent / spread_of(step), 0, 1);
}

float step_spin_share(struct thread *thread)
{
	const struct step *step = part_after(thread, thread->step_ran);

	return step->spinning > 0 ? clamp(step->spinning / step->seen, 0, 1) : 0;
}

uint64_t steps_drain(struct thread *thread)
{
	const struct step *step = refreshed(thread->step);
	struct step *common = common_step(step->site);
	float unspent =
		step->unspent + tail_of(thread)->unspent + refreshed(&thread->rare_steps)->unspent;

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
	thread->history.count = 0;
}
