/* What the folder of the machine's own architecture supplies, besides registers.h and
 * native_thread.h. */
#ifndef COZ_NATIVE_H
#define COZ_NATIVE_H

#include "lib/arch/trampoline.h"

/* Registers are bits, and all vector registers count as one. */
struct effects {
	uint64_t read, written;
	bool loads, stores, pauses, moves_stack;
};

/* These two are asked only of an instruction that decodes. */
struct effects native_effects(struct code_bytes code, uint64_t address);
/* Whether a trampoline can run it in its stead. */
bool native_can_move(struct code_bytes code, uint64_t address);
/* Whether it reaches memory other than the stack, the goroutine's record and the module's own. */
bool native_may_fault_in_go(struct code_bytes code, uint64_t address);
/* Whether it sets the register for a system call's number. If to a constant, it gives that. */
bool native_sets_call_number(struct code_bytes code, uint64_t address, long *number);
bool native_can_begin_patch(uint64_t address);
/* Why the program might never get past a breakpoint there, or NULL. */
const char *native_forbids_stop(struct code_bytes code, uint64_t address);

/* Sweeps the parts of `code` that may lead into the region, by a quick look at it. */
void native_sweep_sources(struct code_map *map, struct span code, struct span region);

/* The parts of a trampoline. None changes a register or a flag that the program can see. */
void native_put_increment(struct builder *builder, const struct deed *deed);
void native_put_action(struct builder *builder, const struct deed *deed);
/* A call returns to the original code. Unless `is_linked`, that address has yet to be set. */
void native_put_moved(struct builder *builder, struct code_bytes code,
		      const struct instruction *instruction, bool is_linked);
void native_put_jump(struct builder *builder, uint64_t address);

/* How a trampoline's frame is described, in DWARF's numbering. */
extern const struct native_frame {
	uint8_t sp, pc;
	uint8_t pushed_by_call; /* bytes */
	uint8_t scratch_count;
	struct {
		uint8_t number, slot; /* in words below the program's stack pointer */
	} scratch[4];
} native_frame;

/* The counter that ticks at a fixed rate. */
uint64_t native_timestamp(void);

/* A field of a hardware event's code, or of the extra word that some events use. */
struct event_field {
	const char *name;
	unsigned shift, width;
	bool is_extra;
};

/* The last has no name. */
extern const struct event_field native_event_fields[];

#endif
