/* The frames that no CFI describes: our own, and those of musl. */
#include "runtime/bare/bare.h"

#include "runtime/signal/cfi.h"
#include "runtime/signal/memory.h"

static bool is_own_code(uintptr_t pc)
{
	extern const char __ehdr_start[] __attribute__((visibility("hidden")));
	extern const char __etext[] __attribute__((visibility("hidden")));

	return pc >= (uintptr_t)__ehdr_start && pc < (uintptr_t)__etext;
}

/* A handler may have left a tap by a jump, and what it had on the stack is gone then. */
static const struct tapped *tap_under_way(const struct thread *thread, uintptr_t sp)
{
	const struct tapped *tapped = thread ? thread->host.tapped : NULL;
	struct memory_reader memory = { 0 };

	return tapped && (uintptr_t)tapped >= sp &&
			       memory_is_readable(&memory, (uintptr_t)tapped, sizeof *tapped) &&
			       memory_is_readable(&memory, (uintptr_t)tapped->visit,
						  sizeof *tapped->visit) ?
		       tapped :
		       NULL;
}

enum walk_end walk_bare(struct registers *registers, bool is_interrupted, struct place_stack *stack)
{
	if (!is_own_code(registers->value[ARCH_PC]))
		return is_go() ? go_walk(registers, is_interrupted, stack) : WALK_NOT_BEGUN;

	const struct tapped *tapped =
		stack->depth == 0 ? tap_under_way(this_thread, registers->value[ARCH_SP]) : NULL;

	if (!tapped) {
		if (stack->depth == 0)
			stack->places[stack->depth++] = COZ_PLACE_TRAMPOLINE;
		return WALK_ENDED;
	}
	arch_registers_from_visit(registers, tapped->visit);
	registers->value[ARCH_PC] = tapped->address;
	return WALK_RESUMES;
}

static bool find_cfi(uintptr_t pc, struct frame_entry *entry)
{
	struct module_extent extent;

	return module_find(pc, &extent) &&
	       eh_frame_find(&(struct eh_frame){ extent.frames, (const uint8_t *)extent.begin,
						 (const uint8_t *)extent.end },
			     pc, entry);
}

static bool follows_call(uintptr_t address, uintptr_t *callee, struct memory_reader *code)
{
	return module_find(address - 1, &(struct module_extent){ 0 }) &&
	       memory_is_readable(code, address - 8, 8) && arch_follows_call(address, callee);
}

enum likelihood { NO_CALLER, UNCONFIRMED, DOUBTFUL, LIKELY };

/* A stale address lies at the wrong depth, so its frame would lead to no call. A call of code that
 * has CFI may have been passed on by a jump, but more often it has long returned. */
static enum likelihood judge_return(struct registers registers, const uint64_t *slot,
				    struct memory_reader *stack, struct memory_reader *code)
{
	struct frame_entry entry;
	uintptr_t callee = 0;

	arch_return_by(&registers, slot);

	const uintptr_t address = registers.value[ARCH_PC];

	if (!find_cfi(address - 1, &entry) || !follows_call(address, &callee, code))
		return NO_CALLER;
	if (!cfi_step(&entry, address - 1, &registers, stack) ||
	    !follows_call(registers.value[ARCH_PC], &(uintptr_t){ 0 }, code))
		return UNCONFIRMED;
	return callee && find_cfi(callee, &entry) &&
			       !(memory_is_readable(code, callee, 16) && arch_is_stub(callee)) ?
		       DOUBTFUL :
		       LIKELY;
}

bool host_step_without_cfi(struct registers *registers, bool *is_interrupted)
{
	/* printf alone takes 9 KB for a number. */
	enum { MOST_WORDS = 4096, WORDS_PAST_DOUBT = 24 };
	struct memory_reader stack = { 0 }, code = { 0 };
	uintptr_t slot = registers->value[ARCH_SP], found = 0;
	uintptr_t end = slot + MOST_WORDS * sizeof(uint64_t);
	enum likelihood best = NO_CALLER;
	struct module_extent extent;
	uint64_t word;

	if (arch_step_without_cfi(registers, is_interrupted))
		return true;
	for (; slot < end && best != LIKELY && memory_read_word(&stack, slot, &word);
	     slot += sizeof word) {
		const enum likelihood likelihood =
			module_find(arch_plain_address(word) - 1, &extent) ?
				judge_return(*registers, (const uint64_t *)slot, &stack, &code) :
				NO_CALLER;

		if (likelihood <= best)
			continue;
		best = likelihood;
		found = slot;
		end = likelihood == DOUBTFUL ? slot + WORDS_PAST_DOUBT * sizeof word : end;
	}
	if (found)
		arch_return_by(registers, (const uint64_t *)found);
	*is_interrupted = false;
	return found;
}
