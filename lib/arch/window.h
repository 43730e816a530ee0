/* Chooses the instructions that a patch replaces. */
#ifndef COZ_WINDOW_H
#define COZ_WINDOW_H

#include "lib/arch/code_map.h"
#include "runtime/abi.h"

struct window {
	struct span span;
	enum coz_patch_form form;
	bool is_wide;	 /* several instructions, so a thread could be stopped inside */
	bool is_plain;	 /* one, which GDB can step through like any other */
	bool fakes_call; /* it pushes the original return address */
	int cost;
};

typedef VECTOR(struct window) window_list;

struct window_rules {
	/* Sorted addresses at which a thread is stopped or a breakpoint is set. */
	const uint64_t *occupied;
	size_t occupied_count;
	/* If set, no window hides a place in it where a debugger may yet set a breakpoint. */
	struct module *debugged;
	/* Set for Go, which turns a fault into a panic only in its own code. If it `has_run`,
	 * goroutines are stopped where nobody can see. */
	struct module *go;
	bool has_run;
	/* Code between the known functions counts as understood, if all of it decodes. */
	bool trusts_gaps;
};

/* Finds or adds a window with an instruction, `*anchor`, that runs once each time
 * `address` is reached; if `is_exact`, that very one. Ask in order of address. An
 * earlier window may grow. */
bool window_choose(const struct code_map *map, const struct window_rules *rules, uint64_t address,
		   bool is_exact, window_list *windows, uint64_t *anchor);

/* Likewise, but `*anchor` is the instruction that runs on to `address`. */
bool window_choose_before(const struct code_map *map, const struct window_rules *rules,
			  uint64_t address, window_list *windows, uint64_t *anchor);

/* The one instruction at `address`, reached by a trap. */
bool window_for_trap(const struct code_map *map, uint64_t address, struct window *window);

#endif
