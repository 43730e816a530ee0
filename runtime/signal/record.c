#include "runtime/signal/record.h"

#include "runtime/signal/stage.h"
#include "runtime/signal/unwind.h"

void record_sample(const struct thread *thread, uint32_t depth, struct coz_stage stage,
		   struct weight weight)
{
	const union {
		struct coz_sample sample;
		uint64_t words[COZ_SAMPLE_WORDS];
	} head = { { .weight = weight.time,
		     .origin = stage_origin(thread),
		     .step = stage.step,
		     .tid = LOAD(thread->tid),
		     .slot = slot_number(thread),
		     .waker = stage.sample_kind == COZ_SAMPLE_IDLE ? thread->waker : 0,
		     .executable = runtime.modules[0].module,
		     .depth = depth,
		     .kind = stage.sample_kind,
		     .is_load = runtime.is_load,
		     .in_kernel = weight.in_kernel } };
	struct coz_ring *ring =
		&runtime.shared->rings[(this_core() - runtime.shared->cores) % COZ_RINGS];
	const uint64_t at = atomic_fetch_add(&ring->head, COZ_WORD_FRAMES + depth);

	atomic_thread_fence(memory_order_release); /* its reader tells a lap by the head */
	for (uint32_t i = 0; i < COZ_SAMPLE_WORDS; i++)
		STORE(ring->words[(at + COZ_WORD_SAMPLE + i) % COZ_RING_WORDS], head.words[i]);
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

float stack_selected_share(const coz_place *frames, uint32_t depth, struct coz_stage stage)
{
	const struct coz_plan *plan = runtime.plan;

	/* A load generator is tested only as a whole. */
	return coz_selection_share(&plan->selections[plan->selection % 2], stage, frames,
				   runtime.is_load ? 0 : depth);
}

uint32_t stack_capture(struct thread *thread)
{
	struct registers registers = { 0 };

	arch_registers_here(registers.value);
	return unwind(&registers, thread->frames);
}
