/* A thread's latest samples, by the step that each fell in.
 *
 * An experiment is too short to learn which steps run the selected code. Credit would meanwhile go
 * to the wrong ones: that of code outside a lock, say, to the step that holds it. So each new
 * selection is first held against these.
 */
#ifndef COZ_RUNTIME_HISTORY_H
#define COZ_RUNTIME_HISTORY_H

#include "runtime/abi.h"

#include <stdbool.h>

enum { PAST_SAMPLES = 64, PAST_FRAMES = 2048 };

struct step_sample {
	const coz_place *frames;
	uint32_t depth;
	struct coz_stage stage;
	uint64_t weight;
	bool is_spinning;
};

/* Starts zeroed. Both arrays are rings. */
struct history {
	uint64_t count, frames_used;
	uint64_t most; /* that `count` has been */
	struct past_sample {
		uintptr_t site;
		uint64_t first_frame;
		struct step_sample sample;
	} samples[PAST_SAMPLES];
	coz_place frames[PAST_FRAMES];
};

void history_add(struct history *history, uintptr_t site, struct step_sample sample);
void history_take_back(struct history *history, uint32_t count);
void history_forget(struct history *history);
/* By age, from 0 for the newest. NULL if it is no longer there. */
const struct past_sample *history_at(const struct history *history, uint32_t age);

#endif
