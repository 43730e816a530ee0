#include "runtime/signal/unwind.h"

#include "runtime/signal/cfi.h"
#include "runtime/signal/modules.h"
#include "runtime/signal/patches.h"

#include <dlfcn.h>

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
	} else if (loaded->bias != code->bias && patches_try_lock(false)) {
		/* This reads whatever now lies where the module was. */
		module_announce(code->module, code->bias);
		patches_unlock();
	}
}

static bool find_code(uintptr_t pc, struct code *code)
{
	struct dl_find_object found;

	if (holds(code, pc))
		return true;
	if (_dl_find_object((void *)pc, &found) != 0)
		return false;
	code->frames =
		(struct eh_frame){ found.dlfo_eh_frame, found.dlfo_map_start, found.dlfo_map_end };
	code->bias = found.dlfo_link_map->l_addr;
	code->is_runtime = holds(code, (uintptr_t)&runtime);
	code->module = module_number(found.dlfo_map_start, code->bias, found.dlfo_link_map->l_name);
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
				frames[depth++] = module_arena_holds(pc) ? COZ_PLACE_TRAMPOLINE :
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
