#include "lib/control/rings.h"

#include "lib/base/clock.h"

#include <sys/param.h>

#define LARGEST_WEIGHT (3600 * SECOND)

static uint64_t little_word_at(const struct coz_ring *ring, uint64_t position)
{
	return ring->words[position % COZ_RING_WORDS];
}

/* Returns the sample's size in words, or 0 if none starts at `at`. */
static uint64_t read_sample(const struct coz_ring *ring, uint64_t at, struct sample *sample)
{
	struct coz_sample *head = &sample->head;
	uint64_t words[COZ_SAMPLE_WORDS];

	if (little_word_at(ring, at + COZ_WORD_TAG) != ~at)
		return 0;
	for (uint32_t i = 0; i < COZ_SAMPLE_WORDS; i++)
		words[i] = little_word_at(ring, at + COZ_WORD_SAMPLE + i);
	memcpy(head, words, sizeof *head);
	if (head->depth > COZ_MAX_FRAMES || head->kind >= COZ_SAMPLE_KINDS || !head->weight ||
	    head->slot >= COZ_MAX_THREADS)
		return 0;
	head->weight = MIN(head->weight, LARGEST_WEIGHT);
	for (uint32_t i = 0; i < head->depth; i++)
		sample->frames[i] = little_word_at(ring, at + COZ_WORD_FRAMES + i);
	/* A writer may have lapped us meanwhile. */
	return ring->head - at <= COZ_RING_WORDS ? COZ_WORD_FRAMES + head->depth : 0;
}

static void drain_ring(struct rings *rings, size_t index, const struct coz_ring *ring,
		       struct collector *collector, uint64_t now)
{
	const uint64_t head = ring->head;
	uint64_t *tail = &rings->tails[index];
	bool skipping = rings->stalled[index];
	struct sample sample;

	if (head - *tail > COZ_RING_WORDS) {
		rings->words_lost += MIN(head - *tail - COZ_RING_WORDS, (uint64_t)1 << 32);
		*tail = head - COZ_RING_WORDS;
		skipping = true;
	}
	rings->stalled[index] = false;
	while (head - *tail - 1 < COZ_RING_WORDS) {
		const uint64_t size = read_sample(ring, *tail, &sample);

		if (size == 0 && !skipping) {
			rings->stalled[index] = true;
			return;
		}
		skipping = size == 0;
		*tail += size ?: 1;
		rings->words_read += size;
		rings->words_lost += size == 0;
		if (size == 0 || !collector)
			continue;
		if (sample.head.kind >= COZ_SAMPLE_WAIT)
			sample.head.weight =
				MIN(sample.head.weight, now - MIN(rings->resumed, now));
		collector_add(collector, &sample, now);
	}
}

void rings_drain(struct rings *rings, const struct coz_shared *shared, struct collector *collector,
		 uint64_t now)
{
	const uint32_t cores = shared->core_limit;

	for (size_t i = 0; i < MIN(cores, COZ_RINGS); i++)
		drain_ring(rings, i, &shared->rings[i], collector, now);
}
