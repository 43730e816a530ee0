#include "runtime/clock/steps.h"

#include <sys/mman.h>

/* All in sampling periods. */
enum { MEMORY = 64, LEAST_SPREAD = 4, MOST_SPREAD = 32, LONG_STEP = 2, MOST_UNSPENT = 16 };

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
		*step = (struct step){ .site = step->site, .selection = selection };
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

static void take_up(struct thread *thread, struct step *step)
{
	thread->step = step;
	step->brought = refreshed(step)->unspent;
	if (step->samples >= ENOUGH_SAMPLES)
		return;

	struct step common = *common_step(step->site);

	if (common.site != step->site || common.selection != step->selection ||
	    common.samples < YOUNG_SAMPLES || common.seen <= 0)
		return;
	if (step->site == SITE_OF_FORKED_CHILD)
		common_step(step->site)->unspent = 0;
	common.samples = ENOUGH_SAMPLES;
	common.selected = clamp(common.selected, 0, common.seen);
	*step = common;
}

static void learn(struct step *step, float time, bool selected, bool spinning)
{
	const float memory = MEMORY * (float)runtime.plan->period, kept = memory / (memory + time);

	step->samples++;
	step->seen = step->seen * kept + time;
	step->selected = step->selected * kept + (selected ? time : 0);
	step->spinning = step->spinning * kept + (spinning ? time : 0);
}

void step_begin(struct thread *thread, uintptr_t site)
{
	struct step *set = &thread->steps[hash_mix(0, site) % (STEPS / WAYS) * WAYS];
	struct step *least = set;

	thread->step_began = thread->wall_mark;
	for (struct step *step = set; step < set + WAYS; step++) {
		if (step->site == site) {
			take_up(thread, step);
			return;
		}
		if (step->site == 0 || (least->site && step->seen < least->seen))
			least = step;
	}
	*least = (struct step){ .site = site };
	take_up(thread, least);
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

void step_add_sample(struct thread *thread, uint64_t weight, bool selected, bool spinning)
{
	struct step *step = refreshed(thread->step);
	/* A rare step has too little time of its own to spend a whole sample in. */
	struct step *spender =
		step->samples >= ENOUGH_SAMPLES ? step : refreshed(&thread->rare_steps);
	const float period = (float)runtime.plan->period;
	const float time = (float)weight;
	struct step *common = common_step(step->site);

	spender->unspent = clamp(spender->unspent + ((float)selected - selected_share(step)) * time,
				 -MOST_UNSPENT * period, MOST_UNSPENT * period);
	learn(step, time, selected, spinning);
	if (step->samples > YOUNG_SAMPLES)
		return;
	if (common->site != step->site)
		*common = (struct step){ .site = step->site };
	learn(refreshed(common), time, selected, spinning);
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
	struct step *step = refreshed(thread->step);
	const uint64_t period = runtime.plan->period;
	const float time = (float)ran;
	/* A long step may hide waits that we cannot see, so there timing matters. */
	const bool is_long = now - thread->step_began > LONG_STEP * period;
	const float part = is_long ? 1 : clamp(time / spread_of(step), 0, 1);
	/* What shorter steps of its kind have left over is theirs. */
	const float held = is_long && step->brought > 0 ? step->brought : 0;

	step->unspent -= held;

	const float own = spend(step, part, selected_share(step) * time, time);

	step->unspent += held;
	return (uint64_t)spend(refreshed(&thread->rare_steps), part, own, time);
}

float step_selected_share(struct thread *thread)
{
	const struct step *step = refreshed(thread->step);
	const float unspent = step->unspent + refreshed(&thread->rare_steps)->unspent;

	return clamp(selected_share(step) + unspent / spread_of(step), 0, 1);
}

float step_spin_share(const struct thread *thread)
{
	const struct step *step = thread->step;

	return step->spinning > 0 ? clamp(step->spinning / step->seen, 0, 1) : 0;
}

uint64_t steps_drain(struct thread *thread)
{
	const struct step *step = refreshed(thread->step);
	struct step *common = common_step(step->site);
	float unspent = step->unspent + refreshed(&thread->rare_steps)->unspent;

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
}
