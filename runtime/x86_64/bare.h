/* What runtime/bare/ needs of x86-64. */
#ifndef COZ_X86_64_BARE_H
#define COZ_X86_64_BARE_H

#include "runtime/signal/memory.h"

#include <string.h>

/* Registers in a visit. Go keeps the running goroutine in one. */
enum { VISIT_RESULT = 0, VISIT_GO_ARGUMENT = 0, VISIT_FRAME = 6, VISIT_GOROUTINE = 14 };

enum {
	ARCH_RESTORER_FLAG = 0x04000000,
	ARCH_GO_SHARES_VDSO = true,
	ARCH_KEEPS_CALL_NUMBER = false
};

/* The bare runtime is built for SSE alone, which leaves the wider halves as they are. */
void arch_keeping_vectors(void (*function)(void *), void *argument);

static inline long arch_read_call(const struct visit *visit, bool is_for_stub, long *arguments)
{
	static const uint8_t of_kernel[] = { 5, 4, 3, 10, 8, 9 }, of_stub[] = { 3, 2, 8, 9 };
	const long *stack = (const long *)visit->registers[COZ_REGISTER_SP];

	for (size_t i = 0; i < sizeof of_kernel; i++)
		arguments[i] = !is_for_stub	  ? (long)visit->registers[of_kernel[i]] :
			       i < sizeof of_stub ? (long)visit->registers[of_stub[i]] :
						    stack[i - sizeof of_stub];
	return (int)visit->registers[is_for_stub ? 4 : 0];
}

/* Turns it into a call that only returns 0. */
static inline void arch_skip_call(struct visit *visit)
{
	visit->registers[0] = SYS_sched_yield;
}

static inline void arch_end_skipping(struct visit *visit)
{
	(void)visit;
}

static inline void arch_registers_from_visit(struct registers *out, const struct visit *visit)
{
	static const uint8_t source[] = { 0, 3, 2, 1, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

	for (size_t i = 0; i < sizeof source; i++)
		out->value[i] = visit->registers[source[i]];
}

/* Sets `*callee` if the call is direct. An indirect one has up to five bytes after its ModRM. */
static inline bool arch_follows_call(uintptr_t address, uintptr_t *callee)
{
	const uint8_t *end = (const uint8_t *)address;
	int32_t distance;

	if (end[-5] == 0xe8) {
		memcpy(&distance, end - sizeof distance, sizeof distance);
		*callee = address + distance;
		return true;
	}
	for (int length = 2; length <= 7; length++)
		if (end[-length] == 0xff && (end[1 - length] & 0x38) == 0x10)
			return true;
	return false;
}

/* As in the PLT: a jump through memory, perhaps after endbr64 and with a prefix. */
static inline bool arch_is_stub(uintptr_t address)
{
	const uint8_t *code = (const uint8_t *)address;

	code += code[0] == 0xf3 ? 4 : 0;
	code += code[0] == 0xf2;
	return code[0] == 0xff && code[1] == 0x25;
}

/* Steps to the caller whose return address lies there. */
static inline void arch_return_by(struct registers *registers, const uint64_t *slot)
{
	registers->value[ARCH_PC] = *slot;
	registers->value[ARCH_SP] = (uintptr_t)(slot + 1);
}

/* Where a Go function's frame pointer points, once it has one. */
static inline uintptr_t arch_go_frame(uintptr_t sp, uintptr_t size)
{
	return sp + size - sizeof sp;
}

/* Every version keeps the saved frame pointers right here. */
static inline uintptr_t arch_go_mend(uintptr_t saved, uintptr_t frame, uintptr_t size)
{
	(void)frame, (void)size;
	return saved;
}

/* The return address of a function that has no frame yet. */
static inline uintptr_t arch_go_return(const struct registers *registers, uintptr_t size,
				       struct memory_reader *memory)
{
	uint64_t address = 0;

	memory_read_word(memory, registers->value[ARCH_SP] + size, &address);
	return address;
}

#endif
