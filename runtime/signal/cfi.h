/* Runs DWARF call frame instructions to step from a frame to its caller. */
#ifndef COZ_RUNTIME_CFI_H
#define COZ_RUNTIME_CFI_H

#include "runtime/arch.h"
#include "runtime/signal/eh_frame.h"
#include "runtime/signal/memory.h"

/* Turns the registers at `pc` into the caller's. False at the end of the stack. */
bool cfi_step(const struct frame_entry *entry, uintptr_t pc, struct registers *registers,
	      struct memory_reader *memory);

/* Evaluates the few operations that compilers and glibc put in .eh_frame.
 * `*value` is pushed first, and receives the result. */
bool cfi_evaluate(struct cursor program, const struct registers *registers,
		  struct memory_reader *memory, uint64_t *value);

#endif
