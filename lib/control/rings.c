#include "lib/control/rings.h"

#include "lib/base/clock.h"

#include <sys/param.h>

#define LARGEST_WEIGHT (3600 * SECOND)

static uint64_t word_at(const struct coz_ring *ring, uint64_t position)
{
	return ring->words[position % COZ_RING_WORDS];
}

/* Returns the sample's size in words, or 0 if none starts at `at`. */
static uint64_t read_sample(const struct coz_ring *ring, uint64_t at, struct sample *sample,
			    bool *is_load)
{
	if (word_at(ring, at + COZ_WORD_TAG) != ~at)
		return 0;

	const uint64_t shape = word_at(ring, at + COZ_WORD_SHAPE);

	sample->depth = shape & 0xffff;
	sample->kind = shape >> 16 & 0xff;
	sample->weight = word_at(ring, at + COZ_WORD_WEIGHT);
	*is_load = shape >> 24;
	if (sample->depth > COZ_MAX_FRAMES || sample->kind >= COZ_SAMPLE_KINDS || !sample->weight)
		return 0;
	sample->weight = MIN(sample->weight, LARGEST_WEIGHT);
	for (uint32_t i = 0; i < sample->depth; i++)
		sample->frames[i] = word_at(ring, at + COZ_WORD_FRAMES + i);
	/* A writer may have lapped us meanwhile. */
	return ring->head - at <= COZ_RING_WORDS ? COZ_WORD_FRAMES + sample->depth : 0;
}

static void drain_ring(struct rings *rings, size_t index, const struct coz_ring *ring,
		       struct candidates *candidates, uint64_t now)
{
	const uint64_t head = ring->head;
	uint64_t *tail = &rings->tails[index];
	bool skipping = rings->stalled[index];
	struct sample sample;
	bool is_load = false;

	if (head - *tail > COZ_RING_WORDS) {
		rings->words_lost += MIN(head - *tail - COZ_RING_WORDS, (uint64_t)1 << 32);
		*tail = head - COZ_RING_WORDS;
		skipping = true;
	}
	rings->stalled[index] = false;
	while (head - *tail - 1 < COZ_RING_WORDS) {
		const uint64_t size = read_sample(ring, *tail, &sample, &is_load);

		if (size == 0 && !skipping) {
			rings->stalled[index] = true;
			return;
		}
		skipping = size == 0;
		*tail += size ?: 1;
		rings->words_read += size;
		rings->words_lost += size == 0;
		if (size == 0 || !candidates || is_load)
			continue;
		if (sample.kind != COZ_SAMPLE_CPU)
			sample.weight = MIN(sample.weight, now - MIN(rings->resumed, now));
		if (sample.weight)
			candidates_add_sample(candidates, &sample, now);
	}
}

void rings_drain(struct rings *rings, const struct coz_shared *shared,
		 struct candidates *candidates, uint64_t now)
{
	const uint32_t cores = shared->core_limit;

	for (size_t i = 0; i < MIN(cores, COZ_RINGS); i++)
		drain_ring(rings, i, &shared->rings[i], candidates, now);
}
