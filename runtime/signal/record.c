#include "runtime/signal/record.h"

#include "runtime/signal/unwind.h"

void record_sample(const struct thread *thread, uint32_t depth, enum coz_sample_kind kind,
		   uint64_t weight)
{
	struct coz_ring *ring =
		&runtime.shared->rings[(this_core() - runtime.shared->cores) % COZ_RINGS];
	const uint64_t at = atomic_fetch_add(&ring->head, COZ_WORD_FRAMES + depth);

	STORE(ring->words[(at + COZ_WORD_SHAPE) % COZ_RING_WORDS],
	      depth | kind << 16 | (uint32_t)runtime.is_load << 24);
	STORE(ring->words[(at + COZ_WORD_WEIGHT) % COZ_RING_WORDS], weight);
	for (uint32_t i = 0; i < depth; i++)
		STORE(ring->words[(at + COZ_WORD_FRAMES + i) % COZ_RING_WORDS], thread->frames[i]);
	atomic_store_explicit(&ring->words[at % COZ_RING_WORDS], ~at, memory_order_release);
}

bool stack_is_spinning(const struct thread *thread, uint32_t depth)
{
	const uint64_t count = depth ? runtime.plan->spin_count : 0;

	for (uint64_t i = 0; i < count; i++)
		if (runtime.plan->spins[i] == thread->frames[0])
			return true;
	return false;
}

bool stack_is_selected(const struct thread *thread, uint32_t depth)
{
	const struct coz_plan *plan = runtime.plan;

	return !runtime.is_load &&
	       coz_selection_holds(&plan->selections[plan->selection % 2], thread->frames, depth);
}

uint32_t stack_capture(struct thread *thread)
{
	struct registers registers = { 0 };

	arch_registers_here(&registers);
	return unwind(&registers, thread->frames);
}
