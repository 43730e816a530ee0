/* Registers and frames. */
#include "runtime/arch.h"

#include "runtime/signal/memory.h"

#define SVC 0xd4000001U
#define MOV_X8_SIGRETURN (0xd2800008U | SYS_rt_sigreturn << 5)

void arch_registers_from_signal(struct registers *out, const ucontext_t *context)
{
	for (int i = 0; i < ARCH_SP; i++)
		out->value[i] = context->uc_mcontext.regs[i];
	out->value[ARCH_SP] = context->uc_mcontext.sp;
	out->value[ARCH_PC] = context->uc_mcontext.pc;
}

/* 0 if it cannot be read, as code that may only be run cannot. */
static uint32_t instruction_at(struct memory_reader *memory, uintptr_t address)
{
	return address % 4 == 0 && memory_is_readable(memory, address, 4) ?
		       *(const uint32_t *)address :
		       0;
}

bool arch_returns_from_syscall(const ucontext_t *context)
{
	return instruction_at(&(struct memory_reader){ 0 }, arch_pc(context) - 4) == SVC;
}

static bool leave_signal_frame(struct registers *registers, struct memory_reader *memory)
{
	const uintptr_t context = registers->value[ARCH_SP] + sizeof(siginfo_t);

	if (!memory_is_readable(memory, context, offsetof(ucontext_t, uc_mcontext.pstate)))
		return false;
	arch_registers_from_signal(registers, (const ucontext_t *)context);
	return true;
}

/* GCC keeps a frame's record at its bottom, so the caller's record tells the caller's stack. */
static void pop_own_record(uint64_t *value, struct memory_reader *memory)
{
	uint64_t record, link;

	if (value[ARCH_FP] == value[ARCH_SP] && memory_read_word(memory, value[ARCH_FP], &record) &&
	    memory_read_word(memory, value[ARCH_FP] + sizeof record, &link) &&
	    arch_plain_address(link) == value[ARCH_PC])
		value[ARCH_SP] = value[ARCH_FP] = record;
}

/* The linker's stubs have none, and neither has the vDSO, to which signal handlers return. */
bool arch_step_without_cfi(struct registers *registers, bool *is_interrupted)
{
	struct memory_reader memory = { 0 };
	uint64_t *value = registers->value;
	const uintptr_t pc = value[ARCH_PC];

	for (uintptr_t at = pc - 4; at <= pc; at += 4)
		if (instruction_at(&memory, at) == MOV_X8_SIGRETURN &&
		    instruction_at(&memory, at + 4) == SVC)
			return *is_interrupted = leave_signal_frame(registers, &memory);
	if (!*is_interrupted)
		return false;
	*is_interrupted = false;
	value[ARCH_PC] = arch_plain_address(value[ARCH_LINK]);
	pop_own_record(value, &memory);
	return true;
}
