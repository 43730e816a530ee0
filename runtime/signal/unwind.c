#include "runtime/signal/unwind.h"

#include "runtime/signal/arena.h"
#include "runtime/signal/cfi.h"
#include "runtime/signal/modules.h"
#include "runtime/signal/patches.h"

_Atomic(walker *) foreign_walker;

struct code {
	struct eh_frame frames;
	uintptr_t bias;
	uint32_t module;
	bool is_runtime;
};

static bool holds(const struct code *code, uintptr_t address)
{
	return address >= (uintptr_t)code->frames.begin && address < (uintptr_t)code->frames.end;
}

static void announce(const struct code *code)
{
	const struct coz_loaded_module *loaded = module_loaded(code->module);

	if (!loaded) {
		module_announce(code->module, code->bias);
	} else if (loaded->bias != code->bias && patches_try_lock()) {
		/* This reads whatever now lies where the module was. */
		module_announce(code->module, code->bias);
		patches_unlock();
	}
}

static bool find_code(uintptr_t pc, struct code *code)
{
	struct module_extent extent;

	if (holds(code, pc))
		return true;
	if (!module_find(pc, &extent))
		return false;
	code->frames = (struct eh_frame){ extent.frames, (const uint8_t *)extent.begin,
					  (const uint8_t *)extent.end };
	code->bias = extent.bias;
	code->is_runtime = holds(code, (uintptr_t)&runtime);
	code->module = module_number(&extent);
	announce(code);
	return true;
}

static enum walk_end pass_generated_code(struct registers *registers, uintptr_t pc,
					 struct place_stack *stack)
{
	walker *const walk = foreign_walker;

	return walk ? walk(registers, pc == registers->value[ARCH_PC], stack) : WALK_NOT_BEGUN;
}

/* `*pc` lies within the instruction that the frame is at. */
static bool step_out(const struct code *code, uintptr_t *pc, struct registers *registers,
		     struct memory_reader *memory)
{
	const uint64_t sp = registers->value[ARCH_SP];
	bool is_interrupted = *pc == registers->value[ARCH_PC];
	struct frame_entry entry;
	const bool has_cfi = eh_frame_find(&code->frames, *pc, &entry);

	if (has_cfi ? !cfi_step(&entry, *pc, registers, memory) :
		      !host_step_without_cfi(registers, &is_interrupted))
		return false;
	is_interrupted = has_cfi ? entry.is_signal_frame : is_interrupted;
	*pc = registers->value[ARCH_PC] - !is_interrupted;
	/* Only a signal frame may lead to another stack. */
	return is_interrupted || registers->value[ARCH_SP] >= sp;
}

uint32_t unwind(struct registers *registers, coz_place frames[static COZ_MAX_FRAMES])
{
	struct memory_reader memory = { 0 };
	struct code code = { 0 };
	struct place_stack stack = { frames, 0 };
	uintptr_t pc = registers->value[ARCH_PC];

	for (int step = 0; step < COZ_MAX_FRAMES && stack.depth < COZ_MAX_FRAMES; step++) {
		const enum walk_end end = pass_generated_code(registers, pc, &stack);

		if (end == WALK_ENDED && stack.depth < COZ_MAX_FRAMES)
			return stack.depth;
		if (end != WALK_NOT_BEGUN) {
			pc = registers->value[ARCH_PC] - (end != WALK_RESUMES);
			continue;
		}
		if (!find_code(pc, &code)) {
			if (stack.depth == 0)
				frames[stack.depth++] = arenas_hold(pc) ? COZ_PLACE_TRAMPOLINE :
									  coz_place_make(0, pc);
			return stack.depth;
		}
		if (!code.is_runtime)
			frames[stack.depth++] = coz_place_make(code.module, pc - code.bias);
		if (!step_out(&code, &pc, registers, &memory))
			return stack.depth;
	}
	trouble(COZ_TROUBLE_DEPTH);
	return stack.depth;
}
