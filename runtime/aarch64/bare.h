/* What runtime/bare/ needs of AArch64. */
#ifndef COZ_AARCH64_BARE_H
#define COZ_AARCH64_BARE_H

#include "runtime/signal/memory.h"

/* Registers in a visit. Go keeps the running goroutine in one, which our code leaves alone. */
enum { VISIT_RESULT = 0, VISIT_GO_ARGUMENT = 0, VISIT_CALL = 8, VISIT_GOROUTINE = 28, VISIT_FRAME };

/* Go's handler loses its goroutine in a call of the vDSO that Go did not make. */
enum { ARCH_RESTORER_FLAG = 0, ARCH_GO_SHARES_VDSO = false, ARCH_KEEPS_CALL_NUMBER = true };

/* visit_entry has saved them. */
static inline void arch_keeping_vectors(void (*function)(void *), void *argument)
{
	function(argument);
}

static inline long arch_read_call(const struct visit *visit, bool is_for_stub, long *arguments)
{
	for (int i = 0; i < CALL_ARGUMENTS; i++)
		arguments[i] = (long)visit->registers[i + 2 * is_for_stub];
	return (int)visit->registers[is_for_stub ? 1 : VISIT_CALL];
}

/* Turns it into a call that only returns 0. The kernel reads half of the register, so the other
 * half keeps the number that the program expects to find there afterwards. */
static inline void arch_skip_call(struct visit *visit)
{
	visit->registers[VISIT_CALL] = visit->registers[VISIT_CALL] << 32 | SYS_sched_yield;
}

static inline void arch_end_skipping(struct visit *visit)
{
	const uint64_t kept = visit->registers[VISIT_CALL] >> 32;

	if ((uint32_t)visit->registers[VISIT_CALL] == SYS_sched_yield &&
	    (kept == SYS_rt_sigaction || kept == SYS_mlockall))
		visit->registers[VISIT_CALL] = kept;
}

static inline void arch_registers_from_visit(struct registers *out, const struct visit *visit)
{
	for (int i = 0; i <= ARCH_SP; i++)
		out->value[i] = visit->registers[i];
}

/* Sets `*callee` if the call is direct. */
static inline bool arch_follows_call(uintptr_t address, uintptr_t *callee)
{
	const uint32_t word = address % 4 ? 0 : ((const uint32_t *)address)[-1];

	if ((word & 0xfc000000) != COZ_BL)
		return (word & 0xfffffc1f) == 0xd63f0000;
	*callee = address - 4 + ((int64_t)((uint64_t)word << 38) >> 36);
	return true;
}

/* The linker's stubs have no CFI here. */
static inline bool arch_is_stub(uintptr_t address)
{
	(void)address;
	return false;
}

/* Steps to the caller whose return address lies there, in a frame's record. GCC keeps that at the
 * bottom of a frame, so the caller's tells the caller's stack. */
static inline void arch_return_by(struct registers *registers, const uint64_t *slot)
{
	const bool has_record =
		(uintptr_t)slot > registers->value[ARCH_SP] && slot[-1] > (uintptr_t)slot;

	registers->value[ARCH_PC] = arch_plain_address(*slot);
	registers->value[ARCH_FP] = has_record ? slot[-1] : registers->value[ARCH_FP];
	registers->value[ARCH_SP] = registers->value[ARCH_FP];
}

/* Where a Go function's frame pointer points, once it has one. */
static inline uintptr_t arch_go_frame(uintptr_t sp, uintptr_t size)
{
	(void)size;
	return sp - sizeof sp;
}

/* Go before 1.21 neither adjusts nor always copies the saved frame pointers when it moves a stack.
 * Gives the one that belongs in `frame`, whose size is `size`. */
static inline uintptr_t arch_go_mend(uintptr_t saved, uintptr_t frame, uintptr_t size)
{
	(void)saved;
	return frame + size;
}

/* The return address of a function that has no frame yet. */
static inline uintptr_t arch_go_return(const struct registers *registers, uintptr_t size,
				       struct memory_reader *memory)
{
	(void)size, (void)memory;
	return registers->value[ARCH_LINK];
}

#endif
