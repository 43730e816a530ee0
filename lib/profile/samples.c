/* The samples of a run, as an ordinary profiler lists them. */
#include "lib/profile/profile.h"

#include "lib/base/text.h"

void run_samples_clear(struct run_samples *samples)
{
	CLEAR(&samples->threads);
	CLEAR(&samples->stages);
	CLEAR(&samples->frames);
	CLEAR(&samples->sites);
	CLEAR(&samples->stacks);
	CLEAR(&samples->site_frames);
	CLEAR(&samples->stack_sites);
}

/* Code that was inlined from outside the scope belongs to the line that called it. */
static const struct frame *shown_frame(const struct run_samples *samples, const struct site *site,
				       struct lens *lens)
{
	uint32_t level = 0;

	while (level + 1 < site->frame_count &&
	       (!site_frame(samples, site, level)->line ||
		lens_excludes(lens, site, site_frame(samples, site, level))))
		level++;
	return site_frame(samples, site, level);
}

/* Excluded code belongs to its caller, if it has one that is not. */
static const struct site *shown_site(const struct run_samples *samples, const struct stack *stack,
				     struct lens *lens)
{
	for (uint32_t level = 0; level < stack->depth; level++) {
		const struct site *site = stack_site(samples, stack, level);

		if (!lens_excludes(lens, site, shown_frame(samples, site, lens)))
			return site;
	}
	return stack_site(samples, stack, 0);
}

static void add_address(struct profile *profile, struct run *run, const struct stack *stack,
			struct lens *lens)
{
	const struct site *site = shown_site(&run->sampled, stack, lens);
	struct run_address *address = profile_address(profile, run, site->module, site->address);
	const struct frame *frame = shown_frame(&run->sampled, site, lens);

	address->location = frame->location;
	address->function = frame->name;
	address->symbol = site->symbol ?: frame->name;
	address->declared = site_frame(&run->sampled, site, site->frame_count - 1)->declared;
	address->samples += stack->amounts.samples;
	address->time += stack->amounts.time;
}

static void add_folded(struct profile *profile, struct run *run, const struct stack *stack)
{
	const struct run_samples *samples = &run->sampled;
	struct text text = { 0 };
	FILE *out = text_stream(&text);

	for (uint32_t level = stack->depth; level--;) {
		const struct site *site = stack_site(samples, stack, level);

		for (uint32_t inlined = site->frame_count; inlined--;) {
			for (const char *at = site_frame(samples, site, inlined)->name; *at; at++)
				putc_unlocked(*at == ';' ? ',' : *at, out);
			fputs(level || inlined ? ";" : "", out);
		}
	}

	AUTO_FREE char *frames = text_finish(&text);

	profile_stack(profile, run, name_of(frames), stack_site(samples, stack, 0)->module)->time +=
		stack->amounts.time;
}

void profile_list_times(struct profile *profile, const struct focus *focus)
{
	AUTO(lens_clear) struct lens lens = { .focus = focus };

	EACH (run, &profile->runs) {
		EACH (stack, &(*run)->sampled.stacks) {
			if (!stack->depth || !activity_uses_cpu(stack->stage->activity) ||
			    !lens_has_thread(&lens, stack->stage->thread) ||
			    !lens_has_stack(&lens, &(*run)->sampled, stack))
				continue;
			if (!profile->skips_addresses)
				add_address(profile, *run, stack, &lens);
			if (!profile->skips_stacks)
				add_folded(profile, *run, stack);
		}
	}
}
