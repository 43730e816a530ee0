/* Registers and frames. */
#include "runtime/arch.h"

void arch_registers_from_signal(struct registers *out, const ucontext_t *context)
{
	static const uint8_t source[ARCH_REGISTERS] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
		REG_R9,	 REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
	};

	for (int i = 0; i < ARCH_REGISTERS; i++)
		out->value[i] = context->uc_mcontext.gregs[source[i]];
}

/* `syscall` leaves its return address in rcx. */
bool arch_returns_from_syscall(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RCX] == context->uc_mcontext.gregs[REG_RIP];
}

/* Stubs, the vDSO and signal frames all have it. */
bool arch_step_without_cfi(struct registers *registers, bool *is_interrupted)
{
	(void)registers, (void)is_interrupted;
	return false;
}
