#include "runtime/signal/unwind.h"

#include "runtime/signal/arena.h"
#include "runtime/signal/cfi.h"
#include "runtime/signal/modules.h"
#include "runtime/signal/patches.h"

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
	code->frames = (struct eh_frame){ extent.eh_frame, (const uint8_t *)extent.begin,
					  (const uint8_t *)extent.end };
	code->bias = extent.link->l_addr;
	code->is_runtime = holds(code, (uintptr_t)&runtime);
	code->module = module_number(&extent);
	announce(code);
	return true;
}

uint32_t unwind(struct registers *registers, coz_place frames[static COZ_MAX_FRAMES])
{
	struct memory_reader memory = { 0 };
	struct code code = { 0 };
	uintptr_t pc = registers->value[ARCH_PC];
	uint32_t depth = 0;

	for (int step = 0; step < COZ_MAX_FRAMES; step++) {
		const uint64_t stack = registers->value[ARCH_SP];
		struct frame_entry entry;

		if (!find_code(pc, &code)) {
			if (depth == 0)
				frames[depth++] = arenas_hold(pc) ? COZ_PLACE_TRAMPOLINE :
								    coz_place_make(0, 0);
			return depth;
		}
		if (!code.is_runtime)
			frames[depth++] = coz_place_make(code.module, pc - code.bias);
		if (!eh_frame_find(&code.frames, pc, &entry) ||
		    !cfi_step(&entry, pc, registers, &memory))
			return depth;
		/* Only a signal frame may lead to another stack. */
		if (!entry.is_signal_frame && registers->value[ARCH_SP] < stack)
			return depth;
		pc = registers->value[ARCH_PC] - !entry.is_signal_frame;
	}
	trouble(COZ_TROUBLE_DEPTH);
	return depth;
}
