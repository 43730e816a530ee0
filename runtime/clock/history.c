#include "runtime/clock/history.h"

#include <string.h>

void history_add(struct history *history, uintptr_t site, struct step_sample sample)
{
	const uint64_t room = PAST_FRAMES - history->frames_used % PAST_FRAMES;
	const uint64_t first = history->frames_used + (sample.depth > room ? room : 0);

	sample.frames = memcpy(&history->frames[first % PAST_FRAMES], sample.frames,
			       sample.depth * sizeof *sample.frames);
	history->samples[history->count++ % PAST_SAMPLES] =
		(struct past_sample){ site, first, sample };
	history->frames_used = first + sample.depth;
	history->most = history->count > history->most ? history->count : history->most;
}

void history_take_back(struct history *history, uint32_t count)
{
	history->count -= count;
}

void history_forget(struct history *history)
{
	history->count = history->most = 0;
}

const struct past_sample *history_at(const struct history *history, uint32_t age)
{
	const struct past_sample *past =
		&history->samples[(history->count - 1 - age) % PAST_SAMPLES];

	return age < history->count && age + history->most - history->count < PAST_SAMPLES &&
			       history->frames_used - past->first_frame <= PAST_FRAMES ?
		       past :
		       NULL;
}
